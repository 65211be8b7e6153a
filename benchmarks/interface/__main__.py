"""The add-on in a real Blender, from the installed zip: the time to enable it, its longest blocks, and leaks.

Blender runs under xvfb-run, with the viewport hidden.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import psutil

from kinetiq_blender.blender.rig.build import add_mannequin

from ..blender_rigs import CHARACTERS, build_rigify, save_scene, skin_rigify
from ..table import Result, at_least, at_most, print_table, report

ROOT = Path(__file__).resolve().parents[2]
PARTS = ("enable", "blocks", "cycles")
RIGS = ("mannequin", "sintel", "rigify", "dense")
STARTS = 5
DENSE_VERTICES = 100_000
WARM_SHARE = 0.25  # of the cycles, in which caches fill
MB = 1e6


class Blender:
    """With the zip installed in a profile of its own."""

    def __init__(self, profile: Path, archive: Path) -> None:
        self._command = subprocess.check_output([ROOT / ".ci" / "find-blender"], text=True).strip()
        self._environment = os.environ | {"BLENDER_USER_RESOURCES": str(profile), "KINETIQ_STYLES": str(profile)}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)
        install = [self._command, "--command", "extension", "install-file", "--repo", "user_default", str(archive)]
        subprocess.run(install, env=self._environment, check=True, capture_output=True)

    def results(self, module: str, *arguments: Any, has_window: bool = True) -> Iterator[list[Any]]:
        """What a module of this package prints when its `main` runs inside Blender."""
        code = (
            f"import sys; sys.path.append({str(ROOT)!r}); from {__package__}.{module} import main; main(*{arguments!r})"
        )
        if has_window:
            code = f"import bpy; bpy.ops.preferences.addon_enable(module='bl_ext.user_default.kinetiq'); {code}"
        start = ["xvfb-run", "-a", self._command, "--enable-event-simulate"] if has_window else [self._command, "-b"]
        command, log = [*start, "--python-exit-code", "1", "--python-expr", code], []
        with subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            for line in process.stdout or ():
                log.append(line)
                if line.startswith("RESULT "):
                    yield json.loads(line.removeprefix("RESULT "))
        if process.returncode:
            raise RuntimeError("".join(log[-40:]))


def enabling(blender: Blender) -> list[Result]:
    first, *later = (row for _ in range(1 + STARTS) for row in blender.results("enabling", has_window=False))
    wall, thread = (1000 * statistics.median(row[column] for row in later) for column in (0, 1))
    print(f"Enabling takes {thread:.0f} ms of the main thread, and {1000 * first[1]:.0f} ms the first time.")
    return [
        at_most("Enabling, the first time, which compiles the source", 1000 * first[0], 100, "ms"),
        at_most(f"Enabling, median of {STARTS} later starts", wall, 100, "ms"),
        at_most("Starts in which enabling imported numpy", sum(row[2] for row in (first, *later)), 0),
    ]


def add_dense_mannequin() -> None:
    (skin,) = add_mannequin(bpy.context).children
    while len(skin.data.vertices) < DENSE_VERTICES:
        with bpy.context.temp_override(object=skin):
            (modifier := skin.modifiers.new("Dense", "SUBSURF")).levels = 1
            bpy.ops.object.modifier_apply(modifier=modifier.name)
    print(f"The dense mannequin has {len(skin.data.vertices):,} vertices.")


def build_scene(rig: str, folder: Path) -> Path:
    builders: dict[str, Callable[[], object]] = {
        "mannequin": lambda: add_mannequin(bpy.context),
        "sintel": partial(bpy.ops.import_scene.gltf, filepath=str(CHARACTERS / "sintel_slim.glb")),
        "rigify": lambda: skin_rigify(save_scene(folder / "bare.blend", build_rigify)),
        "dense": add_dense_mannequin,
    }
    return save_scene(folder / f"{rig}.blend", builders[rig])


def blocks(blender: Blender, scene: Path, asked: argparse.Namespace) -> Result:
    turns = blender.results("blocking", str(scene), asked.jobs, asked.seconds, asked.takes)
    rows = [(job, 1000 * wall, 1000 * thread, where) for job, wall, thread, where in turns]
    title = f"The longest turn of Blender's event loop: {scene.stem}, {asked.takes} takes of {asked.seconds:g} s"
    print_table(title, ("job", "wall ms", "main thread ms", "between"), rows)
    job, wall, _, _ = max(rows, key=lambda row: row[1])
    return at_most(f"Longest block: {scene.stem} ({job})", wall, 200, "ms")


def cycles(blender: Blender, count: int) -> list[Result]:
    rows = []
    for pid, made, strays, python_blocks in blender.results("cycling", count):
        with suppress(psutil.NoSuchProcess):  # after the last one
            process = psutil.Process(pid)
            children = sum(child.memory_info().rss for child in process.children()) / MB
            if own := process.memory_info().rss / MB:
                rows.append((made, strays, own, children, python_blocks))
    warm = rows[int(WARM_SHARE * len(rows)) :]
    third = max(1, len(warm) // 3)
    early, late = (
        [statistics.median(column) for column in zip(*part, strict=True)] for part in (warm[:third], warm[-third:])
    )
    header = ("", "Blender MB", "its children MB", "Python's blocks")
    print_table(f"Memory over {count} cycles", header, [("early", *early[2:]), ("late", *late[2:])])
    return [
        at_least("Cycles that made both actions", 100 * sum(row[0] == 2 for row in rows) / len(rows), 100, "%"),
        at_most("Stray data-blocks after any cycle", max(row[1] for row in rows), 0),
        at_most("Growth of Blender's memory", 100 * (late[2] / early[2] - 1), 1, "%"),
        at_most("Growth of its children's memory", 100 * (late[3] / early[3] - 1), 1, "%"),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--zip", type=Path, help="one that is built already")
    parser.add_argument(
        "--rigs", nargs="+", choices=RIGS, default=[r for r in RIGS if r != "sintel" or CHARACTERS.is_dir()]
    )
    parser.add_argument("--jobs", nargs="+", default=[], help="as the table names them; an import needs its export")
    parser.add_argument("--seconds", type=float, default=45)
    parser.add_argument("--takes", type=int, default=2)
    parser.add_argument("--cycles", type=int, default=200)
    asked, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        packing = [sys.executable, "-m", "packing", "--output", scratch]
        archive = asked.zip or Path(subprocess.check_output(packing, cwd=ROOT, text=True).splitlines()[-1])
        (profile := Path(scratch, "profile")).mkdir()
        blender = Blender(profile, archive.resolve())
        results += enabling(blender) if "enable" in asked.parts else []
        for rig in asked.rigs if "blocks" in asked.parts else ():
            results.append(blocks(blender, build_scene(rig, Path(scratch)), asked))
        results += cycles(blender, asked.cycles) if "cycles" in asked.parts else []
    return report("The add-on in Blender", results)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # the panels of a generated Rigify rig keep Python from exiting
