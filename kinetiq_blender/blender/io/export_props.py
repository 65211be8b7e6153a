"""What moves against the bone that carries it: an animated prop, hair on a rig of its own, the hem of a coat.

A file has one skeleton, so each such object or bone becomes a bone of the character's, keyed as Blender plays it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import KinetiqError
from ...formats.reading import unique_names
from ...motion.arrays import Array
from ..action.channels import bone_path
from ..rig.bones import Bones
from ..rig.bound_meshes import carrying_bone, deforming_armature, shown_meshes
from ..rig.clothes import as_clothes, constraint_targets
from ..rig.envelopes import influence_names
from ..rig.skinned_mesh import Binding, binding_of
from ..scene.temp_scene import TempScene
from ..scene.transforms import invert


class Part(NamedTuple):
    """An object, or one of its bones, by name."""

    owner: str
    bone: str = ""

    def world(self, graph: bpy.types.Depsgraph) -> Array:
        owner = _named(self.owner).evaluated_get(graph)
        return np.array(owner.matrix_world @ owner.pose.bones[self.bone].matrix if self.bone else owner.matrix_world)


class Attachment(NamedTuple):
    """A `part` as a new bone. It moves against the character's bone `carrier` as it does against `anchor`.

    `offset` (4, 4) is the anchor's rest in the carrier's space. `parent` may be an earlier attachment.
    """

    part: Part
    parent: int
    rest: Array
    carrier: int
    anchor: Part
    offset: Array


@dataclass(frozen=True, eq=False)
class BoundMeshes:
    """The `bones` of the character and then of its `attachments`, and how each of some meshes is bound to them."""

    bones: Bones
    attachments: tuple[Attachment, ...]
    bindings: tuple[Binding, ...]


def exported_meshes(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.Object]:
    """Those that follow the armature, and those that a constraint or its clothes hold to one of its bones."""
    shown = shown_meshes(context, armature)
    others = (
        each for each in context.scene.objects if each.type == "MESH" and each not in shown and each.visible_get()
    )
    return shown + [each for each in others if _carrier(deforming_armature(each) or each, armature)]


def bind_meshes(
    context: bpy.types.Context, armature: bpy.types.Object, bones: Bones, meshes: Sequence[bpy.types.Object]
) -> BoundMeshes:
    graph, attached, bindings = context.evaluated_depsgraph_get(), dict[Part, Attachment](), []
    for mesh in meshes:
        binding, own, part = binding_of(mesh, armature, bones), deforming_armature(mesh), Part(mesh.name)
        own = own if own and own.type == "ARMATURE" else None
        if own and (clothes := as_clothes(own, armature)):
            binding = _with_own_bones(mesh, own, binding, clothes.bones, armature, bones, attached)
        elif own != armature and (name := _carrier(own or mesh, armature)):
            carrier, anchor = bones.index[name], Part(armature.name, name)
            placement = bones.rest[carrier] @ invert(anchor.world(graph)) @ part.world(graph)
            binding = binding._replace(placement=placement, carrier=carrier)
            if own:
                binding = _with_own_bones(mesh, own, binding, {}, armature, bones, attached)
            elif _moves_by_itself(mesh, armature):
                binding = binding._replace(carrier=len(bones) + len(attached))
                attached[part] = Attachment(part, carrier, placement, carrier, anchor, np.eye(4))
        bindings.append(binding)
    return BoundMeshes(_extended(bones, list(attached.values())), tuple(attached.values()), tuple(bindings))


def _with_own_bones(
    mesh: bpy.types.Object,
    own: bpy.types.Object,
    binding: Binding,
    followed: dict[str, str],
    armature: bpy.types.Object,
    bones: Bones,
    attached: dict[Part, Attachment],
) -> Binding:
    """Attach each bone of the mesh's `own` armature that has not `followed` one of the character's, and bind it so."""
    to_body = binding.placement @ invert(np.array(mesh.matrix_world)) @ np.array(own.matrix_world)
    places = {part: len(bones) + at for at, part in enumerate(attached)}
    for bone in own.pose.bones:
        if bone.name in followed or (part := Part(own.name, bone.name)) in attached:
            continue
        if followed:
            above = next((each.name for each in bone.parent_recursive if each.name in followed), next(iter(followed)))
            carrier, anchor = bones.index[followed[above]], Part(own.name, above)
            offset = invert(bones.rest[carrier]) @ to_body @ np.array(own.data.bones[above].matrix_local)
        else:
            carrier, anchor, offset = binding.carrier, Part(armature.name, bones.names[binding.carrier]), np.eye(4)
        parent = places.get(Part(own.name, bone.parent.name), carrier) if bone.parent else carrier
        places[part] = len(bones) + len(attached)
        attached[part] = Attachment(part, parent, to_body @ np.array(bone.bone.matrix_local), carrier, anchor, offset)
    deforming = {bone.name for bone in own.data.bones if bone.use_deform}
    names = influence_names(mesh, binding.envelopes)
    added = [places.get(Part(own.name, name), -1) if name in deforming else -1 for name in names]
    return binding._replace(groups=np.maximum(np.array(added, int), binding.groups if followed else -1))


class AttachmentRecorder:
    """Call it with the depsgraph on each frame."""

    def __init__(self, attachments: Sequence[Attachment]) -> None:
        self._attachments, self._rows = attachments, list[list[Array]]()

    def join(self, temp: TempScene) -> None:
        for part in {part for each in self._attachments for part in (each.part, each.anchor)}:
            temp.evaluate_too(
                _named(part.owner), f"{bone_path(part.bone)}.head[0]" if part.bone else "matrix_world[0][0]"
            )

    def __call__(self, graph: bpy.types.Depsgraph) -> None:
        self._rows.append(
            [each.offset @ invert(each.anchor.world(graph)) @ each.part.world(graph) for each in self._attachments]
        )

    def added_to(self, poses: Array) -> Array:
        """The character's poses (frames, bones, 4, 4), with those of its attachments after them."""
        if not self._attachments:
            return poses
        return np.concatenate(
            [poses, poses[:, [each.carrier for each in self._attachments]] @ np.array(self._rows)], axis=1
        )


def _carrier(child: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The bone that holds an object, by parenting or a constraint, directly or through others; or an empty name."""
    while child and child != armature:
        if held := next((bone for bone, _ in constraint_targets(child, armature)), ""):
            return held
        copied = (each.target for each in child.constraints if each.enabled and each.type == "COPY_TRANSFORMS")
        if held := next(filter(None, (carrying_bone(each, armature) for each in copied if each)), ""):
            return held
        if child.parent and child.parent_type == "BONE" and child.parent.type == "ARMATURE":
            if child.parent == armature and child.parent_bone in armature.pose.bones:
                return child.parent_bone
            if clothes := as_clothes(child.parent, armature):
                return clothes.bones.get(child.parent_bone) or next(iter(clothes.bones.values()))
        child = child.parent
    return ""


def _moves_by_itself(child: bpy.types.Object, armature: bpy.types.Object) -> bool:
    while child and child != armature:
        data = child.animation_data
        if child.constraints or child.type == "ARMATURE" or (data and (data.action or data.nla_tracks or data.drivers)):
            return True
        child = child.parent
    return False


def _extended(bones: Bones, attachments: Sequence[Attachment]) -> Bones:
    if not attachments:
        return bones
    names = unique_names([*bones.names, *(each.part.bone or f"{each.part.owner} Bone" for each in attachments)])
    arrays = {
        field.name: value for field in fields(bones) if isinstance(value := getattr(bones, field.name), np.ndarray)
    }
    added = {"parents": [each.parent for each in attachments], "rest": [each.rest for each in attachments]}
    blank = np.zeros(len(attachments), bool)
    longer: dict[str, Any] = {name: np.concatenate([values, added.get(name, blank)]) for name, values in arrays.items()}
    return replace(bones, names=names, **longer)


def _named(name: str) -> bpy.types.Object:
    if not (found := bpy.data.objects.get(name)):
        raise KinetiqError(f"'{name}' was renamed or removed meanwhile. Try again.")
    return found
