"""What a style file says of itself. It is safetensors, whose header needs no library, so Blender can list styles."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import KinetiqError
from .styling import check_name

SUFFIX = ".safetensors"
FORMAT_VERSION = 1
METADATA_KEY, MODEL_METADATA_KEY = "kinetiq_style", "kinetiq_model"
MAX_BYTES = 16 << 20
MAX_DESCRIPTION_LENGTH = 400  # MMCP's, for an option
_LENGTH_BYTES = 8


@dataclass(frozen=True)
class StyleHeader:
    """`base` is the SHA-256 of the weights file that it was trained for, and `checksum` that of its own tensors."""

    path: Path
    name: str
    description: str
    base: str
    checksum: str
    record: dict[str, Any]


def damaged(path: Path) -> KinetiqError:
    return KinetiqError(f"{path.name} is damaged, or is no Kinetiq style. Copy it again, or train the style again.")


def read_header(path: Path) -> StyleHeader:
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise KinetiqError(f"{path.name} is over {MAX_BYTES >> 20} MB, too large for a style. Choose a style file.")
        text = _header_text(path)
    except OSError as error:
        raise KinetiqError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    try:
        tensors = json.loads(text)
        stated = json.loads(tensors.pop("__metadata__")[METADATA_KEY])
        if stated["version"] <= FORMAT_VERSION:
            if _LENGTH_BYTES + len(text) + max(each["data_offsets"][1] for each in tensors.values()) != size:
                raise ValueError("cut short")
            description = " ".join(stated["description"].split())[:MAX_DESCRIPTION_LENGTH]
            base, checksum = stated["base"].lower(), stated["checksum"].lower()
            return StyleHeader(path, check_name(stated["name"]), description, base, checksum, dict(stated["record"]))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, KinetiqError) as error:
        raise damaged(path) from error
    raise KinetiqError(f"{path.name} was made by a newer Kinetiq. Update Kinetiq to use it.")


def _header_text(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(min(int.from_bytes(file.read(_LENGTH_BYTES), "little"), MAX_BYTES))


def lineage(model: Path) -> tuple[str, ...]:
    """The fingerprints of a weights file and of those that it was fine-tuned from. A style for any of them fits it."""
    found = [fingerprint(model)]
    # A damaged model is refused by whoever runs it, with the remedy.
    with suppress(OSError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        record = json.loads(json.loads(_header_text(model))["__metadata__"][MODEL_METADATA_KEY])["record"]
        while record and record.get("start_sha256"):
            found.append(record["start_sha256"])
            record = record["earlier_training"]
    return tuple(found)


def fingerprint(model: Path) -> str:
    """What a style calls this weights file."""
    try:
        status = model.stat()
        return _digest(model, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise KinetiqError(f"The model {model} cannot be read: {error.strerror}. Check the path.") from error


@lru_cache(maxsize=4)
def _digest(path: Path, *_version: int) -> str:
    import hashlib  # not while Blender enables the add-on

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
