"""When each foot is planted, from its height and speed."""

from collections.abc import Mapping

import numpy as np

from ..motion.arrays import Array, dot, length
from ..motion.filters import runs
from ..motion.kinematics import Pose
from .curves import blur, hysteresis, to_frames, to_steps, weighted_blur, widen, without_short
from .figure import Extremity, Figure
from .touch import FIRM_SHARE, LEVEL, SKIMMING_M, Touch, touch

GRAVITY_M_S2 = 9.81

_HEIGHT_M = 0.03
_SPEED_M_S = 0.25
_SPEED_SHARE_OF_TRAVEL = 0.25
_SURE = 0.6
_HINT_TRUST = 0.6
_SHORTEST_STANCE_S = 0.07
_SHORTEST_STEP_S = 0.12
_SHORTEST_STEP_M = 0.02
_LOWEST_STEP_M = 0.015
_LEVEL_S = 0.2
_LIMP_M = 0.03
_FLOAT_M = 0.10
_FLIGHT_GRAVITY = 0.7
_LONGEST_SLIDE_M = 0.25
_MOST_SLIDE_EVIDENCE = 0.5
_END_DOWN_M = 0.012


def find_stances(figure: Figure, pose: Pose, fps: float, hints: Mapping[str, Array]) -> dict[str, Array]:
    """For each foot, (frames,) flags that are true where some part of it is planted."""
    touches = [touch(figure, foot.probes, pose, fps) for foot in figure.feet]
    travel = length(blur(np.diff(pose.positions[:, figure.pelvis], axis=0) * LEVEL, 0.15 * fps)) * fps
    speeds = np.array([length(blur(each.slip, 0.015 * fps)) * fps for each in touches])
    hurry = speeds / (_SPEED_M_S * figure.stride + _SPEED_SHARE_OF_TRAVEL * travel)
    trust = np.ones_like(hurry)
    for row, foot in zip(trust, figure.feet, strict=True):
        if (hint := stance_of(foot, hints)) is not None:
            row[to_steps(hint)] = _HINT_TRUST
    heights = np.array([np.maximum(each.lowest[1:], each.lowest[:-1]) for each in touches])
    clear = heights - _levels(figure, heights, hurry * trust, fps)
    doubts = np.maximum(clear / (_HEIGHT_M * figure.stride), hurry) * trust

    planted = np.array([without_short(hysteresis(each < _SURE, each < 1), _SHORTEST_STANCE_S * fps) for each in doubts])
    for steps, each in zip(planted, touches, strict=True):
        _keep_to_firm(steps, each.firm)
    _bear_weight(figure, planted, doubts, np.minimum(clear, heights), speeds / fps, _falling(figure, pose, fps))
    for steps, each, rise in zip(planted, touches, clear, strict=True):
        for start, stop in runs(~steps):
            moved = max(
                length(each.slip[start:stop].sum(axis=0)) / _SHORTEST_STEP_M, rise[start:stop].max() / _LOWEST_STEP_M
            )
            brief = stop - start < _SHORTEST_STEP_S * fps
            if stop - start == 1 or moved < figure.stride * (2 if brief else 1):
                steps[start:stop] = True
    return {foot.role: to_frames(each) for foot, each in zip(figure.feet, planted, strict=True)}


def _levels(figure: Figure, heights: Array, hurry: Array, fps: float) -> Array:
    """(feet, steps) the height at which each foot comes to rest. Captured and generated feet miss the floor."""
    near = heights < _FLOAT_M * figure.stride
    lower = heights < heights.min(axis=0) + _LIMP_M * 2 * figure.stride
    rise = heights + widen(-heights.T, round(_LEVEL_S * fps)).T
    weights = (near & lower & (hurry < 2)) / (hurry + 0.2) ** 4 * np.exp(-np.minimum(rise / figure.stride / 0.01, 20))
    if not weights.any():
        return np.zeros_like(heights)
    own = np.array(
        [
            weighted_blur(heights[[foot]], weights[[foot]], _LEVEL_S * fps) if weights[foot].any() else heights[foot]
            for foot in range(len(heights))
        ]
    )
    common = weighted_blur(heights.min(axis=0)[None], weights.sum(axis=0)[None], _LEVEL_S * fps)
    return np.minimum(own, common + _LIMP_M * figure.stride)


def _keep_to_firm(planted: Array, firm: Array) -> None:
    """Where a foot is already well planted, its own landing and lift-off are left as they are."""
    for start, stop in runs(planted):
        steps = start + np.flatnonzero(firm[start:stop])
        if len(steps) >= FIRM_SHARE * (stop - start):
            planted[start : steps[0]] = planted[steps[-1] + 1 : stop] = False


def _bear_weight(figure: Figure, planted: Array, doubts: Array, heights: Array, slips: Array, falling: Array) -> None:
    """A body that is near the floor and not in flight stands on something: plant the likelier foot."""
    for start, stop in runs(~planted.any(axis=0)):
        steps = np.arange(start, stop)
        rise, slide = heights[:, steps].min(axis=0).max(), slips[:, steps].min(axis=0).sum()
        evidence = rise / figure.stride / _FLOAT_M + min(slide / figure.stride / _LONGEST_SLIDE_M, _MOST_SLIDE_EVIDENCE)
        flies = evidence + max(falling[start : stop + 1].mean(), 0.0) / _FLIGHT_GRAVITY > 1
        ceiling = (
            (SKIMMING_M if figure.has_skin else SKIMMING_M / 2) * figure.size if flies else _FLOAT_M * figure.stride
        )
        choice = np.where(heights[:, steps] < ceiling, doubts[:, steps], np.inf)
        planted[choice.argmin(axis=0), steps] = np.isfinite(choice.min(axis=0))


def _falling(figure: Figure, pose: Pose, fps: float) -> Array:
    """(frames,) the body's downward acceleration as a share of gravity."""
    height = blur(pose.positions[:, figure.pelvis, 1], 0.02 * fps)
    return np.pad(-np.diff(height, 2), 1, mode="edge") * fps**2 / (GRAVITY_M_S2 * figure.stride)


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
