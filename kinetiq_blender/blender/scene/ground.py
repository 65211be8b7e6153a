"""The scene's floor or ground mesh, in the space of a sampled action."""

import bpy
import numpy as np

from ...errors import KinetiqError
from ...refine.ground import Ground
from ..action.read import SampledAction
from ..rig.bound_meshes import deforming_armature
from .transforms import apply, read_array


def level_ground(sampled: SampledAction, height: float) -> Ground:
    """A floor at this height in Blender's world."""
    return Ground(float(apply(sampled.to_engine, np.array([0.0, 0.0, height]))[1]))


def mesh_ground(context: bpy.types.Context, armature: bpy.types.Object, sampled: SampledAction, name: str) -> Ground:
    """The named object's surface, with its modifiers, where it is at the playhead."""
    owner = context.scene.objects.get(name)
    if owner is None or owner.type != "MESH":
        cause = f"This scene has no mesh named '{name}'" if name else "No ground mesh is chosen"
        raise KinetiqError(f"{cause}. Choose one under Ground, or set Floor to Automatic.")
    if deforming_armature(owner) == armature:
        raise KinetiqError(f"'{name}' is the character's own mesh. Choose the mesh that it walks on.")
    evaluated = owner.evaluated_get(context.evaluated_depsgraph_get())
    triangles = read_array(evaluated.data.loop_triangles, "vertices", 3, dtype=np.int32)
    if not len(triangles):
        raise KinetiqError(f"'{name}' has no faces to stand on. Choose another ground mesh.")
    to_engine = sampled.to_engine @ np.array(evaluated.matrix_world)
    if np.linalg.det(to_engine) < 0:  # a mirror would turn the top faces down
        triangles = triangles[:, ::-1]
    return Ground(0.0, apply(to_engine, read_array(evaluated.data.vertices, "co", 3)), triangles)
