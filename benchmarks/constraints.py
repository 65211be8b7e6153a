"""How closely generated motion meets its constraints, before and after refinement, and how long takes join up."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from kinetiq_backend.cli.constraints import read_constraint_file
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request
from kinetiq_backend.generator.skeleton import FPS
from kinetiq_backend.generator.weights import read_weights
from kinetiq_backend.generator.windowing import plan_windows
from kinetiq_backend.training.data.corpus import read_clips, read_index, select

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.errors import errors
from kinetiq_blender.constraints.key_poses import GENERATED_ROLES
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.types import Constraint, GroundPath, JointTarget, KeyPoses
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.pipeline.run import finish, retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.placement import ground_track, placement

from .judging import SHARED, faults, judge, require_shared
from .table import Result, at_least, at_most, print_table, report

CLIPS, FRAMES = 8, 120
JUDGED_CORPUS_CASES = 5  # those of one clip: the judge takes seconds a file
START = (3.0, -2.0, 1.0)  # away from the origin and turned, as a character in a scene is
RANGE = (30, 90)
CM = 100
NAMES = {KeyPoses: "key poses", JointTarget: "joints", GroundPath: "paths"}
LONG_PROMPTS = (
    ("a person walks forward",),
    ("a person walks forward", "a person waves", "a person runs", "a person dances", "a person sits down"),
)


def corpus_cases(character: Character, clips: int = CLIPS) -> Iterator[tuple[str, GenerationRequest]]:
    """Constraints read off the middle of evenly chosen test clips, with each clip's description as the prompt."""
    folder, skeleton = SHARED / "corpus", character.skeleton
    entries = select(read_index(folder), "test")
    pieces = {entry.id: (entry, clip) for entry, clip in read_clips(folder, entries) if clip.frames >= FRAMES}
    for index in np.linspace(0, len(pieces) - 1, clips).round().astype(int):
        entry, clip = list(pieces.values())[index]
        first = (clip.frames - FRAMES) // 2
        truth = retarget(crop(clip, first, first + FRAMES), skeleton, character.body, PipelineSettings(start=START))[0]
        text = (*entry.captions, entry.description)[0]
        free = GenerationRequest(skeleton, FPS, (Prompt(text, FRAMES),), start=placement(truth), body=character.body)
        pose, keys, every = world_pose(truth), np.array([40, 80, FRAMES - 1]), np.arange(FRAMES)
        points, headings = ground_track(skeleton, pose)
        targets = tuple(
            JointTarget(
                skeleton.names[joint], keys[:2], pose.positions[keys[:2], joint], pose.rotations[keys[:2], joint]
            )
            for joint in (skeleton.roles[role] for role in ("rightHand", "leftFoot"))
        )
        yield "key poses", replace(free, constraints=(KeyPoses.of(truth, [0, *keys]),))
        yield "hand and foot", replace(free, constraints=targets)
        yield "waypoints", replace(free, constraints=(GroundPath(keys, points[keys, ::2], headings[keys]),))
        yield "path", replace(free, constraints=(GroundPath(every, points[:, ::2]),))
        before, after = crop(truth, 0, RANGE[0]), crop(truth, RANGE[1], FRAMES)
        yield "regenerate", replace(free, prompts=(Prompt(text, RANGE[1] - RANGE[0]),), before=before, after=after)


def kimodo_cases(character: Character) -> Iterator[tuple[str, GenerationRequest]]:
    for path in sorted((SHARED / "samples/motions/kimodo").glob("*/constraints.json")):
        meta = json.loads(path.with_name("meta.json").read_bytes())
        prompt = Prompt(meta["text"], round(meta["duration"] * FPS))
        constraints = read_constraint_file(path, character, prompt.frames)[0]
        yield (
            f"Kimodo {path.parent.name}",
            GenerationRequest(character.skeleton, FPS, (prompt,), constraints, body=character.body),
        )


def misses_of(clip: Clip, constraints: Sequence[Constraint]) -> Iterator[tuple[str, Array, Array]]:
    """For each constraint: its kind, and centimetres and degrees, over the joints that the model animates."""
    skeleton, pose = clip.skeleton, world_pose(clip)
    generated = [skeleton.roles[role] for role in GENERATED_ROLES if role in skeleton.roles]
    for constraint in constraints:
        metres, radians = errors(skeleton, pose, constraint)
        joints = generated if isinstance(constraint, KeyPoses) else [0]
        yield NAMES[type(constraint)], CM * metres[:, joints], np.degrees(radians[:, joints])


def seam_ratio(clip: Clip, seams: list[int]) -> float:
    """The worst acceleration within two frames of a seam, over the worst elsewhere. Above 1, a seam stands out."""
    pushes = np.pad(length(np.diff(world_positions(clip), 2, axis=0)).mean(axis=1), 1)
    near = np.abs(np.arange(clip.frames)[:, None] - seams).min(axis=1) <= 2
    return float(pushes[near].max() / pushes[~near].max())


def _faults(character: Character, done: Clip, raw: Clip) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "done.glb"), Path(folder, "raw.glb")
        for path, clip in zip(paths, (done, raw), strict=True):
            write_motion(path, clip, character)
        return faults(*map(judge, paths))


def _constraint_results(generator: Generator, character: Character) -> list[Result]:
    before, after, turned = (defaultdict[str, list[float]](list) for _ in range(3))
    rows, changed, seams, clean = [], [], [], []
    on_model = defaultdict[str, list[float]](list)
    for number, (name, generation) in enumerate((*corpus_cases(character), *kimodo_cases(character))):
        request = Request.of(generation)
        take = generator.generate(request)[0]
        for kind, centimetres, _ in misses_of(take, request.constraints if generation.constraints else ()):
            on_model[kind].append(centimetres.mean())
        raw, done = finish(generation, take, PipelineSettings(raw=True))[0], finish(generation, take)[0]
        was = [(kind, centimetres.mean()) for kind, centimetres, _ in misses_of(raw, generation.constraints)]
        for kind, mean in was:
            before[kind].append(mean)
        for kind, centimetres, degrees in misses_of(done, generation.constraints):
            after[kind].append(centimetres.mean() if kind == "paths" else centimetres.max())
            turned[kind].append(degrees.max())
        if generation.before and generation.after:
            truth = np.concatenate([world_positions(generation.before), world_positions(generation.after)])
            changed.append(CM * length(np.delete(world_positions(done), np.arange(*RANGE), axis=0) - truth).max())
            seams.append(seam_ratio(done, list(RANGE)))
        if number >= JUDGED_CORPUS_CASES and not name.startswith("Kimodo"):
            continue
        found = _faults(character, done, raw)
        clean.append(not found)
        error = float(np.mean([mean for _, mean in was])) if was else ""
        rows.append((name, generation.prompts[0].text[:40], error, ", ".join(found) or "clean"))
    print_table("Judged cases", ("case", "prompt", "raw error, cm", "the judge"), rows)
    exact = ("key poses", "joints")
    return [
        *(
            at_most(f"{kind}: mean error before, on {where}", float(np.mean(raw_errors[kind])), 6, "cm")
            for where, raw_errors in (("the model's skeleton", on_model), ("the mannequin", before))
            for kind in NAMES.values()
        ),
        *(at_most(f"{kind}: worst error after", max(after[kind]), 1, "cm") for kind in exact),
        *(at_most(f"{kind}: worst angle after", max(turned[kind]), 2, "degrees") for kind in exact),
        at_most("paths: worst mean error after", max(after["paths"]), 5, "cm"),
        at_most("regenerate: kept frames moved by", max(changed), 1e-6, "cm"),
        at_most("regenerate: median seam over the rest", float(np.median(seams)), 1),
        at_least("clean cases", 100 * float(np.mean(clean)), 100, "%"),
    ]


def _length_results(generator: Generator, character: Character) -> list[Result]:
    results, window_frames = [], read_weights(None).architecture["window_frames"]
    for texts in LONG_PROMPTS:
        prompts, name = tuple(Prompt(text, 45 * FPS // len(texts)) for text in texts), f"45 s, {len(texts)} prompts"
        generation = GenerationRequest(character.skeleton, FPS, prompts, body=character.body)
        began, worked = time.perf_counter(), time.process_time()
        take = generator.generate(Request.of(generation))[0]
        done = finish(generation, take, PipelineSettings(skeleton_only=True))[0]
        seconds, processor = time.perf_counter() - began, time.process_time() - worked
        windows = plan_windows([prompt.frames for prompt in prompts], np.zeros(take.frames, bool), window_frames, False)
        results += [
            at_most(f"{name}: time, refined ({processor:.1f} s of processor)", seconds, 8, "s"),
            at_most(f"{name}: worst raw seam over the rest", seam_ratio(take, [each.start for each in windows[1:]]), 1),
            at_most(f"{name}: slide, by the quality report", assess(done, character.body)["slide"].value, 2, "cm/s"),
        ]
        if len(texts) == 1:
            travel = done.root[-1] - done.root[0]
            veer = abs(float(np.degrees(np.arctan2(travel[0], travel[2]))))
            results.append(at_most(f"{name}: ends off its first heading by", veer, 15, "degrees"))
    return results


def main() -> int:
    require_shared()
    generator, character = Generator(), mannequin()
    return report("Constraints", [*_constraint_results(generator, character), *_length_results(generator, character)])


if __name__ == "__main__":
    raise SystemExit(main())
