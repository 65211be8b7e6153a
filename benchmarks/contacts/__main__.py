"""Ten clips on every sample character, with and without the mesh-aware stage; then the salsa pair, and the cost."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.formats.exporting import export

from ..judging import require_shared
from ..table import Result, at_least, at_most, print_table, report
from .cases import CLIPS, character_files, read_source, read_target
from .cost import DENSE_VERTICES, cost_of
from .touching import Skin, contacts_of
from .trial import Trial, run_trial
from .verdicts import verdict

SECTIONS = ("clips", "pair", "cost")
_COLUMNS = (
    "crossing % skeleton",
    "mesh",
    "contacts",
    "beyond reach",
    "kept % skeleton",
    "mesh",
    "clean skeleton",
    "mesh",
)


def trials(files: Sequence[Path], clips: Sequence[str], store: Path, sheets: Path | None) -> Iterator[Trial]:
    sources = {name: read_source(name) for name in clips}
    contacts = {name: contacts_of(source.clip, source.skin()) for name, source in sources.items()}
    if sheets:
        for name, source in sources.items():
            performer = Character(source.clip.skeleton, source.skin().body)
            verdict(export(source.clip, performer, "Clip", ".glb").data, store, False, sheets / f"source-{name}.png")
    for path in files:
        target = read_target(path)
        assert target.body is not None
        surface = Skin(target.skeleton, target.body)
        for name, source in sources.items():
            trial = run_trial((path.stem, name), source, contacts[name], target, surface, store, sheets)
            cells = (f"{cell:g}" for cell in _summary([trial])[:6])
            print(path.stem, name, *cells, *trial.faults[1], sep="  ", flush=True)
            yield trial


def _summary(group: Sequence[Trial]) -> tuple[float, ...]:
    """The figures under _COLUMNS."""
    contacts, beyond, by_skeleton, kept = np.sum([trial.tally for trial in group], axis=0)
    shares = (
        round(100 * count / (contacts - beyond), 1) if contacts > beyond else np.nan for count in (by_skeleton, kept)
    )
    clean = (sum(not trial.faults[side] for trial in group) for side in range(2))
    return (*np.mean([trial.crossing for trial in group], axis=0), int(contacts), int(beyond), *shares, *clean)


def _by(done: Sequence[Trial], key: Callable[[Trial], str]) -> dict[str, tuple[float, ...]]:
    return {name: _summary([each for each in done if key(each) == name]) for name in dict.fromkeys(map(key, done))}


def clip_results(done: Sequence[Trial]) -> list[Result]:
    characters, whole = _by(done, lambda trial: trial.character), _summary(done)
    for title, rows in (("clip", _by(done, lambda trial: trial.clip)), ("character", characters | {"all": whole})):
        print_table(f"By {title}", (title, *_COLUMNS), [(name, *row) for name, row in rows.items()])
    before, after, contacts, beyond, _, kept, _, clean = whole
    frames, (plain_s, aware_s) = sum(trial.frames for trial in done), np.sum([t.seconds for t in done], axis=0)
    print(f"\nAll of retargeting: {frames / aware_s:.0f} frames a second, and {frames / plain_s:.0f} skeleton-only")
    return [
        at_least("fall in crossing area", 100 * (1 - after / before) if before else np.nan, 80, "%"),
        at_most("characters on which it rises", sum(row[1] > row[0] for row in characters.values()), 0),
        at_least(f"contacts kept ({beyond} of {contacts} are beyond reach)", kept, 90, "%"),
        at_least("clean", clean, len(done)),
        at_least("speed of the stage", frames / (aware_s - plain_s), 150, "frames/s"),
    ]


def pair_results() -> list[Result]:
    from .pair import COUPLES, dancers, hands_kept

    sources = dancers()
    counts = [hands_kept(sources, [read_target(_named([name])[0]) for name in couple]) for couple in COUPLES]
    rows = [(" and ".join(couple), *row) for couple, row in zip(COUPLES, counts, strict=True)]
    print_table("The salsa pair", ("characters", "hands meet in the source", "skeleton", "mesh"), rows)
    wanted, _, kept = np.sum(counts, axis=0)
    return [at_least("partners' hands that meet", 100 * kept / wanted, 90, "%")]


def cost_results(files: Sequence[Path]) -> list[Result]:
    costs = [*map(cost_of, files), cost_of(_named(["obese"])[0], DENSE_VERTICES)]
    print_table("Cost", ("character", "vertices", "prepare s", "peak MB"), costs)
    return [
        at_most("longest preparation", max(cost.prepare_s for cost in costs), 3, "s"),
        at_most("most memory", max(cost.peak_mb for cost in costs), 1000, "MB"),
    ]


def _named(names: Sequence[str]) -> list[Path]:
    files = [path for path in character_files() if not names or any(name in path.name for name in names)]
    if not files:
        raise SystemExit(f"No sample character is named like {', '.join(names)}")
    return files


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.contacts", description=__doc__)
    parser.add_argument("--characters", nargs="+", default=(), metavar="NAME", help="parts of their files' names")
    parser.add_argument("--clips", nargs="+", default=tuple(CLIPS), choices=CLIPS)
    parser.add_argument("--only", nargs="+", default=SECTIONS, choices=SECTIONS)
    parser.add_argument("--sheets", type=Path, metavar="FOLDER", help="write the judge's contact sheets here")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="remember the judge's figures for unchanged files")
    args = parser.parse_args()
    require_shared()
    files, results = _named(args.characters), []
    if "clips" in args.only:
        for folder in filter(None, (args.cache, args.sheets)):
            folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            results += clip_results(list(trials(files, args.clips, args.cache or Path(scratch), args.sheets)))
    if "pair" in args.only:
        results += pair_results()
    if "cost" in args.only:
        results += cost_results(files)
    return report("The mesh-aware stage", results)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy can hang or crash while the interpreter shuts down
