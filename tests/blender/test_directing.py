"""Options, takes, the list of prompts, and changing an action, through the operators."""

import json

import bpy
import numpy as np
import pytest
from support.scenes import census, heads, keys, watch

from kinetiq_blender.blender.scene.character_settings import character_settings

WALK = "a person walks forward"


@pytest.fixture
def settings(extension):
    sidebar = bpy.context.scene.kinetiq
    sidebar.prompt, sidebar.seconds, sidebar.use_steps, sidebar.steps = WALK, 1, True, 2
    return sidebar


def markers():
    return sorted((marker.frame, marker.name) for marker in bpy.context.scene.timeline_markers)


def listed(settings, *prompts):
    for text, seconds in prompts:
        bpy.ops.kinetiq.add_prompt()
        settings.prompts[-1].text, settings.prompts[-1].seconds = text, seconds


def test_restored_settings_make_the_action_again_in_a_reopened_file(settings, mannequin_rig, tmp_path):
    bpy.context.scene.frame_set(7)
    bpy.ops.kinetiq.generate(prompt="a person runs", seconds=1.5, seed=4, steps=3, guidance=1.5)
    made, name = heads(mannequin_rig, range(7, 52, 4)), mannequin_rig.name
    bpy.context.scene.frame_set(40)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.kinetiq.restore_settings()
    bpy.ops.kinetiq.generate()
    assert bpy.data.objects[name].animation_data.action.name == "a person runs.001"
    assert np.allclose(heads(bpy.data.objects[name], range(7, 52, 4)), made, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "explanation"), [({"version": 2}, "newer Kinetiq"), ({"prompts": 3}, "damaged"), ({"x": 1}, "damaged")]
)
def test_settings_that_cannot_be_read_are_refused(remote, settings, mannequin_rig, change, explanation):
    bpy.ops.kinetiq.generate(prompt="a person runs")
    origin = mannequin_rig.animation_data.action.kinetiq.origin
    origin.recipe = json.dumps(json.loads(origin.recipe) | change)
    with pytest.raises(RuntimeError, match=explanation):
        bpy.ops.kinetiq.restore_settings()
    assert character_settings(bpy.context).get("prompt") == WALK


def test_a_raw_take_is_not_refined_and_is_restored_as_raw(settings, mannequin_rig):
    bpy.ops.kinetiq.generate(prompt=WALK, steps=2, skeleton_only=True)
    assert mannequin_rig.animation_data.action.kinetiq.artefacts
    refined = heads(mannequin_rig, range(1, 31))
    bpy.ops.kinetiq.generate(prompt=WALK, steps=2, raw=True)
    assert not mannequin_rig.animation_data.action.kinetiq.artefacts
    assert not np.allclose(heads(mannequin_rig, range(1, 31)), refined, atol=0.005)
    bpy.ops.kinetiq.restore_settings()
    assert settings.raw
    bpy.ops.kinetiq.restyle(styles="combat")
    assert not mannequin_rig.animation_data.action.kinetiq.artefacts


def test_options_reach_the_backend_unless_a_script_gives_its_own_prompt(remote, settings, mannequin_rig):
    settings.use_guidance, settings.guidance, settings.takes, settings.loop = True, 4, 2, True
    bpy.ops.kinetiq.add_cue(kind="WAYPOINT")
    bpy.ops.kinetiq.generate()
    bpy.ops.kinetiq.generate(prompt=WALK, seconds=1, seed=0)
    directed, plain = remote.requests
    assert (directed.steps, directed.guidance, directed.takes, directed.loop) == (2, 4, 2, True)
    assert directed.constraints
    assert plain == type(plain)(plain.segments, scale=plain.scale)


def test_a_warning_is_reported_and_kept_with_the_action(remote, settings, mannequin_rig, capfd):
    remote.warnings = lambda request: [f"Nothing like '{request.segments[0].prompt}' is known."]
    bpy.ops.kinetiq.generate(prompt="a person juggles")
    warning = "Nothing like 'a person juggles' is known."
    assert warning in [note.text for note in mannequin_rig.animation_data.action.kinetiq.origin.notes]
    assert f"Warning: {warning}" in capfd.readouterr().out


def test_takes_are_flipped_through_discarded_and_kept(remote, settings, mannequin_rig):
    bpy.ops.kinetiq.generate(takes=4, seconds=0.5)
    data, seen = mannequin_rig.animation_data, {}
    for _ in range(4):
        seen[data.action.name] = heads(mannequin_rig, [10]).tobytes()
        bpy.ops.kinetiq.next_take()
    assert len(set(seen.values())) == 4
    first, second, _, fourth = seen
    assert data.action.name == first
    bpy.ops.kinetiq.discard_take()
    assert data.action.name == second
    bpy.data.actions[fourth].name = "Worth keeping"
    bpy.ops.kinetiq.keep_take()
    assert set(bpy.data.actions.keys()) == {second, "Worth keeping"}
    with pytest.raises(RuntimeError, match="no other takes"):
        bpy.ops.kinetiq.next_take()


def test_listed_prompts_play_in_turn_and_show_as_markers(remote, settings, mannequin_rig):
    scene = bpy.context.scene
    scene.timeline_markers.new("Mine", frame=3)
    scene.frame_set(10)
    listed(settings, ("a person runs", 1), ("a person jumps", 0.5))
    assert markers() == [(3, "Mine"), (10, "a person runs"), (40, "a person jumps"), (55, "End")]
    scene.timeline_markers["a person jumps"].frame = 30
    bpy.ops.kinetiq.read_markers()
    scene.frame_set(99)
    bpy.ops.kinetiq.generate()
    segments = [(each.prompt, each.frames) for each in remote.requests[0].segments]
    assert segments == [("a person runs", 20), ("a person jumps", 25)]
    assert tuple(mannequin_rig.animation_data.action.frame_range) == (10, 54)

    shown = markers()
    bpy.ops.kinetiq.remove_prompt()
    settings.use_prompts = False
    assert markers() == [(3, "Mine")]
    bpy.ops.kinetiq.restore_settings()
    assert markers() == shown


@pytest.mark.parametrize(
    ("prompts", "explanation"),
    [([(WALK, 30), (WALK, 16)], "46 s"), ([(WALK, 2), (WALK, 0.1)], "0.1 s"), ([(WALK, 1), ("", 1)], "empty")],
)
def test_a_bad_list_is_refused(remote, settings, mannequin_rig, prompts, explanation):
    listed(settings, *prompts)
    with pytest.raises(RuntimeError, match=explanation):
        bpy.ops.kinetiq.generate()
    assert not remote.requests


def test_a_regenerated_range_leaves_every_other_key_as_it_was(settings, mannequin_rig):
    bpy.ops.kinetiq.generate(seconds=2)
    original = mannequin_rig.animation_data.action
    old_keys, old = keys(original), watch(mannequin_rig, range(1, 61))
    bpy.ops.kinetiq.regenerate(frame_start=21, frame_end=40, seed=5, takes=2)
    for _ in range(2):
        new = watch(mannequin_rig, range(1, 61))
        assert np.array_equal(new[np.r_[:20, 40:60]], old[np.r_[:20, 40:60]])
        assert np.abs(new[20:40] - old[20:40]).max() > 0.01
        bpy.ops.kinetiq.next_take()
    assert keys(original) == old_keys

    made = watch(mannequin_rig, range(1, 61))
    bpy.ops.kinetiq.restore_settings()
    assert mannequin_rig.animation_data.action == original
    bpy.ops.kinetiq.regenerate()
    assert np.allclose(watch(mannequin_rig, range(1, 61)), made, atol=1e-4)


def test_an_extension_carries_on_from_the_last_pose(settings, mannequin_rig):
    bpy.ops.kinetiq.generate()
    old = heads(mannequin_rig, range(1, 31))
    bpy.ops.kinetiq.extend(seconds=1, seed=2)
    assert tuple(mannequin_rig.animation_data.action.frame_range) == (1, 60)
    new = heads(mannequin_rig, range(1, 61))
    assert np.allclose(new[:30], old, atol=1e-4)
    strides = np.linalg.norm(np.diff(new, axis=0), axis=-1).max(axis=1)
    assert strides[29] <= 1.5 * np.delete(strides, 29).max()


def test_what_cannot_be_changed_is_refused(remote, settings, mannequin_rig):
    for operator in (bpy.ops.kinetiq.extend, bpy.ops.kinetiq.regenerate):
        with pytest.raises(RuntimeError, match="no action"):
            operator()
    bpy.ops.kinetiq.generate()
    before = census()
    for first, last, explanation in ((20, 50, "has frames 1 to 30"), (20, 10, "too few"), (5, 9, "too few")):
        with pytest.raises(RuntimeError, match=explanation):
            bpy.ops.kinetiq.regenerate(frame_start=first, frame_end=last)
    assert census() == before


def test_a_loop_ends_in_its_first_pose(settings, mannequin_rig):
    bpy.ops.kinetiq.generate(loop=True, seconds=1.5)
    action = mannequin_rig.animation_data.action
    first, last = heads(mannequin_rig, action.frame_range)
    spans = [np.linalg.norm(pose[1:, None] - pose[1:], axis=-1) for pose in (first, last)]
    assert action.use_cyclic
    assert np.allclose(*spans, atol=2e-3)
