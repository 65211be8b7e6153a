"""The MMCP requests for a generation request, and the takes that their answers make. The host carries the messages.

Options cover a whole request, so each run of prompts that share a styling has requests of its own. They open with the
end of a take so far, as key poses.
"""

import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from math import ceil, isclose
from typing import cast

import numpy as np

from ..constraints.limits import MAX_SEED, MIN_SECONDS
from ..constraints.request import CONTEXT_S, GenerationRequest, Prompt
from ..constraints.stitch import carried_on, ground_frame
from ..constraints.types import Constraint, KeyPoses, frames_of, seen_from, within
from ..errors import KinetiqError
from ..motion.clip import Clip
from ..motion.resample import crop, sample
from ..plan.types import Plan
from ..rigs.placement import place, placement
from .messages import Json, Model
from .request import in_model_space, request_for
from .response import Takes

# A constraint this soon after a run is shown to its request too, so that the motion heads for it.
LOOK_AHEAD_S = 1.0
# A loop that travels more slowly than this ends where it began.
_ON_THE_SPOT_M_S = 0.2


@dataclass(frozen=True)
class _Run:
    """Prompts of one styling, for frames `start` to `stop` - 1."""

    prompts: tuple[Prompt, ...]
    start: int
    stop: int


class ChunkedRequest:
    """While there is a `request`, send it and pass its answer to `receive`. Then `takes` are the result.

    They are raw, and on the model's skeleton. The same answers always lead to the same requests.
    """

    def __init__(self, model: Model, generation: GenerationRequest) -> None:
        self._model, self._whole = model, in_model_space(model, generation)
        self._runs = list(_runs_of(self._whole))
        self._frames_made, self._frames_in_hand, self._warnings = 0, 0, dict[str, None]()
        self._plans = dict[Plan, None]()
        self._pieces = self._split()
        self._piece = next(self._pieces)
        self.request: Json | None = request_for(model, self._piece)
        self.takes = Takes(())

    def progress(self, share: float) -> float:
        """The share of all that is done, from that of the present request."""
        whole, last = self._whole, self._runs[-1]
        frames = whole.frames + self._drafts(last) * (last.stop - last.start)
        return (self._frames_made + share * self._frames_in_hand) / (frames * whole.takes)

    def receive(self, takes: Takes) -> None:
        piece = self._piece
        _check(takes, piece)
        self._warnings |= dict.fromkeys(takes.warnings)
        self._plans |= dict.fromkeys(takes.plans)
        self._frames_made += self._frames_in_hand
        try:
            self._piece = self._pieces.send([replace(take, skeleton=piece.skeleton) for take in takes])
            self.request = request_for(self._model, self._piece)
        except StopIteration as end:
            self.request, self.takes, self._frames_in_hand = None, Takes(end.value, self._warnings, self._plans), 0

    def _split(self) -> Generator[GenerationRequest, list[Clip], list[Clip]]:
        """One request opens all the takes. Each then goes on from its own end."""
        whole, (first, *others) = self._whole, self._runs
        self._frames_in_hand = first.stop * whole.takes
        if not others:
            return (yield whole)
        takes = [crop(take, 0, first.stop) for take in (yield self._piece_for(first, None))]
        for run in others:  # in this order, a server changes its style least often
            self._frames_in_hand = run.stop - run.start
            for number, motion in enumerate(takes):
                seeded = replace(run, prompts=tuple(_reseeded(each, number) for each in run.prompts))
                seed = _seed_from(whole.seed, run.start, number)
                (piece,) = yield replace(self._piece_for(seeded, motion), seed=seed, takes=1)
                if self._drafts(run):
                    closing = self._closing(self._joined(run, motion, piece))
                    (piece,) = yield replace(self._piece_for(seeded, motion, closing), seed=seed, takes=1)
                takes[number] = self._joined(run, motion, piece)
        return takes

    def _drafts(self, run: _Run) -> bool:
        """A loop's last run is made twice: to learn where it ends, and then to be in the opening pose there."""
        whole = self._whole
        is_keyed = frames_of(whole.constraints, whole.frames, KeyPoses)[-1]
        return whole.loop and run.start > 0 and run.stop == whole.frames and not is_keyed

    def _repeated(self, run: _Run) -> int:
        """As a segment of their own, the repeated frames have to be as long as one."""
        return min(run.start, ceil(MIN_SECONDS * self._whole.fps))

    def _joined(self, run: _Run, motion: Clip, piece: Clip) -> Clip:
        return crop(carried_on(motion, piece, self._repeated(run)), 0, run.stop)

    def _closing(self, draft: Clip) -> KeyPoses:
        """The take's opening again, from its last frame on."""
        begun, end = placement(draft), placement(draft, -1)
        if not self._whole.constraints:
            stays = np.hypot(end.x - begun.x, end.z - begun.z) < _ON_THE_SPOT_M_S * draft.seconds
            end = begun if stays else end._replace(heading=begun.heading)
        room = round(self._model.max_seconds * draft.fps) - draft.frames + 1
        room += self._runs[-1].start - self._repeated(self._runs[-1])
        opening = crop(draft, 0, min(round(CONTEXT_S * draft.fps), room))
        return KeyPoses(np.arange(opening.frames) + draft.frames - 1, place(opening, end))

    def _piece_for(self, run: _Run, motion: Clip | None, closing: KeyPoses | None = None) -> GenerationRequest:
        """The frames before and after the run are segments with no prompt, so the prompts keep their own timing."""
        whole, repeated = self._whole, self._repeated(run)
        first, horizon = run.start - repeated, run.stop + round(LOOK_AHEAD_S * whole.fps)
        near = (within(each, run.start, horizon) for each in (*whole.constraints, *filter(None, [closing])))
        constraints: list[Constraint] = [replace(each, frames=each.frames + repeated) for each in near if each]
        if motion and not whole.original:
            constraints.insert(0, KeyPoses(np.arange(repeated), crop(motion, first, run.start)))
        ahead = max((int(each.frames[-1]) + 1 for each in constraints), default=0) - (run.stop - first)
        segments = len(run.prompts) + bool(repeated) + (ahead > 0)
        if (lacking := round(MIN_SECONDS * segments * whole.fps) - (run.stop - first)) > 0:
            ahead = max(ahead, lacking + (ahead <= 0) * ceil(MIN_SECONDS * whole.fps))
        before, after = ([Prompt("", frames)] if frames > 0 else [] for frames in (repeated, ahead))
        prompts, seen = (*before, *run.prompts, *after), ground_frame(motion, first)
        original = None
        if whole.original:
            frames = np.arange(sum(prompt.frames for prompt in prompts))
            keyed = KeyPoses(frames, sample(whole.original, frames + float(first)))
            original = cast(KeyPoses, seen_from(keyed, *seen)).poses
        return replace(
            whole,
            prompts=prompts,
            constraints=tuple(seen_from(each, *seen) for each in constraints),
            loop=False,
            styling=whole.styling_of(run.prompts[0]),
            original=original,
        )


def _runs_of(generation: GenerationRequest) -> Iterator[_Run]:
    stop = 0
    for _, group in groupby(generation.prompts, generation.styling_of):
        prompts = tuple(group)
        start, stop = stop, stop + sum(prompt.frames for prompt in prompts)
        yield _Run(prompts, start, stop)


def _reseeded(prompt: Prompt, take: int) -> Prompt:
    """To the server each take is now a first one, so they would all draw the same noise."""
    return prompt if prompt.seed is None else replace(prompt, seed=_seed_from(prompt.seed, take))


def _seed_from(*numbers: int) -> int:
    return zlib.crc32(" ".join(map(str, numbers)).encode()) & MAX_SEED


def _check(takes: Takes, asked: GenerationRequest) -> None:
    if len(takes) != asked.takes:
        raise KinetiqError(f"The backend sent {len(takes)} takes, not {asked.takes}. Ask for one at a time.")
    for take in takes:
        if (take.skeleton.names, take.skeleton.parents) != (asked.skeleton.names, asked.skeleton.parents):
            raise KinetiqError("The backend sent motion for another skeleton. Try again, or use another backend.")
        if take.frames != asked.frames or not isclose(take.fps, asked.fps, rel_tol=1e-3):
            raise KinetiqError(
                f"The backend sent {take.frames} frames at {take.fps:g} fps, not {asked.frames} at {asked.fps:g}. "
                "Try again, or use another backend."
            )
