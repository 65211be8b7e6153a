"""The weights file: one safetensors file that holds all that is needed to run a model, or to train it further.

Besides the parameters it holds the network as an ONNX graph that refers to them by name. So a file keeps running
when the network's source changes, and parameters can be altered with numpy before they are handed to the runtime.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.styles.header import MODEL_METADATA_KEY

from .features import FEATURES, LAYOUT, WORLD_LAYOUT
from .skeleton import FPS, SKELETON

BUNDLED = Path(__file__).resolve().parents[1] / "weights" / "kinetiq.safetensors"
FORMAT_VERSION = 1
MAX_BYTES = 1 << 30
_NETWORK = "network."
_MOTION = {"fps": FPS, "joints": list(SKELETON.names), "features": LAYOUT, "world_hints": WORLD_LAYOUT}


@dataclass(frozen=True, eq=False)
class Weights:
    """`mean` and `spread` standardise the features. `record` says how the model was trained.

    `words` are those of its captions, if known.
    """

    architecture: dict[str, int]
    parameters: dict[str, Array]
    graph: bytes
    mean: Array
    spread: Array
    record: dict[str, Any]
    words: tuple[str, ...] = ()


def to_bytes(weights: Weights) -> bytes:
    tensors = _stored(_NETWORK, weights.parameters)
    tensors |= {"graph": np.frombuffer(weights.graph, np.uint8), "mean": weights.mean, "spread": weights.spread}
    header = {"version": FORMAT_VERSION, "motion": _MOTION, "architecture": weights.architecture}
    header |= {"record": weights.record, "words": weights.words}
    return save(tensors, {MODEL_METADATA_KEY: json.dumps(header)})


def _stored(prefix: str, parameters: dict[str, Array]) -> dict[str, Array]:
    return {prefix + name: values.astype(np.float16) for name, values in parameters.items()}


def _named(prefix: str, tensors: dict[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): values for name, values in tensors.items() if name.startswith(prefix)}


def read_weights(path: Path | None = None) -> Weights:
    path = path or BUNDLED
    remedy = "Choose a weights file made by `kinetiq train`, or install Kinetiq again for the bundled one."
    if not path.is_file():
        raise KinetiqError(f"There is no model at {path}. {remedy}")
    if path.stat().st_size > MAX_BYTES:
        raise KinetiqError(f"{path.name} is over {MAX_BYTES >> 30} GB, too large for a Kinetiq model. {remedy}")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[MODEL_METADATA_KEY])
            if header["version"] > FORMAT_VERSION or header["motion"] != _MOTION:
                raise KinetiqError(f"{path.name} was made by a newer Kinetiq. Update Kinetiq to use it.")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a mapping
        graph, mean, spread = tensors["graph"].tobytes(), tensors["mean"], tensors["spread"]
        sizes = [header["architecture"][key] for key in ("patch", "window_frames")]
        if mean.shape != (FEATURES,) or spread.shape != (FEATURES,) or min(sizes) < 1:
            raise ValueError("sizes that fit no model")
        parameters = _named(_NETWORK, tensors)
        words = tuple(map(str, header.get("words", ())))
        return Weights(header["architecture"], parameters, graph, mean, spread, header["record"], words)
    except (OSError, SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise KinetiqError(f"{path.name} is damaged, or is no Kinetiq model. {remedy}") from error
