"""The quality report: how much of each artefact a clip has, and on which frames."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..mesh_aware.descriptors import TOUCHING_M, PosedSurface
from ..mesh_aware.marks import Mark
from ..mesh_aware.metrics import lost_contacts, penetration, tolerances
from ..mesh_aware.run import Source, prepared
from ..motion.arrays import Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, world_pose
from ..motion.signals import runs, to_steps
from ..motion.surface import Body
from ..refine.contacts import as_contacts, find_stances
from ..refine.ground_mode import recognise
from ..refine.ground_query import GroundQuery, Stances
from ..refine.limbs import Figure, figure_for
from ..refine.passes.joint_limits import excess
from ..refine.passes.root_drift import carry, find_drift, is_travel_left_out
from ..refine.passes.smooth import pop_sizes
from ..refine.rest import on_standing_rest
from ..refine.settings import Footing, PenetrationSettings, RefineSettings

SHORTEST_FRAMES = 4
_WORST_FRAMES = 5
_CM = 100.0
_SHALLOW_M = PenetrationSettings().tolerance_m
_JERK_SPIKE_OVER_MEAN = 3.0
_DEFAULTS = RefineSettings()


@dataclass(frozen=True)
class Artefact:
    """`worst_frames` count from 0, worst first, one for each stretch in which the artefact shows.

    `tolerance` is the value up to which it goes unnoticed, or None where that depends on the motion.
    `marks` say where on the body it shows, worst first, for the artefacts of the surface.
    """

    name: str
    label: str
    unit: str
    value: float
    tolerance: float | None
    worst_frames: tuple[int, ...]
    marks: tuple[Mark, ...] = ()

    @property
    def shows(self) -> bool:
        return self.tolerance is not None and self.value > self.tolerance


Artefacts = tuple[Artefact, ...]


class Quality:
    """Lengths are scaled to a figure 1.7 m tall. Every clip lists the same artefacts, in the same order.

    Those of the surface come last. They take far longer than the others, so they are measured when first asked for,
    and not at all for a skeleton-only result.
    """

    def __init__(self, footing: Footing, of_motion: Artefacts, of_surface: Callable[[], Artefacts] | Artefacts) -> None:
        self.footing, self._of_motion, self._of_surface = footing, of_motion, of_surface

    @property
    def artefacts(self) -> Artefacts:
        if callable(self._of_surface):
            self._of_surface = self._of_surface()
        return self._of_motion + self._of_surface

    def __getitem__(self, name: str) -> Artefact:
        quick = {artefact.name: artefact for artefact in self._of_motion}
        return quick.get(name) or {artefact.name: artefact for artefact in self.artefacts}[name]


def assess(
    clip: Clip,
    body: Body | None = None,
    settings: RefineSettings = _DEFAULTS,
    source: Source | None = None,
    skeleton_only: bool = False,
) -> Quality:
    """Measure a clip on a skeleton with roles. Of the settings, the ground, footing and contacts count.

    Contacts can be lost only against the `source` that the clip was retargeted from. With `skeleton_only` the
    surface is not prepared, which takes seconds, and its artefacts are left out.
    """
    clip = on_standing_rest(clip, body)
    pose = world_pose(clip)
    footing, artefacts = _measure(figure_for(clip, body, pose), clip, pose, settings)
    return Quality(footing, artefacts, () if skeleton_only else partial(_measure_surface, clip, body, source))


def detect_contacts(clip: Clip, body: Body | None = None, settings: RefineSettings = _DEFAULTS) -> dict[str, Array]:
    """The contacts that locking would start from, in the form of `Clip.contacts`, for an animator to correct."""
    clip = on_standing_rest(clip, body)
    pose = world_pose(clip)
    stage = GroundQuery(figure_for(clip, body, pose), clip.fps, settings.ground)
    return as_contacts(stage, pose, _stand(stage, clip, pose, settings)[2])


def _measure(figure: Figure, clip: Clip, pose: Pose, settings: RefineSettings) -> tuple[Footing, Artefacts]:
    stage, scale = GroundQuery(figure, clip.fps, settings.ground), _CM / figure.size
    footing, level, stances = _stand(stage, clip, pose, settings)
    slide, sunk, floating, drift = np.zeros((4, clip.frames))
    planted = np.any(list(stances.values()), axis=0)
    if footing is not Footing.NONE:
        floating[planted] = np.inf
        sunk = -stage.clearance(figure.torso, pose) - level
        for role, probes in figure.bearers.items():
            if stances[role].any():
                part = stage.touch(probes, pose)
                slide[1:] = np.maximum(slide[1:], length(part.slip) * clip.fps * to_steps(stances[role]))
            lowest = (part.lowest if stances[role].any() else stage.clearance(probes, pose)) + level
            sunk, floating = np.maximum(sunk, -lowest), np.minimum(floating, np.maximum(lowest, 0.0))
    if footing is Footing.FLOOR:
        drift = length(find_drift(stage, pose, stances))
    slide, sunk, floating, drift = (np.maximum(series, 0.0) * scale for series in (slide, sunk, floating, drift))

    jerk, pops = np.zeros((2, clip.frames))
    if clip.frames >= SHORTEST_FRAMES:
        positions = pose.positions[:, list(figure.skeleton.roles.values())]
        jerk[2:-1] = length(np.diff(positions, 3, axis=0)).mean(axis=1) * clip.fps**3 / figure.size
        pops = pop_sizes(clip, pose, figure.size)
    mean_jerk = jerk.sum() / max(clip.frames - 3, 1)
    beyond = np.degrees(excess(figure, pose))
    supported = max(int(planted.sum()), 1)
    drifting = np.abs(np.diff(drift, prepend=0.0)) * clip.fps
    artefacts = (
        Artefact("slide", "Foot slide", "cm/s", float(slide.sum() / supported), 2.0, _worst(slide, 10.0)),
        Artefact("sinking", "Sinking", "cm", float(sunk.max()), 1.0, _worst(sunk, 1.0)),
        Artefact("floating", "Floating", "cm", float(floating.sum() / supported), 0.5, _worst(floating, 1.0)),
        Artefact("drift", "Root drift", "cm", float(drift.max()), 3.0, _worst(drifting, 2.0)),
        Artefact("limits", "Past joint limits", "degrees", float(beyond.max()), 10.0, _worst(beyond, 10.0)),
        Artefact("pops", "Pops", "", float(len(runs(pops > 0))), 0.0, _worst(pops, 0.0)),
        Artefact("jerk", "Jerk", "m/s³", float(mean_jerk), None, _worst(jerk, _JERK_SPIKE_OVER_MEAN * mean_jerk + 1)),
    )
    return footing, artefacts


def _measure_surface(clip: Clip, body: Body | None, source: Source | None) -> Artefacts:
    lost = 0.0
    inside, apart = tuple[Mark, ...](), tuple[Mark, ...]()
    if character := prepared(clip, body)[0]:
        performance = PosedSurface(character, world_pose(clip))
        inside = penetration(performance, clip.fps).marks(tolerances(_SHALLOW_M))
        if source:
            survey, lost = lost_contacts(source.performance()[0], performance, clip.fps)
            apart = survey.marks(TOUCHING_M)
    depth = inside[0].size_cm if inside else 0.0
    return (
        Artefact("penetration", "Penetration", "cm", depth, _CM * _SHALLOW_M, _frames_of(inside), inside),
        Artefact("lost_contacts", "Lost contacts", "%", 100 * lost, 10.0, _frames_of(apart), apart),
    )


def _frames_of(marks: tuple[Mark, ...]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(mark.frame for mark in marks))[:_WORST_FRAMES]


def _stand(stage: GroundQuery, clip: Clip, pose: Pose, settings: RefineSettings) -> tuple[Footing, float, Stances]:
    """Put the pose on its own floor, at rest, and find its stances. Also gives that floor's height."""
    nowhere = {role: np.zeros(clip.frames, bool) for role in stage.figure.bearers}
    if clip.frames < SHORTEST_FRAMES:
        return settings.footing or Footing.FLOOR, 0.0, nowhere
    stand = recognise(stage, pose, settings.footing)
    if stand.footing is Footing.NONE:
        return stand.footing, 0.0, nowhere
    pose.positions[..., 1] -= stand.level
    if stand.footing is Footing.IN_PLACE:
        carry(pose, -np.arange(clip.frames)[:, None] / clip.fps * stand.belt)
    stances = find_stances(stage, pose, clip.contacts, settings.contacts)
    drift = find_drift(stage, pose, stances)
    if stand.footing is Footing.IN_PLACE or (settings.footing is None and is_travel_left_out(stage, pose, drift)):
        carry(pose, -drift)
        return Footing.IN_PLACE, stand.level, stances
    return stand.footing, stand.level, stances


def _worst(series: Array, visible: float) -> tuple[int, ...]:
    peaks = [start + int(series[start:stop].argmax()) for start, stop in runs(series > visible)]
    return tuple(sorted(peaks, key=lambda frame: -series[frame])[:_WORST_FRAMES])
