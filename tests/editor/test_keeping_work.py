"""No edit, removal or refusal in the page loses work or changes a result unasked."""

import numpy as np
import pytest
from support.editing import (
    at_frame,
    avatar_file,
    clip_in,
    drag,
    file_of,
    giant,
    middle,
    skating,
    spans,
    track,
)
from support.strides import strides

from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PipelineSettings

WALK = skating()
LANES = ("Loop", "Left hand pin", "Right heel")


@pytest.fixture
def walk(editor):
    editor.set("Character that plays the clips", "own")
    editor.drop({"walk.bvh": file_of(WALK)})
    return editor


def result(editor):
    return world_positions(clip_in(editor.download()))


def pin_hand(editor, frame):
    editor.set("Frame", frame)
    editor.page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    handle = middle(editor.button("Drag to pin the left hand"))
    drag(editor, handle, handle - (0, 30))


def mark_frames(editor, frame, frames):
    """A pin, an open loop and contacts set by hand, around a frame."""
    pin_hand(editor, frame)
    drag(editor, *(at_frame(editor, "Loop", at, frames) for at in (frame - 15, frame + 15)))
    editor.page.get_by_role("group", name="Right heel").locator(".span").first.dblclick()
    editor.settle()
    return [spans(editor, name) for name in LANES]


def blend(editor):
    editor.drop({"wave.bvh": file_of(strides(2.5, arms=1.2))})
    editor.click("walk")
    editor.tab("Blend")
    editor.click("Blend the clips")


def test_a_blend_keeps_the_last_edits_of_a_clip_that_is_removed(walk):
    blend(walk)
    unedited = result(walk)
    walk.click("walk")
    pin_hand(walk, 20)
    walk.click("walk + wave")
    edited = result(walk)
    walk.click("Remove walk")
    assert np.abs(edited[20] - unedited[20]).max() > 0.05
    assert result(walk) == pytest.approx(edited)


def test_another_rate_keeps_pins_contacts_and_markers(walk):
    marked = mark_frames(walk, 40, WALK.frames)
    walk.set("Frame Rate", 60)
    assert clip_in(walk.download()).fps == 60
    assert [spans(walk, name) for name in LANES] == marked


def test_edits_after_a_blends_overlap_move_with_their_motion(walk):
    blend(walk)
    walk.set("Match Steps", False)
    walk.set("Overlap", 0.5)
    frames = len(result(walk))
    loop, pins, _ = marked = mark_frames(walk, frames - 25, frames)
    walk.click("There and back")
    walk.click("Ease")
    assert [spans(walk, name) for name in LANES] == marked
    walk.set("Overlap", 1)
    assert spans(walk, "Loop") == [(first - 15, last - 15) for first, last in loop]
    assert spans(walk, "Left hand pin") == [(first - 15, last - 15) for first, last in pins]
    walk.press("Control+z")
    assert [spans(walk, name) for name in LANES] == marked


def test_a_refused_value_takes_back_only_itself(walk):
    walk.tab("Refine")
    walk.page.get_by_role("group", name="Smooth").get_by_role("button", name="Settings").click()
    walk.set("Jitter Cutoff", 9)
    walk.press("Control+z")
    walk.set("Jitter Cutoff", -1)
    walk.press("Control+Shift+z")
    assert walk.field("Jitter Cutoff").input_value() == "9"

    # In one go, so that the engine has seen none of them when it refuses the second.
    walk.page.evaluate(
        """async (values) => {
            for (const [label, value] of values) {
                const field = document.querySelector(`input[aria-label="${label}"]`);
                field.value = value;
                field.dispatchEvent(new Event("change"));
                await Promise.resolve();
            }
        }""",
        [("Keep Sharp Moves", 0.5), ("Jitter Cutoff", -2), ("Floor Height", 0.25)],
    )
    walk.settle()
    assert any("Cutoff is -2" in each for each in walk.errors())
    assert [walk.field(each).input_value() for each in ("Keep Sharp Moves", "Jitter Cutoff", "Floor Height")] == [
        "0.5",
        "9",
        "0.25",
    ]
    walk.press("Control+z")
    assert [walk.field(each).input_value() for each in ("Keep Sharp Moves", "Floor Height")] == ["0.5", ""]


def test_a_found_loop_stays_where_it_is(walk):
    walk.press("l")
    ((first, last),) = found = spans(walk, "Loop")
    pin_hand(walk, first + 2)
    assert spans(walk, "Loop") == found
    assert len(result(walk)) == last - first + 1


def test_a_held_hand_stays_still_in_place(walk):
    walk.tab("Edit")
    walk.set("Root motion", "in place")
    pin_hand(walk, 40)
    ((first, last),) = spans(walk, "Left hand pin")
    assert np.ptp(track(clip_in(walk.download()), "leftHand")[first : last + 1], axis=0).max() < 0.02


def test_a_character_in_a_dropped_batch_keeps_its_animation(editor):
    avatar = giant()
    own = retarget(skating(0.7), avatar.skeleton, avatar.body, PipelineSettings(raw=True))[0]
    editor.drop({"giant.glb": file_of(own, ".glb", avatar), "walk.bvh": file_of(skating(0.5))})
    for name, frames in (("walk", 16), ("giant", own.frames)):
        editor.click(name)
        clip = clip_in(editor.download())
        assert (clip.frames, clip.skeleton.names) == (frames, avatar.skeleton.names)


def test_a_platform_export_is_the_same_whoever_plays_the_preview(editor):
    editor.set("Character that plays the clips", "sl-classic")
    editor.drop({"walk.bvh": file_of(skating(0.7))})
    editor.set("Export format", "sl-bvh")
    direct = editor.download()
    editor.drop({"giant.glb": avatar_file()})
    assert editor.field("Character that plays the clips").input_value().startswith("avatar")
    assert editor.download() == direct
