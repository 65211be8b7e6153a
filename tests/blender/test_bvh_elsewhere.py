"""Written BVH, loop and all, in readers that are not ours."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.scenes import heads, wobble
from support.validators import convert_with_assimp

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.bvh.writer import write_motion
from kinetiq_blender.motion.kinematics import world_positions


def looped(frames, fps):
    clip = wobble(mannequin().skeleton, frames=frames, radians=1.2, fps=fps)
    moves = np.zeros((frames, len(clip.skeleton), 3))
    moves[:, clip.skeleton.roles["leftHand"], 0] = np.linspace(0, 0.1, frames)
    return replace(clip, translations=moves, loop=(3, frames - 1))


@pytest.mark.parametrize("fps", [30000 / 1001, 60])
def test_blender_agrees_to_a_millimetre_on_a_clip_longer_than_its_scene(tmp_path, fps):
    clip = looped(400, fps)
    (tmp_path / "a.bvh").write_bytes(write_motion(clip, mannequin()))
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "a.bvh"), update_scene_fps=True)
    armature, render = bpy.context.object, bpy.context.scene.render
    assert tuple(armature.animation_data.action.frame_range) == (1, 400)
    assert render.fps / render.fps_base == pytest.approx(fps)
    frames = np.array([0, 1, 133, 250, 399])
    wanted = world_positions(clip)[frames][..., [0, 2, 1]] * (1, -1, 1)
    np.testing.assert_allclose(heads(armature, (frames + 1).tolist(), clip.skeleton.names), wanted, atol=1e-4)


def test_assimp_reads_the_same_with_and_without_a_loop(tmp_path):
    clip, animations = looped(12, 30000 / 1001), []
    for with_loop in (True, False):
        (tmp_path / "a.bvh").write_bytes(write_motion(clip if with_loop else replace(clip, loop=None)))
        convert_with_assimp(tmp_path / "a.bvh", tmp_path / "a.json", "assjson")
        animations.append(json.loads((tmp_path / "a.json").read_text())["animations"][0])
    assert animations[0] == animations[1]
    assert (animations[0]["duration"], animations[0]["tickspersecond"]) == (11, pytest.approx(clip.fps, rel=1e-5))
    np.testing.assert_allclose([key[1] for key in animations[0]["channels"][0]["positionkeys"]], clip.root, atol=1e-4)
