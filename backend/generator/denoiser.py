"""The trained network on ONNX Runtime, plain and in styles."""

from collections.abc import Sequence
from dataclasses import replace

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.styles.header import StyleHeader

from .lora import merged, read_adapter
from .runtime import open_session
from .weights import Weights

INPUTS = ("noisy", "level", "frames", "hints", "known", "words", "real_words")
# Each holds its own copy of the network.
KEPT_MIXES = 2


class Denoiser:
    """Estimates clean, standardised features. The inputs are those of the training network's `forward`."""

    def __init__(self, weights: Weights, threads: int | None = None, device: str = "cpu") -> None:
        self._session = open_session(weights.graph, weights.parameters, threads, device)
        on_cpu = device == "cpu"
        self._quantised = open_session(weights.graph, weights.parameters, threads, quantise=True) if on_cpu else None

    def __call__(self, **inputs: Array) -> Array:
        return self._session.run(None, inputs)[0]

    def roughly(self, **inputs: Array) -> Array:
        """In half the time, with rounding noise that a later step in full precision takes out."""
        return (self._quantised or self._session).run(None, inputs)[0]


class Denoisers:
    """A style is merged into the parameters, so it costs nothing a step, and none at all is the base model exactly."""

    def __init__(self, weights: Weights, threads: int | None = None, device: str = "cpu") -> None:
        self._weights, self._threads, self._device = weights, threads, device
        self.plain = Denoiser(weights, threads, device)
        self._recent: dict[tuple[tuple[str, float], ...], Denoiser] = {}

    def styled(self, mix: Sequence[tuple[StyleHeader, float]]) -> Denoiser:
        if not mix:
            return self.plain
        key, base = tuple((header.checksum, weight) for header, weight in mix), self._weights.parameters
        denoiser = self._recent.pop(key, None)
        if denoiser is None:
            if len(self._recent) == KEPT_MIXES:
                del self._recent[next(iter(self._recent))]
            parameters = merged(base, [(read_adapter(header, base), weight) for header, weight in mix])
            denoiser = Denoiser(replace(self._weights, parameters=parameters), self._threads, self._device)
        self._recent[key] = denoiser
        return denoiser
