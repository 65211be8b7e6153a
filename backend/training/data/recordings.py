"""The corpus as cleaned features, each with its label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.refine.run import plant_feet

from ...generator.features import encode
from ..captions.labels import Label, keywords_of, label_of
from ..captions.sentences import Sentence
from .corpus import Entry, read_pieces

# Pantomimed animals and nursery rhymes are a sixth of the corpus, and seldom asked for.
PANTOMIME_WORDS = ("human subject", "nursery rhyme")
PANTOMIME_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Recording:
    """A stretch of motion. `weight` scales how often it is drawn.

    One that was made to show a single action has the frames that a window must hold of it as `action`. They are an
    empty range if it goes on throughout.
    """

    features: Array
    label: Label
    keywords: str
    weight: float = 1.0
    sentences: tuple[Sentence, ...] = ()
    action: range | None = None

    def with_motion(self, clip: Clip) -> "Recording":
        """The feet are planted, since a model slides at least as much as its data."""
        return replace(self, features=encode(plant_feet(clip)), sentences=())


def recording_of(entry: Entry, clip: Clip) -> Recording:
    keywords = keywords_of(entry)
    weight = PANTOMIME_WEIGHT if entry.source and any(word in keywords for word in PANTOMIME_WORDS) else 1.0
    features = encode(clip if "off_floor" in entry.flags else plant_feet(clip))
    return Recording(features, label_of(entry), keywords, weight)


def read_recordings(
    folder: Path, entries: list[Entry], sentences: Mapping[str, Sequence[Sentence]] | None = None
) -> list[Recording]:
    recordings = []
    for entry, start, clip in read_pieces(folder, entries):
        held = (each.within(start, start + clip.frames) for each in (sentences or {}).get(entry.id, ()))
        recordings.append(replace(recording_of(entry, clip), sentences=tuple(filter(None, held))))
    return recordings
