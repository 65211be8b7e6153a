"""The objects that edits name, in the engine's space."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np

from ...errors import KinetiqError
from ...formats.scene import points_among
from ...gaze.face import Face
from ...jobs.steps import Progress, Steps
from ...motion.arrays import Array
from ...motion.scene_object import SceneObject, is_grip, placed_object
from ..rig.bound_meshes import deforming_armature
from ..rig.read import read_rig
from .scene_names import SURFACES
from .temp_scene import temporary_scene
from .timeline import scene_fps
from .transforms import apply, invert, read_array


def read_object(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    name: str,
    frames: Array,
    to_engine: Array,
    without: Sequence[str] = (),
) -> Steps[SceneObject]:
    """On the scene's frames. Another character stands for its eyes, and so does any mesh that it deforms.

    A name that no object has may be a place in Blender's world, such as "0,-2,1.5". It is read `without` the
    constraints of those names.
    """
    if (owner := context.scene.objects.get(name)) is None:
        if point := points_among([name]).get(name):
            return replace(point, positions=apply(to_engine, point.positions))
        raise KinetiqError(f"This scene has no object named '{name}'. Choose one of its objects.")
    owner, head, on_head = (owner.type == "MESH" and deforming_armature(owner)) or owner, None, np.eye(4)
    if owner == armature:
        raise KinetiqError(f"'{name}' is the character itself. Choose another object.")
    if owner.type == "ARMATURE":
        with suppress(KinetiqError):  # one that is no humanoid is an object like any other
            rig = yield from read_rig.sliced(context, owner)
            face = Face(rig.skeleton, rig.body, rig.adjustments)
            head = rig.skeleton.names[face.head]
            on_head[:3, 3] = apply(invert(rig.upright @ rig.bones.rest[rig.joints[face.head]]), face.eyes_at_rest)
    vertices, triangles = _mesh(context, [] if head else [owner, *owner.children_recursive])
    matrices = np.empty((len(frames), 4, 4))
    with temporary_scene(context.scene) as temp:
        copy = temp.add(owner)
        for constraint in without:
            copy.constraints[constraint].enabled = False
        for done, frame in enumerate(frames.tolist()):
            yield Progress(f"Reading {name}", done / len(matrices))
            played = copy.evaluated_get(temp.evaluate(frame))
            matrices[done] = played.matrix_world @ played.pose.bones[head].matrix if head else played.matrix_world
    if not (np.isfinite(matrices).all() and np.isfinite(vertices).all()):
        raise KinetiqError(f"'{name}' has a transform or a vertex that is not a number. Repair it and try again.")
    found = placed_object(name, scene_fps(context.scene), to_engine @ matrices @ on_head, vertices, triangles)
    return replace(found, is_character=head is not None, grip=_grip(owner, to_engine))


def _grip(owner: bpy.types.Object, to_engine: Array) -> tuple[Array, Array] | None:
    """The place and the Z axis of a child that marks it, about the object's own axes."""
    if (mark := next((each for each in owner.children_recursive if is_grip(each.name)), None)) is None:
        return None
    own = (invert(np.array(owner.matrix_world)) @ np.array(mark.matrix_world))[:3]
    ends = np.array([own[:, 3], own[:, 3] + own[:, 2]])
    point, above = placed_object(
        "", 1, to_engine @ np.array([owner.matrix_world]), ends, np.zeros((0, 3), int)
    ).vertices
    return point, above - point


def _mesh(context: bpy.types.Context, owners: list[bpy.types.Object]) -> tuple[Array, Array]:
    """Their vertices and triangles with modifiers applied, in the space of the first."""
    graph, vertices, triangles = context.evaluated_depsgraph_get(), np.zeros((0, 3)), np.zeros((0, 3), int)
    for each in (owner.evaluated_get(graph) for owner in owners if owner.type in SURFACES):
        if mesh := each.to_mesh():
            own = invert(np.array(owners[0].matrix_world)) @ np.array(each.matrix_world)
            faces = read_array(mesh.loop_triangles, "vertices", 3, dtype=np.int32)
            triangles = np.r_[triangles, (faces[:, ::-1] if np.linalg.det(own) < 0 else faces) + len(vertices)]
            vertices = np.r_[vertices, apply(own, read_array(mesh.vertices, "co", 3))]
        each.to_mesh_clear()
    return vertices, triangles
