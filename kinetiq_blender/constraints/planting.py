"""Plant the feet again after a clip has been bent, each stance where a key pose or a target puts it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import UP, Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import ease_through, fill, inside, runs, to_steps
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..refine.contacts import as_contacts, find_stances
from ..refine.foot_planting import plant
from ..refine.glides import with_glides
from ..refine.ground import Ground
from ..refine.ground_query import NEAR_FLOOR_M, GroundQuery, Stances
from ..refine.limbs import Extremity, figure_for
from ..refine.passes.floor import lift_arms
from ..refine.passes.foot_lock import Lock
from ..refine.passes.terrain import with_whole_soles
from ..refine.rest import on_own_rest, query_for
from ..refine.settings import ContactSettings, LockSettings
from ..solve.two_bone_ik import reach, turn
from .effectors import target_frames
from .types import Constraint, JointTarget, KeyPoses, frames_of

_STEP_S = 0.3
_ARM_LIFTS = 3
_SWING_EASE_S = 0.08
_SETTLE_S = 0.05


def replant(
    clip: Clip,
    body: Body | None,
    posed: Array,
    targets: Sequence[JointTarget],
    may_glide: bool,
    ground: Ground | None = None,
) -> Clip:
    """The clip has the contacts that refinement locked, and `posed` flags its key poses."""
    if not any(flags.any() for flags in clip.contacts.values()):
        return clip
    standing, query, pose = query_for(clip, body, ground)
    query = with_whole_soles(with_glides(query, pose) if may_glide else query)
    figure, stances = query.figure, find_stances(query, pose, clip.contacts, ContactSettings(given=True))
    fixed = {each.role: _fixed(clip.skeleton, each, posed, targets) for each in figure.extremities}
    placed = posed | frames_of([each for each in targets if each.positions is not None], clip.frames)
    _keep_on_feet(query, pose, stances, fixed, placed)
    lock = Lock(query, LockSettings(), figure.extremities, posed)
    firm = {foot: to_steps(fixed[foot.role]) for foot in figure.feet if query.ground.is_level}
    stances = plant(lock, pose, stances, firm, _free_joints(query, posed, fixed), fixed)
    return on_own_rest(replace(with_pose(standing, pose), contacts=as_contacts(query, pose, stances)), standing, clip)


def keep_planted(
    clip: Clip,
    planted: Clip,
    body: Body | None,
    posed: Array,
    targets: Sequence[JointTarget],
    ground: Ground | None = None,
) -> Clip:
    """A slightly corrected copy of a planted clip, with its feet put back. A stance on a fixed frame moves as one."""
    pose, was = world_pose(clip), world_pose(planted)
    query = with_whole_soles(GroundQuery(figure_for(clip, body), clip.fps, ground or Ground()))
    for foot in query.figure.feet:
        end, fixed = foot.limb.end, _fixed(clip.skeleton, foot, posed, targets)
        turns = quat.to_rotvec(quat.multiply(pose.rotations[:, end], quat.inverse(was.rotations[:, end])))
        moves = np.column_stack([pose.positions[:, end] - was.positions[:, end], turns])
        stance = foot.stance(planted.contacts, planted.frames)
        allowed, known = moves * fixed[:, None], fixed.copy()
        for start, stop in runs(stance):
            known[start:stop] = True
            if fixed[start:stop].any():
                allowed[start:stop] = fill(moves[start:stop], fixed[start:stop])
        allowed = ease_through(allowed, known, _SWING_EASE_S * clip.fps)
        reach(pose, foot.limb, was.positions[:, end] + allowed[:, :3])
        wanted = quat.multiply(quat.from_rotvec(allowed[:, 3:]), was.rotations[:, end])
        turn(pose, foot.limb.end_joints, end, quat.multiply(wanted, quat.inverse(pose.rotations[:, end])))
        # Away from the fixed frames, a stance returns to the floor and a swing keeps above it.
        height, before = query.lowest(foot.points, pose), query.lowest(foot.points, was)
        sunk = np.maximum(np.minimum(before, NEAR_FLOOR_M * query.figure.size) - height, 0.0)
        lift = np.where(stance, before - height, sunk)
        lift *= inside(~fixed, _SETTLE_S * clip.fps) * ~fixed
        reach(pose, foot.limb, pose.positions[:, end] + np.outer(lift, UP))
    return with_pose(clip, pose)


def grounded(poses: Clip, body: Body | None) -> Clip:
    """Poses made for another body, each with the feet that are nearly on the floor put on it, and the rest above it."""
    standing, query, pose = query_for(poses, body)
    figure, near = query.figure, NEAR_FLOOR_M * query.figure.size
    lower = np.min([query.lowest(foot.points, pose) for foot in figure.feet], axis=0)
    query.raise_body(pose, -lower * (lower < 2 * near))
    heights = np.array([query.lowest(foot.points, pose) for foot in figure.feet])
    drops = heights * (heights < near)
    ankles = pose.positions[:, [foot.limb.end for foot in figure.feet]].swapaxes(0, 1) - drops[..., None] * UP
    sunk = [-query.lowest(points, pose) for points in (figure.torso, *(foot.knee for foot in figure.feet))]
    query.raise_body(pose, np.maximum(np.max(sunk, axis=0), 0.0))
    for foot, ankle in zip(figure.feet, ankles, strict=True):
        reach(pose, foot.limb, ankle)
    for frame in range(poses.frames):
        for _ in range(_ARM_LIFTS):
            lift_arms(query, pose.at(slice(frame, frame + 1)), np.ones(len(poses.skeleton), bool))
    for hand in figure.hands:
        depth = np.maximum(-query.lowest(hand.points, pose), 0.0)
        reach(pose, hand.limb, pose.positions[:, hand.limb.end] + np.outer(depth, UP))
    return on_own_rest(with_pose(standing, pose), standing, poses)


def depths_of(clip: Clip, body: Body | None, ground: Ground | None = None) -> tuple[Array, Array]:
    """(frames,) how far under the floor the lowest part is, or 0 where it only grazes it; and that part's joint."""
    _, query, pose = query_for(clip, body, ground)
    figure = query.figure
    parts = (figure.torso, *figure.supports.values(), *(points for points, _ in figure.arm_parts))
    depths = -np.concatenate([query.above_ground(points.place(pose)) for points in parts], axis=1)
    deepest, owners = depths.max(axis=1), np.concatenate([points.owners for points in parts])
    return deepest * (deepest > NEAR_FLOOR_M * figure.size), owners[depths.argmax(axis=1)]


def under_floor(
    clip: Clip, body: Body | None, constraints: Sequence[Constraint], ground: Ground | None = None
) -> tuple[str, ...]:
    """A note if the body is under the floor on a frame where it does as a key pose or a target tells it."""
    if not (constrained := frames_of(constraints, clip.frames, KeyPoses | JointTarget)).any():
        return ()
    depths, joints = depths_of(clip, body, ground)
    frame = int((depths * constrained).argmax())
    if not depths[frame] * constrained[frame]:
        return ()
    return (
        f"What is asked {frame / clip.fps:.2f} s into the new motion puts '{clip.skeleton.names[joints[frame]]}' "
        f"{100 * depths[frame]:.0f} cm under the floor. Raise or turn it there.",
    )


def _keep_on_feet(query: GroundQuery, pose: Pose, stances: Stances, fixed: Stances, placed: Array) -> None:
    """Where both legs are told how to bend and nothing says how high the body is, it stays on its lower foot."""
    feet = query.figure.feet
    loose = np.all([fixed[foot.role] for foot in feet], axis=0) & ~placed
    loose &= np.any([stances[foot.role] for foot in feet], axis=0)
    if loose.any():
        lower = np.min([query.lowest(foot.points, pose) for foot in feet], axis=0)
        query.raise_body(pose, ease_through((-lower * loose)[:, None], loose | placed, _STEP_S * query.fps / 2))


def _free_joints(query: GroundQuery, posed: Array, fixed: Stances) -> Array:
    """(frames, joints) weights for lifting an arm out of the floor. One that is constrained stays."""
    free, ramp = np.ones((len(posed), len(query.figure.skeleton))), _STEP_S * query.fps / 2
    for hand in query.figure.hands:
        free[:, hand.limb.joints] = inside(~fixed[hand.role], ramp)[:, None]
    return free * inside(~posed, ramp)[:, None]


def _fixed(skeleton: Skeleton, extremity: Extremity, posed: Array, targets: Sequence[JointTarget]) -> Array:
    return posed | target_frames([skeleton.names[joint] for joint in extremity.limb.joints], targets, len(posed))
