"""From MMCP's constraints to the engine's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from kinetiq_blender.constraints.key_poses import GENERATED_ROLES
from kinetiq_blender.constraints.types import Constraint, GroundPath, JointTarget, KeyPoses, unit_rotations
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_rotations
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.rigs.anatomy import anatomy_of

from . import schema
from .capabilities import CONSTRAINTS
from .errors import ProtocolError

Value = TypeVar("Value")


def read_constraints(messages: Sequence[schema.Constraint], skeleton: Skeleton, frames: int) -> tuple[Constraint, ...]:
    """Raises ProtocolError where MMCP has a code for the fault, and KinetiqError for the rest."""
    reader, constraints = _Reader(skeleton), list[Constraint]()
    poses: list[schema.PoseKeyframe] = []
    for message in messages:
        if isinstance(message, schema.GroundHeight):
            raise ProtocolError(
                "unsupported_constraint",
                f"This model takes no '{message.type}' constraint. Leave it out.",
                supported_constraints=CONSTRAINTS,
            )
        _check_frames([message.frame] if isinstance(message, schema.PoseKeyframe) else message.frames, frames)
        if isinstance(message, schema.PoseKeyframe):
            poses.append(message)
        elif isinstance(message, schema.RootPath):
            headings = None if message.heading_radians is None else np.array(message.heading_radians)
            constraints.append(GroundPath(np.array(message.frames), np.array(message.positions_xz), headings))
        else:
            constraints.append(reader.target(message))
    return (*constraints, *reader.poses(sorted(poses, key=lambda pose: pose.frame)))


def _check_frames(asked: Sequence[int], frames: int) -> None:
    for frame in asked:
        if not 0 <= frame < frames:
            raise ProtocolError(
                "frame_out_of_range",
                f"A constraint is on frame {frame}, and the motion has frames 0 to {frames - 1}. "
                "Move it, or make the motion longer.",
                frame=frame,
                total_frames=frames,
            )


def _set_once(rows: dict[int, Value], frame: int, value: Value) -> None:
    if frame in rows:
        raise ProtocolError("invalid_request", f"Two poses set one joint on frame {frame}. Remove one of them.")
    rows[frame] = value


class _Reader:
    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, self._in_body = skeleton, set(anatomy_of(skeleton).joints)
        self._numbers = {name: joint for joint, name in enumerate(skeleton.names)}
        self._generated = {skeleton.roles[role] for role in GENERATED_ROLES if role in skeleton.roles}

    def target(self, message: schema.EffectorTarget | schema.WorldRotation) -> JointTarget:
        joint, rotations = (
            self._joint(message.joint),
            None if message.rotations is None else np.array(message.rotations),
        )
        if isinstance(message, schema.WorldRotation):
            return JointTarget(message.joint, np.array(message.frames), rotations=rotations)
        above = None if rotations is None else self._parent_name(joint)
        return JointTarget(message.joint, np.array(message.frames), np.array(message.positions), rotations, above)

    def poses(self, messages: Sequence[schema.PoseKeyframe]) -> list[Constraint]:
        """Those that are whole and placed become key poses, and the others a target for each of their joints."""
        skeleton = self._skeleton
        whole: dict[int, tuple[Array, Array]] = {}
        turns, roots = defaultdict[int, dict[int, Array]](dict), dict[int, Array]()
        for message in messages:
            listed, local = {self._joint(name) for name in message.joint_rotations}, quat.identity(len(skeleton))
            local[[self._numbers[name] for name in message.joint_rotations]] = unit_rotations(
                np.array(list(message.joint_rotations.values())), f"the pose on frame {message.frame}"
            )
            listed |= self._generated if message.fill_mode == "rest" else set()
            if message.root_position and listed >= self._generated:
                _set_once(whole, message.frame, (local, np.array(message.root_position)))
                continue
            world = world_rotations(skeleton, local)
            for joint in listed & self._in_body:
                _set_once(turns[joint], message.frame, (local if self._parent_name(joint) else world)[joint])
            if message.root_position:
                _set_once(roots, message.frame, np.array(message.root_position))

        constraints: list[Constraint] = [
            JointTarget(skeleton.names[joint], _keys(rows), None, _values(rows), self._parent_name(joint))
            for joint, rows in sorted(turns.items())
        ]
        if roots:
            root = JointTarget(skeleton.names[0], _keys(roots), _values(roots))
            constraints.append(root if 0 in self._in_body else GroundPath(_keys(roots), _values(roots)[:, ::2]))
        if whole:
            rotations, positions = map(np.array, zip(*whole.values(), strict=True))
            constraints.append(KeyPoses(np.array(list(whole)), Clip(skeleton, 1.0, rotations, positions)))
        return constraints

    def _joint(self, name: str) -> int:
        if name not in self._numbers:
            raise ProtocolError(
                "unknown_joint",
                f"The skeleton has no joint '{name}'. Name one that it has.",
                skeleton_joints=list(self._skeleton.names),
            )
        return self._numbers[name]

    def _parent_name(self, joint: int) -> str | None:
        """None under a root bone on the ground, whose turn is the world's."""
        parent = self._skeleton.parents[joint]
        return (
            self._skeleton.names[parent] if parent in self._in_body and joint != self._skeleton.roles["hips"] else None
        )


def _keys(rows: Mapping[int, Array]) -> Array:
    return np.array(list(rows))


def _values(rows: Mapping[int, Array]) -> Array:
    return np.array(list(rows.values()))
