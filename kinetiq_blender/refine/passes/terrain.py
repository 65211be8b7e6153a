"""Carry a clip that was made on a level floor over slopes and steps."""

from dataclasses import replace

import numpy as np

from ...motion import quat
from ...motion.arrays import LEVEL, UP, Array, dot, length, unit
from ...motion.kinematics import Pose
from ...motion.signals import blur, bridge, envelope, gaussian, inside, runs, to_frames, weighted_blur, without_short
from ...solve.two_bone_ik import turn
from ..ground import Ground
from ..ground_query import FLOATING_M, NEAR_FLOOR_M, GroundQuery, Stances
from ..limbs import Extremity, Foot
from .foot_lock import longest_span, lower_to_reach, reach_softly, release_overstretched

_RESTING_SPEED_M_S = 0.2
_CLIMBING_REST_M_S, _SHORTEST_REST_S, _BLUR_S = 0.3, 0.1, 0.03
_SAME_CLIMB = 0.6  # the correlation of the clip's own heights with the mesh's
_BODY_EASE_S = 0.2
_CLEAR_EASE_S = 0.13
_EVEN_M = 0.008
_TIE_M = 0.001
# A footprint may move along the foot by these shares of its length, nearest first, to get off an edge.
_SHIFTS = np.array(sorted(np.linspace(-0.6, 0.6, 13), key=abs))
_PRINT_MARGIN = 1.15
_ENOUGH_BORNE = 0.7  # of a footprint that overhangs an edge
_SHORTEST_PRINT_M = 0.2


def follows_ground(query: GroundQuery, pose: Pose) -> bool:
    """Whether the clip's footprints lie more evenly on the mesh than on a level floor."""
    spreads = []
    for ground in (query.ground, Ground()):
        soles = [replace(query, ground=ground).contact(foot.points, pose) for foot in query.figure.feet]
        slow = _RESTING_SPEED_M_S * query.figure.leg_scale / query.fps
        heights = np.concatenate([sole.lowest[1:][length(sole.slip) < slow] for sole in soles])
        spreads.append(np.abs(heights - np.median(heights)).mean() if len(heights) else 0.0)
    return bool(spreads[0] < spreads[1] - _TIE_M * query.figure.size)


def keep_aloft(query: GroundQuery, pose: Pose, may_lift: bool) -> float:
    """How high a hovering or seated body's feet are. One that a ground mesh would bury is carried over it first."""

    def heights() -> Array:
        return np.min([query.lowest(foot.points, pose) for foot in query.figure.feet], axis=0)

    if may_lift and heights().min() < 0 and not query.ground.is_level:
        query.raise_body(pose, _under_body(query, pose))
    return float(np.median(heights()))


def _under_body(query: GroundQuery, pose: Pose) -> Array:
    return gaussian(query.ground.under(pose.positions[:, query.figure.pelvis]), _BODY_EASE_S * query.fps)


def fit_climb(query: GroundQuery, pose: Pose) -> bool:
    """Whether the clip already rises and falls with the mesh. If so, it is moved by what the two still differ by."""
    figure, level = query.figure, replace(query, ground=Ground())
    stances = {each.role: np.zeros(len(pose.positions), bool) for each in figure.extremities}
    own, under, gaps = np.zeros((3, len(figure.feet), len(pose.positions)))
    for index, foot in enumerate(figure.feet):
        sole, points = level.contact(foot.points, pose), foot.points.place(pose)
        speed = np.hypot(length(sole.slip), np.diff(sole.lowest)) * query.fps / figure.leg_scale
        resting = without_short(blur(speed, _BLUR_S * query.fps) < _CLIMBING_REST_M_S, _SHORTEST_REST_S * query.fps)
        stances[foot.role], own[index], gaps[index] = to_frames(resting), sole.lowest, query.lowest(foot.points, pose)
        under[index] = np.median(query.ground.under(points), axis=1)
    down = np.array([stances[foot.role] for foot in figure.feet])
    if not down.any() or min(np.ptp(own[down]), np.ptp(under[down])) < FLOATING_M * figure.leg_scale:
        return False
    if np.corrcoef(own[down], under[down])[0, 1] < _SAME_CLIMB:
        return False
    if np.abs(gaps[down]).max() > NEAR_FLOOR_M * figure.size:
        fit_to_ground(query, pose, stances, weighted_blur(under - own, 1.0 * down, 2 * _BODY_EASE_S * query.fps))
    return True


def fit_to_ground(query: GroundQuery, pose: Pose, stances: Stances, lift: Array | None = None) -> None:
    """Move a pose from the floor at height 0 to the query's ground. A footprint moves rigidly, so its lock holds.

    For a clip with a climb of its own, `lift` (frames,) is what the body lacks, and the feet keep their tilt.
    Stances that a climb would overstretch are shortened in place.
    """
    figure, climbs = query.figure, lift is not None
    extremities = [each for each in figure.extremities if isinstance(each, Foot) or stances[each.role].any()]
    spans = [longest_span(pose, each.limb) for each in extremities]
    under_body = _under_body(query, pose) if lift is None else lift
    gliding = to_frames(np.broadcast_to(query.gliding, len(under_body) - 1))
    targets = [
        _place_limb(query, pose, each, stances[each.role] & ~gliding, under_body, climbs) for each in extremities
    ]
    query.raise_body(pose, under_body)
    for foot, other, target in zip(figure.feet, figure.feet[::-1], targets, strict=False):
        release_overstretched(query, pose, foot.limb, target, stances[foot.role], stances[other.role])
    lower_to_reach(query, pose, extremities, targets, spans, stances)
    for each, target, span in zip(extremities, targets, spans, strict=True):
        reach_softly(query, pose, each.limb, target, span, stances[each.role])


def _place_limb(
    query: GroundQuery, pose: Pose, extremity: Extremity, stance: Array, under_body: Array, climbs: bool
) -> Array:
    """Tilt the foot to the ground, and return where its ankle (frames, 3) belongs."""
    ankle, positions = pose.positions[:, extremity.limb.end].copy(), extremity.points.place(pose)
    tilts, offsets = np.zeros_like(ankle), np.zeros_like(ankle)
    for start, stop in runs(stance):
        flattest = start + int(positions[start:stop, :, 1].mean(axis=1).argmin())
        ahead = quat.rotate(pose.rotations[flattest, extremity.limb.end], query.figure.forward)
        centre, moved, tilt = _footprint(query, positions[flattest], ahead)
        if climbs:
            centre, tilt = centre + np.median(positions[start:stop, :, 1].min(axis=1)) * UP, quat.identity()
        tilts[start:stop] = quat.to_rotvec(tilt)
        offsets[start:stop] = moved + quat.rotate(tilt, ankle[start:stop] - centre) - ankle[start:stop]
    body = under_body[:, None] * UP
    fade = 3 * _BODY_EASE_S * query.fps
    offsets = body + bridge(offsets - body, stance, fade)
    turn(pose, extremity.limb.end_joints, extremity.limb.end, quat.from_rotvec(bridge(tilts, stance, fade)))

    sunk = -query.above_ground(extremity.points.place(pose) + offsets[:, None]).min(axis=1)
    sunk = np.maximum(sunk + np.minimum(positions[..., 1].min(axis=1), 2 * _EVEN_M * query.figure.size), 0.0) * ~stance
    swing = inside(~stance, _CLEAR_EASE_S * query.fps)
    offsets[:, 1] += np.maximum(sunk, envelope(sunk, _CLEAR_EASE_S * query.fps) * swing)
    return ankle + offsets


def _footprint(query: GroundQuery, sole: Array, ahead: Array) -> tuple[Array, Array, Array]:
    """The print's centre on the level floor, its place on the ground, and the ground's tilt there."""
    centre, ahead = (sole.min(axis=0) + sole.max(axis=0)) / 2 * LEVEL, unit(ahead * LEVEL)
    extent = max(float(np.ptp(dot(sole, ahead))), _SHORTEST_PRINT_M * query.figure.leg_scale)
    along, across = np.meshgrid(np.linspace(-0.5, 0.5, 7), (-0.2, 0.2))
    outline = _PRINT_MARGIN * extent * (along.reshape(-1, 1) * ahead + across.reshape(-1, 1) * ahead[::-1] * (1, 0, -1))
    places = centre + _SHIFTS[:, None] * extent * ahead
    heights = query.ground.under(places[:, None] + outline)
    terms = np.column_stack([outline[:, 0], np.ones(len(outline)), outline[:, 2]])
    planes = heights @ np.linalg.pinv(terms).T
    bumps = (heights - planes @ terms.T).max(axis=1)
    best = int(np.maximum(bumps, _EVEN_M * query.figure.size).argmin())
    slope_x, height, slope_z = planes[best]
    if bumps[best] > 2 * _EVEN_M * query.figure.size:  # no even place is near, as on treads shorter than the foot
        borne = (heights > heights.max(axis=1, keepdims=True) - 2 * _EVEN_M * query.figure.size).mean(axis=1)
        best = int(np.minimum(borne, _ENOUGH_BORNE).argmax())
        slope_x, height, slope_z = 0.0, heights[best].max(), 0.0
    return centre, places[best] + height * UP, quat.between(UP, np.array([-slope_x, 1.0, -slope_z]))
