"""What the commands that turn motion files into other motion files have in common."""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import SUFFIXES
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.reading import Reading, naming, unique_names
from kinetiq_blender.formats.registry import load_motion

from .outputs import check_outputs, save

_DEFAULT_FORMAT = "glb"


def add_action_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--action", metavar="NAME", help="which of a file's animations to take (default: the first)")


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="IN", help="motion file")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="file to write, whose extension picks the format; with several inputs, a folder",
    )
    parser.add_argument(
        "--format",
        type=lambda text: text.lower().removeprefix("."),
        choices=[suffix.removeprefix(".") for suffix in SUFFIXES],
        help=f"format of the files written into a folder (default: {_DEFAULT_FORMAT})",
    )
    add_action_argument(parser)


def process(args: argparse.Namespace, change: Callable[[Reading], Reading], character: Path | None = None) -> None:
    """Read each input, change it, and write it. If any fails, nothing is written."""
    outputs = _outputs(args.inputs, args.output, args.format)
    check_outputs(outputs, [*args.inputs, character])

    def result(path: Path) -> Reading:
        reading = load_motion(path, ReadOptions(args.action))
        with naming(path):
            changed = change(reading)
        notes = tuple(f"{path}: {note}" for note in changed.notes)
        return replace(changed, notes=notes, action=changed.action or path.stem)

    save(outputs, map(result, args.inputs))


def _outputs(inputs: list[Path], output: str, chosen_format: str | None) -> list[Path]:
    path = Path(output)
    is_folder = path.is_dir() or output.endswith(("/", "\\"))
    names_file = not is_folder and (path.suffix.lower() in SUFFIXES or path.is_file())
    if names_file and len(inputs) > 1:
        raise KinetiqError(f"{len(inputs)} inputs cannot go into the one file {path}. Give a folder, and --format.")
    if names_file and chosen_format and path.suffix.lower() != f".{chosen_format}":
        raise KinetiqError(f"--format {chosen_format} does not match {path}. Leave it out, or give a folder.")
    if len(inputs) == 1 and not is_folder and (names_file or not chosen_format):
        return [path]
    # Generators give every take one name, in a folder of its own.
    counts = Counter(source.stem.casefold() for source in inputs)
    stems = (f"{s.absolute().parent.name}-{s.stem}" if counts[s.stem.casefold()] > 1 else s.stem for s in inputs)
    return [path / f"{stem}.{chosen_format or _DEFAULT_FORMAT}" for stem in unique_names(stems)]
