"""Loops, blends and mirroring, on real motion and several characters."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin import mannequin
from kinetiq_blender.edit.blend import blend
from kinetiq_blender.edit.loop import find_loop, make_loop
from kinetiq_blender.edit.mirror import mirror
from kinetiq_blender.formats.registry import read_character, read_motion, write_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, clip_from_world, world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.retarget.pipeline import RetargetSettings, retarget
from kinetiq_blender.retarget.placement import ground_track, moved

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
FPS = 30
LONGEST_S = 6  # of each motion, as the judge holds every vertex on every frame
REPEATS = 3
SEAM_FRAMES = 1  # on either side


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


def loop_rows(name: str, character: Character, clips: dict[str, Clip]) -> Iterator[tuple]:
    for motion, clip in clips.items():
        loop = find_loop(clip)
        steps = loop.last - loop.first
        repeated = repeat(make_loop(clip, character.body, loop), REPEATS)
        unplanted = repeat(make_loop(clip, character.body, loop, plant_feet=False), REPEATS)
        ratio = peak_ratio(repeated, steps - SEAM_FRAMES, steps + SEAM_FRAMES, clip)
        figures = judged(repeated, character)
        wrong = faults(figures, judged(unplanted, character))
        yield name, motion, steps / FPS, 100 * loop.seam_m, ratio, figures["support_slide_cm_s"], "; ".join(wrong)


def blend_rows(name: str, character: Character, clips: dict[str, Clip]) -> Iterator[tuple]:
    for first, second in BLENDS:
        blended, where = blend(clips[first], clips[second], character.body)
        ratio = peak_ratio(blended, *where.overlap, clips[first], clips[second])
        around = crop(blended, max(where.overlap[0] - FPS // 2, 0), where.overlap[1] + FPS // 2)
        figures = judged(around, character)
        yield name, f"{first} to {second}", ratio, figures["support_slide_cm_s"], "; ".join(faults(figures, figures))


def main() -> int:
    require_shared()
    characters = {"mannequin": mannequin()} | {
        name: read_character(SAMPLES / "characters" / name) for name in CHARACTERS
    }
    sources = {name: read_motion(SAMPLES / "motions" / path) for name, path in MOTIONS.items()}
    sources = {name: crop(clip, 0, round(LONGEST_S * clip.fps)) for name, clip in sources.items()}
    loops: list[tuple] = []
    blends: list[tuple] = []
    mirror_errors = []
    for name, character in characters.items():
        clips = {
            motion: retarget(source, character.skeleton, character.body, RetargetSettings(fps=FPS))[0]
            for motion, source in sources.items()
        }
        loops += loop_rows(name, character, clips)
        blends += blend_rows(name, character, clips)
        mirror_errors += [length(world_positions(mirror(mirror(c))) - world_positions(c)).max() for c in clips.values()]

    header = ("character", "motion", "cycle s", "seam cm", "acceleration", "slide cm/s", "faults")
    print_table(f"Loops, played {REPEATS} times", header, loops)
    print_table("Blends, with half a second either side", (*header[:2], *header[4:]), blends)
    return report(
        "Editing",
        [
            at_most("acceleration at a seam, over the joint's own peak", max(row[4] for row in loops), 1),
            at_most("acceleration in a blend, over the joint's own peak", max(row[2] for row in blends), 1),
            at_most("repeated loops that are not clean", sum(bool(row[-1]) for row in loops), 0),
            at_most("blends in which feet are not planted", sum(bool(row[-1]) for row in blends), 0),
            at_most("error of mirroring twice", 1000 * max(mirror_errors), 0.01, "mm"),
        ],
    )


if __name__ == "__main__":
    raise SystemExit(main())
