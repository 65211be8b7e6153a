"""The editing operators. The edits themselves are tested with the engine."""

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.scenes import census, glide, heads, keys

from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.body.mannequin.build import mannequin

FIRST, FRAMES = 11, 90
PLAYED = range(FIRST, FIRST + FRAMES)
SKELETON = mannequin().skeleton
HIPS, LEFT_HAND, RIGHT_HAND = (SKELETON.names[SKELETON.roles[role]] for role in ("hips", "leftHand", "rightHand"))


@pytest.fixture
def walker(extension, mannequin_rig):
    """It plays "Walk", whose steps repeat every 30 frames, and has "Glide" too. No edit may change either."""
    bpy.context.scene.frame_set(FIRST)
    for name, clip in (("Glide", glide(frames=60)), ("Walk", stepping(frames=FRAMES))):
        animate(bpy.context, mannequin_rig, clip, name, raw=True)
    before = {action.name: keys(action) for action in bpy.data.actions}
    yield mannequin_rig
    assert {name: keys(bpy.data.actions[name]) for name in before} == before


def playing(armature):
    return armature.animation_data.action


def reach(armature, frame):
    """The distances between the hands and the hips, which depend on the pose alone."""
    places = heads(armature, [frame], [HIPS, LEFT_HAND, RIGHT_HAND])[0]
    return np.linalg.norm(places - np.roll(places, 1, axis=0), axis=1)


def travel(armature):
    return np.linalg.norm(np.diff(heads(armature, playing(armature).frame_range, [HIPS])[:, 0, :2], axis=0))


def test_find_loop_previews_whole_strides(walker):
    bpy.ops.kinetiq.find_loop()
    scene = bpy.context.scene
    assert scene.use_preview_range
    assert scene.frame_preview_end + 1 - scene.frame_preview_start in (30, 60)
    assert playing(walker).name == "Walk"


def test_a_loop_of_chosen_frames_is_closed_and_marked_as_a_cycle(walker):
    bpy.ops.kinetiq.make_loop(frame_start=20, frame_end=54)
    loop = playing(walker)
    assert (loop.name, loop.use_cyclic, tuple(loop.frame_range)) == ("Walk (loop)", True, (FIRST, FIRST + 34))
    assert reach(walker, FIRST) == pytest.approx(reach(walker, FIRST + 34), abs=1e-4)


def test_in_place_takes_the_travel_away_and_root_motion_gives_it_back(walker):
    bpy.ops.kinetiq.refine()
    travelled = travel(walker)
    bpy.ops.kinetiq.in_place()
    assert travel(walker) < 0.05 * travelled
    assert (playing(walker).name, playing(walker).kinetiq.original) == ("Walk (refined, in place)", None)
    bpy.ops.kinetiq.root_motion()
    assert travel(walker) == pytest.approx(travelled, rel=0.3)


def test_mirror_exchanges_the_hands(walker):
    left = heads(walker, PLAYED, [LEFT_HAND])
    bpy.ops.kinetiq.mirror()
    assert np.allclose(heads(walker, PLAYED, [RIGHT_HAND]), left * (-1, 1, 1), atol=1e-3)


def test_reduced_keys_stay_within_the_error(walker):
    before, count = heads(walker, PLAYED), sum(map(len, keys(playing(walker)).values()))
    bpy.ops.kinetiq.reduce_keys(error=0.01)
    assert np.linalg.norm(heads(walker, PLAYED) - before, axis=-1).max() <= 0.01
    assert sum(map(len, keys(playing(walker)).values())) < count / 2


def test_a_blend_starts_as_one_action_and_ends_as_the_other(walker):
    start = reach(walker, FIRST)
    bpy.ops.kinetiq.blend(action="Glide", seconds=1, frame_start=41, match_steps=False)
    assert tuple(playing(walker).frame_range) == (FIRST, 41 + 59)
    assert reach(walker, FIRST) == pytest.approx(start, abs=1e-3)
    end = reach(walker, 41 + 59)
    walker.animation_data.action = bpy.data.actions["Glide"]
    assert end == pytest.approx(reach(walker, FIRST + 59), abs=1e-3)


def test_weights_that_return_to_zero_go_on_with_the_first_action(walker):
    middle, end = reach(walker, 56), reach(walker, PLAYED[-1])
    bpy.ops.kinetiq.blend(action="Glide", seconds=1, frame_start=41, weights=(0, 0.8, 1, 0.8, 0), match_steps=False)
    assert reach(walker, PLAYED[-1]) == pytest.approx(end, abs=1e-3)
    assert reach(walker, 56) != pytest.approx(middle, abs=0.05)


@pytest.mark.parametrize(
    ("name", "arguments", "explanation"),
    [
        ("blend", {}, "No second action"),
        ("blend", {"action": "Fly"}, "no action named 'Fly'"),
        ("blend", {"action": "Glide", "seconds": 30}, "Shorten the blend"),
        ("make_loop", {"frame_start": 0, "frame_end": 500}, "Choose another range"),
        ("find_loop", {"shortest": 30}, "too few"),
        ("reduce_keys", {"error": 0}, "above zero"),
    ],
)
def test_bad_choices_change_nothing(walker, name, arguments, explanation):
    before = census()
    with pytest.raises(RuntimeError, match=explanation):
        getattr(bpy.ops.kinetiq, name)(**arguments)
    assert (census(), playing(walker).name) == (before, "Walk")


@pytest.mark.parametrize("heel", [0.0, 0.04])
def test_mirror_says_when_uneven_legs_unplant_the_feet(extension, mannequin_rig, capfd, heel):
    for vertex in mannequin_rig.children[0].data.vertices:
        vertex.co.z -= heel * (vertex.co.x > 0 and vertex.co.z < 0.03)
    animate(bpy.context, mannequin_rig, stepping(frames=FRAMES), "Walk")
    bpy.ops.kinetiq.mirror()
    assert ("Press Refine" in capfd.readouterr().out) == bool(heel)
