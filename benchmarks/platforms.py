"""Captured motion on each platform: how truly its file plays back, and whether its feet stay planted."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinetiq_blender.body.platforms import SKELETONS, platform
from kinetiq_blender.formats.exporting import ExportOptions, export, onto_target
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.for_output import delivered
from kinetiq_blender.pipeline.settings import PipelineSettings

from .judging import SHARED, require_shared
from .table import at_most, print_table, report

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.platforms import roblox, second_life, unity
from support.soles import on_ground

MOTIONS = {"walk": "07_01.bvh", "jump": "02_04.bvh", "dance": "05_03.bvh", "cartwheel": "Female1_D6_CartWheel.bvh"}
SETTINGS = PipelineSettings(fps=30, skeleton_only=True)
ALLOWED_MM = 1.0
CLEAN_SLIDE_CM_S = 2.0
# Muscles have no sideways bend at these joints, so their errors are reported and not held to the target.
HINGED = ("LowerLeg", "LowerArm", "Thumb", "Index", "Middle", "Ring", "Little")


def playback_errors(clip: Clip, name: str) -> Iterator[tuple[str, Array]]:
    """Each of the platform's own files, and the distances between it as played and the clip."""

    def file(suffix: str) -> bytes:
        return export(clip, None, "a", suffix, ExportOptions(name)).data

    meant, character = delivered(clip, platform(name))
    skeleton, pose, times = meant.skeleton, world_pose(meant), np.arange(clip.frames) / clip.fps
    if name.startswith("sl-"):
        for suffix, read in ((".anim", second_life.read_anim), (".bvh", second_life.read_bvh)):
            gaps = length(second_life.play(read(file(suffix)), skeleton, times) - pose.positions)
            yield f"{name} {suffix}", gaps[:, list(skeleton.roles.values())]
    elif name == "unity":
        gaps = length(unity.play_humanoid(unity.read(file(".anim")), character, times).positions - pose.positions)
        is_hinged = np.array([any(part in bone for part in HINGED) for bone in skeleton.names])
        yield "unity trunk, hands, feet", gaps[:, ~is_hinged]
        yield "unity knees, elbows, fingers", gaps[:, is_hinged]
    elif name in roblox.RIGS:
        rest, played = (roblox.corners(roblox.RIGS[name], each) for each in (None, roblox.read(file(".rbxmx"))))
        joints = [[skeleton.names.index(part)] for part in rest]
        offsets = np.concatenate(list(rest.values())) - skeleton.rest[joints]
        corners = pose.positions[:, joints] + quat.rotate(pose.rotations[:, joints], offsets)
        yield f"{name} .rbxmx", length(np.stack(list(played.values()), axis=1) - corners)


def main() -> int:
    require_shared()
    errors: dict[str, list[float]] = {}
    slides: dict[str, list[float]] = {}
    for file in MOTIONS.values():
        source = load_motion(SHARED / "samples" / "motions" / "mocap" / file)
        for name in SKELETONS:
            clip, _ = onto_target(Actor(source.clip, source.character.body), ".glb", ExportOptions(name), SETTINGS)
            for label, gaps in playback_errors(clip, name):
                errors.setdefault(label, []).append(1000 * float(gaps.max()))
            written, character = delivered(clip, platform(name))
            slides.setdefault(name, []).append(float(on_ground(written, character.body)["slide"]))
    print_table("Worst error in playback, mm", ("file", *MOTIONS), ([key, *row] for key, row in errors.items()))
    print_table("Slide, cm/s", ("skeleton", *MOTIONS), ([key, *row] for key, row in slides.items()))
    results = [at_most(key, max(row), ALLOWED_MM, "mm") for key, row in errors.items() if "knees" not in key]
    results += [at_most(f"{key}: slide of the walk", row[0], CLEAN_SLIDE_CM_S, "cm/s") for key, row in slides.items()]
    return report("Platforms", results)


if __name__ == "__main__":
    raise SystemExit(main())
