"""Clothes on an armature of their own. The panels use this module, so it does without numpy."""

from collections.abc import Iterator
from typing import NamedTuple

import bpy

_COPYING = {"COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION"}
_CARRYING = {"CHILD_OF", "ARMATURE"}
# As shares of the body's size.
_NEAR, _SAME_PLACE = 0.06, 1e-3
_SAME_AXES = 1e-3


class Clothes(NamedTuple):
    """`bones` gives the body's bone that each of its own follows. Without constraints, it plays the body's actions."""

    bones: dict[str, str]
    is_constrained: bool


def as_clothes(other: bpy.types.Object, body: bpy.types.Object) -> Clothes | None:
    """None unless it is on the body, and is constrained to it, or its child, or plays the same action."""
    if other == body:
        return None
    if constrained := _constrained(other, body):
        return Clothes(constrained, True)
    own, action = (each.animation_data and each.animation_data.action for each in (other, body))
    is_child = other.parent == body and other.parent_type != "BONE"
    if (is_child and own in (None, action)) or (own and own == action and not _is_duplicate(other, body)):
        return Clothes(copies, False) if (copies := copied_bones(other, body)) else None
    return None


def copied_bones(other: bpy.types.Object, body: bpy.types.Object) -> dict[str, str]:
    """The bones that the two have in common, if these all rest alike in the world and can play the same action."""
    pairs = [(bone, twin) for bone in other.pose.bones if (twin := body.pose.bones.get(bone.name))]
    near = _SAME_PLACE * _size(body)
    for bone, twin in pairs:
        ours, theirs = other.matrix_world @ bone.bone.matrix_local, body.matrix_world @ twin.bone.matrix_local
        is_aligned = all(
            (ours.col[at] - theirs.col[at]).length <= _SAME_AXES * theirs.col[at].length for at in range(3)
        )
        is_alike = (bone.rotation_mode, bone.parent and bone.parent.name) == (
            twin.rotation_mode,
            twin.parent and twin.parent.name,
        )
        if not (is_alike and is_aligned and (ours.translation - theirs.translation).length <= near):
            return {}
    return {bone.name: bone.name for bone, _ in pairs} if any(bone.parent for bone, _ in pairs) else {}


def left_behind(body: bpy.types.Object) -> list[bpy.types.Object]:
    """Armatures that look like the body's clothes, but that nothing ties to it."""
    return [
        other
        for other in armatures_beside(body)
        if not (other.animation_data and other.animation_data.action)
        and other.children
        and not any(bone.constraints for bone in other.pose.bones)
        and _is_on(other, body)
        and not (as_clothes(other, body) or _is_duplicate(other, body))
    ]


def armatures_beside(body: bpy.types.Object) -> list[bpy.types.Object]:
    others = {each for scene in body.users_scene for each in scene.objects if each.type == "ARMATURE" and each.pose}
    return sorted(others - {body}, key=lambda each: each.name)


def constraint_targets(
    owner: bpy.types.Object | bpy.types.PoseBone, body: bpy.types.Object
) -> Iterator[tuple[str, bpy.types.Constraint]]:
    """Each of the body's bones that the owner is constrained to go with, and the constraint."""
    for constraint in owner.constraints:
        if constraint.enabled and constraint.type in _COPYING | _CARRYING:
            for each in getattr(constraint, "targets", [constraint]):
                if each.target == body and each.subtarget in body.pose.bones:
                    yield each.subtarget, constraint


def _constrained(other: bpy.types.Object, body: bpy.types.Object) -> dict[str, str]:
    """Bones that copy the body's from a distance belong to another character, which is being retargeted."""
    found, copies = {}, []
    for bone in other.pose.bones:
        for name, constraint in constraint_targets(bone, body):
            if constraint.influence:
                found[bone.name] = name
                copies += [(bone, body.pose.bones[name])] * (constraint.type in _COPYING)
    gaps = sorted((other.matrix_world @ bone.head - body.matrix_world @ twin.head).length for bone, twin in copies)
    return {} if gaps and gaps[len(gaps) // 2] > _NEAR * _size(body) else found


def _is_on(other: bpy.types.Object, body: bpy.types.Object) -> bool:
    pairs = [(bone, twin) for bone in other.data.bones if bone.parent and (twin := body.data.bones.get(bone.name))]
    gaps = [(other.matrix_world @ bone.head_local - body.matrix_world @ twin.head_local).length for bone, twin in pairs]
    return bool(gaps) and max(gaps) <= _SAME_PLACE * _size(body)


def _is_duplicate(other: bpy.types.Object, body: bpy.types.Object) -> bool:
    """Such as "Hero.001", made to compare two takes."""

    def traits(armature: bpy.types.Object) -> tuple[str, list[int]]:
        meshes = (each.data for each in armature.children if each.type == "MESH")
        return armature.name.split(".")[0], sorted(len(mesh.vertices) for mesh in meshes)

    return not other.children or traits(other) == traits(body)


def _size(body: bpy.types.Object) -> float:
    heads = [body.matrix_world @ bone.head_local for bone in body.data.bones]
    return max((max(along) - min(along) for along in zip(*heads, strict=True)), default=0.0)
