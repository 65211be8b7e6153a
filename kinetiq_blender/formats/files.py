"""Reading and writing whole files, with messages for the user."""

import errno
import os
import stat
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..errors import KinetiqError
from .reading import MAX_FILE_BYTES, Folder

_FULL = (errno.ENOSPC, errno.EDQUOT)


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise KinetiqError("It is not a file. Name a file." if path.exists() else "No such file. Check the path.")
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise KinetiqError(f"It cannot be read: {error.strerror}. Check the path and its permissions.") from error


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise KinetiqError(f"It is {size >> 20:,} MB, and the limit is {MAX_FILE_BYTES >> 20} MB. Export less.")
    if not size:
        raise KinetiqError("It is empty. Export it again.")


def read_within(folder: Path, name: str) -> bytes:
    """A file that another one names. It must lie in that one's folder, lest a model pull in the user's other files."""
    path = (folder / name.replace("\\", "/")).resolve()
    if "://" in name or not path.is_relative_to(folder.resolve()):
        raise KinetiqError(f"It refers to '{name}', outside its own folder. Export it as a single .glb.")
    try:
        return read_bytes(path)
    except KinetiqError as error:
        raise KinetiqError(f"It needs '{name}' beside it. {error}") from error


def folder_of(path: Path) -> Folder:
    def names() -> list[str]:
        with suppress(OSError):
            return sorted(each.name for each in path.parent.iterdir())
        return []

    return Folder(path.name, partial(read_within, path.parent), names)


def folder_in_memory(own_name: str, others: Mapping[str, bytes]) -> Folder:
    """For hosts with no disk. Files dropped together lose their folders, so the last part of a name will do."""

    def read(name: str) -> bytes:
        for known in (name, name.replace("\\", "/").rpartition("/")[2]):
            if known in others:
                return others[known]
        raise KinetiqError(f"It needs '{name}'. Open the two files together.")

    return Folder(own_name, read, lambda: sorted(others))


def check_writable(path: Path) -> None:
    """Raise now what writing this file later would, and leave nothing behind. Its folder need not exist yet."""
    try:
        if path.is_dir():
            raise KinetiqError(f"Cannot write {path}: it is a folder. Name a file.")
        _permissions(target := _followed(path))
        trial = _scratch(next(folder for folder in target.parents if folder.exists()))
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise _write_error(path, error) from error


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each file under a scratch name, and rename them only once all are whole.

    As when a file is saved in place, a link stays a link and the permissions stay as they were.
    """
    targets = {path: _followed(path) for path in contents}
    drafts = {path: _scratch(target.parent) for path, target in targets.items()}
    try:
        for path, draft in drafts.items():
            permissions = _permissions(targets[path])
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(contents[path])
            if permissions is not None:
                with suppress(OSError):  # some network shares have none
                    draft.chmod(permissions)
        for path, draft in drafts.items():
            draft.replace(targets[path])
    except OSError as error:
        raise _write_error(path, error) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _permissions(path: Path) -> int | None:
    """Of a file that is to be replaced. Perforce and its like protect one by making it read-only."""
    if not path.exists():
        return None
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EEXIST, "it is not a file")
    if not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise KinetiqError(f"Cannot write {path}: it is read-only. Check it out, or choose another name.")
    return stat.S_IMODE(status.st_mode)


def _scratch(folder: Path) -> Path:
    return folder / f".kinetiq-{uuid.uuid4().hex}.tmp"


def _write_error(path: Path, error: OSError) -> KinetiqError:
    remedy = "Free some space, or choose another disk" if error.errno in _FULL else "Choose another place or name"
    return KinetiqError(f"Cannot write {path}: {error.strerror}. {remedy}.")
