from dataclasses import replace

import numpy as np
from support.furnished import scenery_of

from benchmarks.scenes import furniture
from benchmarks.scenes.furniture import Piece
from benchmarks.scenes.measures import depth_in
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.motion.kinematics import rest_clip, world_pose, world_positions
from kinetiq_blender.motion.surface import skin
from kinetiq_blender.staging.clearance import keep_clear

FIGURE, FRAMES = mannequin(), 20
STANDING = replace(
    rest_clip(FIGURE.skeleton, 30, FRAMES), contacts=dict.fromkeys(("leftFoot", "rightFoot"), np.ones(FRAMES))
)
HAND = FIGURE.skeleton.rest[FIGURE.skeleton.roles["leftHand"]]
BLOCK = Piece("Block", [furniture.box((-0.1, 0.4), (-0.4, 0.02), (-0.3, 0.3))], tuple(HAND))


def cleared(piece, still=False):
    return keep_clear(STANDING, FIGURE.body, scenery_of(piece), np.full(FRAMES, still), {}, np.zeros(FRAMES, bool))


def depth(clip, piece):
    return depth_in(piece, skin(FIGURE.body, clip.skeleton, world_pose(clip)).reshape(-1, 3))


def test_an_arm_comes_out_of_a_block_and_the_feet_stay():
    clip, marks = cleared(BLOCK)
    assert depth(STANDING, BLOCK) > 0.04 and depth(clip, BLOCK) < 0.015 and not marks
    feet = [FIGURE.skeleton.roles[role] for role in STANDING.contacts]
    assert np.abs(world_positions(clip) - world_positions(STANDING))[:, feet].max() < 0.003


def test_what_may_not_move_is_reported_with_its_object():
    marks = cleared(BLOCK, still=True)[1]
    assert marks[0].parts[1] == "Block" and marks[0].parts[0].startswith("left") and marks[0].size_cm > 3


def test_a_body_that_is_clear_is_left_as_it_is():
    assert cleared(BLOCK._replace(place=(2, 1, 0))) == (STANDING, ())
