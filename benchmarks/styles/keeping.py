"""Whether a styled model still does what it is asked, and cleanly."""

from collections.abc import Sequence
from pathlib import Path

from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import FPS

from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.styles.styling import NEUTRAL, Styling

from ..judging import faults, judge, kinetiq
from ..prompts.motion import Motion
from ..prompts.sets import load
from ..table import Result, at_least, at_most, print_table
from ..walking import LEAST_TRAVEL_M, PROMPT
from .showing import styling_of

MOST_POINTS_LOST = 10


def passing_pct(generator: Generator, styling: Styling, takes: int) -> float:
    passed, cases = 0, load("short")
    for seed, case in enumerate(cases):
        segment = Segment(case.prompt, round(case.seconds * FPS), styling=styling)
        clips = generator.generate(Request((segment,), seed, takes))
        passed += sum(not case.faults(Motion.of(clip)) for clip in clips)
    return 100 * passed / len(cases) / takes


def measure_prompts(generator: Generator, names: Sequence[str], takes: int) -> list[Result]:
    base = passing_pct(generator, NEUTRAL, takes)
    rows = [(name, passing_pct(generator, styling_of(name), takes)) for name in names]
    print_table("Prompt tests", ("style", "passed %"), [("none", base), *rows])
    return [at_most(f"{name}: points lost on the prompt tests", base - pct, MOST_POINTS_LOST) for name, pct in rows]


def walk(options: Sequence[object], path: Path, seed: int, *judge_options: str) -> tuple[float, list[str]]:
    """How far forward a walk on the mannequin goes, and how it is not clean."""
    command, raw = ["generate", PROMPT, "--seconds", 4, "--seed", seed, *options], path.with_stem("raw")
    kinetiq(*command, "--raw", "-o", raw)
    kinetiq(*command, "-o", path)
    root = load_motion(path).clip.root
    return float(root[-1, 2] - root[0, 2]), faults(judge(path, *judge_options), judge(raw))


def measure_walks(names: Sequence[str], seeds: int, folder: Path) -> list[Result]:
    rows = []
    for name in names:
        gender = styling_of(name).gender
        for seed in range(seeds):
            options = ["--gender", gender] if gender else ["--style", name]
            sheet = ("--sheet", str(folder / f"{name}.png")) if not seed else ()
            forward_m, found = walk(options, folder / "walk.glb", seed, *sheet)
            rows.append((name, seed, forward_m, ", ".join(found) or "clean"))
    print_table(PROMPT, ("style", "seed", "forward m", ""), rows)
    return [
        at_least("styled walks that are clean", sum(row[-1] == "clean" for row in rows), len(rows)),
        at_least("the shortest styled walk", min(row[2] for row in rows), LEAST_TRAVEL_M, "m"),
    ]
