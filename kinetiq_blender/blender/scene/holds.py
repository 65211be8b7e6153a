"""Held objects in the scene.

An object copies the transform of an empty on the hand from the frame on which it is picked up, and that of another once
it is put down. Its own transform and keys stay as they are, and the animator can move either empty.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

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

_MARK = "kinetiq_hold"  # on an empty: the hold that it belongs to
_EMPTY_SIZE_M = 0.05


class Holding(NamedTuple):
    """An object on a bone, from scene frame `first` to `last`. `influences` are for its first frames.

    `grip` is the object's matrix in the bone's space, and `left_at` in the world once it is put down, if it is.
    Actions that share a hold know it by its `key`.
    """

    object: str
    bone: str
    side: str
    first: int
    last: int
    influences: list[float]
    grip: list[list[float]]
    left_at: list[list[float]] | None
    key: str

    def gives_way(self, since: int, side: str = "") -> bool:
        """To a new hold from that frame. With a `side`, the other hand's stays, so that the object changes hands."""
        return self.first >= since or (self.last >= since and side in ("", self.side))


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
                whole = Holding(name, rig.bones.names[bone], side, 0, 0, [], grip.tolist(), left_at, "")
                found.append(timed(whole, first_frame, start, shares[start:stop]))
    return sorted(found, key=lambda each: each.first)


def timed(holding: Holding, first_frame: int, start: int, shares: Array) -> Holding:
    """A new hold, that has these shares of the object from frame `start` of a motion."""
    influences = [0.0] * bool(start) + shares[: 1 + shares.argmax()].tolist()
    first = int(first_frame + start)
    return holding._replace(first=first, last=first + len(shares) - 1, influences=influences, key=uuid4().hex)


def _matrix(place: Rigid, scale: Array) -> Array:
    return compose(quat.to_matrix(place.rotation) @ scale, place.position)


def shown(scene: bpy.types.Scene, armature: bpy.types.Object) -> list[Holding]:
    """The character's holds as the scene has them, with what the animator has done to their empties and keys."""
    return [holding for owner in scene.objects for holding, _ in _holds_of(owner, armature)]


def superseded(owner: bpy.types.Object, armature: bpy.types.Object, since: int, side: str = "") -> list[str]:
    """The constraints of the character's holds that give way to a new one."""
    return [name for each, names in _holds_of(owner, armature) if each.gives_way(since, side) for name in names]


def show(scene: bpy.types.Scene, armature: bpy.types.Object, holdings: Sequence[Holding]) -> None:
    """In place of the character's other holds. One that is there already is not touched."""
    wanted, present = {each.key for each in holdings}, set[str]()
    for owner in [each for each in scene.objects if each.constraints and not each.library]:
        for holding, names in list(_holds_of(owner, armature)):
            present.add(holding.key)
            _remove(owner, [] if holding.key in wanted else names)
    for each in holdings:
        owner = scene.objects.get(each.object)
        if owner and not owner.library and each.bone in armature.data.bones and each.key not in present:
            _attach(scene, armature, owner, each)


@contextmanager
def shown_instead(scene: bpy.types.Scene, armature: bpy.types.Object, holdings: Sequence[Holding]) -> Iterator[bool]:
    """Whether they differ from the character's present holds, which are only switched off meanwhile."""
    before, wanted = shown(scene, armature), {each.key for each in holdings}
    if wanted == {each.key for each in before}:
        yield False
        return
    scene_name, armature_name = scene.name, armature.name
    switched = [
        (owner.name, name)
        for owner in scene.objects
        for holding, names in _holds_of(owner, armature)
        for name in names
        if holding.key not in wanted and owner.constraints[name].enabled
    ]
    try:
        for owner_name, name in switched:
            scene.objects[owner_name].constraints[name].enabled = False
        show(scene, armature, [*before, *holdings])
        yield True
    finally:
        # By name, since an undo meanwhile leaves no reference valid.
        if (home := bpy.data.scenes.get(scene_name)) and (rig := home.objects.get(armature_name)):
            show(home, rig, before)
            for owner_name, name in switched:
                if (found := home.objects.get(owner_name)) and name in found.constraints:
                    found.constraints[name].enabled = True


def _marked(owner: bpy.types.Object) -> list[bpy.types.Constraint]:
    return [each for each in owner.constraints if each.type == "COPY_TRANSFORMS" and _MARK in (each.target or ())]


def _holds_of(owner: bpy.types.Object, armature: bpy.types.Object) -> Iterator[tuple[Holding, list[str]]]:
    """Each with its constraints' names."""
    own = [each for each in _marked(owner) if each.target[_MARK].get("armature") == armature]
    for held in (each for each in own if each.target.parent_bone):
        grip, mark = held.target, held.target[_MARK]
        place = next((each for each in own if each != held and each.target[_MARK]["key"] == mark["key"]), None)
        first, last, influences = mark["first"], mark["last"], [1.0]
        for curve in _curves_of(owner, held):
            start, end = map(round, curve.range())
            influences = [curve.evaluate(frame) for frame in range(start, end + 1)]
            first = start + (influences[0] == 0)
        for curve in _curves_of(owner, place) if place else ():
            last = round(curve.range()[1]) - 1
        matrix = np.array(grip.matrix_basis).tolist()
        left_at = np.array(place.target.matrix_basis).tolist() if place else None
        found = Holding(
            owner.name, grip.parent_bone, mark["side"], first, last, influences, matrix, left_at, mark["key"]
        )
        yield found, [each.name for each in (held, place) if each]


def _attach(scene: bpy.types.Scene, armature: bpy.types.Object, owner: bpy.types.Object, held: Holding) -> None:
    mark = {"armature": armature, "side": held.side, "first": held.first, "last": held.last, "key": held.key}
    later = [each for each in _marked(owner) if each.target[_MARK]["first"] > held.first]
    grip = _empty(scene, f"{owner.name} in Hand", mark)
    grip.parent, grip.parent_type, grip.parent_bone = armature, "BONE", held.bone
    grip.matrix_parent_inverse = Matrix.Translation((0, -armature.data.bones[held.bone].length, 0))  # from its tail
    grip.matrix_basis = Matrix(held.grip)
    _follow(owner, grip, "Hold", enumerate(held.influences, held.first - (held.influences[0] == 0)))
    if held.left_at:
        place = _empty(scene, f"{owner.name} Put Down", mark)
        place.matrix_basis = Matrix(held.left_at)
        _follow(owner, place, "Put Down", [(held.last, 0.0), (held.last + 1, 1.0)])
    for name in [each.name for each in later]:  # the last constraint wins, also where a partner takes the object
        owner.constraints.move(owner.constraints.find(name), len(owner.constraints) - 1)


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
