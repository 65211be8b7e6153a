"""What a style is taught from: windows of its own clips, and the base model's takes augmented with its posture."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.signals import runs, smoothstep

from ...generator.features import mirrored_features
from ...generator.windowing import CONTEXT_FRAMES
from ..captions.body import MOVING_M_S, Body
from ..captions.labels import Label
from ..captions.phrasebook import WALK, Clause, Vocabulary
from ..captions.wording import mirror_text
from ..data.augment import variations
from ..data.recordings import Recording
from ..data.windows import windows_of
from .prior_samples import FRAMES, PriorSample
from .reference_clips import ReferenceClip, Signature, reference_clips_of
from .style_augment import StyleAugmenter

LONGEST_FRAMES = 100
# A window that only its clip's caption describes says little of how everyday prompts should look. Given more weight,
# a boxer's bounce gets into jumps, and the model's own punches are blurred.
UNDESCRIBED_WEIGHT = 0.03
# With this share of the windows, the style's own way of doing something replaces the base model's.
COVERING_SHARE = 0.15
MARKED_ENOUGH, PLAIN_TAKES = 0.6, 4
STEADY_FRAMES, GAIT_SHARE = 60, 0.4
_GAITS = ("walk", "run", "crouch_walk", "crawl")
# Guidance steers away from the estimate for no caption. That has to learn the manner, but not the clips' own actions.
UNCAPTIONED = 0.2
_ON_THE_SPOT = ("standing", "turn_in", "about_in", "walk_side")
EVERYDAY_WEIGHT, _EVERYDAY = 3, ("walk_", *_ON_THE_SPOT)
# A style has to take over from unstyled motion that comes before it.
EASED_IN, EASE_IN_FRAMES = 0.15, 24


@dataclass(frozen=True, eq=False)
class StyleClip:
    """A clip of the style. `weight` is its share of the examples, whatever its length."""

    features: Array
    caption: str
    weight: float


@dataclass(frozen=True, eq=False)
class Shown:
    """`plain` is the same window before it was augmented, of which the first `context` frames still are so."""

    features: Array
    caption: str
    plain: Array | None = None
    context: int = 0


class _Window(NamedTuple):
    """`clause` is what it shows, if that is one thing and its clip is a gait."""

    shown: Shown
    weight: float
    clause: Clause | None


def shared_evenly(clips: Sequence[tuple[Array, str]]) -> list[StyleClip]:
    """From features and captions, with weights that sum to 1. A long clip counts for more, but not in proportion."""
    roots = np.sqrt([len(features) for features, _ in clips])
    return [StyleClip(*clip, float(weight)) for clip, weight in zip(clips, roots / roots.sum(), strict=True)]


class StyleDataset:
    """`own_weight` is how much the style's own windows count, from `undescribed_weight` to 1."""

    def __init__(
        self,
        style_clips: Sequence[StyleClip],
        prior: Sequence[PriorSample],
        phrasebook: Vocabulary,
        undescribed_weight: float = UNDESCRIBED_WEIGHT,
    ) -> None:
        kinds = ([take for take in prior if take.clause == Clause(kind)] for kind in (WALK, "standing"))
        plain = [take.features for takes in kinds for take in takes[:PLAIN_TAKES]]
        self._augmenter = StyleAugmenter([*plain, *map(mirrored_features, plain)])
        windows, references = list[_Window](), list[ReferenceClip]()
        for style_clip in style_clips:
            # As a plain recording, every window is described by what it shows.
            whole = Recording(style_clip.features, Label(plain=True), style_clip.caption.lower())
            recordings = variations(whole)
            windows += _windows(style_clip, recordings, phrasebook, undescribed_weight)
            references += reference_clips_of(recordings, style_clip.weight)
        if not windows:
            raise KinetiqError("No clip is a second long. Train on longer ones.")
        self._windows, weights = [each.shown for each in windows], np.array([each.weight for each in windows])
        self.own_weight = float(weights.sum()) / sum(each.weight for each in style_clips)
        self._signatures = {
            gait: Signature(references, np.concatenate(plain), gait) for gait in (True, False) if references
        }
        if references:
            # A dancer who waits for the music does not show how to stand in that style.
            marked = [
                max(each.markedness(shown.features) for each in self._signatures.values()) for shown in self._windows
            ]
            weights *= np.minimum(np.array(marked) / MARKED_ENOUGH, 1) ** 2
        self._window_weights, covered = weights.tolist(), Counter[Clause | None]()
        for window, weight in zip(windows, weights, strict=True):
            covered[window.clause] += weight
        self._takes = [take for take in prior if covered[take.clause] < COVERING_SHARE * weights.sum()]
        self._take_weights = [EVERYDAY_WEIGHT if take.clause.kind.startswith(_EVERYDAY) else 1 for take in self._takes]

    def own(self, count: int, random: Random) -> list[Shown]:
        """Never mirrored: a performer's limp or guard is on one side."""
        return random.choices(self._windows, self._window_weights, k=count)

    def augmented(self, count: int, random: Random) -> list[Shown]:
        """With no upright frames to lend, the takes stay as they are, and only hold the model to what it knew."""
        shown = []
        for take in random.choices(self._takes, self._take_weights, k=count):
            caption = "" if random.random() < UNCAPTIONED else take.caption
            plain, context = _on_either_side(Shown(take.features, caption), random), 0
            features = plain.features
            if self._signatures:
                reference = self._signatures[not take.clause.kind.startswith(_ON_THE_SPOT)].draw(random)
                share = np.ones(FRAMES)
                if random.random() < EASED_IN:
                    context = CONTEXT_FRAMES
                    share = smoothstep(np.arange(FRAMES), context, context + EASE_IN_FRAMES)
                features = self._augmenter.augmented(features, reference.features, reference.is_a_gait, share)
            shown.append(Shown(features, plain.caption, plain.features, context))
        return shown


def _windows(
    style_clip: StyleClip,
    recordings: Sequence[Recording],
    phrasebook: Vocabulary,
    undescribed_weight: float,
) -> Iterator[_Window]:
    random = Random(0)
    is_a_gait = _is_a_gait(Body(style_clip.features, style_clip.caption.lower()))
    found = [(each, window) for each in recordings for window in windows_of(each, LONGEST_FRAMES, random)]
    for recording, window in found:
        clauses = [_at_its_own_pace(clause) for clause in window.clauses if clause.kind in phrasebook.kinds]
        if not is_a_gait and (style_clip.caption or any(clause.kind.startswith(_GAITS) for clause in clauses)):
            clauses = []
        features = recording.features[window.start : window.start + window.frames]
        yield _Window(
            Shown(features, phrasebook.caption(clauses) if clauses else style_clip.caption),
            style_clip.weight / len(found) * (1 if clauses else undescribed_weight),
            clauses[0] if is_a_gait and len(clauses) == 1 else None,
        )


def _is_a_gait(body: Body) -> bool:
    """A few steps within a dance are no example of walking."""
    going = (runs(body.activity == activity) for activity in set(body.activity) if activity.startswith(_GAITS))
    steady = sum(stop - start for found in going for start, stop in found if stop - start >= STEADY_FRAMES)
    return steady >= GAIT_SHARE * len(body.activity) or bool(body.speed.min() > MOVING_M_S)


def _at_its_own_pace(clause: Clause) -> Clause:
    """An old man's walk is slow without being asked to be."""
    return replace(clause, kind=re.sub("_(slow|fast)$", "", clause.kind))


def _on_either_side(shown: Shown, random: Random) -> Shown:
    return Shown(mirrored_features(shown.features), mirror_text(shown.caption)) if random.random() < 0.5 else shown
