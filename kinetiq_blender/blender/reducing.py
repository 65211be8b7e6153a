"""A copy of the active action with fewer keys, measured as Blender plays it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ..edit.keys import Keys, Track, reduce_keys
from ..motion.arrays import Array, length
from .action import TRANSFORMS, action_name, play
from .armature import check_writable
from .bones import Bones
from .channels import bone_path
from .curves import Curves
from .keying import discarded_on_failure
from .patching import is_plain
from .space import apply
from .stage import Samples, open_stage
from .take import Take, read_take

_ALIGNED = bpy.types.Keyframe.bl_rna.properties["handle_left_type"].enum_items["ALIGNED"].value
# In bone lengths: its head, its tail, and two points beside it, which show its roll.
_WATCHED = np.array([[0, 0, 0], [0, 1, 0], [0.25, 0.5, 0], [0, 0.5, 0.25]])


@dataclass(frozen=True)
class Reduced:
    """`error_m` is the farthest that any point of a deforming bone strays from the original, on any frame."""

    action: bpy.types.Action
    keys_before: int
    keys_after: int
    error_m: float
    warnings: tuple[str, ...]


def reduce_action(context: bpy.types.Context, armature: bpy.types.Object, error_m: float, name: str) -> Reduced:
    """Play a copy of the active action with as few keys as the error allows, and keep the original."""
    check_writable(context, armature)
    take = read_take(context, armature)
    source = Curves.of(bpy.data.actions[take.action_name], armature)
    keyed = _by_path(source)
    found = {path: lever for path, lever in _levers(take) if path in keyed}
    levers = {path: lever for path, lever in found.items() if all(_can_rekey(curve, take) for curve in keyed[path])}
    tracks = [Track(_sampled(keyed[path], take.frames), lever) for path, lever in levers.items()]
    watched = _points(take.rig.bones, take.samples)

    def rekeyed(keys: Sequence[Keys]) -> Curves:
        with discarded_on_failure(source.copy(action_name(name))) as copy:
            by_path = dict(zip(levers, keys, strict=True))
            for path, curves in _by_path(copy).items():
                if path in by_path:
                    _rekey(curves, by_path[path], take.first_frame)
        return copy

    def measure(keys: Sequence[Keys]) -> float:
        trial = rekeyed(keys)
        try:
            with open_stage(context.scene) as stage:
                samples = stage.play(stage.add_playing(armature, trial), take.frames.tolist())
        finally:
            bpy.data.actions.remove(trial.action)
        return float(length(_points(take.rig.bones, samples) - watched).max())

    reduction = reduce_keys(tracks, error_m, measure)
    reduced = rekeyed(reduction.keys)
    if tuple(reduced.action.frame_range) != tuple(source.action.frame_range):  # every curve has become one key
        reduced.action.use_frame_range, reduced.action.frame_range = True, source.action.frame_range
    warnings = play(armature, reduced)
    if left := len(found) - len(levers):
        warnings.append(
            f"{left} properties keep their keys: they are muted, modified or keyed outside the frame range."
        )
    return Reduced(reduced.action, _count(source), _count(reduced), reduction.error_m, tuple(warnings))


def _by_path(curves: Curves) -> dict[str, list[bpy.types.FCurve]]:
    grouped: dict[str, list[bpy.types.FCurve]] = {}
    for curve in curves.all():
        grouped.setdefault(curve.data_path, []).append(curve)
    return grouped


def _levers(take: Take) -> Iterator[tuple[str, float]]:
    """Each transform property's path, and how far a change of 1 in it can move the body, in metres."""
    bones = take.rig.bones
    scale = float(length(take.samples.worlds[0, :3, :3].T).max())
    reach = bones.lengths.copy()
    for bone in range(len(bones)):
        for above in bones.ancestors(bone):
            reach[above] = max(reach[above], length(bones.tails[bone] - bones.heads[above]))
    # A control moves bones that are not its children, such as the limb that copies it.
    reach = np.where(bones.deforms, reach * scale, np.maximum(reach * scale, take.rig.height / 4))
    owners = [("", take.rig.height, 1.0)] + [
        (f"{bone_path(name)}.", bone_reach, scale) for name, bone_reach in zip(bones.names, reach, strict=True)
    ]
    for prefix, lever, unit in owners:
        for attribute in TRANSFORMS:
            yield prefix + attribute, {"location": unit, "rotation_quaternion": 2 * lever}.get(attribute, lever)


def _can_rekey(curve: bpy.types.FCurve, take: Take) -> bool:
    first, last = curve.range()
    return is_plain(curve) and take.frames[0] <= round(first) and round(last) <= take.frames[-1]


def _sampled(curves: list[bpy.types.FCurve], frames: Array) -> Array:
    return np.array([[curve.evaluate(frame) for frame in frames.tolist()] for curve in curves]).T


def _rekey(curves: list[bpy.types.FCurve], keys: Keys, first_frame: int) -> None:
    """A property that has no more keys than this already is left as the animator keyed it."""
    if sum(len(curve.keyframe_points) for curve in curves) <= keys.values.size:
        return
    thirds = np.pad(np.diff(keys.frames), 1, constant_values=1) / 3
    for curve, values, slopes in zip(curves, keys.values.T, keys.slopes.T, strict=True):
        points, along = np.column_stack([first_frame + keys.frames, values]), np.column_stack([0 * slopes + 1, slopes])
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(points))
        for attribute, column in (
            ("co", points),
            ("handle_left", points - along * thirds[:-1, None]),
            ("handle_right", points + along * thirds[1:, None]),
        ):
            curve.keyframe_points.foreach_set(attribute, column.astype(np.float32).reshape(-1))
        for attribute in ("handle_left_type", "handle_right_type"):
            curve.keyframe_points.foreach_set(attribute, [_ALIGNED] * len(points))


def _points(bones: Bones, samples: Samples) -> Array:
    """(frames, bones, points, 3) in the world."""
    chosen = bones.deforms if bones.deforms.any() else ~bones.deforms
    matrices = samples.worlds[:, None] @ samples.poses[:, chosen]
    return apply(matrices[:, :, None], _WATCHED * bones.lengths[chosen, None, None])


def _count(curves: Curves) -> int:
    return sum(len(curve.keyframe_points) for curve in curves.all())
