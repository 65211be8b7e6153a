"""Loops, blends and mirroring, on real motion and several characters."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.edit.blend import blend
from kinetiq_blender.edit.loop import find_loop, make_loop
from kinetiq_blender.edit.mirror import mirror
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.formats.registry import read_character, read_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, clip_from_world, world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.placement import ground_track, moved

from .judging import SHARED, Figures, faults, judge, require_shared
from .table import at_most, print_table, report

SAMPLES = SHARED / "samples"
MOTIONS = {
    "stroll": "kimodo/05_root_path/motion.npz",
    "dance": "kimodo/06_root_waypoints/motion.npz",
    "walk": "mocap/07_01.bvh",
    "run": "mocap/09_01.bvh",
    "gestures": "mocap/Female1_D3_ConversationGestures.bvh",
}
CHARACTERS = ("sintel_slim.glb", "quaternius_knight.glb")
BLENDS = (("walk", "run"), ("run", "stroll"), ("stroll", "dance"), ("gestures", "walk"))
JUDGED = "mannequin"  # the judge starts Blender for each file, which is too slow for every character
FPS = 30
LONGEST_S = 6  # of each motion, as the judge holds every vertex on every frame
REPEATS = 3
SEAM_FRAMES = 1  # on either side


class Case(NamedTuple):
    """An edit's peak ratio, the clip to judge, and for a loop the same without planting to compare it with."""

    peak: float
    clip: Clip
    unplanted: Clip | None


def repeat(clip: Clip, times: int) -> Clip:
    """A seamless cycle played several times, each starting where the last one ends."""
    pose, steps = world_pose(clip), clip.frames - 1
    points, headings = ground_track(clip.skeleton, pose)
    turn, later = quat.from_heading(headings[-1] - headings[0]), Pose(pose.rotations[1:], pose.positions[1:])
    parts = [pose]
    for _ in range(times - 1):
        parts.append(later := moved(later, turn, points[0], points[-1]))
    frames = np.r_[0, np.tile(np.arange(1, steps + 1), times)]
    whole = clip_from_world(clip.skeleton, clip.fps, Pose(*(np.concatenate(part) for part in zip(*parts, strict=True))))
    return replace(whole, contacts={role: flags[frames] for role, flags in clip.contacts.items()})


def accelerations(clip: Clip) -> Array:
    """(frames - 2, joints) of the joints with roles; row i is at frame i + 1."""
    return length(np.diff(world_positions(clip)[:, sorted(clip.skeleton.roles.values())], 2, axis=0)) * clip.fps**2


def peak_ratio(edited: Clip, first: int, last: int, *sources: Clip) -> float:
    """Of any joint, its greatest acceleration from frame `first` to `last`, over its own greatest in the sources."""
    usual = np.max([accelerations(source).max(axis=0) for source in sources], axis=0)
    return float((accelerations(edited)[max(first - 1, 0) : last].max(axis=0) / usual).max())


def judged(clip: Clip, character: Character) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        write_motion(path := Path(folder) / "clip.glb", clip, character)
        return judge(path)


def loop_case(character: Character, clip: Clip) -> Case:
    loop = find_loop(clip)
    steps = loop.last - loop.first
    planted, unplanted = (repeat(make_loop(clip, character.body, loop, plant), REPEATS) for plant in (True, False))
    return Case(peak_ratio(planted, steps - SEAM_FRAMES, steps + SEAM_FRAMES, clip), planted, unplanted)


def blend_case(character: Character, first: Clip, second: Clip) -> Case:
    blended, where = blend(first, second, character.body)
    around = crop(blended, max(where.overlap[0] - FPS // 2, 0), where.overlap[1] + FPS // 2)
    return Case(peak_ratio(blended, *where.overlap, first, second), around, None)


def judged_row(name: str, case: Case, character: Character) -> tuple[str, float, str]:
    figures = judged(case.clip, character)
    before = figures if case.unplanted is None else judged(case.unplanted, character)
    return name, figures["support_slide_cm_s"], "; ".join(faults(figures, before))


def main() -> int:
    require_shared()
    characters = {"mannequin": mannequin()}
    characters |= {name: read_character(SAMPLES / "characters" / name) for name in CHARACTERS}
    sources = {name: read_motion(SAMPLES / "motions" / path) for name, path in MOTIONS.items()}
    sources = {name: crop(clip, 0, round(LONGEST_S * clip.fps)) for name, clip in sources.items()}
    cases: dict[str, dict[str, Case]] = {}
    mirror_errors = []
    for name, character in characters.items():
        clips = {
            motion: retarget(source, character.skeleton, character.body, PipelineSettings(fps=FPS, skeleton_only=True))[
                0
            ]
            for motion, source in sources.items()
        }
        cases[name] = {f"{motion} loop": loop_case(character, clip) for motion, clip in clips.items()}
        cases[name] |= {f"{a} to {b}": blend_case(character, clips[a], clips[b]) for a, b in BLENDS}
        mirror_errors += [length(world_positions(mirror(mirror(c))) - world_positions(c)).max() for c in clips.values()]

    peaks = {edit: [cases[name][edit].peak for name in characters] for edit in cases[JUDGED]}
    title = "Acceleration at the seam or through the blend, over the joint's own peak in the clips"
    print_table(title, ("edit", *characters), [(edit, *row) for edit, row in peaks.items()])
    rows = [judged_row(edit, case, characters[JUDGED]) for edit, case in cases[JUDGED].items()]
    print_table(f"By the judge, on the {JUDGED}", ("edit", "slide cm/s", "faults"), rows)
    at_seams, in_blends = np.split(np.array(list(peaks.values())), [len(MOTIONS)])
    return report(
        "Editing",
        [
            at_most("acceleration at a seam", at_seams.max(), 1),
            at_most("acceleration in a blend", in_blends.max(), 1),
            at_most("repeated loops and blends that are not clean", sum(bool(wrong) for *_, wrong in rows), 0),
            at_most("error of mirroring twice", 1000 * max(mirror_errors), 0.01, "mm"),
        ],
    )


if __name__ == "__main__":
    raise SystemExit(main())
