"""The trained network, on ONNX Runtime."""

from kinetiq_blender.motion.arrays import Array

from .runtime import open_session
from .weights import Weights

INPUTS = ("noisy", "level", "frames", "hints", "known", "words", "real_words")


class Denoiser:
    """Estimates clean, standardised features. The inputs are those of the training network's `forward`."""

    def __init__(self, weights: Weights, threads: int | None = None, device: str = "cpu") -> None:
        self._session = open_session(weights.graph, weights.parameters, threads, device)

    def __call__(self, **inputs: Array) -> Array:
        return self._session.run(None, inputs)[0]
