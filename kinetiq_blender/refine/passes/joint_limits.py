"""Keep joints within what a body can do, with knees and elbows as hinges."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...motion import quat
from ...motion.arrays import EPSILON, Array, cross, dot, length, unit
from ...motion.kinematics import Pose
from ...motion.signals import smoothstep
from ...rigs.roles import PARENT_ROLE, SIDES
from ...solve.two_bone_ik import Limb, bones, turn
from ..limbs import Figure
from ..settings import LimitSettings

# Degrees of swing and of twist from a relaxed standing pose: those of a supple body, so that no real pose is cut.
_RANGES = {
    "spine": (85, 70),
    "chest": (80, 70),
    "upperChest": (80, 70),
    "neck": (70, 65),
    "head": (70, 70),
    **{
        side + part: span
        for side in SIDES
        for part, span in (("UpperLeg", (125, 100)), ("Foot", (85, 65)), ("Toes", (90, 45)), ("Hand", (105, 150)))
    },
}
_HIP_CONE_AHEAD = np.radians(45)
_STRAINED_HIP = np.radians([70, 100])
_MOST_BACKWARD = np.radians(5)
_MOST_FLEXION = np.radians(165)
_MOST_SIDEWAYS = np.radians(15)
_MIRRORED_FROM = np.radians(30)
_MOST_ROLL = np.radians(70)
_ROLL_GIVES_WAY = np.radians([100, 160])


def limit(figure: Figure, pose: Pose, settings: LimitSettings, joints: Array) -> None:
    """Bring the chosen joints within range. `joints` is a flag for each."""
    slack = np.radians(settings.slack_deg)
    if joints[figure.pelvis]:
        _tip_pelvis(figure, pose, slack)
    for foot in figure.feet:
        if joints[foot.limb.upper]:
            _untwist_thigh(figure, pose, foot.limb, slack)
    for limb in (each.limb for each in figure.extremities):
        if joints[limb.middle]:
            _hinge(pose, limb, slack, may_turn_upper=joints[limb.upper])
    for joint, fix in _ball_fixes(figure, pose, slack):
        if joints[joint]:
            turn(pose, figure.anatomy.carried(joint), joint, fix)


def excess(figure: Figure, pose: Pose) -> Array:
    """(frames,) how far the worst joint is out of range, in radians."""
    angles = [np.zeros(len(pose.positions)), *(quat.angle(fix) for _, fix in _ball_fixes(figure, pose, 0.0))]
    for extremity in figure.extremities:
        flexion, sideways, _ = _hinge_angles(pose, extremity.limb)
        angles += [-_MOST_BACKWARD - flexion, flexion - _MOST_FLEXION, np.abs(sideways) - _MOST_SIDEWAYS]
    return np.max(angles, axis=0)


def _tip_pelvis(figure: Figure, pose: Pose, slack: float) -> None:
    """Where the spine and the thighs are strained alike, the pelvis is what is wrong, as in some captured crawls.

    It turns between them. Limiting the spine instead would swing the whole trunk up off the floor.
    """
    spine, thighs = figure.skeleton.roles.get("spine"), [foot.limb.upper for foot in figure.feet]
    _, fix = next(_ball_fixes(figure, pose, slack, ["spine"]), (None, None))
    if spine is None or fix is None:
        return
    centre = quat.multiply(pose.rotations[:, figure.pelvis], _axis_and_centre(figure, "leftUpperLeg", "hips")[1])
    now, tipped = (
        quat.angle(quat.multiply(quat.inverse(each)[:, None], pose.rotations[:, thighs])).max(axis=1)
        for each in (centre, quat.multiply(quat.inverse(fix), centre))
    )
    eases = smoothstep((now - tipped) / np.maximum(quat.angle(fix), EPSILON), 0.0, 0.3)
    back = quat.from_rotvec(quat.to_rotvec(fix) * (eases * smoothstep(now, *_STRAINED_HIP))[:, None])
    place = pose.positions[:, thighs].mean(axis=1)
    turn(pose, figure.body_joints, figure.pelvis, quat.inverse(back))
    for each in (spine, *thighs):
        turn(pose, figure.anatomy.carried(each), each, back)
    pose.positions[:, figure.body_joints] += (place - pose.positions[:, thighs].mean(axis=1))[:, None]


def _hinge_angles(pose: Pose, limb: Limb) -> tuple[Array, Array, Array]:
    """Flexion, the bend out of the hinge's plane, and the axes (3, frames, 3): along the bone, ahead, and the hinge."""
    upper, lower = (unit(bone) for bone in bones(pose, limb))
    ahead = unit(cross(quat.rotate(pose.rotations[:, limb.upper], limb.hinge), upper))
    axes = np.array([upper, ahead, cross(upper, ahead)])
    along, forward, aside = dot(axes, lower)
    # Angles wrap at three quarters of a turn: a limb folded past its limit is not one bent backwards.
    flexion = (np.arctan2(forward, along) + 0.75 * np.pi) % (2 * np.pi) - 0.75 * np.pi
    return flexion, np.arcsin(np.clip(aside, -1.0, 1.0)), axes


def _untwist_thigh(figure: Figure, pose: Pose, limb: Limb, slack: float) -> None:
    """Roll a thigh whose twist is nonsense, as fitted ones can be, where the knee bends soundly as the hips see it."""
    flexion, sideways, axes = _hinge_angles(pose, limb)
    if flexion.min() > -_MOST_BACKWARD - slack and np.abs(sideways).max() < _MIRRORED_FROM + slack:
        return
    hips, rest = pose.rotations[:, figure.pelvis], figure.skeleton.rest
    at_rest = quat.rotate(hips, rest[limb.middle] - rest[limb.upper])
    untwisted = quat.rotate(quat.multiply(quat.between(at_rest, axes[0]), hips), limb.hinge)
    normal = cross(axes[0], unit(bones(pose, limb)[1]))
    sound = smoothstep(dot(unit(normal), untwisted), 0.0, 0.5) * smoothstep(length(normal), 0.05, 0.25)
    roll = np.arctan2(dot(cross(axes[2], normal), axes[0]), dot(axes[2], normal))
    roll *= sound * smoothstep(np.abs(roll), _MOST_ROLL / 2, _MOST_ROLL)
    turn(pose, limb.upper_joints, limb.upper, quat.from_axis_angle(axes[0], roll))


def _hinge(pose: Pose, limb: Limb, slack: float, may_turn_upper: bool) -> None:
    most_sideways, most_backward = min(_MOST_SIDEWAYS + slack, np.pi / 2), _MOST_BACKWARD + slack
    flexion, sideways, axes = _hinge_angles(pose, limb)
    if may_turn_upper and (np.abs(sideways) > most_sideways).any():
        # Rolling the upper bone brings the hinge round to the bend, and moves no joint.
        forward, aside = np.sin(flexion) * np.cos(sideways), np.sin(sideways)
        bearing = np.abs(np.arctan2(aside, forward))
        allowed = np.arcsin(np.minimum(np.sin(most_sideways) / np.maximum(np.hypot(forward, aside), EPSILON), 1.0))
        roll = np.clip(bearing - allowed, 0.0, _MOST_ROLL) * (1 - smoothstep(bearing, *_ROLL_GIVES_WAY))
        roll *= np.sign(aside) * smoothstep(np.abs(sideways) - most_sideways, 0.0, _MOST_BACKWARD) ** (forward < 0)
        turn(pose, limb.upper_joints, limb.upper, quat.from_axis_angle(axes[0], roll))
        flexion, sideways, axes = _hinge_angles(pose, limb)

    # A little too far back is stopped; bent the wrong way altogether, it is bent the right way as much.
    mirrored = smoothstep(-flexion, most_backward, _MIRRORED_FROM + slack)
    flexed = np.clip(flexion, -most_backward, _MOST_FLEXION + slack)
    flexed += mirrored * (-flexion - flexed)
    straightened = np.clip(sideways, -most_sideways, most_sideways)
    if np.allclose(flexed, flexion) and np.allclose(straightened, sideways):
        return
    shares = [np.cos(straightened) * np.cos(flexed), np.cos(straightened) * np.sin(flexed), np.sin(straightened)]
    upper, lower = bones(pose, limb)
    wanted = np.einsum("af,afi->fi", shares, axes) * length(lower)[:, None]
    unbend = quat.between(lower, axes[0])
    turn(pose, limb.middle_joints, limb.middle, quat.multiply(quat.between(axes[0], wanted), unbend))
    back = quat.between(upper + wanted, upper + lower) if may_turn_upper else quat.identity(len(upper))
    turn(pose, np.concatenate([limb.upper_joints, limb.middle_joints]), limb.upper, back)
    pose.positions[:, limb.end_joints] += (quat.rotate(back, upper + wanted) - upper - lower)[:, None]


def _ball_fixes(
    figure: Figure, pose: Pose, slack: float, chosen: Iterable[str] = _RANGES
) -> Iterator[tuple[int, Array]]:
    """Each joint that is ever out of range, parents first, with the world rotation (frames, 4) that brings it in."""
    roles = figure.skeleton.roles
    for role in chosen:
        if role not in roles:
            continue
        parent, ranges = PARENT_ROLE[role], np.radians(_RANGES[role]) + slack
        while parent is not None and parent not in roles:
            ranges += np.radians(_RANGES.get(parent, (0, 0)))
            parent = PARENT_ROLE[parent]
        if parent is None:
            continue
        swing_range, twist_range = ranges
        above, own = pose.rotations[:, roles[parent]], pose.rotations[:, roles[role]]
        axis, centre = _axis_and_centre(figure, role, parent)
        frame = quat.multiply(above, centre)
        relative = quat.multiply(quat.inverse(frame), own)
        if quat.angle(relative).max() <= min(swing_range, twist_range):
            continue
        swing, twist = quat.swing_twist(relative, axis)
        if quat.angle(swing).max() > swing_range or quat.angle(twist).max() > twist_range:
            allowed = quat.multiply(_at_most(swing, swing_range), _at_most(twist, twist_range))
            yield roles[role], quat.multiply(quat.multiply(frame, allowed), quat.inverse(own))


def _axis_and_centre(figure: Figure, role: str, parent: str) -> tuple[Array, Array]:
    """The axis that a joint twists about at rest, and the rotation in the middle of its range."""
    rest, roles = figure.skeleton.rest, figure.skeleton.roles
    if role.endswith("UpperLeg"):
        return figure.up, quat.from_axis_angle(cross(figure.forward, figure.up), _HIP_CONE_AHEAD)
    if role.endswith("Hand"):
        return unit(rest[roles[role]] - rest[roles[parent]]), quat.identity()
    return figure.forward if role.endswith("Toes") else figure.up, quat.identity()


def _at_most(rotation: Array, radians: float) -> Array:
    vector = quat.to_rotvec(rotation)
    return quat.from_rotvec(vector * (radians / np.maximum(length(vector), radians))[:, None])
