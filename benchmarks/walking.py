"""Ten seeds of a generated walk, through the command line, on the mannequin and on characters."""

import tempfile
from pathlib import Path

from .judging import SHARED, faults, judge, kinetiq, require_shared
from .table import Result, at_least, print_table, report

PROMPT = "a person walks forward"
SEEDS = range(10)
CHARACTERS = (None, "sintel_slim.glb")
LEAST_TRAVEL_M = 2.0


def walks(character: str | None, folder: Path) -> list[Result]:
    name, rows = character or "mannequin", []
    options = ["--character", SHARED / "samples" / "characters" / character] if character else []
    for seed in SEEDS:
        command = ["generate", PROMPT, "--seconds", 4, "--seed", seed, *options]
        kinetiq(*command, "--raw", "-o", folder / "raw.glb")
        kinetiq(*command, "-o", folder / "walk.glb")
        raw, walk = judge(folder / "raw.glb"), judge(folder / "walk.glb")
        slides = (raw["support_slide_cm_s"], walk["support_slide_cm_s"])
        rows.append((seed, walk["travel_m"], *slides, ", ".join(faults(walk, raw)) or "clean"))
    print_table(name, ("seed", "travel m", "raw slide cm/s", "slide cm/s", ""), rows)
    return [
        at_least(f"{name}: clean seeds", sum(row[-1] == "clean" for row in rows), len(SEEDS)),
        at_least(f"{name}: least travel", min(row[1] for row in rows), LEAST_TRAVEL_M, "m"),
    ]


def main() -> int:
    require_shared()
    with tempfile.TemporaryDirectory() as folder:
        return report(PROMPT, [result for character in CHARACTERS for result in walks(character, Path(folder))])


if __name__ == "__main__":
    raise SystemExit(main())
