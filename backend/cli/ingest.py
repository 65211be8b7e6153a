"""Build a training corpus from a folder of motion files, or add to one."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from kinetiq_blender.formats.options import ReadOptions

from .corpus import print_removed, print_state
from .signals import terminated_as_interrupted

if TYPE_CHECKING:
    from ..ingest.building import Accepted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="motion files, at any depth; they are not changed")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CORPUS", help="the corpus's folder")
    parser.add_argument(
        "--captions", type=Path, action="append", default=[], metavar="CSV", help="besides the CSV files in FOLDER"
    )
    parser.add_argument("--fps", type=float, metavar="RATE", help="rate at which the files' frames play")
    add = parser.add_argument_group("terms", "For the files of which no CSV file says otherwise.").add_argument
    add("--source", default="", metavar="NAME", help="whose motion it is (default: each file is its own source)")
    add("--licence", "--license", default="", metavar="TEXT", help="on what terms it may be used")
    add("--consent", default="", metavar="ANSWER", help="given or not-needed, with any reference after a colon")


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ..ingest.building import ingest
    from ..ingest.licence import Terms
    from ..ingest.manifest import FileMetadata

    terms = Terms.typed(args.source, args.licence, args.consent)
    defaults = FileMetadata(terms, ReadOptions(fps=args.fps), is_listed=args.fps is not None)
    with terminated_as_interrupted(), tqdm(total=100, bar_format="{l_bar}{bar}", disable=None, leave=False) as bar:
        outcome = ingest(
            args.folder, args.output, args.captions, defaults, lambda share: bar.update(int(100 * share) - bar.n)
        )
    for each in sorted(outcome.accepted, key=lambda each: each.name):
        if each.verdict != "unchanged":
            for note in each.notes:
                print(f"note: {each.name}: {note}", file=sys.stderr)
            print(f"{each.verdict}: {each.name}: {_summary(each)}")
    for skipped in outcome.skipped:
        print(skipped)
    print_removed(outcome.removed)
    for note in outcome.notes:
        print(f"note: {note}", file=sys.stderr)
    counts = Counter(str(each.verdict) for each in outcome.accepted)
    counts.update(str(each.verdict) for each in outcome.skipped)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()) + ".")
    print_state(outcome.corpus)


def _summary(accepted: "Accepted") -> str:
    """With the words that were stored, since a file's name may hold a person's."""
    rows = accepted.rows
    texts = list(dict.fromkeys(row["captions"][0]["text"] for row in rows if row["captions"]))
    clips = f"{len(rows)} clips" if len(rows) > 1 else "1 clip"
    partner = " with a partner" if rows[0]["partners"] else ""
    return f"{clips}{partner}, source {rows[0]['source']}, " + (f'"{texts[0]}"' if texts else "no caption")
