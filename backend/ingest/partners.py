"""Which takes were performed together."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from kinetiq_blender.formats.sniffing import ARRAYS
from kinetiq_blender.motion.arrays import length

from .captions import name_parts
from .load import SourceTake

# In leg lengths. Two bodies are never in one place, whereas takes that merely last as long start from the same spot.
APART, WITHIN_REACH = 0.12, 3.0
FRAMES_OF_SLACK = 1
MOST_PERFORMERS = 8


def together(takes: Sequence[SourceTake]) -> list[list[SourceTake]]:
    """Every take in one group, in their order. Most groups hold one."""
    group_of = {take: [take] for take in takes}
    for first, second in [*_stated(takes), *_recognised(takes)]:
        if group_of[first] is not group_of[second]:
            group_of[first] += group_of[second]
            group_of |= dict.fromkeys(group_of[second], group_of[first])
    return list({id(group): group for group in group_of.values()}.values())


def _stated(takes: Sequence[SourceTake]) -> list[tuple[SourceTake, SourceTake]]:
    """Of a file with several animations, the one of the same name or else of the same length is meant."""
    in_file: dict[Path, list[SourceTake]] = defaultdict(list)
    for take in takes:
        in_file[take.file].append(take)
    pairs = []
    for take in takes:
        for file in take.metadata.partners:
            others = [other for other in in_file[file] if other is not take]
            named = [other for other in others if other.action == take.action or len(others) == 1]
            pairs += [(take, other) for other in named or [each for each in others if _as_long(take, each)]]
    return pairs


def _recognised(takes: Sequence[SourceTake]) -> list[tuple[SourceTake, SourceTake]]:
    """Takes in one format whose paths differ in one word or number, that last as long, and that share a floor."""
    alike: dict[tuple[object, ...], list[SourceTake]] = defaultdict(list)
    for take in (take for take in takes if not take.metadata.partners):
        parts = [*take.file.parent.parts, *name_parts(take.file.stem)]
        # A rig plays its animations one at a time, whereas an array may hold several people.
        is_array = take.file.suffix.lower() in ARRAYS
        parts += (take.action or "").split("/") if is_array else []
        for at in range(len(parts)):
            alike[take.file.suffix, is_array or take.number, *parts[:at], "", *parts[at + 1 :]].append(take)
    pairs: list[tuple[SourceTake, SourceTake]] = []
    for named in alike.values():
        by_length = defaultdict(list)
        for take in named:
            for slack in range(FRAMES_OF_SLACK + 1):
                by_length[len(take.track) + slack].append(take)
        for same in by_length.values():
            # A generator's takes, or a recording that was chopped up, all last as long too.
            if len(same) <= MOST_PERFORMERS and all(_share_a_floor(*pair) for pair in combinations(same, 2)):
                pairs += combinations(same, 2)
    return pairs


def _as_long(first: SourceTake, second: SourceTake) -> bool:
    return abs(len(first.track) - len(second.track)) <= FRAMES_OF_SLACK


def _share_a_floor(first: SourceTake, second: SourceTake) -> bool:
    frames = min(len(first.track), len(second.track))
    gaps = length(first.track[:frames] - second.track[:frames])
    follows = min(length(first.track[-1] - second.track[0]), length(second.track[-1] - first.track[0])) < APART
    return bool(gaps[0] > 2 * APART and (gaps < APART).mean() < 0.05 and gaps.min() < WITHIN_REACH and not follows)
