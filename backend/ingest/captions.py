"""Captions for a clip that nobody has described: from its name, and from what its body does."""

import re
import unicodedata
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from kinetiq_blender.motion.clip import Clip

from ..generator.features import encode
from ..generator.skeleton import FPS
from ..training.captions.body import Body
from ..training.captions.describe import describe
from ..training.captions.events import find_events
from ..training.captions.labels import all_phrases
from ..training.captions.phrasebook import Vocabulary
from ..training.captions.vocabulary import phrasebook_of
from ..training.captions.wording import gerund, stem
from ..training.data.corpus import KINEMATICS
from .manifest import NAME, Caption

DESCRIBED_FRAMES = 5 * FPS
# What exporters and pipelines put in a name, and says nothing about the motion.
_TECHNICAL = re.compile(
    r"action|actor|amc|anim(ation)?s?|armature|ascii|baked|base|binary|bip(ed)?|bvh|character|clip|cmu|com|copy|daz"
    r"|default|export(ed)?|fbx|file|final|fps|glb|gltf|inplace|layer|loop|mixamo|mocap|motions?|np[yz]|output|performer"
    r"|results?|retarget(ed)?|rig|sample|scene|seq|session|skeleton|stack|subject|take|test|trial|unreal|untitled"
    r"|ver(sion)?|[xyz]{3}"
)
_SIDES = {"l": "left", "r": "right", "fwd": "forward", "bwd": "backward"}
_SHORT_WORDS = frozenset({"up", "to", "on", "in", "of", "at", "go", "no"})
_PART = re.compile(r"\d+|[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def name_parts(name: str) -> list[str]:
    """Its words and numbers, in lower case."""
    return _PART.findall(_HUMP.sub(" ", unicodedata.normalize("NFC", name)).lower())


def from_name(file: Path, action: str | None, alone: bool, source: str) -> tuple[Caption, ...]:
    """A file with several animations is named for its character. One with a single animation may be too."""
    names = [file.stem, (action or "").rpartition("|")[2]]
    texts = [text for name in (names if alone else names[::-1]) if (text := _words(name, set(name_parts(source))))]
    if alone:
        texts.sort(key=lambda text: _action_words().isdisjoint(text.split()))
    return tuple(Caption(text, NAME) for text in texts[:1])


def _words(name: str, unwanted: set[str]) -> str:
    # A letter with a number is a take's code, as in A11 or R2.
    words = (_SIDES.get(word, word) for word in name_parts(re.sub(r"(?<![^\W_])[A-Za-z]\d+", " ", name)))
    return " ".join(
        word
        for word in words
        if (word in _SHORT_WORDS or (word.isalpha() and len(word.encode()) > 2))
        and not (word in unwanted or _TECHNICAL.fullmatch(word))
    )


@cache
def _action_words() -> frozenset[str]:
    verbs = {phrase.split()[0] for phrase in all_phrases()}
    return frozenset({"idle", *verbs, *map(stem, verbs), *map(gerund, verbs)})


def from_kinematics(clip: Clip, keywords: str) -> list[Caption]:
    """One for the whole clip if a sentence tells it all, or else one for each stretch that a sentence does."""
    body = Body(encode(clip), keywords)
    events = find_events(body)
    edges = np.linspace(0, clip.frames, round(clip.frames / DESCRIBED_FRAMES) + 1).astype(int).tolist()
    for spans in ([(0, clip.frames)], pairwise(edges)):
        told = [(describe(body, events, start, stop), start / FPS, stop / FPS) for start, stop in spans]
        if captions := [Caption(_book().caption(each), KINEMATICS, *span) for each, *span in told if each]:
            return captions
    return []


@cache
def _book() -> Vocabulary:
    return phrasebook_of(())
