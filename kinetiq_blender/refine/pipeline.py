"""All the passes, in the order in which none undoes another: smooth, limits, floor, drift, lock."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ..body.surface import Body
from ..errors import KinetiqError
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.resample import sample
from .contacts import as_contacts, find_stances
from .drift import find_drift, remove_drift
from .figure import Figure, Foot, figure_for
from .floor import lift_arms, settle
from .footing import carry, recognise
from .ground import Ground
from .limits import limit
from .lock import Lock
from .quality import SHORTEST_FRAMES, Quality, assess
from .roll import bend_toes, fit_roll, level_sole, steady_foot
from .scope import Scope, scope_of
from .settings import Footing, LockSettings, RefineSettings
from .smooth import smooth
from .stage import Stage
from .terrain import drape, follows_ground

_DEFAULTS = RefineSettings()
_FOOTING_NOTES = {
    Footing.IN_PLACE: "The clip was made in place, so its feet were planted on a floor that moves under it.",
    Footing.NONE: "The clip stands on no floor, so its feet and its height were left alone.",
}


class RefineReport:
    """`notes` say what was recognised or left undone. The quality before and after is measured when first read."""

    def __init__(self, notes: tuple[str, ...], before: Callable[[], Quality], after: Callable[[], Quality]) -> None:
        self.notes, self._before, self._after = notes, before, after

    @cached_property
    def before(self) -> Quality:
        return self._before()

    @cached_property
    def after(self) -> Quality:
        return self._after()


def refine(clip: Clip, body: Body | None = None, settings: RefineSettings = _DEFAULTS) -> tuple[Clip, RefineReport]:
    """The clip, on a skeleton with roles, cleaned and with the contacts that were locked."""
    refined, notes = _run(figure_for(clip, body), clip, settings)
    return refined, RefineReport(notes, partial(assess, clip, body, settings), partial(assess, refined, body, settings))


def plant_feet(clip: Clip) -> Clip:
    """Motion capture with its feet planted and their four contacts marked, and nothing smoothed or limited."""
    planted = refine(clip, settings=RefineSettings(smooth=None, limits=None))[0]
    roles = ("leftFoot", "leftToes", "rightFoot", "rightToes")
    return replace(planted, contacts={role: planted.contacts.get(role, np.zeros(clip.frames, bool)) for role in roles})


def _run(figure: Figure, clip: Clip, settings: RefineSettings) -> tuple[Clip, tuple[str, ...]]:
    scope = scope_of(clip, settings)
    if settings.contacts.given and not clip.contacts:
        raise KinetiqError("The motion has no contacts to lock. Detect contacts first, then correct them.")
    if clip.frames < SHORTEST_FRAMES:
        # Too short to have speeds: each pose is refined as one that is held.
        held = [sample(clip, np.full(SHORTEST_FRAMES, float(frame))) for frame in range(clip.frames)]
        results = [_run(figure, each, replace(settings, frames=None)) for each in held]
        pose = Pose(*(np.array(part)[:, 0] for part in zip(*(world_pose(each) for each, _ in results), strict=True)))
        return scope.blend(clip, with_pose(clip, pose), every_joint=True), results[0][1]

    refined = scope.blend(clip, smooth(clip, figure.size, settings.smooth)) if settings.smooth else clip
    pose = world_pose(refined)
    if settings.limits:
        limit(figure, pose, settings.limits, scope.joints)
    contacts, notes = dict(clip.contacts), []
    if settings.floor or settings.drift or settings.lock:
        notes = _ground(Stage(figure, clip.fps, settings.ground), pose, contacts, settings, scope)
    refined = replace(scope.blend(refined, with_pose(clip, pose), every_joint=True), contacts=contacts)
    return refined, tuple(notes)


def _ground(stage: Stage, pose: Pose, contacts: dict[str, Array], settings: RefineSettings, scope: Scope) -> list[str]:
    """The passes that need a floor. Changes the pose and the contacts, and returns notes."""
    figure, notes = stage.figure, []
    if not scope.moves_body(figure):
        notes += ["Height and drift were left alone, as the hips are not chosen."] * bool(
            settings.floor or settings.drift
        )
        settings = replace(settings, floor=None, drift=None)
    limbs = scope.limbs(figure) if settings.floor or settings.lock else ()
    if settings.lock and not limbs:
        notes.append("Nothing was locked, as no bone of an arm or a leg is chosen.")

    terrain = None
    if not stage.ground.is_level:
        if not stage.ground.covers(pose.positions[:, figure.pelvis]).any():
            raise KinetiqError("The character is never over the ground mesh. Move one of them, or choose another mesh.")
        if settings.floor and not follows_ground(stage, pose):
            terrain, stage = stage, replace(stage, ground=Ground())
    stand = recognise(stage, pose, settings.footing or (Footing.FLOOR if settings.contacts.given else None))
    notes += [_FOOTING_NOTES[stand.footing]] if stand.footing in _FOOTING_NOTES else []
    if stand.footing is Footing.NONE:
        return notes
    shift = np.full(len(pose.positions), -stand.level)
    stage.raise_body(pose, shift)
    carry(stage, pose, -stand.belt)

    feet = [each for each in limbs if isinstance(each, Foot)]
    firm = [stage.touch(foot.probes, pose).firm for foot in feet]
    if settings.lock and stage.ground.is_level:
        for foot in feet:
            level_sole(stage, foot, pose)
        fit_roll(stage, feet, pose)
    for foot in feet:
        bend_toes(stage, foot, pose)
    stances = find_stances(stage, pose, contacts, settings.contacts)
    if settings.floor:
        settle(stage, pose, stances, settings.floor)
    if settings.drift and stand.footing is Footing.FLOOR:
        remove_drift(stage, pose, scope.within_range(find_drift(stage, pose, stances, settings.drift)))
    if limbs:
        holds = settings.lock is not None
        lock = Lock(stage, settings.lock or LockSettings(), limbs, scope.weights < 1, holds, scope.moves_body(figure))
        if holds and not settings.contacts.given:
            stances = lock.feasible(pose, stances)
        if holds and stage.ground.is_level:
            for foot, was_firm in zip(feet, firm, strict=True):
                steady_foot(stage, foot, pose, stances[foot.role], was_firm)
        lift_arms(stage, pose, scope.joints)
        lock.apply(pose, stances)
    if not settings.contacts.given:
        contacts.clear()
        contacts.update(as_contacts(stage, pose, stances))

    carry(stage, pose, stand.belt)
    if not settings.floor:
        stage.raise_body(pose, -shift)
    if terrain and stand.footing is Footing.IN_PLACE:
        stage.raise_body(pose, 0 * shift + terrain.ground.under(pose.positions[0, figure.pelvis]))
    elif terrain:
        drape(terrain, pose, stances)
        if limbs:
            replace(lock, stage=terrain).apply(pose, stances)
    return notes
