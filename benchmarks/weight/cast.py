"""The mannequin at other sizes, and with chains that can swing."""

from dataclasses import replace

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.surface import Body, joined, skin

LINKS, RING = 5, 8
# The role that carries each chain, its two ends, and half of its width and of its thickness.
CHAINS = {
    "Tail": ("hips", (0, 0.93, -0.15), (0, 0.35, -0.3), 0.025, 0.025),
    "Hair": ("head", (0, 1.68, -0.13), (0, 1.25, -0.19), 0.02, 0.02),
    "Cape": ("upperChest", (0, 1.42, -0.24), (0, 0.5, -0.4), 0.16, 0.004),
}


def scaled(factor: float) -> Character:
    figure = mannequin()
    assert figure.body
    skeleton = replace(figure.skeleton, rest=factor * figure.skeleton.rest)
    return Character(skeleton, replace(figure.body, vertices=factor * figure.body.vertices))


def with_chains(*chains: str) -> Character:
    """Each has bones called Tail0, Tail1 and so on, and a mesh of its name."""
    figure = mannequin()
    assert figure.body
    skeleton, meshes = figure.skeleton, [("Body", figure.body)]
    for name in chains:
        role, top, tip, wide, thick = CHAINS[name]
        first, angles = len(skeleton), np.linspace(0, 2 * np.pi, RING, endpoint=False)
        centres = np.linspace(top, tip, 2 * LINKS + 1)
        skeleton = replace(
            skeleton,
            names=(*skeleton.names, *(f"{name}{link}" for link in range(LINKS))),
            parents=(*skeleton.parents, skeleton.roles[role], *range(first, first + LINKS - 1)),
            rest=np.concatenate([skeleton.rest, centres[:-1:2]]),
        )
        ring = np.column_stack([wide * np.cos(angles), np.zeros(RING), thick * np.sin(angles)])
        here = np.arange(2 * LINKS * RING)
        beside = here - here % RING + (here + 1) % RING
        triangles = np.r_[np.c_[here, beside, here + RING], np.c_[beside, beside + RING, here + RING]]
        joints = first + np.maximum(np.arange(len(centres)).repeat(RING)[:, None] - 1, 0) // 2
        meshes.append((name, Body((centres[:, None] + ring).reshape(-1, 3), triangles, joints, np.ones(joints.shape))))
    return Character(skeleton, joined(meshes))


def depths_inside(character: Character, clip: Clip) -> Array:
    """(frames,) how deep the chains' skin is in the convex hull of any bone's skin of the trunk, head and legs."""
    from scipy.spatial import ConvexHull

    body = character.body
    assert body
    own, skeleton = body.meshes[0][1], character.skeleton
    surface, owners = skin(body, skeleton, world_pose(clip)), body.joints[range(own), body.weights[:own].argmax(axis=1)]
    roles = [
        role for role in skeleton.roles if "Leg" in role or "Foot" in role or not role.startswith(("left", "right"))
    ]
    deepest = np.zeros(clip.frames)
    for members in (np.flatnonzero(owners == skeleton.roles[role]) for role in roles):
        for frame, vertices in enumerate(surface if len(members) > RING else ()):
            low, high = vertices[members].min(axis=0), vertices[members].max(axis=0)
            if len(near := vertices[own:][((vertices[own:] > low) & (vertices[own:] < high)).all(axis=1)]):
                planes = ConvexHull(vertices[members]).equations
                deepest[frame] = max(deepest[frame], -(near @ planes[:, :3].T + planes[:, 3]).max(axis=1).min())
    return deepest
