"""A style's file: low-rank changes to the denoiser's parameters, which are added to them with numpy."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.styles.header import FORMAT_VERSION, METADATA_KEY, StyleHeader, damaged

BUNDLED = Path(__file__).resolve().parents[1] / "weights" / "styles"


class Factors(NamedTuple):
    """A matrix changes by `up` (rows, rank) times `down` (rank, columns)."""

    up: Array
    down: Array


Adapter = Mapping[str, Factors]


def to_bytes(adapter: Adapter, name: str, description: str, base: str, record: dict[str, Any]) -> bytes:
    tensors = {
        f"{parameter}.{side}": np.ascontiguousarray(values, np.float16)
        for parameter, factors in adapter.items()
        for side, values in factors._asdict().items()
    }
    header = {"version": FORMAT_VERSION, "name": name, "description": description, "base": base}
    return save(tensors, {METADATA_KEY: json.dumps(header | {"checksum": _checksum(tensors), "record": record})})


def read_adapter(header: StyleHeader, parameters: Mapping[str, Array]) -> Adapter:
    """`parameters` are those of the model that it has to fit."""
    try:
        tensors = load_file(header.path)
        if _checksum(tensors) != header.checksum or not all(np.isfinite(each).all() for each in tensors.values()):
            raise ValueError("altered")
        adapter = {
            name: Factors(*(tensors[f"{name}.{side}"].astype(np.float32) for side in Factors._fields))
            for name in sorted({key.rpartition(".")[0] for key in tensors})
        }
        for name, (up, down) in adapter.items():
            (rows, rank), (inner, columns) = up.shape, down.shape
            if rank != inner or (rows, columns) != parameters[name].shape:
                raise ValueError("sizes that do not fit")
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(header.path) from error
    return adapter


def merged(parameters: Mapping[str, Array], mix: Iterable[tuple[Adapter, float]]) -> dict[str, Array]:
    changed = dict(parameters)
    for adapter, weight in mix:
        for name, (up, down) in adapter.items():
            changed[name] = changed[name] + (weight * up) @ down
    return changed


def _checksum(tensors: Mapping[str, Array]) -> str:
    return hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest()
