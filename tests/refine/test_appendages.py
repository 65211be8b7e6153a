"""Only the body rests on the floor."""

from dataclasses import replace

import numpy as np
import pytest
from support.refining import refine
from support.soles import BODY, MANNEQUIN, on_ground, points, shifted, turned

from kinetiq_blender.body.appendages import appendages
from kinetiq_blender.motion.arrays import LEFT, UP
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.motion.surface import Body, joined

SKELETON = MANNEQUIN.skeleton


def strip(start, end, joint, width=0.3):
    """A sheet that follows one joint."""
    vertices = (np.linspace(start, end, 12)[:, None] + np.outer((-width / 2, width / 2), LEFT)).reshape(-1, 3)
    triangles = (2 * np.arange(11)[:, None, None] + np.array([(0, 2, 1), (1, 2, 3)])).reshape(-1, 3)
    return Body(vertices, triangles, np.full((24, 1), joint), np.ones((24, 1)))


def wearing(role, start, end, welded=False, bones=0):
    skeleton, joint = SKELETON, SKELETON.roles[role]
    extra = strip(start, end, joint)
    if bones:
        names = (*skeleton.names, *(f"extra{index}" for index in range(bones)))
        parents = (*skeleton.parents, joint, *range(len(skeleton), len(names) - 1))
        extra = replace(extra, joints=len(skeleton) + np.arange(24)[:, None] * bones // 24)
        skeleton = replace(
            skeleton, names=names, parents=parents, rest=np.vstack([skeleton.rest, np.linspace(start, end, bones)])
        )
    body = joined([("Body", BODY), ("Extra", extra)])
    if welded:
        on_body = np.linalg.norm(BODY.vertices - start, axis=1).argmin()
        body = replace(
            body,
            triangles=np.vstack([body.triangles, (on_body, len(BODY.vertices), len(BODY.vertices) + 1)]),
            meshes=(),
        )
    return skeleton, body


EXTRAS = {
    "cape": ("chest", (0, 1.45, -0.14), (0, 0.15, -0.35)),
    "tail": ("hips", (0, 0.95, -0.12), (0, 0.6, -0.9)),
    "hair": ("head", (0, 1.7, -0.11), (0, 0.7, -0.4)),
}


def resting(skeleton, pose):
    clip = rest_clip(skeleton, frames=20)
    if pose == "lying":
        clip = turned(clip, "hips", -np.pi / 2 * LEFT)
    else:
        for side in ("left", "right"):
            clip = turned(clip, f"{side}UpperLeg", -np.pi / 2 * LEFT)
    return shifted(clip, -points(clip)[..., 1].min() * UP)


@pytest.mark.parametrize("pose", ["sitting", "lying"])
@pytest.mark.parametrize(("welded", "bones"), [(False, 0), (True, 0), (True, 4)], ids=["apart", "welded", "with bones"])
@pytest.mark.parametrize("extra", EXTRAS)
def test_what_trails_from_the_body_does_not_lift_it(extra, welded, bones, pose):
    skeleton, body = wearing(*EXTRAS[extra], welded, bones)
    clip = resting(skeleton, pose)
    refined, plain = refine(clip, body)[0], refine(clip, BODY)[0]
    assert on_ground(clip, body)["depth"] > 10
    assert np.abs(refined.root - plain.root).max() < 0.05


def test_a_prop_on_the_floor_is_not_a_planted_hand():
    wrist = SKELETON.rest[SKELETON.roles["leftHand"]]
    clip = resting(SKELETON, "sitting")
    drop = points(clip)[0, np.linalg.norm(BODY.vertices - wrist, axis=1).argmin(), 1] - 0.04
    body = joined([("Body", BODY), ("Staff", strip(wrist, wrist - drop * UP, SKELETON.roles["leftHand"], 0.03))])
    refined = refine(clip, body)[0]
    assert "leftHand" not in refined.contacts
    assert np.abs(refined.root - refine(clip, BODY)[0].root).max() < 0.002


def test_a_plain_body_keeps_its_outline():
    directions = np.random.default_rng(0).normal(size=(3, 50))
    heights = BODY.vertices @ directions / np.linalg.norm(directions, axis=0)
    assert np.allclose(heights[~appendages(SKELETON, BODY)].max(axis=0), heights.max(axis=0), atol=0.005)
