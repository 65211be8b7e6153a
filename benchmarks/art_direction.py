"""Retime, exaggerate, posture and regenerated parts on every sample character, by the judge.

Name some characters to run only those. `--quick` takes two.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from kinetiq_backend.cli.backend import LateBackend
from kinetiq_backend.cli.characters import read_humanoid

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.edit.declaration import EditSettings
from kinetiq_blender.edit.direction_settings import (
    ArmSpaceSettings,
    ExaggerateSettings,
    LeanSettings,
    RetimeSettings,
    StanceSettings,
)
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.regenerate_settings import RegenerateSettings
from kinetiq_blender.pipeline.run import refine, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings, editing

from .judging import SHARED, Figures, faults, judge, require_shared
from .table import at_least, at_most, print_table, report

MOTION = "kimodo/02_multi_text_prompt/motion.npz"
QUICK = ("knight", "crimsom")
FPS, FRAMES, TIMED_FRAMES = 30, 60, 120
FIRST, LAST, NEW_LENGTH = 10, 49, 61
MOST_ADDED_CROSSING_PCT = 0.5


class Case(NamedTuple):
    """`arm` is the side of the only arm that may move. An edit that `resizes` is meant to change speed and jerk."""

    edit: EditSettings
    arm: str = ""
    resizes: bool = False


CASES = {
    "retime": Case(RetimeSettings(FIRST, LAST, length=NEW_LENGTH), resizes=True),
    "exaggerate": Case(ExaggerateSettings(amount=1.5), resizes=True),
    "arm space": Case(ArmSpaceSettings(FIRST, LAST, angle=-10, parts="left arm"), "left"),
    "stance width": Case(StanceSettings(width_m=0.15)),
    "lean": Case(LeanSettings(forward=15)),
    "regenerate": Case(
        RegenerateSettings(FIRST, LAST, prompt="waves", parts="right arm", generate=LateBackend(None, None, None)),
        "right",
        resizes=True,
    ),
}


class Row(NamedTuple):
    character: str
    edit: str
    slide_cm_s: float
    added_crossing_pct: float
    unmasked_mm: float
    frames_off: int
    faults: str


def on_character(character: Character, frames: int) -> Clip:
    source = crop(read_motion(SHARED / "samples" / "motions" / MOTION), FPS, FPS + frames)
    return replace(retarget(source, character.skeleton, character.body, PipelineSettings(fps=FPS))[0], contacts={})


def edited(clip: Clip, character: Character, edit: EditSettings, skeleton_only: bool = False) -> Clip:
    return refine(clip, character.body, editing(PipelineSettings(skeleton_only=skeleton_only), [edit], {}))[0]


def judged(clip: Clip, character: Character) -> tuple[Figures, dict[str, Array]]:
    """Also gives each bone's path, as Blender plays the file."""
    with tempfile.TemporaryDirectory() as folder:
        write_motion(path := Path(folder) / "clip.glb", clip, character)
        figures = judge(path, "--points", str(points := Path(folder) / "points.npz"))
        with np.load(points) as played:
            return figures, dict(zip(played["names"], played["joints"].swapaxes(0, 1), strict=True))


def rows_for(name: str, character: Character) -> Iterator[Row]:
    clip, skeleton = on_character(character, FRAMES), character.skeleton
    before, was = judged(clip, character)
    for label, (edit, arm, resizes) in CASES.items():
        after, now = judged(edited(clip, character, edit), character)
        kept = [
            skeleton.names[joint]
            for role, joint in skeleton.roles.items()
            if arm and not (role.startswith(arm) and not role.endswith(("Leg", "Foot", "Toes")))
        ]
        moves = [length(now[bone] - was[bone]).max() for bone in kept if bone in was]
        if edit.frame_start is not None:
            outside = np.r_[:FIRST, LAST + 1 - FRAMES : 0]
            moves += [length(now[bone][outside] - was[bone][outside]).max() for bone in was]
        wanted = FRAMES + (NEW_LENGTH - (LAST + 1 - FIRST)) * isinstance(edit, RetimeSettings)
        wrong = [each for each in faults(after, before) if not (resizes and each.startswith(("motion", "jerk")))]
        crossing = after["crossing_area_pct"] - before["crossing_area_pct"]
        off = abs(int(after["frames"]) - wanted)
        yield Row(
            name, label, after["support_slide_cm_s"], crossing, 1000 * max(moves, default=0.0), off, "; ".join(wrong)
        )


def costs_ms() -> dict[str, list[float]]:
    """CPU time on the mannequin, with the skeleton alone and with its mesh, once that has been prepared."""
    character = mannequin()
    clip = on_character(character, TIMED_FRAMES)

    def cost(edit: EditSettings, skeleton_only: bool) -> float:
        start = time.process_time()
        edited(clip, character, edit, skeleton_only)
        return 1000 * (time.process_time() - start)

    edits = {label: replace(case.edit, frame_end=None) for label, case in CASES.items() if label != "regenerate"}
    return {label: [min(cost(edit, only) for _ in range(2)) for only in (True, False)] for label, edit in edits.items()}


def main(names: list[str]) -> int:
    require_shared()
    wanted = QUICK if names == ["--quick"] else names
    paths = [
        path
        for path in sorted((SHARED / "samples" / "characters").rglob("*"))
        if path.suffix in (".glb", ".gltf", ".vrm", ".fbx")
        and (not wanted or any(name in path.name for name in wanted))
    ]
    if not paths:
        raise SystemExit(f"No sample character is named like {', '.join(names)}")
    rows = [row for path in paths for row in rows_for(path.stem, read_humanoid(path))]
    header = ("character", "edit", "slide cm/s", "added crossing %", "unmasked mm", "frames off", "faults")
    print_table("By the judge", header, rows)
    costs = costs_ms()
    print_table(
        "CPU ms for 4 s", ("edit", "skeleton", "with the mesh"), [(name, *each) for name, each in costs.items()]
    )
    return report(
        "Art direction",
        [
            at_least("clean results", sum(not row.faults for row in rows), len(rows)),
            at_most(
                "added self-intersection", max(row.added_crossing_pct for row in rows), MOST_ADDED_CROSSING_PCT, "%"
            ),
            at_most("move of a joint outside the mask or the range", max(row.unmasked_mm for row in rows), 0.1, "mm"),
            at_most("error of a length", max(row.frames_off for row in rows), 0, "frames"),
            at_most("slowest edit of 4 s, on the skeleton", max(each[0] for each in costs.values()), 100, "ms"),
        ],
    )


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
