"""Kimodo's examples on every glTF and VRM sample character, through the command line. Name some to run only those."""

import sys
import tempfile
from pathlib import Path

from .judging import SHARED, faults, judge, kinetiq, require_shared
from .table import at_least, print_table, report

EXAMPLES = ("02", "03", "05", "06")
SUFFIXES = (".glb", ".gltf", ".vrm")


def trial(example: str, character: Path, folder: Path) -> tuple[str, str, float, float, str]:
    (motion,) = (SHARED / "samples" / "motions" / "kimodo").glob(f"{example}_*/motion.npz")
    kinetiq("retarget", motion, "--character", character, "--raw", "-o", folder / "raw.glb")
    kinetiq("retarget", motion, "--character", character, "-o", folder / "refined.glb")
    raw, refined = judge(folder / "raw.glb"), judge(folder / "refined.glb")
    verdict = ", ".join(faults(refined, raw)) or "clean"
    return character.name, example, raw["support_slide_cm_s"], refined["support_slide_cm_s"], verdict


def main(names: list[str]) -> int:
    require_shared()
    characters = [
        path
        for path in sorted((SHARED / "samples" / "characters").rglob("*"))
        if path.suffix in SUFFIXES and (not names or any(name in path.name for name in names))
    ]
    if not characters:
        raise SystemExit(f"No sample character is named like {', '.join(names)}")
    with tempfile.TemporaryDirectory() as folder:
        rows = [trial(example, character, Path(folder)) for character in characters for example in EXAMPLES]
    print_table("Kimodo's examples", ("character", "example", "raw slide cm/s", "slide cm/s", ""), rows)
    return report("Characters", [at_least("clean", sum(row[-1] == "clean" for row in rows), len(rows))])


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
