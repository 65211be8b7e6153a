"""Refinement of other generators' motion, of an artist's clips and of drift, and its speed."""

import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.registry import read_character, read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import cross, dot, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.resample import crop, sample
from kinetiq_blender.pipeline.run import refine, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.prepare import prepare_source, with_roles
from kinetiq_blender.rigs.roles import ARM, LEG, SIDES, sided

from .judging import SHARED, faults, judge, kinetiq, require_shared
from .table import Result, at_least, at_most, print_table, report

MOTIONS, CHARACTERS = SHARED / "samples" / "motions", SHARED / "samples" / "characters"
ARTIST = CHARACTERS / "quaternius_mannequin" / "AnimationLibrary_Godot_Standard.gltf"
STROLL = MOTIONS / "kimodo" / "05_root_path" / "motion.npz"
IDLE = MOTIONS / "mocap" / "Female1_D3_ConversationGestures.bvh"
TIMED_CHARACTERS = ("sintel_slim.glb", "makehuman_obese_twist.glb")
FPS = 30
WRONG_WAY_DEGREES = 10
DRIFT_M = np.array([0.18, 0.0, 0.24])
TIMINGS = 9
SKELETON_ONLY = PipelineSettings(penetration=None)  # the mesh-aware stage has a budget of its own


def wrong_way(clip: Clip) -> float:
    """The most that a knee or an elbow is bent backwards, in degrees, as the bone above it sees it."""
    clip = prepare_source(clip)[0]
    pose, rest, roles, worst = world_pose(clip), clip.skeleton.rest, clip.skeleton.roles, 0.0
    forward = unit(cross(rest[roles["leftUpperLeg"]] - rest[roles["rightUpperLeg"]], np.array([0.0, 1.0, 0.0])))
    for parts, toward in ((LEG[:3], -forward), (ARM[1:], forward)):
        for joints in ([roles[role] for role in sided(side, parts) if role in roles] for side in SIDES):
            if len(joints) == len(parts):
                hinge = quat.rotate(
                    pose.rotations[:, joints[0]], unit(cross(rest[joints[1]] - rest[joints[0]], toward))
                )
                upper, lower = unit(np.diff(pose.positions[:, joints], axis=1)).swapaxes(0, 1)
                worst = max(worst, float(np.degrees(np.arcsin(-dot(cross(upper, lower), hinge).min()))))
    return worst


def other_generators(folder: Path) -> list[Result]:
    rows, raw_file, refined_file = [], folder / "raw.bvh", folder / "refined.bvh"
    for path in sorted((MOTIONS / "generated").iterdir()):
        kinetiq("convert", path, "-o", raw_file)
        kinetiq("refine", path, "-o", refined_file)
        raw, refined = judge(raw_file), judge(refined_file)
        slides = (raw["support_slide_cm_s"], refined["support_slide_cm_s"])
        bends = (wrong_way(read_motion(raw_file)), wrong_way(read_motion(refined_file)))
        rows.append((path.name, *slides, *bends, ", ".join(faults(refined, raw)) or "clean"))
    print_table("Other generators", ("file", "slide cm/s", "after", "bent backwards, degrees", "after", ""), rows)
    _, before, after, _, bends_after, verdicts = zip(*rows, strict=True)
    return [
        at_least("generated files that are clean", verdicts.count("clean"), len(rows)),
        at_least("less slide in all", 100 * (1 - sum(after) / sum(before)), 85, "%"),
        at_most("knee or elbow bent backwards", max(bends_after), WRONG_WAY_DEGREES, "degrees"),
    ]


def artists_clips() -> list[Result]:
    body, rows = read_character(ARTIST).body, []
    for name in (animation["name"] for animation in json.loads(ARTIST.read_text())["animations"]):
        clip = with_roles(read_motion(ARTIST, name))
        once = refine(clip, body)[0]
        twice = refine(replace(once, contacts={}), body)[0]
        first, second = length(np.diff([world_positions(each) for each in (clip, once, twice)], axis=0)).mean(
            axis=(1, 2)
        )
        rows.append((name, float(100 * first), float(1000 * second)))
    most = sorted((row for row in rows if row[1] > 1 or row[2] > 2), key=lambda row: -row[1])
    print_table(f"Of {len(rows)} artist's clips, those that move most", ("clip", "moved cm", "again mm"), most)
    return [
        at_most("artist's clips move", float(np.mean([row[1] for row in rows])), 1, "cm"),
        at_most("refining them twice", float(np.mean([row[2] for row in rows])), 2, "mm"),
    ]


def raw_on(character: Character, source: Path) -> Clip:
    settings = PipelineSettings(fps=FPS, raw=True)
    return retarget(read_motion(source), character.skeleton, character.body, settings)[0]


def drifting_idle() -> Result:
    character = mannequin()
    idle = refine(crop(raw_on(character, IDLE), 0, 10 * FPS + 1), character.body)[0]
    drifted = replace(idle, root=idle.root + np.linspace(0, 1, idle.frames)[:, None] * DRIFT_M, contacts={})
    error = length(refine(drifted, character.body)[0].root[-1] - idle.root[-1])
    return at_most("10 s idle with 30 cm of drift ends off by", 100 * float(error), 1, "cm")


def milliseconds(clip: Clip, character: Character, with_report: bool = False) -> float:
    """The median, on a character not seen before. By the wall clock: processor time counts idle BLAS threads too."""
    times = []
    for _ in range(TIMINGS):
        fresh, started = replace(clip, skeleton=replace(clip.skeleton)), time.perf_counter()
        quality = refine(fresh, character.body, SKELETON_ONLY)[1]
        if with_report:
            _ = quality.before["slide"], quality.after["slide"]
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def speed() -> list[Result]:
    results, rows = [], []
    characters = {"mannequin": mannequin()} | {name: read_character(CHARACTERS / name) for name in TIMED_CHARACTERS}
    for name, character in characters.items():
        short = crop(raw_on(character, STROLL), 0, 4 * FPS)
        there_and_back = np.abs(np.arange(10 * short.frames) % (2 * short.frames - 2) - short.frames + 1)
        four, forty = milliseconds(short, character), milliseconds(sample(short, 1.0 * there_and_back), character)
        rows.append((name, len(short.skeleton), four, milliseconds(short, character, with_report=True), forty))
        results += [
            at_most(f"{name}: 4 s", four, 50, "ms"),
            at_most(f"{name}: 40 s over 4 s", forty / four, 12, "times"),
        ]
    print_table("Time to refine", ("character", "bones", "4 s, ms", "with the report", "40 s, ms"), rows)
    return results


def main() -> int:
    require_shared()
    with tempfile.TemporaryDirectory() as folder:
        return report("Refinement", [*speed(), drifting_idle(), *artists_clips(), *other_generators(Path(folder))])


if __name__ == "__main__":
    raise SystemExit(main())
