"""A private scene in which copies of objects are evaluated.

The user's playhead, unkeyed changes and simulations stay as they are, and a rig plays without its meshes, which
is many times quicker.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ...jobs.steps import Progress, Steps, complete
from ...motion.arrays import Array
from ..action.fcurves import TRANSFORMS, FCurves, rest_value
from ..action.unkeyed import restore_unkeyed
from . import temp_data
from .transforms import read_array, read_matrices

_MANY_CURVES = 1000


class Samples(NamedTuple):
    """The object's world matrix (frames, 4, 4), its bones' matrices in its own space (frames, bones, 4, 4), and
    their Scale property (frames, bones, 3).
    """

    worlds: Array
    poses: Array
    scales: Array


class TempScene:
    def __init__(self, like: bpy.types.Scene) -> None:
        self._owned: list[bpy.types.ID] = []
        self._driver: bpy.types.Driver | None = None
        self.scene = self.own(bpy.data.scenes.new(".Kinetiq Scene"))  # the dot keeps it out of Blender's lists
        self.scene.render.fps, self.scene.render.fps_base = like.render.fps, like.render.fps_base

    def own(self, block: bpy.types.ID) -> bpy.types.ID:
        """It goes when the scene does."""
        self._owned.append(temp_data.hold(block))
        return block

    def add(self, original: bpy.types.Object) -> bpy.types.Object:
        """A copy, in which constraints and drivers that targeted the original target the copy."""
        copy = self.own(original.copy())
        if copy.type == "ARMATURE":
            # Shared bones would stand still in Edit Mode, and their drivers have the original evaluated as well.
            copy.data = self.own(copy.data.copy())
            copy.data.animation_data_clear()
        self.scene.collection.objects.link(copy)
        copy.hide_viewport = False
        return copy

    def evaluate_too(self, block: bpy.types.ID, path: str) -> None:
        """For data that no object here uses. Blender evaluates whatever a driver reads, given the path of a number."""
        if not self._driver:
            holder = self.own(bpy.data.objects.new(".Kinetiq Driver", None))
            self.scene.collection.objects.link(holder)
            self._driver = holder.driver_add("location", 0).driver
            self._driver.type = "SUM"
        (target,) = self._driver.variables.new().targets
        target.id_type = block.id_type
        target.id, target.data_path = block, path

    def give(self, copy: bpy.types.Object, curves: FCurves, at_rest: Collection[str] = ()) -> Steps[None]:
        """Have a copy play these curves alone. The bone transforms `at_rest` are so, unless the curves key them."""
        data = copy.animation_data_create()
        data.use_tweak_mode, data.use_nla = False, False
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
        restore_unkeyed(copy)
        # Blender leaves a property where the last action to key it did, which is no part of this one.
        for path in at_rest:
            copy.path_resolve(path)[:] = rest_value(path)
        curves.assign_to(data)
        if len(curves.all()) > _MANY_CURVES:
            yield None
            yield from self._bake_in_still_curves(copy, curves)

    def _bake_in_still_curves(self, copy: bpy.types.Object, curves: FCurves) -> Steps[None]:
        """Most of a control rig's curves have one key, and each costs as much to evaluate as one that moves."""
        posed = copy.evaluated_get(self.evaluate(0)).pose.bones
        for attribute in TRANSFORMS:
            values = read_array(posed, attribute, len(getattr(posed[0], attribute)))
            copy.pose.bones.foreach_set(attribute, values.ravel())
        yield None
        moving = curves.copy(f".{curves.action.name}")
        self.own(moving.action)
        for curve in moving.all():
            if rest_value(curve.data_path) and len(curve.keyframe_points) == 1 and not curve.modifiers:
                moving.remove(curve)
                yield None
        moving.assign_to(copy.animation_data)
        copy.update_tag()

    def evaluate(self, frame: float) -> bpy.types.Depsgraph:
        whole, part = divmod(frame, 1)
        self.scene.frame_set(int(whole), subframe=part)
        return self.scene.view_layers[0].depsgraph

    def play(self, copy: bpy.types.Object, frames: Sequence[float] | Array) -> Samples:
        return complete(self.playing(copy, frames))

    def playing(
        self,
        copy: bpy.types.Object,
        frames: Sequence[float] | Array,
        stage: str = "Reading the action",
        watchers: Sequence[Callable[[bpy.types.Depsgraph], None]] = (),
    ) -> Steps[Samples]:
        """`play` in steps, for more than a few frames. The `watchers` are called on each."""
        count, bones = len(frames), len(copy.data.bones)
        samples = Samples(
            np.empty((count, 4, 4)), np.empty((count, bones, 4, 4)), np.empty((count, bones, 3), np.float32)
        )
        for done, frame in enumerate(frames):
            yield Progress(stage, done / count)
            graph = self.evaluate(frame)
            samples.worlds[done], samples.poses[done], samples.scales[done] = sample(copy.evaluated_get(graph))
            for watcher in watchers:
                watcher(graph)
        return samples

    def close(self) -> None:
        temp_data.discard(*self._owned)


def sample(armature: bpy.types.Object) -> Samples:
    """The armature as Blender last evaluated it, as one frame."""
    world, bones = np.array(armature.matrix_world), armature.pose.bones
    return Samples(world[None], read_matrices(bones, "matrix")[None], read_array(bones, "scale", 3)[None])


@contextmanager
def temporary_scene(like: bpy.types.Scene) -> Iterator[TempScene]:
    temp = TempScene(like)
    try:
        yield temp
    finally:
        temp.close()
