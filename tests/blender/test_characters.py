"""Prompts, lists and cues belong to each character."""

from pathlib import Path

import bpy
import pytest

from kinetiq_blender.blender.rig.build import add_mannequin
from kinetiq_blender.blender.scene.character_settings import CharacterSettings, left_behind

SAVED_BY_0_1_0 = Path(__file__).parents[1] / "promises" / "version_1" / "two_characters.blend"
OLD_LIST = (("a person walks forward", 1), ("a person jumps", 0.5))


@pytest.fixture
def pair(remote):
    bpy.context.scene.kinetiq.raw = True
    return add_mannequin(bpy.context), add_mannequin(bpy.context)


def select(armature):
    bpy.context.view_layer.objects.active = armature
    return CharacterSettings(bpy.context.scene, armature)


def sent(remote, armature):
    """The prompts and the number of constraints that Generate sends for it."""
    select(armature)
    bpy.ops.kinetiq.generate()
    return [each.prompt for each in remote.requests[-1].segments], len(remote.requests[-1].constraints)


def add_prompts(armature, *texts):
    settings = select(armature)
    for text in texts:
        bpy.ops.kinetiq.add_prompt()
        settings.active("prompts").text, settings.active("prompts").seconds = text, 0.5


def markers():
    return sorted((marker.frame, marker.name) for marker in bpy.context.scene.timeline_markers)


def test_each_character_has_its_own_prompt_and_cues(remote, pair):
    first, second = pair
    select(second).set(prompt="a person bows", seconds=0.5)
    select(first).set(prompt="a person waves", seconds=1)
    bpy.ops.kinetiq.add_cue(kind="TARGET")
    assert (sent(remote, first), sent(remote, second)) == ((["a person waves"], 1), (["a person bows"], 0))
    assert [each.animation_data.action.frame_range[1] for each in pair] == [30, 15]
    bpy.ops.kinetiq.restore_settings()
    assert bpy.context.scene.kinetiq.cues[0].enabled and not select(second).get("use_first_frame")

    twin = first.copy()
    bpy.context.scene.collection.objects.link(twin)
    assert sent(remote, twin) == (["a person waves"], 0)


def test_lists_are_edited_apart_and_the_markers_are_one_characters(remote, pair):
    first, second = pair
    add_prompts(first, "walks")
    add_prompts(second, "sits", "stands")
    add_prompts(first, "runs", "jumps")
    bpy.ops.kinetiq.move_prompt(step=-1)
    bpy.ops.kinetiq.move_prompt(step=-1)
    select(second)
    with pytest.raises(RuntimeError, match="not those of this character"):
        bpy.ops.kinetiq.read_markers()
    bpy.ops.kinetiq.remove_prompt()
    assert markers() == [(1, "stands"), (16, "End")]
    assert (sent(remote, first)[0], sent(remote, second)[0]) == (["jumps", "walks", "runs"], ["stands"])


def test_what_is_typed_with_no_character_goes_to_the_first_that_is_generated(remote, pair):
    select(None).set(prompt="a person waves", seconds=0.5)
    assert sent(remote, pair[1])[0] == ["a person waves"]
    assert [select(each).get("prompt") for each in pair] == ["", "a person waves"]


def test_a_deleted_characters_cues_are_followed_only_once_taken_over(remote, pair):
    first, second = pair
    add_prompts(first, "walks")
    bpy.ops.kinetiq.add_cue(kind="WAYPOINT")
    bpy.data.objects.remove(first)
    select(second).set(prompt="bows", seconds=0.5)
    assert sent(remote, second) == (["bows"], 0)
    bpy.ops.kinetiq.take_over()
    assert sent(remote, second) == (["walks"], 1) and not left_behind(bpy.context.scene)


def test_a_library_override_keeps_its_prompt_and_cues(remote, mannequin_rig, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "rig.blend"), {mannequin_rig})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (found, linked):
        linked.objects = found.objects
    rig = linked.objects[0].override_create()
    bpy.context.scene.collection.objects.link(rig)
    select(rig).set(prompt="a person waves")
    bpy.ops.kinetiq.add_cue(kind="WAYPOINT")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    settings = select(next(each for each in bpy.context.scene.objects if each.type == "ARMATURE"))
    assert (settings.get("prompt"), len(settings.entries("cues"))) == ("a person waves", 1)


def test_a_file_from_0_1_0_opens_with_each_cue_on_its_character(remote, tmp_path):
    """It has a hand target for Ada; a waypoint and an unticked target for Bo; and a marker that was dragged."""
    bpy.ops.wm.open_mainfile(filepath=str(SAVED_BY_0_1_0))
    for _ in range(2):
        ada, bo, extra = (CharacterSettings(bpy.context.scene, bpy.data.objects[n]) for n in ("Ada", "Bo", "Extra"))
        cues = [[(cue.kind, cue.first, cue.enabled) for cue in each.entries("cues")] for each in (ada, bo, extra)]
        assert cues == [[("TARGET", 20, True)], [("WAYPOINT", 30, True), ("TARGET", 30, False)], []]
        for each in (ada, bo):
            values = [each.get(name) for name in ("prompt", "seconds", "seed", "first_frame", "use_first_frame")]
            assert (values, each.listed_prompts()) == (["a person waves", 1.5, 7, 10, True], OLD_LIST)
            assert each.entries("prompts")[1].styling.styles["combat"].weight == 0.5
        assert not (extra.get("prompt") or extra.listed_prompts())
        assert markers() == [(10, "a person walks forward"), (40, "a person jumps"), (70, "End")]
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "again.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "again.blend"))
    select(bpy.data.objects["Ada"]).entries("prompts")[1].use_styling = False
    assert sent(remote, bpy.data.objects["Ada"]) == ([text for text, _ in OLD_LIST], 1)
