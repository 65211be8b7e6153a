"""The animator's keys, empties and curves as the engine's constraints."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import bpy
import numpy as np

from ...constraints.types import Constraint, GroundPath, JointTarget, KeyPoses, within
from ...errors import KinetiqError
from ...jobs.steps import Steps
from ...motion import quat
from ...motion.arrays import Array, length, unit
from ...rigs.mapping import role_label
from ..action.fcurves import FCurves, is_transform
from ..action.read import record
from ..metadata.generation_settings import FROM_ACTIONS, KINDS, Cue
from ..rig.read import Rig
from .cue_paths import curve_points, walk_along
from .temp_scene import temporary_scene
from .timeline import scene_fps
from .transforms import read_array, rotations_of

MAX_CUE_FRAMES = 100_000
_MOST_LISTED_FRAMES = 5
_LEAST_LEVEL = 0.01
"""An axis with less than this share of its length along the ground points nowhere on it."""


@dataclass(frozen=True, eq=False)
class CueScope:
    """Where the cues are read: `to_engine` (4, 4) is from Blender's world, and `frames` are those to generate."""

    scene: bpy.types.Scene
    armature: bpy.types.Object
    rig: Rig
    to_engine: Array
    frames: range


def read_cues(scope: CueScope, cues: Iterable[Cue]) -> Steps[tuple[list[tuple[Cue, Constraint]], list[str]]]:
    """Each cue that touches the frames with its constraint, and a warning for all that lies outside them."""
    found, warnings, span = [], [], scope.frames
    for cue in (cue for cue in cues if cue.kind in _READERS):
        frames, is_inside, said = frames_in_scope(scope, cue)
        warnings += said
        if is_inside.any():
            # A path's pace depends on all of its frames.
            constraint = yield from _READERS[cue.kind](scope, cue, frames if cue.kind == "PATH" else frames[is_inside])
            if part := within(constraint, span.start, span.stop):
                found.append((cue, part))
    return found, warnings


def frames_in_scope(scope: CueScope, cue: Cue) -> tuple[Array, Array, list[str]]:
    """A cue's frames, flags for those that are generated, and a warning if there are others."""
    frames, span = _frames_of(scope, cue), scope.frames
    if (is_inside := (frames >= span.start) & (frames < span.stop)).all():
        return frames, is_inside, []
    reason = f"as the new motion has only frames {span[0]} to {span[-1]}"
    return frames, is_inside, [f"{cue.label} is left out on {_listed(frames[~is_inside])}, {reason}."]


def pose_curves(armature: bpy.types.Object, cue: Cue) -> FCurves:
    action = bpy.data.actions.get(cue.source)
    if action is None:
        raise KinetiqError("A cue for poses has no action. Choose one for it under Cues, or remove it.")
    return FCurves.of(action, armature)


def keyed_frames(curves: FCurves) -> Array:
    """The whole frames on which a bone or the object has a key."""
    times = [
        read_array(curve.keyframe_points, "co", 2)[:, 0]
        for curve in curves.all()
        if not curve.mute and is_transform(curve.data_path)
    ]
    return np.unique(np.rint(np.concatenate([[], *times])).astype(int))


def _frames_of(scope: CueScope, cue: Cue) -> Array:
    if cue.kind in FROM_ACTIONS:
        keyed = keyed_frames(pose_curves(scope.armature, cue))
        if not len(keyed):
            raise KinetiqError(f"The action '{cue.source}' has no poses. Key some, or remove its cue.")
        return keyed if cue.kind == "KEYS" else np.array([cue.first])
    least = 2 if cue.kind == "PATH" else 1
    if not least <= cue.last - cue.first + 1 <= MAX_CUE_FRAMES:
        raise KinetiqError(
            f"{cue.label} runs from frame {cue.first} to {cue.last}. Give it {least} to {MAX_CUE_FRAMES:,} frames."
        )
    return np.arange(cue.first, cue.last + 1)


def _listed(frames: Array) -> str:
    stretches = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    parts = [f"{each[0]} to {each[-1]}" if len(each) > 1 else str(each[0]) for each in stretches]
    more = " and more" if len(parts) > _MOST_LISTED_FRAMES else ""
    return f"frame{'s' * (len(frames) > 1)} {', '.join(parts[:_MOST_LISTED_FRAMES])}{more}"


def _poses(scope: CueScope, cue: Cue, frames: Array) -> Steps[KeyPoses]:
    scene, armature, rig = scope.scene, scope.armature, scope.rig
    samples, *_ = yield from record(scene, armature, rig, frames.tolist(), pose_curves(armature, cue))
    poses = yield from rig.to_long_clip(samples.poses, scope.to_engine @ samples.worlds, scene_fps(scene))
    return KeyPoses(frames, poses)


def _target(scope: CueScope, cue: Cue, frames: Array) -> Steps[JointTarget]:
    rig = scope.rig
    if (joint := rig.skeleton.roles.get(cue.role)) is None:
        raise KinetiqError(
            f"{cue.label} is for the {role_label(cue.role)}, which this rig lacks. Choose another joint."
        )
    if not (cue.use_position or cue.use_rotation):
        raise KinetiqError(f"{cue.label} asks for nothing. Turn on its Position, its Rotation or both.")
    matrices = yield from _matrices(scope, cue, frames)
    rest = rotations_of(rig.upright @ rig.bones.rest[rig.joints[joint]])
    return JointTarget(
        rig.skeleton.names[joint],
        frames,
        matrices[:, :3, 3] if cue.use_position else None,
        quat.multiply(rotations_of(matrices), quat.inverse(rest)) if cue.use_rotation else None,
    )


def _waypoint(scope: CueScope, cue: Cue, frames: Array) -> Steps[GroundPath]:
    matrices = yield from _matrices(scope, cue, frames)
    directions = unit(matrices[:, :3, 1])[:, ::2]
    if cue.use_heading and length(directions).min() < _LEAST_LEVEL:
        raise KinetiqError(f"{cue.label} points straight up or down. Point its Y axis the way to face.")
    return GroundPath(frames, matrices[:, :3:2, 3], _headings(cue, directions))


def _path(scope: CueScope, cue: Cue, frames: Array) -> Steps[GroundPath]:
    points = curve_points(scope.scene, cue_object(scope, cue), cue.first)
    yield None
    ground = points @ scope.to_engine[:3:2, :3].T + scope.to_engine[:3:2, 3]
    places, directions = walk_along(ground, len(frames), cue.source)
    return GroundPath(frames, places, _headings(cue, directions))


def _headings(cue: Cue, directions: Array) -> Array | None:
    return np.unwrap(np.arctan2(*directions.T)) + cue.turn if cue.use_heading else None


def _matrices(scope: CueScope, cue: Cue, frames: Array) -> Steps[Array]:
    """The object on each frame, in the engine's space: it may be animated, or carried by another."""
    original = cue_object(scope, cue)
    with temporary_scene(scope.scene) as temp:
        copy, worlds = temp.add(original), np.empty((len(frames), 4, 4))
        for done, frame in enumerate(frames.tolist()):
            worlds[done] = copy.evaluated_get(temp.evaluate(frame)).matrix_world
            yield None
    if not np.isfinite(worlds).all() or not np.linalg.det(worlds).all():
        raise KinetiqError(f"'{cue.source}' has a scale of zero, or a transform that is not a number. Repair it.")
    return scope.to_engine @ worlds


def cue_object(scope: CueScope, cue: Cue) -> bpy.types.Object:
    if not (found := scope.scene.objects.get(cue.source)):
        cause = f"{cue.label} is not in this scene" if cue.source else f"A {KINDS[cue.kind]} cue has no object"
        raise KinetiqError(f"{cause}. Choose an object for it under Cues, or remove it.")
    return found


_READERS: dict[str, Callable[[CueScope, Cue, Array], Steps[Constraint]]] = {
    "KEYS": _poses,
    "POSE": _poses,
    "TARGET": _target,
    "WAYPOINT": _waypoint,
    "PATH": _path,
}
