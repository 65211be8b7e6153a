"""The scene's visible objects, for a character to move among."""

from collections.abc import Collection
from dataclasses import replace

import bpy
import numpy as np

from ...constraints.limits import MAX_SECONDS
from ...errors import KinetiqError
from ...jobs.steps import Progress, Steps
from ...motion.arrays import Array
from ...motion.scene_object import SceneObject, placed_object
from ...scene.scenery import Scenery
from ..action.assign import is_moving
from .objects import read_object
from .scene_names import SURFACES, other_characters, parents_of, parents_of_character, set_pieces
from .timeline import scene_fps
from .transforms import read_array
from .units import metres_per_unit

_SAMPLES_A_SECOND = 4.0  # of where another character is


def read_scenery(
    context: bpy.types.Context, armatures: Collection[bpy.types.Object], to_engine: Array
) -> Steps[Scenery]:
    """All but these characters, where it is at the playhead, with modifiers and instances.

    `to_engine` (4, 4) is from Blender's world.
    """
    fps, found = scene_fps(context.scene), list[SceneObject]()
    pieces = {each.name: parents_of(context, each) for each in set_pieces(context, armatures)}
    meshes: dict[str, list[tuple[Array, Array, Array]]] = {name: [] for name in pieces}
    known: dict[int, tuple[Array, Array]] = {}
    for each in context.evaluated_depsgraph_get().object_instances:  # they are gone by the next step
        name, owner = (each.parent if each.is_instance else each.object).original.name, each.object
        if name in pieces and owner.type == "MESH" and each.show_self:
            if (key := owner.data.as_pointer()) not in known:
                known[key] = _arrays(owner.data)
            meshes[name].append((to_engine @ np.array(each.matrix_world), *known[key]))
    for done, (name, parents) in enumerate(pieces.items()):
        yield Progress("Reading the scene", done / len(pieces))
        owner = context.scene.objects.get(name)
        if owner and (meshes[name] or (owner.type not in SURFACES and not owner.children)):
            world = to_engine @ np.array(owner.matrix_world)
            found.append(replace(_joined(name, fps, world, meshes[name]), parents=parents))
    for other in other_characters(context, armatures):
        times = np.arange(round(MAX_SECONDS * _SAMPLES_A_SECOND) if is_moving(other) else 1) / _SAMPLES_A_SECOND
        frames = context.scene.frame_current + times * fps
        eyes = yield from read_object(context, next(iter(armatures)), other.name, frames, to_engine)
        if eyes.is_character:
            found.append(replace(eyes, fps=_SAMPLES_A_SECOND, parents=parents_of_character(context, other)))
    return Scenery(tuple(found), metres_per_unit(context.scene))


def _arrays(mesh: bpy.types.Mesh) -> tuple[Array, Array]:
    return read_array(mesh.vertices, "co", 3), read_array(mesh.loop_triangles, "vertices", 3, dtype=np.int32)


def _joined(name: str, fps: float, world: Array, parts: list[tuple[Array, Array, Array]]) -> SceneObject:
    """Its own mesh and its instances as one."""
    vertices, triangles, count = [np.zeros((0, 3))], [np.zeros((0, 3), np.int32)], 0
    if not np.isfinite(world).all() or not all(np.isfinite(each).all() for part in parts for each in part[:2]):
        raise KinetiqError(f"'{name}' has a transform or a vertex that is not a number. Repair it, or hide it.")
    world = world if np.linalg.det(world) else np.c_[np.eye(4)[:, :3], world[:, 3]]
    for matrix, places, faces in parts:
        own = np.linalg.solve(world, matrix)
        vertices.append(places @ own[:3, :3].T + own[:3, 3])
        triangles.append((faces[:, ::-1] if np.linalg.det(own) < 0 else faces) + count)
        count += len(places)
    return placed_object(name, fps, world[None], np.concatenate(vertices), np.concatenate(triangles))
