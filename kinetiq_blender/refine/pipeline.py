"""All the passes, in the order in which none undoes another."""

from dataclasses import dataclass, replace

from ..body.surface import Body
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from .contacts import find_stances, heel_and_ball
from .drift import remove_drift
from .figure import figure_of
from .floor import settle
from .lock import lock
from .roll import bend_toes, level_sole
from .smooth import smooth
from .touch import touch


@dataclass(frozen=True)
class RefineSettings:
    smooth: bool = True


@dataclass(frozen=True)
class RefineReport:
    notes: tuple[str, ...] = ()


_DEFAULTS = RefineSettings()


def refine(clip: Clip, body: Body | None = None, settings: RefineSettings = _DEFAULTS) -> tuple[Clip, RefineReport]:
    figure, fps = figure_of(clip.skeleton, body), clip.fps
    if clip.frames < 3:
        return clip, RefineReport()
    pose = world_pose(smooth(clip) if settings.smooth else clip)
    for foot in figure.feet:
        level_sole(figure, foot, pose, fps)
        bend_toes(figure, foot, pose, fps)
    stances = find_stances(figure, pose, fps, clip.contacts)
    settle(figure, pose, fps, stances)
    remove_drift(figure, pose, fps, stances)
    stances = lock(figure, pose, fps, stances)
    contacts = {}
    for foot in figure.feet:
        contacts |= heel_and_ball(figure, foot, touch(figure, foot.probes, pose, fps), stances[foot.role])
    return replace(with_pose(clip, pose), contacts=contacts), RefineReport()


def plant_feet(clip: Clip) -> Clip:
    """Motion capture with its feet planted and its contacts marked, and nothing smoothed."""
    return refine(clip, settings=RefineSettings(smooth=False))[0]
