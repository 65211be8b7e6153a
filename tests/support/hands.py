"""Things to hold, and the mannequin's hands as they are seen."""

from dataclasses import replace
from itertools import product

import numpy as np

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.scene_object import SceneObject

SKELETON, BODY = mannequin().skeleton, mannequin().body


def box(size, place=(0, 0, 0), name="Box"):
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = np.array([each for a, b, c, d in quads for each in ((a, b, c), (a, c, d))])
    corners = np.array(list(product((-0.5, 0.5), repeat=3))) * size
    return SceneObject(name, 30, np.array([place], float), quat.identity(1), corners, triangles)


def joined(first, second):
    vertices = np.vstack([first.vertices, second.vertices + second.positions[0] - first.positions[0]])
    return replace(first, vertices=vertices, triangles=np.r_[first.triangles, second.triangles + len(first.vertices)])


def reach_of(clip, finger, side="right"):
    """(frames,) from the wrist to the finger's last joint, as a share of that at rest."""
    rig, places = clip.skeleton, world_pose(clip).positions
    wrist, last = rig.roles[f"{side}Hand"], max(at for role, at in rig.roles.items() if role.startswith(side + finger))
    return length(places[:, last] - places[:, wrist]) / length(rig.rest[last] - rig.rest[wrist])
