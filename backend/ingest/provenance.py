"""What weights record of the motion that made them, and whether any of that has been withdrawn since."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from kinetiq_blender.errors import KinetiqError

from ..training.data.corpus import INDEX, read_index
from .audit_log import RESTORE, AuditLog
from .store import is_ingested, verified

KEY = "corpora"
Provenance = dict[str, Any]


def provenance_of(folder: Path) -> Provenance:
    """For a corpus, which is checked first. It holds no path. One that has no audit log is known by its index alone."""
    if is_ingested(folder):
        log = verified(folder).log
        last = log.versions[-1]
        return {"corpus": log.corpus_id, "version": log.version, "trail": last["hash"], "index": last["index"]}
    if any(entry.is_ingested for entry in read_index(folder)):
        verified(folder)  # says that its audit log is missing
    return {"index": hashlib.sha256((folder / INDEX).read_bytes()).hexdigest()}


def takes_behind(weights: Path, log: AuditLog) -> tuple[list[int], set[str]]:
    """The versions of this corpus that a model or a style was trained on, and all its takes that it may have seen."""
    versions, takes = set(), set()
    for each in _recorded(weights):
        try:
            takes |= set(each.get("takes", ())) & {*log.takes, *log.skipped}
            if each.get("corpus") != log.corpus_id:
                continue
            version, stated = int(each["version"]), each["trail"]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise _no_weights(weights) from error
        if not 0 < version <= log.version or log.versions[version - 1]["hash"] != stated:
            raise KinetiqError(
                f"{weights} was trained on a version {version} that is not in the audit log. The log was "
                f"rewritten, or this is an older copy of the corpus. {RESTORE}"
            )
        versions.add(version)
        takes |= {take for take, at in log.added.items() if at <= version < log.withdrawn.get(take, version + 1)}
    return sorted(versions), takes


def _recorded(weights: Path) -> list[Provenance]:
    try:
        with safe_open(weights, "numpy") as file:
            headers = [json.loads(text) for key, text in (file.metadata() or {}).items() if key.startswith("kinetiq_")]
        if headers:
            return list(_listed(headers))
    except (OSError, SafetensorError, TypeError, ValueError, RecursionError) as error:
        raise _no_weights(weights) from error
    raise _no_weights(weights)


def _listed(value: Any) -> Iterator[Provenance]:
    """At any depth, since a record holds that of the model that it was trained from."""
    if isinstance(value, dict):
        yield from value.get(KEY, ())
        value = list(value.values())
    for member in value if isinstance(value, list) else ():
        yield from _listed(member)


def _no_weights(weights: Path) -> KinetiqError:
    return KinetiqError(f"{weights} is missing, damaged or no Kinetiq model or style. Name a .safetensors file of one.")
