"""The animation of a character's shape keys, which Blender keeps in actions of their own.

Where an edit moves it in time, or a motion brings its own, the new actions are stored with the armature's, and play
whenever Kinetiq plays that one.
"""

from collections.abc import Sequence

import bpy
import numpy as np

from ...formats.gltf.curves import animated, left_out, morph_curve
from ...jobs.steps import Steps
from ...motion.arrays import Array
from ...motion.curves import Curve, Curves, Kind, Property, of_kind
from ..metadata.refinement import playing
from ..rig.bound_meshes import follows
from ..scene.temp_data import draft
from ..scene.temp_scene import TempScene
from ..scene.transforms import read_array
from .channels import channel
from .fcurves import FCurves
from .nla import unmuted_curves

_MADE = "kinetiq_shape_keys"  # on the armature's action: the action for each set of shape keys, by the set's name
_REPLACES = "kinetiq_replaces"  # on one of those: the user's own action, under the same name, if there was one


def keyed_meshes(scene: bpy.types.Scene, armature: bpy.types.Object) -> list[bpy.types.Object]:
    return [each for each in scene.objects if each.type == "MESH" and each.data.shape_keys and follows(each, armature)]


def action_for(action: bpy.types.Action | None, keys: bpy.types.Key, is_active: bool) -> bpy.types.Action | None:
    """The shape keys' action that goes with an armature's. Their present one does if that `is_active`."""
    present = keys.animation_data.action if keys.animation_data else None
    is_ours = bool(present and _REPLACES in present)
    if is_active and present and not is_ours:
        return present
    if action and (made := action.get(_MADE, {}).get(keys.name)):
        return made
    if action and any(slot.identifier == f"KE{keys.name}" for slot in getattr(action, "slots", ())):
        return action
    return present[_REPLACES].get(keys.name) if present and is_active else None


def pushed_with_shapes(armature: bpy.types.Object) -> bpy.types.Action | None:
    """The top action of the NLA stack that has shape keys' actions stored with it."""
    return next((each.action for each in reversed(unmuted_curves(armature)) if _MADE in each.action), None)


class ShapeRecorder:
    """Call it with the depsgraph on each frame. Only copies of the shape keys are evaluated, and no mesh.

    `rig` is the temporary copy of the `armature`, and plays `action`. Shape keys that are driven count `with_drivers`.
    """

    def __init__(
        self,
        temp: TempScene,
        meshes: Sequence[bpy.types.Object],
        armature: bpy.types.Object,
        rig: bpy.types.Object,
        action: bpy.types.Action | None,
        with_drivers: bool,
    ) -> None:
        self._recorded: dict[str, tuple[bpy.types.Key, list[Array]]] = {}
        is_active = action is None or action == playing(armature)
        action = action or playing(armature) or pushed_with_shapes(armature)
        for mesh in meshes:
            keys = mesh.data.shape_keys
            own, data = action_for(action, keys, is_active), keys.animation_data
            if not (own or (is_active and unmuted_curves(keys)) or (with_drivers and data and data.drivers)):
                continue
            copy = temp.own(mesh.data.copy()).shape_keys
            data = copy.animation_data_create()
            if not is_active or own != data.action:
                data.use_tweak_mode, data.use_nla, data.action = False, data.use_nla and is_active, None
                if own:
                    FCurves.of(own, keys).assign_to(data)
            for driver in list(data.drivers):
                for target in (target for variable in driver.driver.variables for target in variable.targets):
                    if target.id in (armature, keys):
                        target.id = rig if target.id == armature else copy
                if not with_drivers:
                    data.drivers.remove(driver)
            temp.evaluate_too(copy, "key_blocks[0].value")
            self._recorded[mesh.name] = copy, []

    def __call__(self, graph: bpy.types.Depsgraph) -> None:
        for keys, rows in self._recorded.values():
            rows.append(read_array(keys.evaluated_get(graph).key_blocks, "value"))

    def result(self) -> Curves:
        return animated(
            {
                Property(Kind.MORPH, mesh, block.name): Curve(weights, 0.0 if np.ptp(weights) else block.value)
                for mesh, (keys, rows) in self._recorded.items()
                for block, weights in zip(keys.key_blocks[1:], np.array(rows).T[1:], strict=True)
            }
        )


def key_shapes(
    meshes: Sequence[bpy.types.Object], curves: Curves, frames: Array, action: bpy.types.Action
) -> Steps[None]:
    """Store with the armature's action one for each of these meshes that has a shape key among the curves."""
    names, made = [mesh.name for mesh in meshes], {}
    for mesh in meshes:
        keys = mesh.data.shape_keys
        driven = {each.data_path for each in keys.animation_data.drivers} if keys.animation_data else ()
        channels = [
            channel(path, "", frames, weights[:, None])
            for block in keys.key_blocks[1:]
            if (path := block.path_from_id("value")) not in driven
            and (weights := morph_curve(curves, mesh.name, block.name, names)) is not None
        ]
        if channels and not keys.library and keys.name not in made:
            new = FCurves.new(f"{action.name} {mesh.name}", keys)
            with draft(new.action):
                yield from new.add(channels)
            made[keys.name], new.action[_REPLACES] = new.action, {}
    if made:
        action[_MADE] = made


def unkeyed_notes(scene: bpy.types.Scene, armature: bpy.types.Object, curves: Curves) -> list[str]:
    """About a motion's morph targets that the character has no shape keys for, and its props and cameras."""
    names = {block.name for mesh in keyed_meshes(scene, armature) for block in mesh.data.shape_keys.key_blocks}
    morphs = {key: curve for key, curve in of_kind(curves, Kind.MORPH).items() if key.name not in names}
    return left_out(morphs | of_kind(curves, Kind.NODE), f"'{armature.name}'")


def forget_replaced(meshes: Sequence[bpy.types.Object], copy: bpy.types.Action) -> None:
    """For a copy of the active action. Shape keys that the user has since given an action of theirs keep it."""
    for keys in (mesh.data.shape_keys for mesh in meshes):
        if keys.name in copy.get(_MADE, ()) and action_for(copy, keys, is_active=True) != copy[_MADE][keys.name]:
            del copy[_MADE][keys.name]


def exchanges(meshes: Sequence[bpy.types.Object], action: bpy.types.Action) -> dict[bpy.types.Key, FCurves | None]:
    """The shape keys that are to play something else along with this action. Call it just before they do."""
    found = {}
    for keys in (mesh.data.shape_keys for mesh in meshes):
        present = keys.animation_data.action if keys.animation_data else None
        own = present[_REPLACES].get(keys.name) if present and _REPLACES in present else present
        made = action.get(_MADE, {}).get(keys.name)
        if made and own and not made.library:
            made[_REPLACES] = {keys.name: own}
        if (wanted := made or own) != present:
            found[keys] = FCurves.of(wanted, keys) if wanted else None
    return found
