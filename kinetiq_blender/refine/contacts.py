"""When each foot is planted, from its height and speed."""

from collections.abc import Mapping

import numpy as np

from ..motion.arrays import Array, dot, length
from ..motion.filters import runs
from ..motion.kinematics import Pose
from .curves import blur, hysteresis, to_frames, to_steps, without_short
from .figure import Extremity, Figure
from .floor import falling
from .touch import LEVEL, Touch, touch

_HEIGHT_M = 0.04
_SPEED_M_S = 0.25
_SPEED_SHARE_OF_TRAVEL = 0.3
_SURE = 0.6
_HINT_TRUST = 0.6
_SHORTEST_STANCE_S = 0.07
_SHORTEST_STEP_S = 0.12
_LOW_M = 0.025
_FLOAT_M = 0.10
_FLIGHT_GRAVITY = 0.5
_END_DOWN_M = 0.012


def find_stances(figure: Figure, pose: Pose, fps: float, hints: Mapping[str, Array]) -> dict[str, Array]:
    """For each foot, (frames,) flags that are true where some part of it is planted."""
    touches = [touch(figure, foot.probes, pose, fps) for foot in figure.feet]
    travel = length(blur(np.diff(pose.positions[:, figure.pelvis], axis=0) * LEVEL, 0.15 * fps)) * fps
    speed_limit = _SPEED_M_S * figure.stride + _SPEED_SHARE_OF_TRAVEL * travel
    heights = np.array([np.maximum(each.lowest[1:], each.lowest[:-1]) for each in touches])
    speeds = np.array([blur(length(each.slip), 0.02 * fps) * fps for each in touches])
    doubts = np.maximum(heights / (_HEIGHT_M * figure.stride), speeds / speed_limit)
    for doubt, foot in zip(doubts, figure.feet, strict=True):
        if (hint := stance_of(foot, hints)) is not None:
            doubt[to_steps(hint)] *= _HINT_TRUST
    planted = np.array([without_short(hysteresis(each < _SURE, each < 1), _SHORTEST_STANCE_S * fps) for each in doubts])

    lowest, fall = heights.min(axis=0), falling(figure, pose, fps)
    for start, stop in runs(~planted.any(axis=0)):
        flies = fall[start : stop + 1].mean() > _FLIGHT_GRAVITY or lowest[start:stop].max() > _FLOAT_M * figure.stride
        ceiling = _LOW_M * figure.size if flies else _FLOAT_M * figure.stride
        steps = np.arange(start, stop)
        choice = np.where(heights[:, steps] < ceiling, doubts[:, steps], np.inf)
        planted[choice.argmin(axis=0), steps] = np.isfinite(choice.min(axis=0))
    planted = np.array([~without_short(~each, _SHORTEST_STEP_S * fps) for each in planted])
    return {foot.role: to_frames(each) for foot, each in zip(figure.feet, planted, strict=True)}


def stance_of(extremity: Extremity, contacts: Mapping[str, Array]) -> Array | None:
    """Where a clip's contacts have heel or ball planted, or None if they say nothing of either."""
    roles = (extremity.role, f"{extremity.side}Toes") if extremity.is_foot else (extremity.role,)
    flags = [contacts[role] for role in roles if role in contacts]
    return np.any(flags, axis=0) if flags else None


def heel_and_ball(figure: Figure, foot: Extremity, sole: Touch, stance: Array) -> dict[str, Array]:
    """A stance as a clip's contacts: which end of the foot is down on each of its frames."""
    ahead = dot(foot.probes.points.vertices, figure.forward)
    middle = (ahead.min() + ahead.max()) / 2
    down = sole.heights < sole.lowest[:, None] + _END_DOWN_M * figure.size
    heel, ball = (down[:, end].any(axis=1) & stance for end in (ahead <= middle, ahead >= middle))
    return {foot.role: heel, f"{foot.side}Toes": ball}
