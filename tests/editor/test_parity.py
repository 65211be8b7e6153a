"""The browser gives what the engine gives natively."""

from dataclasses import replace

import numpy as np
import pytest
from kinetiq_backend import fbx
from support.editing import avatar_file, clip_in, file_of, skating
from support.files import pulse, smiling_glb, stepping

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.files import folder_in_memory
from kinetiq_blender.formats.options import AS_FOUND
from kinetiq_blender.formats.registry import Upload, load_motion, read_character
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.scale import with_scales
from kinetiq_blender.pipeline.run import refine, retarget
from kinetiq_blender.pipeline.settings import PASSES, PipelineSettings, only, pipeline_settings
from kinetiq_blender.rigs.prepare import with_roles

SAME_M = 1e-4


def gap(first, second):
    order = [second.skeleton.names.index(name) for name in first.skeleton.names]
    return length(world_positions(first) - world_positions(second)[:, order]).max()


def with_every_fault():
    """On the mannequin, with one elbow bent backwards, the other arm inside the body, a bowed head and a slow leap."""
    model = mannequin()
    clip = retarget(skating(2.4), model.skeleton, model.body, PipelineSettings(raw=True))[0]
    rotations, roles = clip.rotations.copy(), clip.skeleton.roles
    rotations[:, roles["leftLowerArm"]] = quat.from_rotvec(np.array([0, 0.9, 0]))
    rotations[:, roles["rightUpperArm"]] = quat.from_rotvec(np.array([0, 0, 1.7]))
    rotations[:, roles["head"]] = quat.from_rotvec(np.array([0.7, 0, 0]))
    lift = 0.4 * np.maximum(1 - ((np.arange(clip.frames) - 48) / 14) ** 2, 0) - 0.03
    return file_of(replace(clip, rotations=rotations, root=clip.root + np.outer(lift, (0, 1, 0))), ".glb", model)


def test_each_pass_moves_the_joints_as_it_does_natively(editor):
    data = with_every_fault()
    source = load_motion(Upload("faults.glb", data))
    editor.drop({"faults.glb": data})
    editor.tab("Refine")
    switches = editor.page.get_by_role("region", name="Passes").get_by_role("checkbox")
    assert switches.count() == len(PASSES)
    for chosen in (PASSES, *((name,) for name in PASSES)):
        wanted = [name in chosen for name in PASSES]
        switches.evaluate_all(
            """async (switches, wanted) => {
                for (const [index, each] of switches.entries()) {
                    if (each.checked !== wanted[index]) each.click();
                    await null;
                }
            }""",
            wanted,
        )
        editor.settle()
        native = refine(with_roles(source.clip), source.character.body, pipeline_settings(only(chosen)))[0]
        assert gap(native, source.clip) > 10 * SAME_M, chosen
        assert gap(native, clip_in(editor.download())) < SAME_M, chosen


def test_mesh_aware_retargeting_moves_the_joints_as_it_does_natively(editor):
    files = {"walk.bvh": file_of(skating(1.2)), "giant.glb": avatar_file()}
    editor.drop(files)
    clip, avatar = (
        load_motion(Upload("walk.bvh", files["walk.bvh"])).clip,
        read_character(Upload("giant.glb", files["giant.glb"])),
    )
    native = retarget(clip, avatar.skeleton, avatar.body)[0]
    assert gap(native, clip_in(editor.download())) < SAME_M


def unrefined(editor, name, data):
    editor.drop({"bare.bvh": file_of(skating(0.3))})
    editor.tab("Refine")
    switches = editor.page.get_by_role("region", name="Passes").get_by_role("checkbox")
    switches.evaluate_all("async (switches) => { for (const each of switches) await each.click(); }")
    with editor.page.expect_file_chooser() as chooser:
        editor.button("Add motion files").click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
    editor.button(name.removesuffix(".fbx")).or_(editor.page.get_by_role("alert")).wait_for()
    assert not editor.errors()
    editor.settle()
    return load_motion(Upload(*editor.download()))


def read_by_ufbx(data):
    return fbx.READER.motion(data, AS_FOUND, folder_in_memory("", {}))


def test_three_js_reads_an_fbx_character_and_its_motion_as_ufbx_does(editor):
    editor.set("Character that plays the clips", "own")
    model = mannequin()
    data = file_of(retarget(skating(1), model.skeleton, model.body, PipelineSettings(raw=True))[0], ".fbx", model)
    ours, theirs = unrefined(editor, "walk.fbx", data), read_by_ufbx(data)
    assert gap(theirs.clip, ours.clip) < SAME_M
    for extreme in (np.min, np.max):
        assert extreme(ours.character.body.vertices, axis=0) == pytest.approx(
            extreme(theirs.character.body.vertices, axis=0), abs=SAME_M
        )


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_scale_keys_and_morph_weights_come_through_refinement(editor, suffix):
    peak, clip = pulse(24, 12), stepping(frames=24)
    clip = with_scales(clip, {clip.skeleton.roles["head"]: (1 + peak[:, None, None]) * np.eye(3)})
    source = load_motion(Upload("face.glb", smiling_glb(clip, peak)))
    editor.drop({f"face{suffix}": file_of(source.clip, suffix, source.character)})
    result = clip_in(editor.settle().download())
    assert gap(source.clip, result) > 10 * SAME_M
    assert len(result.curves) == 2
    for key, curve in source.clip.curves.items():
        (values,) = (each.values for other, each in result.curves.items() if other.kind is key.kind)
        assert values == pytest.approx(curve.values, abs=1e-3)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["motions/fbx/ascii_biped_walk.fbx", "characters/kenney_bighead_controls.fbx"])
def test_three_js_reads_other_programs_fbx_files_as_ufbx_does(editor, shared, name):
    editor.set("Character that plays the clips", "own")
    data = (shared / "samples" / name).read_bytes()
    assert gap(read_by_ufbx(data).clip, unrefined(editor, "sample.fbx", data).clip) < SAME_M


@pytest.mark.shared
def test_an_fbx_with_sparse_keys_gets_a_note(editor, shared):
    editor.set("Character that plays the clips", "own")
    unrefined(editor, "run.fbx", (shared / "samples/motions/fbx/binary_pab_run.fbx").read_bytes())
    assert "straight lines" in editor.page.get_by_role("region", name="Notes").inner_text()
