"""A platform's skeleton, added to a scene and keyed by hand, reaches that platform as it was posed."""

import bpy
import numpy as np
import pytest
from support.platforms import roblox, second_life, unity

from kinetiq_blender.body.platforms import platform

TIMES = np.array([0, 1 / 30])


def keyed_and_exported(path, skeleton, turned, moved=()):
    """The file, and each bone's head (2, 3) on its two frames in the engine's space."""
    bpy.ops.kinetiq.add_skeleton(skeleton=skeleton, body=False)
    bones = bpy.context.object.pose.bones
    for frame in (1, 2):
        for name in turned:
            bones[name].rotation_mode, bones[name].rotation_euler = "XYZ", (0.2 * frame, 0, 0)
            bones[name].keyframe_insert("rotation_euler", frame=frame)
        for name in moved:
            bones[name].location = (0, 0.01 * frame, 0)
            bones[name].keyframe_insert("location", frame=frame)
    bpy.ops.kinetiq.export_motion(filepath=str(path), skeleton=skeleton)
    heads = {bone.name: [] for bone in bones}
    for frame in (1, 2):
        bpy.context.scene.frame_set(frame)
        for bone in bones:
            heads[bone.name].append((bone.head.x, bone.head.z, -bone.head.y))
    return path.read_bytes(), {name: np.array(places) for name, places in heads.items()}


@pytest.mark.usefixtures("extension")
class TestKeyedByHand:
    def test_bento_with_its_face_and_tail(self, tmp_path):
        turned = ("mElbowLeft", "mFaceJaw", "mTail2", "mHandRing1Right")
        data, heads = keyed_and_exported(tmp_path / "a.anim", "sl-bento", turned, ["mFaceLipCornerLeft"])
        animation, skeleton = second_life.read_anim(data), platform("sl-bento").skeleton
        played = second_life.play(animation, skeleton, TIMES)
        assert played == pytest.approx(np.stack([heads[name] for name in skeleton.names], axis=1), abs=1e-3)
        assert set(animation.positions) == {"mPelvis", "mFaceLipCornerLeft"}

    def test_unity(self, tmp_path):
        data, heads = keyed_and_exported(tmp_path / "a.anim", "unity", ("Chest", "LeftUpperArm", "RightUpperLeg"))
        avatar = platform("unity").bare
        played = unity.play_humanoid(unity.read(data), avatar, TIMES).positions
        assert played == pytest.approx(np.stack([heads[name] for name in avatar.skeleton.names], axis=1), abs=1e-3)

    def test_r6(self, tmp_path):
        data, heads = keyed_and_exported(tmp_path / "a.rbxmx", "r6", ("Torso", "Left Leg", "Right Arm"))
        played, rest = roblox.corners(roblox.R6, roblox.read(data)), roblox.corners(roblox.R6)
        for part, end in (("Left Leg", "Left Ankle"), ("Right Arm", "Right Wrist")):
            bottom = played[part][:, rest[part][0, :, 1] < rest[part][0, :, 1].mean()].mean(axis=1)
            assert 0.8 * bottom + 0.2 * played[part].mean(axis=1) == pytest.approx(heads[end], abs=1e-3)
