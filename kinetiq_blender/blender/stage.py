"""A private scene in which copies of objects are evaluated.

The user's playhead, unkeyed changes and simulations stay as they are, and a rig plays without its meshes, which
is many times quicker.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ..motion.arrays import Array
from .action import TRANSFORMS
from .curves import Curves
from .space import read_array, read_matrices
from .unkeyed import restore_unkeyed

_MANY_CURVES = 1000


class Samples(NamedTuple):
    """The object's world matrix (frames, 4, 4), and its bones' matrices in its own space (frames, bones, 4, 4)."""

    worlds: Array
    poses: Array


class Stage:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self._scene = scene
        self._owned: list[bpy.types.ID] = []

    def add(self, original: bpy.types.Object) -> bpy.types.Object:
        """A copy, in which constraints and drivers that targeted the original target the copy."""
        copy = original.copy()
        if copy.type == "ARMATURE" and copy.data.animation_data:
            # Drivers on the data, which only bend and hide bones, would have the original evaluated as well.
            copy.data = copy.data.copy()
            copy.data.animation_data_clear()
            self._owned.append(copy.data)
        self._scene.collection.objects.link(copy)
        copy.hide_viewport = False
        return copy

    def add_playing(self, armature: bpy.types.Object, curves: Curves) -> bpy.types.Object:
        """A copy that plays these curves alone, without its NLA tracks."""
        copy = self.add(armature)
        self.give(copy, curves)
        return copy

    def give(self, copy: bpy.types.Object, curves: Curves) -> None:
        """Have a copy play these curves alone."""
        data = copy.animation_data_create()
        data.use_tweak_mode, data.use_nla = False, False
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
        restore_unkeyed(copy)
        curves.assign_to(data)
        if len(curves.all()) > _MANY_CURVES:
            self._bake_in_still_curves(copy, curves)

    def _bake_in_still_curves(self, copy: bpy.types.Object, curves: Curves) -> None:
        """Most of a control rig's curves have one key, and each costs as much to evaluate as one that moves."""
        posed = copy.evaluated_get(self.evaluate(0)).pose.bones
        for attribute in TRANSFORMS:
            values = read_array(posed, attribute, len(getattr(posed[0], attribute)))
            copy.pose.bones.foreach_set(attribute, values.ravel())
        moving = curves.copy(curves.action.name)
        self._owned.append(moving.action)
        for curve in moving.all():
            on_bone = curve.data_path.startswith("pose.bones") and curve.data_path.rpartition("].")[2] in TRANSFORMS
            if on_bone and len(curve.keyframe_points) == 1 and not curve.modifiers:
                moving.remove(curve)
        moving.assign_to(copy.animation_data)
        copy.update_tag()

    def evaluate(self, frame: float) -> bpy.types.Depsgraph:
        whole, part = divmod(frame, 1)
        self._scene.frame_set(int(whole), subframe=part)
        return self._scene.view_layers[0].depsgraph

    def play(self, armature: bpy.types.Object, frames: Iterable[float]) -> Samples:
        samples = [sample(armature.evaluated_get(self.evaluate(frame))) for frame in frames]
        return Samples(*(np.concatenate(parts) for parts in zip(*samples, strict=True)))

    def close(self) -> None:
        bpy.data.batch_remove([self._scene, *self._scene.collection.objects, *self._owned])


def sample(armature: bpy.types.Object) -> Samples:
    """The armature as Blender last evaluated it, as one frame."""
    return Samples(np.array(armature.matrix_world)[None], read_matrices(armature.pose.bones, "matrix")[None])


@contextmanager
def open_stage(like: bpy.types.Scene) -> Iterator[Stage]:
    scene = bpy.data.scenes.new("Kinetiq Stage")
    scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
    stage = Stage(scene)
    try:
        yield stage
    finally:
        stage.close()
