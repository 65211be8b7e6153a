"""The CPU time that hands, gaze and weight add to a 4 s take. Name some characters to run only those."""

import copy
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator

from kinetiq_backend import fbx
from kinetiq_backend.cli.characters import read_humanoid
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.formats.registry import use_fbx_reader
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.pipeline.actor import Actor
from kinetiq_blender.pipeline.settings import PipelineSettings

from .judging import SHARED, require_shared
from .table import at_most, print_table, report

FPS, FRAMES = 30, 120
PROMPTS = ("a person walks forward and turns left", "a person runs", "a person jumps", "a person is boxing")
STAGES = {"hands": "hands", "free_fingers": "hands", "gaze": "gaze", "physics": "weight"}
PARTS = ("hands", "gaze", "weight")


def characters(names: list[str]) -> Iterator[tuple[str, Character]]:
    use_fbx_reader(fbx.READER)
    yield "mannequin", mannequin()
    for path in sorted((SHARED / "samples" / "characters").rglob("*")):
        if path.suffix in (".glb", ".gltf", ".vrm", ".fbx") and (not names or any(each in path.name for each in names)):
            yield path.stem, read_humanoid(path)


def added_ms(character: Character, prompt: str, take: Clip) -> list[float]:
    """On a copy of the character, as in a worker that has just been sent it. Only its mass is kept between takes."""
    skeleton, body = copy.deepcopy((character.skeleton, character.body))
    request = GenerationRequest(skeleton, FPS, (Prompt(prompt, FRAMES),), body=body)
    shot, settings, spent = [Actor(take, request=request)], PipelineSettings(skeleton_only=True), Counter[str]()
    for name, stage in settings.stages():
        start = time.process_time_ns()
        shot = stage(shot, settings, None)
        spent[STAGES.get(name, "")] += time.process_time_ns() - start
    return [spent[part] / 1e6 for part in PARTS]


def main(names: list[str]) -> int:
    require_shared()
    generator = Generator(threads=1)
    takes = {prompt: generator.generate(Request((Segment(prompt, FRAMES),)))[0] for prompt in PROMPTS}
    rows = list[tuple]()
    for name, character in characters(names):
        if not rows:
            added_ms(character, PROMPTS[2], takes[PROMPTS[2]])  # the stages import their code as they first run
        rows += [(name, prompt, *(ms := added_ms(character, prompt, take)), sum(ms)) for prompt, take in takes.items()]
    print_table("Milliseconds", ("character", "prompt", *PARTS, "all"), rows)
    *_, gaze, _, totals = zip(*rows, strict=True)
    print(f"The median is {statistics.median(totals):.0f} ms.")
    results = [at_most("Hands, gaze and weight", max(totals), 100, "ms"), at_most("Gaze", max(gaze), 15, "ms")]
    return report("Added to a 4 s take", results)


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
