"""Cleaned motion with its captioned windows, and the small file in which they travel to another machine."""

import io
import json
import lzma
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_LZMA, BadZipFile, ZipFile

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.refine.run import run_passes
from kinetiq_blender.refine.settings import ContactSettings, RefineSettings

from ...generator.features import CONTACT_ROLES, CONTACTS, decode, encode
from ...generator.skeleton import FPS, SKELETON
from .examples import Example

SUFFIX = ".zip"
FORMAT_VERSION = 1
_HEADER = "header.json"
# Motion is stored as the cosine transforms of blocks of frames, rounded to these steps. The legs get finer ones.
BLOCK_FRAMES = 32
ROOT_STEP_M, LEG_STEP_DEGREES, STEP_DEGREES = 0.004, 0.6, 1.6
_LOCKING = RefineSettings(contacts=ContactSettings(given=True)).only("lock")
_LEGS = [name == "hips" or name.endswith(("Leg", "Foot")) for name in SKELETON.names]
_STEPS = np.r_[[ROOT_STEP_M] * 3, np.radians(np.where(_LEGS, LEG_STEP_DEGREES, STEP_DEGREES)).repeat(3)]
_COSINES = np.cos(np.pi * np.outer(np.arange(BLOCK_FRAMES), np.arange(BLOCK_FRAMES) + 0.5) / BLOCK_FRAMES)
_COSINES /= np.linalg.norm(_COSINES, axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Split:
    """Each recording's features. In `examples`, recording 2n is the nth, and 2n + 1 its mirror image."""

    recordings: Sequence[Array]
    examples: Sequence[Example]


@dataclass(frozen=True, eq=False)
class Prepared:
    train: Split
    validation: Split


def to_bytes(prepared: Prepared, origin: dict[str, Any]) -> bytes:
    """`origin` says what it was made from."""
    header: dict[str, Any] = {"version": FORMAT_VERSION, "origin": origin}
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_LZMA) as archive:
        for name, split in vars(prepared).items():
            examples = sorted(map(astuple, split.examples), key=lambda row: row[::-1])
            frames = [len(features) for features in split.recordings]
            stated = {"frames": frames, "examples": [*zip(*examples, strict=True)]}
            archive.writestr(f"{name}.json", json.dumps(stated, default=int))
            if frames:
                archive.writestr(f"{name}.motion", _packed(split.recordings))
                archive.writestr(
                    f"{name}.contacts", np.concatenate([_contacts(each) for each in split.recordings]).tobytes()
                )
        archive.writestr(_HEADER, json.dumps(header))
    return buffer.getvalue()


def read_origin(path: Path) -> dict[str, Any]:
    try:
        with ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
        if header["version"] > FORMAT_VERSION:
            raise KinetiqError(f"{path.name} was made by a newer Kinetiq. Update Kinetiq to use it.")
        return dict(header["origin"])
    except _UNREADABLE as error:
        raise _damaged(path) from error


def read_prepared(path: Path) -> Prepared:
    try:
        with ZipFile(path) as archive:
            return Prepared(_read_split(archive, "train"), _read_split(archive, "validation"))
    except _UNREADABLE as error:
        raise _damaged(path) from error


_UNREADABLE = (OSError, EOFError, BadZipFile, lzma.LZMAError, KeyError, TypeError, ValueError)


def _damaged(path: Path) -> KinetiqError:
    return KinetiqError(
        f"{path} is missing or damaged, or is no prepared data. Make it with `kinetiq train --prepare`."
    )


def _read_split(archive: ZipFile, name: str) -> Split:
    stated = json.loads(archive.read(f"{name}.json"))
    if not stated["frames"]:
        return Split([], [])
    edges = np.cumsum(stated["frames"])
    contacts = np.frombuffer(archive.read(f"{name}.contacts"), bool).reshape(-1, len(CONTACT_ROLES))
    channels = _unpacked(archive.read(f"{name}.motion"))
    recordings = [_features(channels[a:b], contacts[a:b]) for a, b in zip([0, *edges], edges, strict=False)]
    return Split(recordings, [Example(*row) for row in zip(*stated["examples"], strict=True)])


def _contacts(features: Array) -> Array:
    return features[:, CONTACTS] > 0.5


def _channels(features: Array) -> Array:
    clip = decode(features)
    return np.column_stack([clip.root, quat.to_rotvec(clip.rotations).reshape(clip.frames, -1)]).astype(np.float32)


def _features(channels: Array, contacts: Array) -> Array:
    """The feet are locked again where they were, since rounding makes them slide."""
    rotations = quat.from_rotvec(channels[:, 3:].reshape(len(channels), -1, 3))
    planted = dict(zip(CONTACT_ROLES, contacts.T, strict=True))
    clip = Clip(SKELETON, FPS, rotations, channels[:, :3], contacts=planted)
    locked = run_passes(clip, settings=_LOCKING)[0] if contacts.any() else clip
    return encode(replace(locked, contacts=planted))


def _packed(recordings: Sequence[Array]) -> bytes:
    """Like values lie together, and each byte of them apart, which is what compresses best."""
    channels = np.concatenate([_channels(features) for features in recordings])
    blocks = np.pad(channels, ((0, -len(channels) % BLOCK_FRAMES), (0, 0))).reshape(-1, BLOCK_FRAMES, len(_STEPS))
    steps = np.rint(_COSINES @ blocks / _STEPS).astype(np.int32).T
    unsigned = np.ascontiguousarray((steps << 1) ^ (steps >> 31), "<u4")
    return unsigned.view(np.uint8).reshape(-1, 4).T.tobytes()


def _unpacked(packed: bytes) -> Array:
    unsigned = np.ascontiguousarray(np.frombuffer(packed, np.uint8).reshape(4, -1).T).view("<i4")
    steps = ((unsigned >> 1) ^ -(unsigned & 1)).reshape(len(_STEPS), BLOCK_FRAMES, -1).T
    return (_COSINES.T @ (steps * _STEPS)).reshape(-1, len(_STEPS))
