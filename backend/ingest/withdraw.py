"""Taking a source's motion out of a corpus, for good."""

import os
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

from kinetiq_blender.batch.finding import find_motion_files
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.reading import naming

from .audit_log import Event
from .load import digest_of, take_id
from .scan import Skipped, Verdict
from .store import Corpus, changing, is_ingested, read_corpus

_MOST_LISTED = 10


def withdraw(folder: Path, names: Sequence[str]) -> tuple[Corpus, list[Event]]:
    """Each name is a source's, or else the path of an original file or folder. Returns the takes that were removed.

    A take goes whichever copy of it was kept, so also when the source's own was skipped as a duplicate.
    """
    read_corpus(folder)  # or a new one would be begun
    with changing(folder) as corpus:
        return corpus, remove(corpus, *_named(names, _known(corpus)))


def remove(corpus: Corpus, sources: Set[str], files: Set[str], ids: Set[str] = frozenset()) -> list[Event]:
    """While `changing`: withdraw the takes of these sources and files, and with these ids. Gives those removed."""
    log, held, known = corpus.log, corpus.log.held, _known(corpus)
    named = [
        each for each in known if each["file"] in files or each["source"].casefold() in sources or each["take"] in ids
    ]
    takes = {event.get("same_as") or event["take"] for event in named}
    takes |= {event["take"] for event in known if event.get("same_as") in takes}
    if takes - log.withdrawn.keys() or sources - log.withdrawn_sources or files - log.withdrawn_files:
        files = files | {event["file"] for event in named if event["take"].endswith("-0")}
        log.add("withdraw", sources=sorted(sources), files=sorted(files), takes=sorted(takes))
    gone = {row["id"] for row in corpus.rows if row["take"] in takes}
    corpus.rows = [
        row | {"partners": [partner for partner in row["partners"] if partner not in gone]}
        for row in corpus.rows
        if row["id"] not in gone
    ]
    return [event for take, event in held.items() if take in takes]


def remove_refused(corpus: Corpus, skipped: Iterable[Skipped]) -> list[Event]:
    """Withdraw what the corpus took in before its consent was refused, also if it kept another copy of the take."""
    held = corpus.log.held
    kept = {(each["file"], each["take"]) for each in _known(corpus) if (each.get("same_as") or each["take"]) in held}
    barred = [each for each in skipped if each.verdict in (Verdict.REFUSED, Verdict.WITHDRAWN)]
    files = {each.digest for each in barred if not each.number} & {file for file, _ in kept}
    ids = {take_id(each.digest, each.number) for each in barred} & {take for _, take in kept}
    return remove(corpus, set(), files, ids)


def _known(corpus: Corpus) -> list[Event]:
    return [*corpus.log.takes.values(), *(event for event in corpus.log.events if event["event"] == "skip")]


def _named(names: Sequence[str], known: Sequence[Event]) -> tuple[set[str], set[str]]:
    """The sources, in lower case, and the files' hashes."""
    listed = {event["source"].casefold(): event["source"] for event in known}
    sources, files = set(), set()
    for name in names:
        if (source := " ".join(name.split()).casefold()) in listed:
            sources.add(source)
        elif name and os.path.exists(name):  # noqa: PTH110 (it never raises)
            digests = _digests(Path(name))
            if digests.isdisjoint(event["file"] for event in known):
                raise KinetiqError(f"The corpus was never given {name} as it is now. Name its source instead.")
            files |= digests
        else:
            some = ", ".join(list(listed.values())[:_MOST_LISTED]) + ", ..." * (len(listed) > _MOST_LISTED)
            raise KinetiqError(f"There is no source or file called '{name}'. Name an original file, or one of: {some}.")
    return sources, files


def _digests(path: Path) -> set[str]:
    digests = set()
    for file in find_motion_files(path, lambda each: not is_ingested(each))[0] if path.is_dir() else [path]:
        with naming(file):
            digests |= {digest_of(file)} if file == path or not file.is_file() or file.stat().st_size else set()
    return digests
