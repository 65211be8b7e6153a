from dataclasses import replace

import numpy as np
import torch
from kinetiq_backend.generator.features import ROOT, decode, encode
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.training.decoding import Decoder
from support.files import stepping

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import Pose, with_pose, world_pose, world_positions

CLIP = replace(stepping(SKELETON, 90), contacts={"leftFoot": np.arange(90) < 40})


def test_a_clip_survives_encoding():
    decoded = decode(encode(CLIP))
    np.testing.assert_allclose(world_positions(decoded), world_positions(CLIP), atol=1e-4)
    np.testing.assert_array_equal(decoded.contacts["leftFoot"], CLIP.contacts["leftFoot"])


def test_features_do_not_depend_on_where_the_motion_happens():
    turn, pose = quat.from_heading(2.5), world_pose(CLIP)
    elsewhere = Pose(quat.multiply(turn, pose.rotations), quat.rotate(turn, pose.positions) + np.array([7, 0, -3]))
    np.testing.assert_allclose(encode(with_pose(CLIP, elsewhere)), encode(CLIP), atol=1e-5)


def test_the_heading_holds_through_a_somersault():
    rotations = CLIP.rotations.copy()
    rotations[:, 0] = quat.from_axis_angle(np.array([1.0, 0, 0]), np.clip(np.arange(90) - 30, 0, 24) * np.pi / 12)
    assert np.abs(encode(replace(CLIP, rotations=rotations))[:, ROOT][:, 2]).max() < 0.01


def test_training_decodes_as_generation_does():
    features = encode(CLIP) + np.random.default_rng(0).normal(0, 0.02, encode(CLIP).shape).astype(np.float32)
    in_torch = Decoder()(torch.from_numpy(features)[None]).world[0].numpy()
    np.testing.assert_allclose(in_torch, world_positions(decode(features)), atol=1e-4)
