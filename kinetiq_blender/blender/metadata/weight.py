"""The masses of an action's rig and the path of its centre of mass, for the viewport."""

import bpy
import numpy as np

from ...motion.arrays import Array, length
from ...pipeline.report import Quality
from ..rig.key_vertices import bone_move
from ..rig.read import Rig
from ..scene.transforms import apply, invert
from .refinement import editable_record

_MOST_POINTS = 2000


def store_weight(action: bpy.types.Action, quality: Quality, rig: Rig, to_world: Array) -> None:
    """`to_world` (4, 4) takes the measured clip's space to Blender's. Like a motion path, the path stays there."""
    kept, masses = editable_record(action), quality.masses
    kept.masses.clear()
    places = apply(invert(rig.upright), rig.skeleton.rest[masses.joints] + masses.offsets)
    for joint, share, place in zip(masses.joints, masses.shares, places, strict=True):
        entry = kept.masses.add()
        entry.name, entry.share, entry.position = rig.skeleton.names[joint], share, place
    kept.centre_path.clear()
    for place in apply(to_world, quality.centre[:: -(-len(quality.centre) // _MOST_POINTS)]):
        kept.centre_path.add().position = place


def centre_now(armature: bpy.types.Object, kept: bpy.types.PropertyGroup) -> tuple[Array, float, float] | None:
    """In the world, as the character is posed now: its centre of mass, its lowest mass's height, and its extent."""
    if not kept.masses or any(each.name not in armature.pose.bones for each in kept.masses):
        return None
    places = np.array([apply(bone_move(armature, each.name), np.array(each.position)) for each in kept.masses])
    centre = np.array([each.share for each in kept.masses]) @ places
    return centre, float(places[:, 2].min()), float(length(np.ptp(places, axis=0)))


def centre_path(kept: bpy.types.PropertyGroup) -> Array:
    places = np.empty(3 * len(kept.centre_path), np.float32)
    kept.centre_path.foreach_get("position", places)
    return places.reshape(-1, 3)
