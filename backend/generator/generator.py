"""From a request to clips."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from kinetiq_blender.motion.clip import Clip

from .denoiser import Denoiser
from .request import Request
from .sampler import Sampler
from .sequence import Sequencer
from .text import TextEncoder
from .weights import read_weights


class Generator:
    """The model and its text encoder, loaded once. `model` and `encoder` default to the bundled ones.

    `device`, "cpu" or "cuda", is the model's. The encoder is quantised for the CPU, and runs once a prompt.
    """

    def __init__(
        self, model: Path | None = None, encoder: Path | None = None, threads: int | None = None, device: str = "cpu"
    ) -> None:
        weights = read_weights(model)
        self._denoiser = Denoiser(weights, threads, device)
        self._weights = replace(weights, parameters={})  # the runtime has its own copy
        self._encoder = TextEncoder(encoder, threads)
        self._no_words = self._encoder.encode("")

    def advice(self, request: Request) -> list[str]:
        """A sentence for each prompt that is far from anything that the model was taught."""
        prompts = dict.fromkeys(segment.prompt for segment in request.segments)
        advice = (self._weights.repertoire.advice(prompt, self._encoder.encode(prompt)) for prompt in prompts)
        return [sentence for sentence in advice if sentence]

    def generate(self, request: Request, on_progress: Callable[[float], None] | None = None) -> list[Clip]:
        """One clip a take, starting at the origin and facing +Z unless its first frame is constrained.

        Constraints are met as nearly as the model can. An exception raised by `on_progress` cancels.
        """
        sequencer = Sequencer(request, self._weights)
        words = {segment.prompt: self._encoder.encode(segment.prompt) for segment in request.segments}
        steps_done, steps_in_all = count(1), request.takes * sequencer.steps

        def on_step() -> None:
            if on_progress:
                on_progress(next(steps_done) / steps_in_all)

        sampler = Sampler(self._denoiser, self._no_words, request.steps, request.guidance, on_step)
        return [sequencer.take(number, sampler, words) for number in range(request.takes)]
