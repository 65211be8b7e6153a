"""Writes zips into a folder, with their checksums and, for a studio, the index that Blender's updater reads."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path
from stat import S_IFREG
from typing import Any

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import write_files

from . import Files
from .extension import Extension
from .platforms import Platform
from .wheels import sha256_of

MAX_PLAIN_BYTES = 160_000_000
CHECKSUMS, INDEX = "SHA256SUMS", "index.json"
_UNIX = 3


def zipped(files: Files) -> bytes:
    """With no date, owner or system of the build in it, so that the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = _UNIX, (S_IFREG | 0o644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_zips(extension: Extension, platforms: list[Platform], folder: Path) -> list[Path]:
    zips = _zips(extension, platforms, folder)
    for path, data in zips.items():
        if len(data) > MAX_PLAIN_BYTES:
            raise KinetiqError(
                f"{path.name} would be {len(data) / 1e6:.0f} MB, and the limit is {MAX_PLAIN_BYTES / 1e6:.0f}. "
                "Leave something out."
            )
    write_files(zips)
    _write_checksums(folder)
    return list(zips)


def write_repository(extension: Extension, platforms: list[Platform], folder: Path) -> list[Path]:
    """The folder may be one that is being served: the index is replaced only once its zips are whole."""
    zips = _zips(extension, platforms, folder)
    write_files(zips)
    entries = [
        extension.manifest(platform)
        | {
            "archive_url": f"./{path.name}",
            "archive_size": path.stat().st_size,
            "archive_hash": f"sha256:{sha256_of(path)}",
        }
        for platform, path in zip(platforms, zips, strict=True)
    ]
    index = {"version": "v1", "blocklist": [], "data": [*entries, *_other_platforms(folder, platforms)]}
    write_files({folder / INDEX: json.dumps(index, indent=2).encode() + b"\n"})
    _write_checksums(folder)
    return list(zips)


def _other_platforms(folder: Path, platforms: list[Platform]) -> list[dict[str, Any]]:
    """The index's entries for systems that this build leaves out. Without them those desks could install nothing."""
    names = {platform.name for platform in platforms}
    with suppress(OSError, ValueError, LookupError, TypeError):
        entries = json.loads((folder / INDEX).read_bytes())["data"]
        return [
            each for each in entries if names.isdisjoint(each["platforms"]) and (folder / each["archive_url"]).exists()
        ]
    return []


def _zips(extension: Extension, platforms: list[Platform], folder: Path) -> dict[Path, bytes]:
    return {folder / extension.filename(platform): zipped(extension.files(platform)) for platform in platforms}


def _write_checksums(folder: Path) -> None:
    """As `sha256sum --check` reads them."""
    lines = (f"{sha256_of(path)}  {path.name}\n" for path in sorted(folder.glob("kinetiq-*.zip")))
    write_files({folder / CHECKSUMS: "".join(lines).encode()})
