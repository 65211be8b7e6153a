"""What a style is taught from: windows of its own clips, and the base model's takes dressed in its manner."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.filters import runs, smoothstep

from ...generator.phrasebook import WALK, Clause, Phrasebook
from ...generator.windows import CONTEXT_FRAMES
from ..augment import mirrored_features, variations
from ..captions.body import MOVING_M_S, Body
from ..captions.labels import Label
from ..captions.wording import mirror_text
from ..recordings import Recording
from ..windows import windows_of
from .manner import Wardrobe, is_upright
from .repertoire import FRAMES, Take

LONGEST_FRAMES = 100
# A window that only its clip's caption describes says less of how everyday prompts should look.
UNDESCRIBED_WEIGHT = 0.2
# With this share of the windows, the style's own way of doing something replaces the base model's.
COVERING_SHARE = 0.05
DONOR_STRIDE, PLAIN_TAKES = 10, 4
STEADY_FRAMES, GAIT_SHARE = 60, 0.4
_GAITS = ("walk", "run", "crouch_walk", "crawl")
# Guidance steers away from the estimate for no caption, so that one has to learn the style as well.
UNCAPTIONED = 0.25
# A style has to take over from unstyled motion that comes before it.
EASED_IN, EASE_IN_FRAMES = 0.15, 24


@dataclass(frozen=True, eq=False)
class Performance:
    """A clip of the style. `weight` is its share of the lessons, whatever its length."""

    features: Array
    caption: str
    weight: float


@dataclass(frozen=True, eq=False)
class Shown:
    """`plain` is the same window before it was dressed, of which the first `context` frames still are so."""

    features: Array
    caption: str
    plain: Array | None = None
    context: int = 0


def shared_evenly(clips: Sequence[tuple[Array, str]]) -> list[Performance]:
    """From features and captions, with weights that sum to 1. A long clip counts for more, but not in proportion."""
    roots = np.sqrt([len(features) for features, _ in clips])
    return [Performance(*clip, float(weight)) for clip, weight in zip(clips, roots / roots.sum(), strict=True)]


class Lessons:
    """`read` gives the clauses that the model's interpreter finds in a caption."""

    def __init__(
        self,
        performances: Sequence[Performance],
        repertoire: Sequence[Take],
        phrasebook: Phrasebook,
        read: Callable[[str], Sequence[Clause]],
    ) -> None:
        self._windows: list[Shown] = []
        self._donors: list[tuple[Array, bool]] = []
        self._window_weights: list[float] = []
        self._donor_weights: list[float] = []
        random, covered = Random(0), Counter[Clause]()
        for performance in performances:
            named = [replace(clause, manner="") for clause in read(performance.caption)]
            fallback = phrasebook.caption(named) if named else performance.caption
            # As a plain recording, every window is described by what it shows.
            whole = Recording(performance.features, Label(plain=True), performance.caption.lower(), source="")
            recordings, is_a_gait = variations(whole), _is_a_gait(Body(whole.features, whole.keywords))
            found = [(each, window) for each in recordings for window in windows_of(each, LONGEST_FRAMES, random)]
            for recording, window in found:
                clauses = [_at_its_own_pace(clause) for clause in window.clauses if clause.kind in phrasebook.kinds]
                if not is_a_gait and (named or any(clause.kind.startswith(_GAITS) for clause in clauses)):
                    clauses = []
                weight = performance.weight / len(found) * (1 if clauses else UNDESCRIBED_WEIGHT)
                features = recording.features[window.start : window.start + window.frames]
                self._windows.append(Shown(features, phrasebook.caption(clauses) if clauses else fallback))
                self._window_weights.append(weight)
                if len(said := clauses or named) == 1:
                    covered[said[0]] += weight  # type: ignore[assignment]
            donors = [donor for recording in recordings for donor in _donors(recording)]
            self._donors += donors
            self._donor_weights += [performance.weight / len(donors) for _ in donors]
        if not self._windows:
            raise KinetiqError("No clip is a second long. Train on longer ones.")
        least = COVERING_SHARE * sum(self._window_weights)
        self._takes = [take for take in repertoire if covered[take.clause] < least]
        kinds = ([take for take in repertoire if take.clause == Clause(kind)] for kind in (WALK, "standing"))
        plain = [take.features for takes in kinds for take in takes[:PLAIN_TAKES]]
        self._wardrobe = Wardrobe([*plain, *map(mirrored_features, plain)])

    def own(self, count: int, random: Random) -> list[Shown]:
        return [_varied(each, random) for each in random.choices(self._windows, self._window_weights, k=count)]

    def dressed(self, count: int, random: Random) -> list[Shown]:
        """With no upright frames to lend, the takes stay as they are, and only hold the model to what it knew."""
        shown = []
        for take in random.sample(self._takes, count):
            plain, context = _varied(Shown(take.features, take.caption), random), 0
            features = plain.features
            if self._donors:
                donor, in_step = random.choices(self._donors, self._donor_weights)[0]
                donor = mirrored_features(donor) if random.random() < 0.5 else donor
                share = np.ones(FRAMES)
                if random.random() < EASED_IN:
                    context = CONTEXT_FRAMES
                    share = smoothstep(np.arange(FRAMES), context, context + EASE_IN_FRAMES)
                features = self._wardrobe.dressed(features, donor, in_step, share)
            shown.append(Shown(features, plain.caption, plain.features, context))
        return shown


def _is_a_gait(body: Body) -> bool:
    """A few steps within a dance are no example of walking."""
    going = (runs(body.activity == activity) for activity in set(body.activity) if activity.startswith(_GAITS))
    steady = sum(stop - start for found in going for start, stop in found if stop - start >= STEADY_FRAMES)
    return steady >= GAIT_SHARE * len(body.activity) or bool(body.speed.min() > MOVING_M_S)


def _at_its_own_pace(clause: Clause) -> Clause:
    """An old man's walk is slow without being asked to be."""
    return replace(clause, kind=re.sub("_(slow|fast)$", "", clause.kind))


def _donors(recording: Recording) -> list[tuple[Array, bool]]:
    """Upright stretches, each with whether it is a steady gait."""
    body = Body(recording.features, recording.keywords)
    upright, donors = is_upright(body), []
    for start in range(0, len(upright) - FRAMES + 1, DONOR_STRIDE):
        frames = slice(start, start + FRAMES)
        if upright[frames].all():
            in_step = np.isin(body.activity[frames], ("walk forward", "run forward")).mean() > 0.6
            donors.append((recording.features[frames], bool(in_step)))
    return donors


def _varied(shown: Shown, random: Random) -> Shown:
    if random.random() < 0.5:
        shown = Shown(mirrored_features(shown.features), mirror_text(shown.caption))
    return replace(shown, caption="") if random.random() < UNCAPTIONED else shown
