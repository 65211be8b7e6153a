"""The page's tools, used with the mouse and the keyboard. Clips stay on their own bare skeletons, which is quick."""

import io
import json
import zipfile

import numpy as np
import pytest
from support.editing import at_frame, clip_in, drag, figures, file_of, giant, lane, middle, skating, spans, track
from support.files import slab_gltf
from support.servers import eventually
from support.strides import CLEAN_SLIDE_CM_S, slide_cm_s, strides

from benchmarks.browsing import SMALL, Editor, file_host
from kinetiq_blender.formats.exporting import PRESETS, SUFFIXES
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import rest_clip, world_positions

WALK = skating()
MARKUP = "<img src=x onerror=window.injected=1>"


@pytest.fixture
def walk(editor):
    editor.set("Character that plays the clips", "own")
    editor.drop({"walk.bvh": file_of(WALK)})
    return editor


def frame(editor):
    return int(editor.field("Frame").input_value())


def clip_names(editor):
    return editor.page.get_by_role("region", name="Clips").get_by_role("listitem").all_inner_texts()


def picture(editor):
    editor.page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    box = editor.page.locator("canvas").bounding_box()
    return editor.page.screenshot(clip=box | {"y": box["y"] + 60, "height": box["height"] - 60})


def test_the_page_shows_the_mannequin_and_takes_files_while_the_engine_loads(chromium, site):
    context = chromium.browser.new_context(viewport=SMALL, reduced_motion="reduce", service_workers="block")
    held = []
    context.route("**/*.wasm", lambda route: held.append(route))
    editor = Editor(context.new_page())
    editor.page.goto(site[0])
    status = editor.page.get_by_role("status")
    editor.page.wait_for_function("() => document.querySelector('progress')?.value > 0")
    plain = picture(editor)
    editor.page.keyboard.press("s")
    eventually(lambda: picture(editor) != plain)
    editor.start_drop({"walk.bvh": file_of(skating(0.2))})
    assert "Loading the engine" in status.inner_text()
    held[0].continue_()
    editor.button("walk").wait_for()
    context.close()


def test_with_no_backend_the_page_says_how_to_start_one(editor):
    assert "kinetiq editor" in editor.page.get_by_role("region", name="Generate").inner_text()


def test_the_policy_keeps_the_page_and_its_worker_from_any_other_server(editor, tmp_path):
    with file_host(tmp_path) as (other, served):
        request = "url => { const r = new XMLHttpRequest(); r.open('GET', url, false); try { r.send() } catch {} }"
        for place in (editor.page, *editor.page.workers):
            place.evaluate(request, other)
        assert editor.page.workers
        assert not served


def test_the_playhead_steps_scrubs_and_plays(walk):
    walk.press("ArrowRight", "ArrowRight", "ArrowLeft")
    assert frame(walk) == 1
    walk.press("End")
    assert frame(walk) == WALK.frames - 1
    walk.press("ArrowDown")
    assert 0 < frame(walk) < WALK.frames - 1
    drag(walk, *(at_frame(walk, "Frames", at, WALK.frames) for at in (5, 30)))
    assert frame(walk) == 30
    walk.press("Space")
    walk.page.wait_for_function("() => document.querySelector('[aria-label=Frame]').value !== '30'")
    walk.press("Space")
    assert walk.button("Play").is_visible()


def test_the_timeline_zooms(walk):
    stance = lane(walk, "Left heel").locator(".span").first
    width = stance.bounding_box()["width"]
    walk.press("+")
    assert stance.bounding_box()["width"] == pytest.approx(2 * width, abs=1)
    walk.press("a")
    assert stance.bounding_box()["width"] == pytest.approx(width, abs=1)


@pytest.mark.parametrize("key", "gct")
def test_each_overlay_changes_the_picture(walk, key):
    def later():
        walk.set("Frame", 0)
        walk.press("f")
        picture(walk)
        walk.set("Frame", 20)
        return picture(walk)

    shown = later()
    walk.press(key)
    assert later() != shown
    walk.press(key)


def test_a_setting_changes_the_result_and_is_undone_and_redone(walk):
    smooth = figures(walk, "Jerk")[1]
    walk.page.get_by_role("group", name="Smooth").get_by_role("button", name="Settings").click()
    walk.set("Jitter Cutoff", 14)
    rough = figures(walk, "Jerk")[1]
    assert rough > 1.2 * smooth
    walk.press("Control+z")
    assert (figures(walk, "Jerk")[1], walk.field("Jitter Cutoff").input_value()) == (smooth, "5")
    walk.press("Control+Shift+z")
    assert figures(walk, "Jerk")[1] == rough

    walk.set("Jitter Cutoff", -1)
    assert "Cutoff is -1" in walk.errors()[0]
    assert (figures(walk, "Jerk")[1], walk.field("Jitter Cutoff").input_value()) == (rough, "14")


def test_the_floor_is_a_height_or_a_mesh(walk):
    def lift():
        return (track(clip_in(walk.download()), "hips") - level)[:, 1].mean()

    walk.tab("Refine")
    level = track(clip_in(walk.download()), "hips")
    walk.set("Floor Height", 0.2)
    assert lift() == pytest.approx(0.2, abs=0.01)
    with walk.page.expect_file_chooser() as chooser:
        walk.button("Choose a mesh").click()
    chooser.value.set_files({"name": "slab.gltf", "mimeType": "", "buffer": json.dumps(slab_gltf(0.5)).encode()})
    walk.button("slab.gltf").wait_for()
    walk.settle()
    assert lift() == pytest.approx(0.5, abs=0.01)


def test_contacts_are_edited_in_their_lanes_and_the_locks_follow(walk):
    found = spans(walk, "Left heel")
    first, last = found[1]
    stance = slice(first + 2, last - 2)
    assert np.ptp(track(clip_in(walk.download()), "leftFoot")[stance], axis=0).max() < 0.01

    drag(
        walk,
        middle(lane(walk, "Left heel").locator(".span .last").nth(1)),
        at_frame(walk, "Left heel", last - 5, WALK.frames),
    )
    assert spans(walk, "Left heel")[1] == (first, last - 5)
    walk.press("Control+z")
    assert spans(walk, "Left heel") == found

    planted = track(clip_in(walk.download()), "leftFoot")
    swing = (last + 4, last + 7)
    drag(walk, *(at_frame(walk, "Left heel", at, WALK.frames) for at in swing))
    assert swing in spans(walk, "Left heel")
    steps = [
        length(np.diff(each[swing[0] : swing[1] + 1], axis=0)).sum()
        for each in (planted, track(clip_in(walk.download()), "leftFoot"))
    ]
    assert steps[1] < steps[0] / 2

    lane(walk, "Left heel").locator(".span").first.dblclick()
    assert spans(walk.settle(), "Left heel")[0] == (first, last)
    walk.tab("Refine")
    walk.click("Detect contacts again")
    assert spans(walk, "Left heel") == found


def test_loop_markers_are_found_and_dragged(walk):
    walk.press("l")
    ((first, last),) = spans(walk, "Loop")
    assert (last - first) % 33 in (0, 1, 32)  # whole strides
    drag(walk, middle(lane(walk, "Loop").locator(".last")), at_frame(walk, "Loop", last - 3, WALK.frames))
    assert spans(walk, "Loop") == [(first, last - 3)]
    walk.tab("Edit")
    walk.set("Root motion", "in place")
    positions = world_positions(clip_in(walk.download()))
    assert len(positions) == last - 3 - first + 1
    assert np.abs(positions[-1] - positions[0]).max() < 1e-3


def test_a_dragged_hand_is_pinned_where_it_is_dropped(walk):
    walk.set("Frame", 40)
    free = clip_in(walk.download())
    handle = walk.button("Drag to pin the left hand")
    picture(walk)
    dropped = middle(handle) - (0, 45)
    drag(walk, middle(handle), dropped)
    picture(walk)
    assert middle(handle) == pytest.approx(dropped, abs=2)
    ((first, last),) = spans(walk, "Left hand pin")
    pinned = clip_in(walk.download())
    assert track(pinned, "leftHand")[40, 1] > track(free, "leftHand")[40, 1] + 0.15
    assert np.ptp(track(pinned, "leftHand")[first : last + 1], axis=0).max() < 0.02
    assert slide_cm_s(pinned) < CLEAN_SLIDE_CM_S
    walk.press("Control+z")
    assert not lane(walk, "Left hand pin").count()


def test_two_clips_blend_by_the_curve_that_is_drawn(walk):
    walk.drop({"wave.bvh": file_of(strides(2.5, arms=1.2))})
    walk.click("walk")
    walk.tab("Blend")
    walk.click("Blend the clips")
    assert clip_names(walk) == ["walk", "wave", "walk + wave"]

    def last_swing():
        clip = clip_in(walk.download())
        return np.ptp((track(clip, "leftHand") - track(clip, "hips"))[-33:, 2])

    wide = last_swing()
    end = middle(walk.page.get_by_label("Weight curve").locator("circle").last)
    drag(walk, end, end + np.array([0, 150]))
    assert last_swing() < 0.7 * wide
    assert not walk.errors()


def test_every_format_and_preset_downloads(editor):
    editor.set("Character that plays the clips", "own")
    editor.drop({"walk.bvh": file_of(skating(0.5))})
    offered = editor.field("Export format").locator("option").evaluate_all("all => all.map((each) => each.value)")
    suffixes = set()
    for target in offered:
        editor.set("Export format", target)
        name, data = editor.download()
        assert len(data) > 500, target
        suffixes.add(name.removeprefix("walk"))
    assert set(PRESETS) <= set(offered)
    assert suffixes == set(SUFFIXES)
    assert not editor.errors()


def test_an_export_option_reaches_the_file(walk):
    walk.set("Export format", "fbx")
    walk.tab("Export")
    walk.set("ASCII", True)
    assert walk.download()[1].startswith(b"; FBX")


def test_many_files_come_back_refined_in_one_zip(walk):
    walk.drop(
        {"walk.bvh": file_of(skating(1)), "broken.bvh": b"HIERARCHY", "../up:again.glb": file_of(skating(1.5), ".glb")}
    )
    assert "broken.bvh" in walk.errors()[0]
    with zipfile.ZipFile(io.BytesIO(walk.download("Download all 3 as a zip")[1])) as archive:
        clips = {name: clip_in((name, archive.read(name))) for name in archive.namelist()}
    assert {name: clip.frames for name, clip in clips.items()} == {"walk.glb": 76, "walk-2.glb": 31, "up again.glb": 46}
    assert max(map(slide_cm_s, clips.values())) < CLEAN_SLIDE_CM_S


def test_broken_files_give_messages_and_keep_the_open_work(walk):
    walk.press("l")
    before = walk.download()
    broken = {
        "empty.bvh": b"",
        "cut.glb": file_of(WALK, ".glb")[:900],
        "noise.fbx": bytes(range(256)),
        "notes.txt": b"hello",
    }
    walk.drop(broken)
    (message,) = walk.errors()
    assert all(name in message for name in broken)
    assert "Kinetiq failed" not in message
    assert walk.download() == before


def test_names_stay_text(walk):
    hostile = file_of(WALK).replace(b"ROOT ", b"ROOT " + MARKUP.encode())
    walk.drop({f"{MARKUP}.bvh": hostile, f"{MARKUP}.glb": b"nothing"})
    assert clip_names(walk) == ["walk", MARKUP]
    assert MARKUP in walk.errors()[0]
    assert walk.page.evaluate("[window.injected, document.querySelectorAll('img').length]") == [None, 1]


def test_an_animated_character_that_is_dropped_first_plays_the_motion_that_follows(editor):
    avatar = giant()
    editor.drop({"giant.glb": file_of(rest_clip(avatar.skeleton, frames=2), ".glb", avatar)})
    editor.tab("Refine")
    editor.set("Fix Penetration", False)
    editor.drop({"walk.bvh": file_of(skating(0.5))})
    assert clip_names(editor) == ["giant", "walk"]
    assert clip_in(editor.download()).skeleton.names == avatar.skeleton.names


def test_all_of_it_is_in_reach_on_a_tablet(walk):
    walk.page.set_viewport_size({"width": 768, "height": 600})
    walk.tab("Library")
    assert clip_names(walk) == ["walk"]
    assert walk.page.evaluate("document.querySelector('.app').scrollWidth") == 768
    walk.page.set_viewport_size(SMALL)
