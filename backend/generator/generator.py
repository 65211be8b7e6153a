"""From a request to clips."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from kinetiq_blender.constraints.types import frames_of
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.styles.catalogue import Catalogue
from kinetiq_blender.styles.header import lineage

from . import lora
from .denoiser import Denoisers
from .flow_edit import Restyler
from .prompt.classifier import Interpretation, Interpreter
from .prompt.text_encoder import TextEncoder
from .prompt.timing import scripted
from .request import Request, Segment
from .sampler import Sampler
from .sequence import Sequencer
from .weights import BUNDLED, read_weights
from .windowing import CONTEXT_FRAMES

KEPT_FRAMES = CONTEXT_FRAMES + 2


class Generator:
    """The model and its text encoder, loaded once. `model` and `encoder` default to the bundled ones.

    `device`, "cpu" or "cuda", is the model's. The encoder is quantised for the CPU, and runs once a prompt.
    Styles are looked for among the bundled ones, and then in `style_folders`.
    """

    def __init__(
        self,
        model: Path | None = None,
        encoder: Path | None = None,
        threads: int | None = None,
        device: str = "cpu",
        style_folders: Sequence[Path] = (),
    ) -> None:
        weights = read_weights(model)
        self._lineage, self._style_folders = lineage(model or BUNDLED), (lora.BUNDLED, *style_folders)
        self._denoisers = Denoisers(weights, threads, device)
        self._interpreter = Interpreter(weights.interpreter) if weights.interpreter else None
        self._weights = weights
        self._encoder = TextEncoder(encoder, threads)
        self._no_words = self._encoder.encode("")

    def styles(self) -> Catalogue:
        """Listed afresh, so that a style which was just trained is there."""
        return Catalogue(self._style_folders, self._lineage)

    def advice(self, request: Request) -> list[str]:
        """A sentence for each prompt that is far from anything that the model was taught."""
        advice = []
        for prompt in dict.fromkeys(segment.prompt for segment in request.segments):
            clauses, nearest = self.read(prompt)
            if not nearest:
                continue
            if self._interpreter and clauses:
                known = self._interpreter.phrasebook.caption(clauses)
                problem = f"The model knows only part of '{prompt}', so the take shows '{known}'"
            else:
                problem = f"The model knows nothing much like '{prompt}', so the take may not match"
            advice.append(f"{problem}. Nearest: {', '.join(map(repr, nearest))}.")
        return advice

    def generate(self, request: Request, on_progress: Callable[[float], None] | None = None) -> list[Clip]:
        """One clip a take, starting at the origin and facing +Z unless its first frame is constrained.

        Constraints are met as nearly as the model can. An exception raised by `on_progress` cancels.
        """
        request, stylings = self._in_plain_words(request), {segment.styling for segment in request.segments}
        mixes = {styling: self.styles().resolve(styling) if styling else [] for styling in stylings}
        words = {segment.prompt: self._encoder.encode(segment.prompt) for segment in request.segments}
        steps_done = count(1)

        def on_step() -> None:
            if on_progress:
                on_progress(next(steps_done) / (request.takes * maker.steps))

        def sampler_for(segment: Segment) -> Sampler:
            return replace(plain, denoiser=self._denoisers.styled(mixes[segment.styling]))

        plain = Sampler(self._denoisers.plain, self._no_words, request.steps, request.guidance, on_step)
        maker = (
            Restyler(request, request.original, self._weights, plain)
            if request.original
            else Sequencer(request, self._weights)
        )
        return [maker.take(number, sampler_for, words) for number in range(request.takes)]

    def read(self, prompt: str) -> Interpretation:
        if not prompt or self._interpreter is None:
            return Interpretation(())
        return self._interpreter.read(self._encoder.encode(prompt))

    def _in_plain_words(self, request: Request) -> Request:
        """A prompt that cannot be read goes to the model as it is."""
        constrained = frames_of(request.constraints, sum(segment.frames for segment in request.segments))
        script, start = [], 0
        for segment in request.segments:
            # Kept motion at either end says nothing about when things happen in between.
            timed = bool(constrained[start : start + segment.frames][KEPT_FRAMES:-KEPT_FRAMES].any())
            timed |= request.original is not None
            if self._interpreter and (clauses := self.read(segment.prompt).clauses):
                script += scripted(segment, clauses, self._interpreter.phrasebook, timed)
            else:
                script.append(segment)
            start += segment.frames
        return replace(request, segments=tuple(script))
