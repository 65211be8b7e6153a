"""The options of an output, checking it before the work, and writing all or none of a run's files after it."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.export_options import Exported, ExportOptions
from kinetiq_blender.formats.exporting import check_options, export
from kinetiq_blender.formats.files import check_writable, write_files
from kinetiq_blender.formats.reading import Reading, naming

from .settings import add_settings, given

# The other two follow from the command, and from its --raw and --loop.
_FLAGS = [name for name in ExportOptions.declared() if name not in ("plant_feet", "loop")]


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser.add_argument_group("writing"), (ExportOptions.declared()[name] for name in _FLAGS))


def export_options(args: argparse.Namespace, plant_feet: bool, loop: bool = False) -> ExportOptions:
    values = {
        name: value.lower() if isinstance(value, str) else value
        for name, value in given(args).items()
        if name in _FLAGS
    }
    return ExportOptions.of(values, plant_feet=plant_feet, loop=loop or None)


def check_outputs(outputs: Sequence[Path], sources: Iterable[Path | None], options: ExportOptions) -> None:
    for output in outputs:
        check_writable(output)
        with naming(output):
            check_options(output.suffix, options)
    check_not_read(outputs, sources)


def check_not_read(outputs: Iterable[Path], sources: Iterable[Path | None]) -> None:
    read = {_identity(source) for source in sources if source} - {None}
    for output in outputs:
        if _identity(output) in read:
            raise KinetiqError(f"{output} is also an input, and would be lost. Write to another file or folder.")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def exported(result: Reading, output: Path, options: ExportOptions) -> Exported:
    """With the notes of the reading before those of the writer."""
    data, notes = export(result.clip, result.character, result.action or output.stem, output.suffix, options)
    return Exported(data, tuple(dict.fromkeys((*result.notes, *notes))))


def save(outputs: Sequence[Path], results: Iterable[Reading], options: ExportOptions) -> None:
    files = {}
    for output, result in zip(outputs, results, strict=True):
        with naming(output):
            files[output] = exported(result, output, options)
    publish(files)


def publish(files: dict[Path, Exported]) -> None:
    """Print the notes only once all is written, so that a failure gives one message and nothing else."""
    write_files({output: file.data for output, file in files.items()})
    for output, file in files.items():
        for note in file.notes:
            print(f"note: {note}", file=sys.stderr)
        print(output, flush=True)


def about(path: Path, result: Reading) -> Reading:
    """With the file named in each of its notes."""
    return replace(result, notes=tuple(f"{path}: {note}" for note in result.notes))
