"""The furniture in Blender."""

import bpy
import numpy as np

from .furniture import Piece

TO_Z_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])


def add_piece(piece: Piece) -> bpy.types.Object:
    vertices, triangles = piece.mesh
    mesh = bpy.data.meshes.new(piece.name)
    mesh.from_pydata((vertices @ TO_Z_UP.T).tolist(), [], triangles.tolist())
    owner = bpy.data.objects.new(piece.name, mesh)
    owner.location, owner.rotation_euler.z = TO_Z_UP @ piece.place, piece.heading
    bpy.context.scene.collection.objects.link(owner)
    bpy.context.view_layer.update()
    return owner
