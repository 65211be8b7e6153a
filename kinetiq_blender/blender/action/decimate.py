"""A copy of the active action with fewer keys, measured as Blender plays it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np

from ...edit.key_reduction import Keys, Reduction, Track, check_error, search
from ...jobs.steps import Progress, Steps, sliced
from ...motion.arrays import Array, length
from ..metadata import refinement
from ..rig.armature import check_writable
from ..rig.bones import Bones
from ..scene import temp_data
from ..scene.temp_scene import Samples
from ..scene.transforms import apply
from .assign import action_name, play
from .channels import bone_path
from .chunks import in_chunks
from .fcurves import TRANSFORMS, FCurves
from .original import check_unchanged, curves_of
from .read import SampledAction, record, sample_action
from .splice import is_plain, values_at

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


@sliced
def reduce_action(context: bpy.types.Context, armature: bpy.types.Object, error_m: float, name: str) -> Steps[Reduced]:
    """Play a copy of the animation with as few keys as the error allows, and keep the original."""
    check_error(error_m)
    check_writable(context, armature)
    sampled = yield from sample_action.sliced(context, armature)
    check_unchanged(context, armature, sampled)
    with ExitStack() as scratch:
        source = yield from curves_of(armature, sampled, scratch)
        return (yield from _reduced(context, armature, sampled, source, error_m, name))


def _reduced(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    sampled: SampledAction,
    source: FCurves,
    error_m: float,
    name: str,
) -> Steps[Reduced]:
    yield Progress("Reducing")
    tracks, left = yield from _tracks(source, sampled)

    def rekeyed(keys: Sequence[Keys]) -> Steps[FCurves]:
        copy, by_path = source.copy(action_name(name)), dict(zip(tracks, keys, strict=True))
        with temp_data.draft(copy.action):
            refinement.forget(copy.action)
            for path, curves in copy.by_path().items():
                if path in by_path:
                    _rekey(list(curves.values()), by_path[path], sampled.first_frame)
                    yield None
        return copy

    def measure(keys: Sequence[Keys]) -> Steps[float]:
        trial = yield from rekeyed(keys)
        temp_data.hold(trial.action)
        try:
            samples = (yield from record(context.scene, armature, sampled.rig, sampled.frames.tolist(), trial)).samples
        finally:
            temp_data.discard(trial.action)
        strays = partial(_strays, sampled.rig.bones, sampled.samples, samples)
        frames, bones = samples.poses.shape[:2]
        return float((yield from in_chunks(frames, bones, strays)).max())

    trials, error = search(list(tracks.values()), error_m), 0.0
    try:
        keys = next(trials)
        while True:
            yield Progress("Reducing")
            error = error if keys is None else (yield from measure(keys))
            keys = trials.send(error)
    except StopIteration as end:
        reduction: Reduction = end.value
    reduced = yield from rekeyed(reduction.keys)
    with temp_data.draft(reduced.action):
        check_unchanged(context, armature, sampled)
    reduced.cover(*source.action.frame_range)  # every curve may have become one key
    warnings = play(armature, reduced)
    if left:
        warnings.append(
            f"{left} properties keep their keys: they are muted, modified or keyed outside the frame range."
        )
    return Reduced(reduced.action, _count(source), _count(reduced), reduction.error_m, tuple(warnings))


def _tracks(source: FCurves, sampled: SampledAction) -> Steps[tuple[dict[str, Track], int]]:
    """The properties that can be keyed anew, by path, and the number of those that cannot."""
    copy, tracks, left = source.copy(".Kinetiq Reduction"), {}, 0
    temp_data.hold(copy.action)
    try:
        yield None
        keyed = {path: list(curves.values()) for path, curves in copy.by_path().items()}
        for path, lever in _levers(sampled):
            if path in keyed and all(_can_rekey(curve, sampled) for curve in keyed[path]):
                tracks[path] = Track(
                    np.column_stack([values_at(curve, sampled.frames) for curve in keyed[path]]), lever
                )
                yield None
            else:
                left += path in keyed
    finally:
        temp_data.discard(copy.action)
    return tracks, left


def _levers(sampled: SampledAction) -> Iterator[tuple[str, float]]:
    """Each transform property's path, and how far a change of 1 in it can move the body, in metres."""
    bones = sampled.rig.bones
    scale = float(length(sampled.samples.worlds[0, :3, :3].T).max())
    reach = bones.lengths.copy()
    for bone in range(len(bones)):
        for above in bones.ancestors(bone):
            reach[above] = max(reach[above], length(bones.tails[bone] - bones.heads[above]))
    # A control moves bones that are not its children, such as the limb that copies it.
    reach = np.where(bones.deforms, reach * scale, np.maximum(reach * scale, sampled.rig.height / 4))
    owners = [("", sampled.rig.height, 1.0)] + [
        (f"{bone_path(name)}.", bone_reach, scale) for name, bone_reach in zip(bones.names, reach, strict=True)
    ]
    for prefix, lever, unit in owners:
        for attribute in TRANSFORMS:
            yield prefix + attribute, {"location": unit, "rotation_quaternion": 2 * lever}.get(attribute, lever)


def _can_rekey(curve: bpy.types.FCurve, sampled: SampledAction) -> bool:
    first, last = curve.range()
    return is_plain(curve) and sampled.frames[0] <= round(first) and round(last) <= sampled.frames[-1]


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


def _strays(bones: Bones, before: Samples, after: Samples, frames: slice) -> Array:
    """For each of the frames, the farthest that a watched point has moved in the world."""
    chosen = bones.deforms if bones.deforms.any() else ~bones.deforms
    old, new = (each.worlds[frames, None] @ each.poses[frames, chosen] for each in (before, after))
    return length(apply((new - old)[:, :, None], _WATCHED * bones.lengths[chosen, None, None])).max(axis=(1, 2))


def _count(curves: FCurves) -> int:
    return sum(len(curve.keyframe_points) for curve in curves.all())
