"""Run in a Blender with a window. Each scenario is a generator, and Blender handles events between its steps."""

import os
import re
import sys
import time
import traceback
from functools import partial
from pathlib import Path

import bpy

PATIENCE_S = 120
STEP_S = 0.02
Job = sys.modules["bl_ext.user_default.kinetiq.operators.job"].Job


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def click(operator, **arguments):
    """Run an operator as a button does."""
    with bpy.context.temp_override(window=window(), area=viewport()):
        return operator("INVOKE_DEFAULT", True, **arguments)


def press(key, **modifiers):
    area = viewport()
    place = {"x": area.x + area.width // 4, "y": area.y + area.height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **place)
    yield
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, **place, **modifiers)
        yield


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        yield


def idle():
    yield from until(lambda: Job.running is None and not window().modal_operators)
    yield from press("ESC")  # closes the report of an error


def start(prompt, seconds=2):
    assert click(bpy.ops.kinetiq.generate, prompt=prompt, seconds=seconds) == {"RUNNING_MODAL"}


def rig():
    return next(each for each in bpy.data.objects if each.type == "ARMATURE")


def generate_is_one_undo_step():
    start("a person walks forward")
    yield from idle()
    assert rig().animation_data.action.name == "a person walks forward"
    yield from press("Z", ctrl=True)
    yield from until(lambda: not bpy.data.actions)
    assert rig()
    yield from press("Z", ctrl=True, shift=True)
    yield from until(lambda: rig().animation_data and rig().animation_data.action)


def refine_and_edit_draw_and_each_is_one_undo_step():
    start("a person walks forward", seconds=4)
    yield from idle()
    bpy.context.scene.kinetiq.show_contacts = True
    for name in ("refine", "lock_again", "mirror", "make_loop", "in_place", "reduce_keys"):
        assert click(getattr(bpy.ops.kinetiq, name)) in ({"FINISHED"}, {"RUNNING_MODAL"}), name
        yield from idle()
        for panel in ("passes", "contacts", "quality", "edit") if name == "refine" else ():
            click(bpy.ops.wm.call_panel, name=f"KINETIQ_PT_{panel}")  # they start closed
            yield from press("ESC")
        yield
    made = len(bpy.data.actions)
    yield from press("Z", ctrl=True)
    yield from until(lambda: len(bpy.data.actions) == made - 1)


def a_key_vertex_is_dragged_and_escape_puts_it_back():
    region = next(region for region in viewport().regions if region.type == "WINDOW")
    view = region.data
    view.view_rotation, view.view_location, view.view_distance = (0.7071, 0.7071, 0, 0), (0.5, 0, 1), 3
    click(bpy.ops.kinetiq.find_key_vertices)
    yield from idle()
    click(bpy.ops.wm.call_panel, name="KINETIQ_PT_body")
    yield from press("ESC")
    found = rig().kinetiq_key_vertices
    seen = sys.modules[Job.__module__.replace(".job", ".key_vertices")].keys_in_view(rig(), region, view)
    x, y = (int(each) for each in seen["belly"][0] + (region.x, region.y))
    for key in ("ESC", "RET"):
        assert click(bpy.ops.kinetiq.move_key_vertex) == {"RUNNING_MODAL"}
        for event, value, rise in (
            ("MOUSEMOVE", "NOTHING", 0),
            ("LEFTMOUSE", "PRESS", 0),
            ("MOUSEMOVE", "NOTHING", 20),
        ):
            window().event_simulate(event, value, x=x, y=y + rise)
            yield
        yield from until(lambda: rig().kinetiq_key_vertices != found)
        window().event_simulate("LEFTMOUSE", "RELEASE", x=x, y=y + rise)
        yield from press(key)
        yield from idle()
        assert (rig().kinetiq_key_vertices == found) == (key == "ESC")


def escape_cancels_and_only_the_next_result_arrives():
    start("a person runs", seconds=45)
    yield from until(lambda: Job.running.progress.share > 0)
    yield from press("ESC")
    yield from until(lambda: Job.running is None)
    start("a person jumps")
    yield from idle()
    assert bpy.data.actions.keys() == ["a person jumps"]


def the_result_follows_a_renamed_rig_and_starts_at_the_old_playhead():
    start("a person waves")
    rig().name = "Renamed"
    bpy.context.scene.frame_set(50)
    bpy.context.view_layer.objects.active = None
    yield from idle()
    assert rig().animation_data.action.frame_range[0] == 1


def a_drop_asks_what_a_file_leaves_open_and_one_click_exports():
    folder = Path(bpy.app.tempdir)
    start("a person waves", seconds=1)
    yield from idle()
    bpy.ops.kinetiq.export_motion(filepath=str(folder / "sound.bvh"))
    (folder / "open.bvh").write_text(re.sub(r"Frame Time:.*", "Frame Time: 0", (folder / "sound.bvh").read_text()))
    files = [{"name": "sound.bvh"}, {"name": "open.bvh"}]
    click(bpy.ops.wm.drop_import_file, directory=f"{folder}/", files=files)
    yield from until(lambda: "sound" in bpy.data.actions and Job.running is None)
    assert "open" not in bpy.data.actions
    yield from press("RET")
    yield from until(lambda: "open" in bpy.data.actions)
    yield from idle()

    settings = bpy.context.scene.kinetiq_export
    settings.preset, settings.folder, settings.plant_feet = "sl-bento", str(folder / "out"), False
    click(bpy.ops.wm.call_panel, name="KINETIQ_PT_export")
    yield from press("ESC")
    assert click(bpy.ops.kinetiq.export_motion, quick=True) == {"RUNNING_MODAL"}
    yield from idle()
    assert [path.name for path in folder.glob("out/*.anim")] == ["open.anim"]
    assert click(bpy.ops.kinetiq.export_all, quick=True) == {"RUNNING_MODAL"}
    yield from idle()
    assert len(list(folder.glob("out/*.anim"))) == 3

    assert click(bpy.ops.kinetiq.refine_all, filepath=str(folder / "report.csv")) == {"RUNNING_MODAL"}
    yield from until(lambda: Job.running.progress.stage != "Starting")
    yield from press("ESC")
    yield from idle()
    assert "cancelled" in (folder / "report.csv").read_text()


def the_rig_is_deleted_during_a_job():
    start("a person waves")
    bpy.data.objects.remove(rig())
    yield from idle()
    assert not bpy.data.actions


def undo_removes_the_rig_during_a_job():
    start("a person waves", seconds=45)
    yield from press("Z", ctrl=True)
    yield from idle()
    assert not bpy.data.armatures
    assert not bpy.data.actions


def another_file_is_opened_during_a_job():
    start("a person waves", seconds=45)
    yield
    bpy.ops.wm.read_homefile()
    yield from idle()
    assert not bpy.data.actions


def the_extension_is_disabled_during_a_job():
    start("a person waves", seconds=45)
    yield
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.kinetiq")
    yield from idle()
    assert not bpy.data.actions


def scenarios():
    for scenario in (
        generate_is_one_undo_step,
        refine_and_edit_draw_and_each_is_one_undo_step,
        a_key_vertex_is_dragged_and_escape_puts_it_back,
        escape_cancels_and_only_the_next_result_arrives,
        the_result_follows_a_renamed_rig_and_starts_at_the_old_playhead,
        a_drop_asks_what_a_file_leaves_open_and_one_click_exports,
        the_rig_is_deleted_during_a_job,
        undo_removes_the_rig_during_a_job,
        another_file_is_opened_during_a_job,
        the_extension_is_disabled_during_a_job,
    ):
        print(scenario.__name__, flush=True)
        bpy.ops.wm.read_homefile()
        yield
        viewport().spaces.active.show_region_ui = True
        yield from idle()
        sidebar = next(region for region in viewport().regions if region.type == "UI")
        sidebar.active_panel_category = "Kinetiq"  # so that the panels are drawn in every state
        click(bpy.ops.kinetiq.add_mannequin)
        yield
        yield from scenario()


def step(steps):
    try:
        next(steps)
    except StopIteration:
        print("All scenarios passed", flush=True)
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return STEP_S


bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(partial(step, scenarios()), first_interval=1, persistent=True)
