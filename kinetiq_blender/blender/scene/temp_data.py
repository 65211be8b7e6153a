"""Data that a job makes for its own use, or has yet to finish, while the user goes on working.

It is never saved. An undo step made meanwhile does hold it, so it carries a mark by which it is swept away.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ...errors import KinetiqError

_MARK = "kinetiq_scratch"
_KINDS = ("scenes", "collections", "objects", "armatures", "meshes", "materials", "actions")
_held: dict[int, bpy.types.ID] = {}  # by identity, which a deleted block still has


def hold(block: bpy.types.ID) -> bpy.types.ID:
    block[_MARK] = True
    _keep_from_files(block, True)
    _held[id(block)] = block
    return block


def discard(*blocks: bpy.types.ID) -> None:
    for block in blocks:
        _held.pop(id(block), None)
    bpy.data.batch_remove(list(filter(_exists, blocks)))


@contextmanager
def draft(*blocks: bpy.types.ID) -> Iterator[None]:
    """They become the user's if the block of code ends well, and are removed if it fails or is cancelled."""
    for block in blocks:
        hold(block)
    try:
        yield
    except BaseException:
        discard(*blocks)
        raise
    for block in blocks:
        del _held[id(block)], block[_MARK]
        _keep_from_files(block, False)


@contextmanager
def saveable() -> Iterator[None]:
    """For writing some of it to a file of our own. The block of code must not pause."""
    for block in _held.values():
        _keep_from_files(block, False)
    try:
        yield
    finally:
        for block in _held.values():
            _keep_from_files(block, True)


def check() -> None:
    """Call it before a job goes on, which may be in the middle of one of these blocks."""
    if not all(map(_exists, _held.values())):
        raise KinetiqError("Data that Kinetiq was working on was deleted, perhaps by a purge. Try again.")


def sweep() -> None:
    """Remove what an undo has brought back."""
    blocks = (block for kind in _KINDS for block in getattr(bpy.data, kind))
    if strays := [block for block in blocks if _MARK in block and id(block) not in _held]:
        bpy.data.batch_remove(strays)


def _keep_from_files(block: bpy.types.ID, is_kept: bool) -> None:
    block.is_runtime_data = is_kept
    if keys := getattr(block, "shape_keys", None):  # a block of their own, which goes when the mesh does
        keys.is_runtime_data = is_kept


def _exists(block: bpy.types.ID) -> bool:
    try:
        return block.name is not None
    except ReferenceError:
        return False
