"""Sentences that crowd workers wrote for HumanML3D, and the order of their draw.

A sentence is named by its `source_id` and its position among the sentences of that source: "004501/2".
The halves are drawn from the corpus's `val` split, and the development sets from `train`.
"""

import json
from collections import Counter
from functools import cache
from hashlib import sha256

from ..judging import SHARED
from .case import Case, case
from .criteria import Criterion
from .moves import GROUNDED
from .sets import DEVELOPMENT, HALVES

PROMPTS = SHARED / "corpus" / "prompts.jsonl"
DRAWN = 164
DRAWN_FOR_DEVELOPMENT = 60
SHORTEST_S, LONGEST_S, UNTIMED_S = 3, 8, 5


@cache
def sentences(split: str) -> dict[str, tuple[str, int]]:
    """Each one's text, and the length of the motion that it described, within limits."""
    seen, found = Counter[str](), {}
    for row in map(json.loads, PROMPTS.read_text(encoding="utf-8").splitlines()):
        source = row["source_id"]
        if row["split"] == split:
            seconds = min(max(round(row["seconds"] or UNTIMED_S), SHORTEST_S), LONGEST_S)
            found[f"{source}/{seen[source]}"] = row["text"], seconds
        seen[source] += 1
    return found


def drawn(set_name: str) -> list[str]:
    """Hashes stand in for a seeded generator, whose draws may change between versions. A source stays in one half."""
    if set_name in DEVELOPMENT:
        start = DEVELOPMENT.index(set_name) * DRAWN_FOR_DEVELOPMENT
        return sorted(sentences("train"), key=_hash)[start : start + DRAWN_FOR_DEVELOPMENT]
    names = sorted(sentences("val"), key=_hash)[:DRAWN]
    return [name for name in names if HALVES[_hash(name.partition("/")[0])[0] % 2] == set_name]


def crowd(name: str, *checks: Criterion, floor: Criterion = GROUNDED) -> Case:
    text, seconds = sentences("val").get(name) or sentences("train")[name]
    return case(name, seconds, text, *checks, floor=floor)


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()
