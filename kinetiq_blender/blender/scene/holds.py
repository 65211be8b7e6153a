"""Held objects in the scene.

An object copies the transform of an empty on the hand from the frame on which it is picked up, and that of another once
it is put down. Its own transform and keys stay as they are, and the animator can move either empty.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import KinetiqError
from ...hands.held import held_in
from ...hands.rigid import Rigid
from ...motion import quat
from ...motion.arrays import Array
from ...motion.clip import Clip
from ...motion.signals import runs
from ...rigs.roles import SIDES
from ..action.fcurves import FCurves
from ..rig.read import Rig
from .transforms import compose, invert

# On an empty, whose hold it belongs to. On one of several takes, its holds.
_MARK, _STORED = "kinetiq_hold", "kinetiq_holds"
_EMPTY_SIZE_M = 0.05


class Holding(NamedTuple):
    """An object on a bone, from scene frame `first` to `last`. `influences` are for its first frames.

    `grip` is the object's matrix in the bone's space, and `left_at` in the world once it is put down, if it is.
    """

    object: str
    bone: str
    side: str
    first: int
    last: int
    influences: list[float]
    grip: list[list[float]]
    left_at: list[list[float]] | None


def check_holdable(scene: bpy.types.Scene, armature: bpy.types.Object, name: str) -> None:
    if (owner := scene.objects.get(name)) is None:
        raise KinetiqError(f"This scene has no object named '{name}'. Choose one of its objects.")
    if owner.library:
        raise KinetiqError(f"'{name}' is linked from another file. Make it local, or give it a library override.")
    if armature in owner.children_recursive:
        raise KinetiqError(f"'{name}' carries the character. Choose another object.")


def holdings_of(scene: bpy.types.Scene, rig: Rig, clip: Clip, to_engine: Array, first_frame: int) -> list[Holding]:
    found = []
    for name, held in held_in(clip).items():
        if (owner := scene.objects.get(name)) is None:
            raise KinetiqError(f"'{name}' was renamed or removed meanwhile. Try again.")
        linear = (to_engine @ np.array(owner.matrix_world))[:3, :3]
        scale = quat.to_matrix(quat.from_six(np.r_[linear[:, 0], linear[:, 1]])).T @ linear
        for side, shares in zip(SIDES, held.shares.T, strict=True):
            for start, stop in runs(shares > 0):
                joint = rig.skeleton.roles[f"{side}Hand"]
                bone, at_rest = rig.joints[joint], held.grip.at(start).shifted(rig.skeleton.rest[joint])
                grip = invert(rig.upright @ rig.bones.rest[bone]) @ _matrix(at_rest, scale)
                is_left = stop < clip.frames and not held.shares[stop].any()
                left_at = (invert(to_engine) @ _matrix(held.free.at(stop), scale)).tolist() if is_left else None
                influences = [0.0] * (start > 0) + shares[start : start + 1 + shares[start:stop].argmax()].tolist()
                frames = first_frame + start, first_frame + stop - 1
                found.append(Holding(name, rig.bones.names[bone], side, *frames, influences, grip.tolist(), left_at))
    return sorted(found, key=lambda each: each.first)


def _matrix(place: Rigid, scale: Array) -> Array:
    return compose(quat.to_matrix(place.rotation) @ scale, place.position)


def superseded(owner: bpy.types.Object, armature: bpy.types.Object, since: int, side: str = "") -> list[str]:
    """The constraints of the character's holds that a new one from that frame replaces.

    With a `side`, one that the other hand began earlier stays, so that the object changes hands.
    """

    def is_replaced(mark: Mapping) -> bool:
        overlaps = mark["last"] >= since and side in ("", mark["side"])
        return mark["armature"] == armature and bool(mark["first"] >= since or overlaps)

    marks = {each.name: each.target.get(_MARK) for each in owner.constraints if getattr(each, "target", None)}
    return [name for name, mark in marks.items() if mark and is_replaced(mark)]


def attach(
    scene: bpy.types.Scene, armature: bpy.types.Object, holdings: list[Holding], since: int, side: str = ""
) -> None:
    """In place of the holds that they supersede."""
    holdings = [each for each in holdings if each.object in scene.objects and each.bone in armature.data.bones]
    for owner in {scene.objects[each.object] for each in holdings}:
        _remove(owner, superseded(owner, armature, since, side))
    for each in holdings:
        owner = scene.objects[each.object]
        mark = {"armature": armature, "side": each.side, "first": each.first, "last": each.last}
        grip = _empty(scene, f"{owner.name} in Hand", mark)
        grip.parent, grip.parent_type, grip.parent_bone = armature, "BONE", each.bone
        grip.matrix_parent_inverse = Matrix.Translation((0, -armature.data.bones[each.bone].length, 0))  # from its tail
        grip.matrix_basis = Matrix(each.grip)
        _follow(owner, grip, "Hold", enumerate(each.influences, each.first - (each.influences[0] == 0)))
        if each.left_at:
            place = _empty(scene, f"{owner.name} Put Down", mark)
            place.matrix_basis = Matrix(each.left_at)
            _follow(owner, place, "Put Down", [(each.last, 0.0), (each.last + 1, 1.0)])


def store(action: bpy.types.Action, holdings: list[Holding], since: int) -> None:
    """Each take holds an object in its own way."""
    action[_STORED] = json.dumps([since, holdings])


def attach_stored(scene: bpy.types.Scene, armature: bpy.types.Object, action: bpy.types.Action) -> None:
    if action.kinetiq.origin.batch and _STORED in action:
        since, holdings = json.loads(action[_STORED])
        attach(scene, armature, [Holding(*each) for each in holdings], since)


def _empty(scene: bpy.types.Scene, name: str, mark: dict) -> bpy.types.Object:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_size, empty[_MARK] = _EMPTY_SIZE_M, mark
    scene.collection.objects.link(empty)
    return empty


def _follow(owner: bpy.types.Object, empty: bpy.types.Object, name: str, keys: Iterable[tuple[int, float]]) -> None:
    constraint = owner.constraints.new("COPY_TRANSFORMS")
    constraint.name, constraint.target = name, empty
    if len(keys := list(keys)) < 2:
        return
    for frame, influence in keys:
        constraint.influence = influence
        constraint.keyframe_insert("influence", frame=frame)
    for curve in _curves_of(owner, constraint):
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR" if len(keys) > 2 else "CONSTANT"


def _curves_of(owner: bpy.types.Object, constraint: bpy.types.Constraint) -> list[bpy.types.FCurve]:
    curves, path = FCurves.used_by(owner.animation_data), constraint.path_from_id("influence")
    return [each for each in curves.all() if each.data_path == path] if curves else []


def _remove(owner: bpy.types.Object, names: list[str]) -> None:
    for constraint in [owner.constraints[name] for name in names]:
        empty, curves = constraint.target, FCurves.used_by(owner.animation_data)
        for curve in _curves_of(owner, constraint):
            assert curves
            curves.remove(curve)
        owner.constraints.remove(constraint)
        if empty.users <= len(empty.users_collection) and not empty.children:  # a copy of the object may use it
            bpy.data.objects.remove(empty)
