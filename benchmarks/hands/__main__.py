"""Generated hand shapes and Hold, on the mannequin and every sample character that has finger bones."""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np
from kinetiq_backend import fbx
from kinetiq_backend.cli.characters import read_humanoid
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.formats.registry import use_fbx_reader
from kinetiq_blender.hands.hand import hands_of
from kinetiq_blender.hands.held import held_in
from kinetiq_blender.hands.hold import Hold, hold
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.surface import skin
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.run import finish
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.roles import SIDES

from ..judging import SHARED, require_shared
from ..table import at_least, at_most, print_table, report
from .measures import bends, chains, cylinder, digit_triangles, gaps

FRAMES, NEAR_M = 120, 0.005
PROMPTS = {"fist": "a person is boxing", "open": "a person waves", "point": "a person points forward"}
WALK = "a person walks forward"
# The mean bend of a finger's first two joints, in degrees.
CURLED, STRAIGHT = 55, 20


def characters(names: list[str]) -> Iterator[tuple[str, Character]]:
    use_fbx_reader(fbx.READER)
    yield "mannequin", mannequin()
    for path in sorted((SHARED / "samples" / "characters").rglob("*")):
        if path.suffix in (".glb", ".gltf", ".vrm", ".fbx") and (not names or any(each in path.name for each in names)):
            character = read_humanoid(path)
            if "Index" in chains(character.skeleton, "right"):
                yield path.stem, character


def shows(shape: str, clip: Clip) -> bool:
    """Fists on both hands throughout; otherwise on the hand that is lifted most, at that moment."""
    places, rig = world_positions(clip), clip.skeleton
    found = {side: bends(places, rig, side) for side in SIDES}
    if shape == "fist":
        return all(each.min() > CURLED for side in SIDES for each in found[side].values())
    arms = np.array([places[:, rig.roles[f"{s}Hand"]] - places[:, rig.roles[f"{s}UpperArm"]] for s in SIDES])
    out = arms[..., 1] + np.hypot(arms[..., 0], arms[..., 2])
    side, frame = np.unravel_index(out.argmax(), out.shape)
    return all(
        each[frame] < STRAIGHT if shape == "open" or name == "Index" else each[frame] > CURLED
        for name, each in found[SIDES[side]].items()
    )


def held(character: Character, clip: Clip, random: Random) -> tuple[bool, float, float]:
    """Whether enough digits of both hands are near; how deep any is; and how far the second hand strays."""
    rig, body = clip.skeleton, character.body
    assert body
    palm = float(np.linalg.norm(rig.rest[rig.roles["rightIndexProximal"]] - rig.rest[rig.roles["rightHand"]]))
    radius, height = palm * random.uniform(0.12, 0.35), palm * random.uniform(4, 14)
    clip, _ = hold(clip, body, Hold(cylinder(radius, height), ("right", "left")))
    (turns, places), pose = held_in(clip)["Cylinder"].path(clip), world_pose(clip)
    frames, back = np.array([0, FRAMES // 2, FRAMES - 1]), quat.inverse(turns)
    skins = quat.rotate(back[frames, None], skin(body, rig, pose.at(frames)) - places[frames, None])
    found = [
        list(gaps(each, digit_triangles(rig, body, side), radius, height).values()) for each in skins for side in SIDES
    ]
    second = quat.rotate(back, pose.positions[:, rig.roles["leftHand"]] - places)
    is_near = all(sum(gap < NEAR_M for gap in each) >= min(3, len(each)) for each in found)
    return is_near, -min(map(min, found)), float(np.linalg.norm(second - second[0], axis=-1).max())


def added_ms(request: GenerationRequest, take: Clip) -> float:
    """The stages for hands, on a character whose hands have not been measured yet."""
    shot, spent, settings = [Actor(take, request=request)], 0.0, PipelineSettings(raw=True)
    hands_of.cache_clear()
    for name, stage in settings.stages():
        start = time.process_time()
        shot = stage(shot, settings, None)
        spent += (time.process_time() - start) * (name in ("hands", "free_fingers"))
    return 1000 * spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the characters that are named like these")
    parser.add_argument("--quick", action="store_true", help="one seed, and without the mesh-aware stage")
    args = parser.parse_args()
    require_shared()
    generator, seeds, random = Generator(threads=1), range(1 if args.quick else 3), Random(0)
    takes = {
        (prompt, seed): generator.generate(Request((Segment(prompt, FRAMES),), seed))[0]
        for prompt in (*PROMPTS.values(), WALK)
        for seed in seeds
    }
    settings, rows = PipelineSettings(skeleton_only=args.quick), []
    for name, character in characters(args.names):
        request = GenerationRequest(character.skeleton, 30, (Prompt(WALK, FRAMES),), body=character.body)
        clips = {key: finish(replace(request, seed=key[1]), take, settings)[0] for key, take in takes.items()}
        shown = [sum(shows(shape, clips[prompt, seed]) for seed in seeds) for shape, prompt in PROMPTS.items()]
        near, deep, strays = zip(*(held(character, clips[WALK, seed], random) for seed in seeds), strict=True)
        time_ms = max(added_ms(request, takes[prompt, 0]) for prompt in PROMPTS.values())
        rows.append((name, *shown, sum(near), 1000 * max(deep), 100 * max(strays), time_ms))
    header = ("character", *PROMPTS, "held", "deepest mm", "second hand cm", "added ms")
    print_table(f"Of {len(seeds)} takes each", header, rows)
    columns, count = dict(zip(header, zip(*rows, strict=True), strict=True)), len(rows) * len(seeds)
    return report(
        "Hands",
        [
            *(at_least(f"takes with the shape '{shape}'", sum(columns[shape]), count) for shape in PROMPTS),
            at_least("cylinders within 5 mm of three digits of each hand", sum(columns["held"]), count),
            at_most("deepest finger in a cylinder", max(columns["deepest mm"]), 1000 * NEAR_M, "mm"),
            at_most("second hand's drift", max(columns["second hand cm"]), 1, "cm"),
            at_most("time added to a 4 s take", max(columns["added ms"]), 25, "ms"),
        ],
    )


if __name__ == "__main__":
    raise SystemExit(main())
