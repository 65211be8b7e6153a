"""A small FBX scene, as a host's parser would hand it over, with one of everything that a mesh can have."""

import base64

import numpy as np

from kinetiq_blender.formats.conventions import direction
from kinetiq_blender.formats.fbx import reader
from kinetiq_blender.formats.fbx.scene import FbxAnimStack, Mesh, Morph, Node, Scene, Skin, Surface, Texture, Track
from kinetiq_blender.formats.options import AS_FOUND

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def painted_scene(axes=("+x", "+y", "+z")):
    """A flag of 1 m by 2 m that faces the front, on two bones. It is in centimetres, and bends at the elbow."""
    to_file = np.array([direction(axis) for axis in axes])
    handedness, points = np.linalg.det(to_file), np.array([[0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 2, 0]], float)
    corners, elbow = [0, 1, 2, 3][:: round(handedness)], np.array([0, 100, 0]) @ to_file
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[1, 3, :3] = -elbow
    mesh = Mesh(
        node=2,
        positions=100 * points @ to_file,
        corners=corners,
        face_sizes=[4],
        normals=np.tile(to_file[2], 4),
        colours=[[point[0], 0, 0, 1] for point in points[corners]],
        uv_sets=[points[corners, :2] / (1, 4)],
        face_materials=[0],
        skin=Skin([0, 1], binds, vertices=[0, 1, 2, 2, 3], slots=[0, 0, 0, 1, 1], weights=[1, 1, 0.25, 0.75, 1]),
        morphs=[Morph("Wave", 20 * to_file[2], [2], 0.5), Morph("Nothing", np.zeros((4, 3)))],
    )
    still, bent = (0, 0, 0, 1), (*(0.6 * handedness * to_file[0]), 0.8)
    return Scene(
        nodes=[
            Node("Shoulder", -1, (0, 0, 0), still, (1, 1, 1), is_bone=True),
            Node("Elbow", 0, elbow, still, (1, 1, 1), is_bone=True),
            Node("Flag", -1, (0, 0, 0), still, (1, 1, 1)),
        ],
        meshes=[mesh],
        materials=[Surface("Cloth", roughness=0.25, textures=[Texture("colour", "cloth.png", PNG)])],
        takes=[FbxAnimStack("Bend", [1], lambda: [Track(1, "rotation", [0, 1], [still, bent])])],
        unit_m=0.01,
        axes=axes,
        fps=30,
    )


def read_scene(scene, options=AS_FOUND):
    return reader.read_motion(lambda _: scene, b"", options)
