"""Changes of posture: arm space, stance width and lean."""

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import LEFT, UP, Array, cross, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose
from ..motion.signals import bridge, gaussian, runs, smoothstep
from ..motion.surface import Body
from ..refine.limbs import Figure
from ..refine.rest import on_own_rest
from ..rigs.placement import ground_track
from ..rigs.roles import SIDES, SPINE
from ..solve.two_bone_ik import reach, turn
from .clean_up import place_ends, stances_of
from .declaration import Edited
from .resting import clear_of_ground, on_feet
from .scope import EditScope

_SIGNS = dict(zip(SIDES, (1.0, -1.0), strict=True))
# Wrists nearer to each other than this clap, or hold one thing.
_TOGETHER_M = 0.13, 0.22
_HEADING_S, _STEP_S = 0.4, 0.4
_NARROWEST_M = 0.12
_HIPS_SHARE = 0.45  # of a lean
_HEAD_RIGHTING = 0.6
# The hips move back by this share of the neck's move, which keeps the centre of mass over the feet.
_COUNTERWEIGHT = 0.25
_ON_THE_GROUND = "{} is left as it was while the body {} on the ground."


def arm_space(clip: Clip, body: Body | None, degrees: float, scope: EditScope) -> Edited:
    """An arm that hangs or points ahead turns by the whole angle, and one that is held out to the side not at all."""
    standing, query, was = scope.query_for(clip, body)
    figure, roles, pose = query.figure, clip.skeleton.roles, was.copy()
    arms = {side: arm for side, arm in _upper_arms(figure).items() if scope.joints[list(arm)].any()}
    if not arms:
        raise KinetiqError("No upper arm is among the parts. Name arms, left arm or right arm, on a rig that has them.")
    chest = next(roles[role] for role in SPINE[3::-1] if role in roles)
    left = quat.rotate(was.rotations[:, chest], cross(figure.up, figure.forward))
    for side, (shoulder, elbow) in arms.items():
        outwards = cross(unit(was.positions[:, elbow] - was.positions[:, shoulder]), _SIGNS[side] * left)
        swing = quat.from_rotvec(outwards * np.radians(degrees) * scope.weights[:, None])
        turn(pose, figure.anatomy.carried(shoulder), shoulder, swing)
    _keep_hands_together(figure, pose, was, scope)
    return on_own_rest(with_pose(standing, pose), standing, clip), ()


def _upper_arms(figure: Figure) -> dict[str, tuple[int, int]]:
    """The shoulder and elbow joints. An arm need not have a hand."""
    roles = figure.skeleton.roles
    sides = (side for side in SIDES if {f"{side}UpperArm", f"{side}LowerArm"} <= roles.keys())
    return {side: (roles[f"{side}UpperArm"], roles[f"{side}LowerArm"]) for side in sides}


def _keep_hands_together(figure: Figure, pose: Pose, was: Pose, scope: EditScope) -> None:
    if len(figure.hands) < 2:
        return
    apart = length(np.subtract(*(was.positions[:, hand.limb.end] for hand in figure.hands))) / figure.leg_scale
    if (held := 1 - smoothstep(apart, *_TOGETHER_M)[:, None]).any():
        for limb in (hand.limb for hand in figure.hands if scope.joints[hand.limb.joints].any()):
            now, back = pose.positions[:, limb.end], quat.inverse(pose.rotations[:, limb.end])
            spin = quat.from_rotvec(held * quat.to_rotvec(quat.multiply(was.rotations[:, limb.end], back)))
            reach(pose, limb, now + held * (was.positions[:, limb.end] - now))
            turn(pose, limb.end_joints, limb.end, spin)


def stance_width(clip: Clip, body: Body | None, width_m: float, scope: EditScope) -> Edited:
    """Each footprint moves to the side as a whole, so a foot gets there only with a step."""
    standing, query, was = scope.query_for(clip, body)
    figure, contacts, notes = query.figure, scope.contacts(clip, body), []
    left = quat.rotate(quat.from_heading(gaussian(ground_track(figure.skeleton, was)[1], _HEADING_S * clip.fps)), LEFT)
    gaps = dot(np.subtract(*(was.positions[:, foot.limb.end] for foot in figure.feet)), left) / figure.leg_scale
    if width_m < (least := min(_NARROWEST_M - float(np.median(gaps[scope.weights > 0])), 0.0)):
        notes.append(f"The feet would meet, so the stance is only {-100 * least:.0f} cm narrower.")
    shares = scope.weights * on_feet(query, was)
    if (shares < scope.weights / 2).any():
        notes.append(_ON_THE_GROUND.format("The stance", "kneels, sits or lies"))
    stances = stances_of(query, was, figure.feet, contacts)
    pose, goal, is_stuck = was.copy(), was.copy(), True
    for foot in figure.feet:
        wanted = _SIGNS[foot.side] * max(width_m, least) * figure.leg_scale / 2 * shares[:, None] * left
        held, stance = wanted.copy(), stances[foot.role]
        for start, stop in runs(stance):
            held[start:stop] = wanted[start:stop].mean(axis=0) * shares[start:stop].all()
        moves = wanted + bridge(held - wanted, stance | (shares == 0), _STEP_S * clip.fps)
        goal.positions[:, foot.limb.end] += moves
        is_stuck &= bool(wanted.any() and not held.any())
    if is_stuck:
        notes.append("The feet take no step in the range, so they cannot move. Widen the range, or leave it out.")
    place_ends(query, pose, was, goal, figure.feet, stances, scope)
    return on_own_rest(with_pose(standing, pose), standing, clip), notes


def lean(clip: Clip, body: Body | None, forward_deg: float, left_deg: float, scope: EditScope) -> Edited:
    """The line from the hips to the neck tilts by the angle. The head partly rights itself, and hanging arms hang."""
    standing, query, was = scope.query_for(clip, body)
    figure, roles, pose = query.figure, clip.skeleton.roles, was.copy()
    trunk = [roles[role] for role in SPINE[:4] if role in roles]
    top = roles.get("neck", roles.get("head", trunk[-1]))
    facing = quat.slerp(was.rotations[:, trunk[0]], was.rotations[:, trunk[-1]], 0.5)
    tilt = np.radians(forward_deg * cross(figure.up, figure.forward) - left_deg * figure.forward)
    upright = clear_of_ground(query, was, figure.torso)
    tilt = quat.rotate(facing, tilt) * (scope.weights * upright)[:, None]

    shares = np.tile((1 - _HIPS_SHARE) / max(len(trunk) - 1, 1), (clip.frames, len(trunk)))
    shares[:, 0] = _HIPS_SHARE * (free := on_feet(query, was))
    levers = length(figure.skeleton.rest[top] - figure.skeleton.rest[trunk])
    shares /= np.maximum(shares @ (levers / levers[0] if levers[0] else 1 + levers), _HIPS_SHARE)[:, None]
    for joint, share in zip(trunk, shares.T, strict=True):
        turn(pose, figure.anatomy.carried(joint), joint, quat.from_rotvec(tilt * share[:, None]))
    tilt = tilt * shares.sum(axis=1, keepdims=True)
    for joint in (head := [roles[role] for role in SPINE[4:] if role in roles]):
        turn(pose, figure.anatomy.carried(joint), joint, quat.from_rotvec(-tilt * _HEAD_RIGHTING / len(head)))
    for shoulder, elbow in _upper_arms(figure).values():
        hangs = _hanging(was, shoulder, elbow, clip.fps)
        turn(pose, figure.anatomy.carried(shoulder), shoulder, quat.from_rotvec(-tilt * hangs))

    shift = (was.positions[:, top] - pose.positions[:, top]) * (1 - UP) * _COUNTERWEIGHT * free[:, None]
    pose.positions[:, figure.body_joints] += shift[:, None]
    stances = stances_of(query, was, figure.feet, scope.contacts(clip, body))
    place_ends(query, pose, was, was, figure.feet, stances, scope)
    notes = [_ON_THE_GROUND.format("The lean", "sits or lies")] * bool((upright[scope.weights > 0] < 0.5).any())
    return on_own_rest(with_pose(standing, pose), standing, clip), notes


def _hanging(pose: Pose, shoulder: int, elbow: int, fps: float) -> Array:
    down = -unit(pose.positions[:, elbow] - pose.positions[:, shoulder])[:, 1:2]
    return gaussian(smoothstep(down, 0.0, 0.8), _HEADING_S * fps / 2)
