"""Checking output files before the work, and writing all or none of them after it."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import check_options, export
from kinetiq_blender.formats.files import check_writable, write_files
from kinetiq_blender.formats.reading import Reading, naming


def check_outputs(outputs: Sequence[Path], sources: Iterable[Path | None]) -> None:
    read = [source for source in sources if source and source.is_file()]
    for output in outputs:
        check_writable(output)
        with naming(output):
            check_options(output.suffix)
        if output.exists() and any(output.samefile(source) for source in read):
            raise KinetiqError(f"{output} is also an input, and would be lost. Write to another file.")


def save(outputs: Sequence[Path], results: Iterable[Reading]) -> None:
    """Print the notes only once all is written, so that a failure gives one message and nothing else."""
    contents, summaries = {}, []
    for output, result in zip(outputs, results, strict=True):
        with naming(output):
            contents[output], notes = export(result.clip, result.character, result.action or output.stem, output.suffix)
        summaries.append(result.notes + notes)
    write_files(contents)
    for output, notes in zip(outputs, summaries, strict=True):
        for note in notes:
            print(f"note: {note}", file=sys.stderr)
        print(output, flush=True)
