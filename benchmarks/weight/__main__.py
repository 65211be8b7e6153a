"""Flight and balance by MuJoCo, capture under the physics pass, reaches, overlap, and what they cost."""

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from kinetiq_backend import fbx
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request
from kinetiq_backend.training.data.corpus import read_clips, read_index, select

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.types import JointTarget
from kinetiq_blender.formats import registry
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.physics.mass import masses_of
from kinetiq_blender.physics.overlap_settings import OverlapSettings
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.run import finish, refine, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings, only, pipeline_settings
from kinetiq_blender.rigs.mapping import map_roles

from ..judging import SHARED, faults, judge, require_shared
from ..table import Result, at_least, at_most, print_table, report
from .cast import CHAINS, depths_inside, scaled, with_chains
from .ragdoll import Ragdoll

FPS, FRAMES = 30.0, 120
FLYING = ("a person jumps", "a person runs", "does a backflip", "jumps forward twice", "hops on one foot", "sprints")
HELD = (
    "stands on one leg",
    "bows and holds it",
    "does a lunge and holds it",
    "stands with both arms held out in front",
)
REACHES = (("punches with the right hand", 1), ("stands still", 20), ("boxing", 1), ("reaches for something", 20))
PROPS = ("Axe", "Shield", "Mug", "Cape")
SUFFIXES = (".fbx", ".glb", ".gltf", ".vrm")
CAPTURES = 150
SKELETON_ONLY = PipelineSettings(skeleton_only=True)


def characters() -> Iterator[tuple[str, Character]]:
    yield from (("mannequin", mannequin()), ("mannequin, 0.6 m", scaled(0.35)), ("mannequin, 5.3 m", scaled(3)))
    registry.use_fbx_reader(fbx.READER)
    paths = sorted(path for path in (SHARED / "samples/characters").rglob("*") if path.suffix in SUFFIXES)
    for path in paths:
        each = registry.read_character(path)
        yield path.stem[:24], replace(each, skeleton=map_roles(each.skeleton, each.body))


def request_for(character: Character, text: str, seed: int, **more: Any) -> GenerationRequest:
    return GenerationRequest(character.skeleton, FPS, (Prompt(text, FRAMES),), body=character.body, seed=seed, **more)


def _with_and_without(request: GenerationRequest, take: Clip) -> tuple[Clip, Clip, float]:
    """The take as it comes to the physics stage, the finished take, and the stage's CPU time."""
    shot: Sequence[Actor] = [Actor(take, request=request)]
    for name, stage in SKELETON_ONLY.stages():
        given, began, shot = shot[0].clip, time.process_time(), stage(shot, SKELETON_ONLY, None)
        if name == "physics":
            before, spent = given, time.process_time() - began
    return before, shot[0].clip, spent


def generated_results(generator: Generator, quick: bool) -> list[Result]:
    cases = [(text, seed, False) for text in (*FLYING, *HELD) for seed in range(1 if quick else 2)]
    cases.append(("a person runs", 0, True))
    takes = [generator.generate(Request.of(request_for(mannequin(), *each[:2], loop=each[2])))[0] for each in cases]
    rows, errors, spins, outside, times = [], list[float](), [], list[float](), []
    for name, character in characters():
        ragdoll, gravity, balance = Ragdoll(character, PROPS), (list[float](), list[float]()), ([0.0], [0.0])
        masses_of(character.skeleton, character.body)  # once a character
        for (text, seed, loop), take in zip(cases, takes, strict=True):
            *clips, spent = _with_and_without(request_for(character, text, seed, loop=loop), take)
            played = [ragdoll.play(clip) for clip in clips]
            for each, fall, off in zip(played, gravity, balance, strict=True):
                fall += each.gravity_errors() if text in FLYING else []
                off += each.imbalances()
            spins += [[np.mean(each.spin_errors()) for each in played]] if all(p.flights() for p in played) else []
            times.append(spent)
        errors, outside = errors + gravity[1], outside + balance[1][1:]
        figures: Any = (
            *map(np.median, gravity),
            max(gravity[1]),
            100 * np.mean(np.array(gravity[1]) <= 5),
            *map(max, balance),
        )
        rows.append((name, len(gravity[1]), *map(float, figures)))
    header = (
        "character",
        "flights",
        "gravity error %, before",
        "after",
        "worst",
        "% within 5",
        "off balance cm, before",
        "after",
    )
    print_table("Generated takes", header, rows)
    before, after = np.median(spins, axis=0)
    return [
        at_least(
            f"of {len(errors)} flights, within 5% of gravity", 100 * float(np.mean(np.array(errors) <= 5)), 100, "%"
        ),
        at_most(f"angular momentum strays, from {before:.2f}", after, before / 2, "rad/s"),
        at_most(f"of {len(outside)} held poses, outside their support", sum(each > 0 for each in outside), 0),
        at_most("physics on a 4 s take, 90th percentile", 1000 * float(np.percentile(times, 90)), 45, "ms"),
    ]


def clean_results(generator: Generator, quick: bool) -> list[Result]:
    figure, verdicts = mannequin(), []
    with tempfile.TemporaryDirectory() as folder:
        for text in (*FLYING[: 2 if quick else None], HELD[0]):
            take = generator.generate(Request.of(request := request_for(figure, text, 0)))[0]
            for name, raw in (("done.glb", False), ("raw.glb", True)):
                write_motion(Path(folder, name), finish(request, take, PipelineSettings(raw=raw))[0], figure)
            verdicts.append((text, ", ".join(faults(judge(Path(folder, "done.glb")), judge(Path(folder, "raw.glb"))))))
    print_table("Judged takes", ("prompt", "faults"), verdicts)
    return [at_least("clean takes", sum(not found for _, found in verdicts), len(verdicts))]


def capture_results(quick: bool) -> list[Result]:
    """The middle 5 s of evenly chosen CMU and ACCAD clips, refined on the mannequin."""
    figure, folder, moves = mannequin(), SHARED / "corpus", []
    entries = [each for each in select(read_index(folder), "train") if each.id.startswith(("cmu", "accad"))]
    for _, clip in read_clips(folder, entries[7 :: len(entries) // (CAPTURES // (3 if quick else 1))]):
        first = max((clip.frames - 150) // 2, 0)
        clip = retarget(crop(clip, first, first + 150), figure.skeleton, figure.body, SKELETON_ONLY)[0]
        after = refine(clip, figure.body, pipeline_settings(only(["physics"]), keep_length=True))[0]
        moves.append(length(world_positions(after) - world_positions(clip)).max())
    kept = 100 * float(np.mean(np.array(moves) < 0.01))
    return [at_least(f"of {len(moves)} captures, no joint moves 1 cm", kept, 100, "%")]


def reach_results(generator: Generator, quick: bool) -> list[Result]:
    """Hand targets from 0.6 to 1.3 m away, ahead and to the right."""
    figure, random, outside, misses = mannequin(), np.random.default_rng(0), [], 0
    ragdoll = Ragdoll(figure)
    for seed, (text, frames) in enumerate(REACHES * (2 if quick else 6)):
        away, angle, height = random.uniform((0.6, -1.2, 0.7), (1.3, 0.2, 1.6))
        places = np.tile((away * np.sin(angle), height, away * np.cos(angle)), (frames, 1))
        request = request_for(
            figure, text, seed, constraints=(JointTarget("RightHand", 60 + np.arange(frames), places),)
        )
        clip, found = finish(request, generator.generate(Request.of(request))[0], SKELETON_ONLY)
        outside.append(ragdoll.play(clip).beyond_the_feet(60 + frames // 2))
        misses += len(found.misses)
    return [
        at_most(f"of {len(outside)} reaches, the centre of mass beyond the feet", max(outside), 0, "cm"),
        at_most("reaches that miss", misses, 0),
    ]


def overlap_results(generator: Generator) -> list[Result]:
    rows, seams = list[tuple[Any, ...]](), []
    for chain in CHAINS:
        character = with_chains(chain)
        for text, loop in (("a person runs", True), ("a person dances", False), ("bows, then jumps", False)):
            take = generator.generate(Request.of(request := request_for(character, text, 0, loop=loop)))[0]
            clip = finish(request, take, replace(SKELETON_ONLY, edits=(OverlapSettings(),)))[0]
            rigid = finish(request, take, SKELETON_ONLY)[0]
            rows.append((chain, text, *(100 * float(depths_inside(character, each).max()) for each in (rigid, clip))))
            seams += [float(np.abs(np.abs((clip.rotations[0] * clip.rotations[-1]).sum(axis=1)[1:]) - 1).max())] * loop
    print_table("Overlap", ("chain", "prompt", "cm inside, rigid", "swinging"), rows)
    return [
        at_most("chains inside the body", max(row[-1] for row in rows), 1.5, "cm"),
        at_most("a loop's seam", float(np.degrees(2 * np.arccos(1 - max(seams)))), 0.1, "degrees"),
    ]


def main() -> int:
    parts = ("generated", "clean", "capture", "reach", "overlap")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    require_shared()
    generator = Generator(args.model, threads=1)
    results = {
        "generated": lambda: generated_results(generator, args.quick),
        "clean": lambda: clean_results(generator, args.quick),
        "capture": lambda: capture_results(args.quick),
        "reach": lambda: reach_results(generator, args.quick),
        "overlap": lambda: overlap_results(generator),
    }
    return report("Weight", [result for name in args.only for result in results[name]()])


if __name__ == "__main__":
    raise SystemExit(main())
