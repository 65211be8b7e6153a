"""Inside Blender: the longest time for which each job keeps the event loop from its next turn."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from .driving import Scenario, click, drive, hide_viewport, idle, job, module, window

WALK = "a person walks forward"
QUICK = {"steps": 2, "skeleton_only": True}  # what happens in the child processes does not count here


def jobs(folder: Path, seconds: float, takes: int) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each starts from the generated action. Imports read what the exports wrote."""
    prompt = {"prompt": WALK, **QUICK}

    def exported(suffix: str, **more: Any) -> tuple[str, dict[str, Any]]:
        return "export_motion", {"filepath": str(folder / f"take.{suffix}"), "quick": True, **more}

    def imported(suffix: str, **more: Any) -> tuple[str, dict[str, Any]]:
        return "import_motion", {"filepath": str(folder / f"take.{suffix}"), **more}

    return {
        "generate": ("generate", {**prompt, "seconds": seconds, "takes": takes}),
        "regenerate": ("regenerate", {**prompt, "frame_start": 10, "frame_end": 40}),
        "extend": ("extend", {**prompt, "seconds": 1}),
        "restyle": ("restyle", {"styles": "casual", "skeleton_only": True}),
        "refine": ("refine", {"skeleton_only": True}),
        **{name: (name, {}) for name in ("fix_penetration", "measure", "detect_contacts")},
        **{name: (name, {}) for name in ("make_loop", "in_place", "mirror", "reduce_keys", "find_key_vertices")},
        "blend": ("blend", {"action": WALK}),
        "export_bvh": exported("bvh", preset="bvh"),
        "export_glb": exported("glb", preset="gltf"),
        "export_fbx": exported("fbx", preset="fbx"),
        "export_platform": exported("anim", preset="sl-bento", in_place=True),
        "retarget": ("retarget", {"filepath": str(folder / "take.bvh"), "skeleton_only": True}),
        "import_bvh": imported("bvh", skeleton_only=True),
        "import_glb": imported("glb", new_armature=True),
        "import_fbx": imported("fbx", new_armature=True),
        "export_all": ("export_all", {"directory": str(folder / "all"), "preset": "bvh"}),
        "refine_all": ("refine_all", {"filepath": str(folder / "report.csv"), "skeleton_only": True}),
    }


def place(steps: Any) -> str:
    """The line on which a job's generators have stopped."""
    frame = None
    while steps is not None and steps.gi_frame:
        frame, steps = steps.gi_frame, steps.gi_yieldfrom or steps.gi_frame.f_locals.get("steps")
    return f"{Path(frame.f_code.co_filename).stem}:{frame.f_lineno}" if frame else "the end"


def turns(operator: str, arguments: dict[str, Any]) -> Iterator[tuple[float, float, str]]:
    """For each turn of the event loop: its time on the wall, the main thread's, and where the job had got to."""
    wall, thread, where = time.perf_counter(), time.thread_time(), "the click"
    click(getattr(bpy.ops.kinetiq, operator), **arguments)
    if operator == "blend":  # confirms its dialog
        yield 0.0, 0.0, ""
        window().event_simulate("RET", "PRESS")
    after_the_end = 3  # Blender then stores the undo step, and updates the scene
    while after_the_end:
        start, where = where, place(job().steps) if job() else "the end"
        spent = time.perf_counter() - wall, time.thread_time() - thread, f"{start} to {where}"
        wall, thread = time.perf_counter(), time.thread_time()
        yield spent
        after_the_end = 3 if job() else after_the_end - 1


def measure(scene: Path, chosen: list[str], seconds: float, takes: int) -> Scenario:
    bpy.ops.wm.open_mainfile(filepath=str(scene), load_ui=False)
    hide_viewport()
    (folder := scene.with_suffix("")).mkdir(exist_ok=True)
    bpy.context.scene.kinetiq_export.folder, errors = (
        str(folder),
        module("kinetiq_blender.blender.session.error_log").errors,
    )
    armature = max(
        (each for each in bpy.data.objects if each.type == "ARMATURE"), key=lambda each: len(each.data.bones)
    )
    for name, (operator, arguments) in jobs(folder, seconds, takes).items():
        if name != "generate" and chosen and name not in chosen:
            continue
        window().view_layer.objects.active = armature
        for _ in range(5):
            yield
        spent = []
        for turn in turns(operator, arguments):
            spent.append(turn)
            yield
        yield from idle()
        if errors:
            raise RuntimeError("".join(errors[0].trace.format()))
        print("RESULT", json.dumps([name, max(spent)[0], *max(spent, key=lambda turn: turn[1])[1:]]))
        armature.animation_data.action = bpy.data.actions[WALK]
        others = [each for each in bpy.data.actions if each.name != WALK]
        bpy.data.batch_remove([*others, *(each for each in bpy.data.objects if each.name.startswith("take"))])


def main(scene: str, chosen: list[str], seconds: float, takes: int) -> None:
    drive(measure(Path(scene), chosen, seconds, takes), step_s=0.002)
