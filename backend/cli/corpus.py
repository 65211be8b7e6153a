"""List an ingested corpus's sources, verify it against its audit log, or withdraw a source."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from kinetiq_blender.errors import KinetiqError

from .signals import terminated_as_interrupted

if TYPE_CHECKING:
    from ..ingest.audit_log import Event
    from ..ingest.store import Corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers = {}
    for name, verb in (("list", _list), ("verify", _verify), ("withdraw", _withdraw)):
        parsers[name] = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__, allow_abbrev=False)
        parsers[name].add_argument("corpus", type=Path, metavar="CORPUS", help="folder that `kinetiq ingest` made")
        parsers[name].set_defaults(verb=verb)
    parsers["verify"].add_argument(
        "weights", type=Path, nargs="*", metavar="WEIGHTS", help="models or styles to check for withdrawn motion"
    )
    parsers["withdraw"].add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a source's name, or an original file or folder"
    )


def run(args: argparse.Namespace) -> None:
    args.verb(args)


def print_state(corpus: "Corpus") -> None:
    from ..generator.skeleton import FPS

    log, minutes = corpus.log, sum(row["frames"] for row in corpus.rows) / FPS / 60
    print(
        f"{corpus.folder} is at version {log.version} ({log.versions[-1]['hash'][:16]}). "
        f"Clips: {len(corpus.rows):,}, {minutes:,.1f} minutes."
    )
    if unstated := log.unstated_sources():
        print(
            f"note: Sources with no licence or consent stated: {len(unstated)}. "
            "Ingest them again with --licence and --consent, or with those columns in a CSV file.",
            file=sys.stderr,
        )


def print_removed(takes: "list[Event]") -> None:
    for source, count in Counter(take["source"] for take in takes).items():
        print(f"withdrawn: {source}: {count} {'takes' if count > 1 else 'take'}")
    if takes:
        print(
            "note: Copies of the corpus and the .run folders of training still hold this motion: delete them. "
            "`kinetiq corpus verify CORPUS WEIGHTS...` tells which weights were trained on it.",
            file=sys.stderr,
        )


def _list(args: argparse.Namespace) -> None:
    """Show each source, with its terms and how much motion it gave."""
    from ..generator.skeleton import FPS
    from ..ingest.store import read_corpus

    corpus = read_corpus(args.corpus)
    frames: Counter[tuple[str, ...]] = Counter()
    for row in corpus.rows:
        frames[row["source"], row["licence"], row["consent"]] += row["frames"]
    lines = [(*terms, f"{count / FPS:.1f} s") for terms, count in frames.items()]
    for take, version in corpus.log.withdrawn.items():
        if event := corpus.log.takes.get(take):
            lines.append((event["source"], event["licence"], event["consent"], f"withdrawn in version {version}"))
    lines = [("Source", "Licence", "Consent", "Motion"), *sorted(set(lines))]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print_state(corpus)


def _verify(args: argparse.Namespace) -> None:
    """Check every file against the audit log, and whether weights were trained on withdrawn motion."""
    from ..ingest.provenance import takes_behind
    from ..ingest.store import verified

    corpus = verified(args.corpus)
    log, tainted = corpus.log, []
    print(f"The audit log, the index and the motion agree. Events: {len(log.events):,}.")
    print_state(corpus)
    for weights in args.weights:
        versions, takes = takes_behind(weights, log)
        made = f"version {' and '.join(map(str, versions))}" if versions else "files"
        gone = {(log.takes.get(take) or log.skipped[take])["source"] for take in takes & log.withdrawn.keys()}
        if gone:
            tainted.append(f"{weights} was trained on {made}, with motion since withdrawn: {', '.join(sorted(gone))}.")
        elif takes:
            print(f"{weights} was trained on {made} of this corpus, and none of that has been withdrawn.")
        else:
            print(f"{weights} does not record this corpus or any of its files.")
    if tainted:
        raise KinetiqError(f"{' '.join(tainted)} Train again, from weights that never saw it.")


def _withdraw(args: argparse.Namespace) -> None:
    """Delete a source's motion and captions, and refuse them from now on. This cannot be undone."""
    from ..ingest.withdraw import withdraw

    with terminated_as_interrupted():
        corpus, takes = withdraw(args.corpus, args.sources)
    print_removed(takes)
    if not takes:
        print("The corpus holds no motion of that any more.")
    print_state(corpus)
