"""The mannequin in other builds, gestures for it, and measures of its surface that use none of the stage's code."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial import ConvexHull, cKDTree

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.body.parts import LIMB_OF, PARTS, vertex_parts
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import rest_clip, with_pose, world_pose
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.motion.surface import Body, skin
from kinetiq_blender.refine.limbs import figure_for
from kinetiq_blender.solve.two_bone_ik import reach, turn

SLIM = mannequin()
ROLES = SLIM.skeleton.roles
BELLY, BELLY_M = np.array([0.0, 1.08, 0.05]), 0.26
IN_THE_BELLY, IN_FRONT, CLAPPING = (0.17, 1.1, 0.17), (0.3, 1.3, 0.35), (0.098, 1.3, 0.33)


@cache
def stout():
    """With a ball for a belly, so that the depth of a point in it is known exactly."""
    body, steps = SLIM.body, np.arange(600) + 0.5
    heights, around = 1 - steps / 300, steps * np.pi * (1 + np.sqrt(5))
    ball = np.column_stack(
        [np.sqrt(1 - heights**2) * np.cos(around), heights, np.sqrt(1 - heights**2) * np.sin(around)]
    )
    joined = Body(
        np.vstack([body.vertices, BELLY + BELLY_M * ball]),
        np.vstack([body.triangles, ConvexHull(ball).simplices + len(body.vertices)]),
        np.vstack([body.joints, np.full((len(ball), 3), ROLES["hips"])]),
        np.vstack([body.weights, np.tile([1.0, 0.0, 0.0], (len(ball), 1))]),
    )
    return Character(SLIM.skeleton, joined)


@cache
def broad():
    """With each arm 7 cm further out."""
    rest, vertices = SLIM.skeleton.rest.copy(), SLIM.body.vertices.copy()
    limbs = LIMB_OF[vertex_parts(SLIM.skeleton, SLIM.body)]
    for limb, side, out in ((1, "left", 0.07), (2, "right", -0.07)):
        rest[SLIM.skeleton.subtree(ROLES[f"{side}UpperArm"]), 0] += out
        vertices[limbs == limb, 0] += out
    return Character(replace(SLIM.skeleton, rest=rest), replace(SLIM.body, vertices=vertices))


def gesture(middle, ends=IN_FRONT, seconds=1.5, fps=30.0):
    """The mannequin stands, and takes its wrists from `ends` to `middle` and back. The right mirrors the left."""
    times = np.linspace(0, 1, round(seconds * fps) + 1)
    clip = rest_clip(SLIM.skeleton, fps, len(times))
    pose, share = world_pose(clip), smoothstep(np.minimum(times, 1 - times), 0.0, 0.4)
    path = np.array(ends) + share[:, None] * np.subtract(middle, ends)
    for hand, sign in zip(figure_for(clip, None).hands, (1, -1), strict=True):
        limb = hand.limb
        turn(pose, limb.joints, limb.upper, np.tile(quat.from_rotvec(np.array([0, 0, -0.9 * sign])), (len(times), 1)))
        reach(pose, limb, path * (sign, 1, 1))
        pose.rotations[:, limb.end_joints] = pose.rotations[:, [limb.middle]]
    return replace(with_pose(clip, pose), translations=None)


def surface_of(clip, character, *parts):
    """(frames, vertices, 3)"""
    chosen = np.isin(vertex_parts(character.skeleton, character.body), [PARTS.index(part) for part in parts])
    return skin(character.body, character.skeleton, world_pose(clip), np.flatnonzero(chosen))


def depth_in_belly(clip, sides=("left", "right")):
    """(frames,) of the deepest vertex of the forearms and hands."""
    arms = surface_of(clip, stout(), *(side + part for side in sides for part in ("LowerArm", "Hand")))
    centre = skin(stout().body, clip.skeleton, world_pose(clip), slice(len(SLIM.body.vertices), None)).mean(axis=1)
    return BELLY_M - length(arms - centre[:, None]).min(axis=1)


def gap(first, second):
    return cKDTree(first).query(second)[0].min()


def between_hands(clip, character, frame):
    return gap(*(surface_of(clip, character, hand)[frame] for hand in ("leftHand", "rightHand")))
