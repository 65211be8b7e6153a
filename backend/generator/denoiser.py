"""The trained network, on ONNX Runtime."""

import numpy as np
import onnxruntime

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import Array

from .runtime import hold_to, providers_for, session_options
from .weights import Weights

INPUTS = ("noisy", "level", "frames", "hints", "known", "words", "real_words")


class Denoiser:
    """Estimates clean, standardised features. The inputs are those of the training network's `forward`."""

    def __init__(self, weights: Weights, threads: int | None = None, device: str = "cpu") -> None:
        options, providers = session_options(threads), providers_for(device)
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(v.astype(np.float32)) for v in weights.parameters.values()]
        try:
            options.add_external_initializers(list(weights.parameters), values)
            self._session = onnxruntime.InferenceSession(weights.graph, options, providers)
        except Exception as error:  # the runtime's errors share no base class of their own
            raise KinetiqError("The model's network is damaged. Install or train the model again.") from error
        hold_to(self._session, providers[0])

    def __call__(self, **inputs: Array) -> Array:
        return self._session.run(None, inputs)[0]
