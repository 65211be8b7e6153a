"""Giving drafts their frames, and making of them the prompts, guides and contacts of a request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import ceil

import numpy as np

from ..constraints.limits import MIN_SECONDS
from ..constraints.request import Prompt
from ..constraints.staging import Contact, Handhold, Move, Seat
from ..constraints.types import Constraint, GroundPath, JointTarget
from ..motion.arrays import Array
from ..motion.resample import interpolate
from ..motion.skeleton import Skeleton
from ..plan.postures import idle
from ..plan.types import Plan
from .blocking import Draft

_LEAST_LASTING_S = 0.8
# Up to this much spare time is spent by going more slowly, and not by waiting.
MOST_LEISURE = 1.2
_GUIDE_GAP_S, _FOOT_GAP_S = 0.3, 0.13


def least_seconds(draft: Draft) -> float:
    return max(MIN_SECONDS, min(draft.seconds, _LEAST_LASTING_S) if draft.lasts else draft.haste * draft.seconds)


def frames_for(drafts: Sequence[Draft], frames: int, fps: float) -> list[int]:
    """Spare time goes to what lasts, and what is lacking is taken from each as far as it can be hurried."""
    natural, least = (np.array(each) for each in zip(*((d.seconds, least_seconds(d)) for d in drafts), strict=True))
    natural, lasts = np.maximum(natural, least), np.array([each.lasts for each in drafts])
    spare = frames / fps - natural.sum()
    gives = natural - least + 1e-9 if spare < 0 else lasts * 1.0 if lasts.any() else natural
    seconds = np.maximum(natural + spare * gives / gives.sum(), least)
    ends = np.rint(np.cumsum(seconds) / seconds.sum() * frames).astype(int)
    return np.diff(ends, prepend=0).tolist()


def natural_frames(drafts: Sequence[Draft], fps: float) -> int:
    return ceil(sum(max(each.seconds, MIN_SECONDS) for each in drafts) * fps)


def prompt_for(draft: Draft, frames: int, given: Prompt) -> Prompt:
    """A segment with a plan of one moment, so that the backend has nothing left to time. A look is added later."""
    lead, *others = [each for each in draft.steps if not (each.action == "look" and each.object)] or [idle("standing")]
    text = " and ".join(each.text for each in (lead, *others) if each.text)
    steps = (replace(lead, timing="after"), *(replace(each, timing="during") for each in others))
    return replace(given, text=text, frames=frames, plan=Plan(text, steps) if text else None)


class Schedule:
    """Drafts with their frames. The body may be `resting` on a seat from the start."""

    def __init__(self, drafts: Sequence[Draft], frames: Sequence[int], fps: float, resting: Seat | None = None) -> None:
        self._resting = resting
        self._timed, self._fps = list(zip(drafts, pairwise(accumulate(frames, initial=0)), strict=True)), fps
        self._frames = sum(frames)

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(Move(step, *span) for draft, span in self._timed for step in draft.steps)

    @property
    def contacts(self) -> tuple[Contact, ...]:
        ends: dict[Seat | Handhold | None, tuple[int, int]] = {draft.leaves: span for draft, span in self._timed}
        never = self._frames - 1, self._frames
        entered = [(self._resting, (0, 1))] if self._resting else list[tuple[Seat | Handhold, tuple[int, int]]]()
        entered += [(draft.enters, span) for draft, span in self._timed if draft.enters]
        return tuple(Contact(each, start, stop - 1, *ends.get(each, never)) for each, (start, stop) in entered)

    def guides(self, skeleton: Skeleton) -> tuple[Constraint, ...]:
        points, headings = self._joined("points", 2), self._joined("headings", 1)[:, 0]
        known = np.flatnonzero(~np.isnan(headings))
        found: list[Constraint] = [GroundPath(known, points[known], np.unwrap(headings[known]))] if len(known) else []
        places = {"hips": np.insert(points, 1, self._joined("hips", 1)[:, 0], axis=1)}
        places |= {f"{side}Hand": self._joined("wrists", 3, side) for side in ("left", "right")}
        places |= {f"{side}Foot": self._joined("ankles", 3, side) for side in ("left", "right")}
        for role, values in places.items():
            gap_s = _FOOT_GAP_S if role.endswith("Foot") else _GUIDE_GAP_S
            if role in skeleton.roles and (frames := sorted(self._thinned(~np.isnan(values).any(axis=1), gap_s))):
                found.append(JointTarget(skeleton.names[skeleton.roles[role]], np.array(frames), values[frames]))
        return tuple(found)

    def _joined(self, name: str, width: int, key: str = "") -> Array:
        """(frames, width) one of the drafts' fields, and NaN where it is left open."""
        whole = np.full((self._frames, width), np.nan)
        for draft, (start, stop) in self._timed:
            if (values := getattr(draft, name).get(key) if key else getattr(draft, name)) is not None:
                values = values.reshape(len(values), width)
                at = np.linspace(0, len(values) - 1, stop - start + 1)[1:]
                whole[start:stop] = (
                    values[np.rint(at).astype(int)] if np.isnan(values).any() else interpolate(values, at)
                )
        return whole

    def _thinned(self, known: Array, gap_s: float) -> Iterator[int]:
        """From the last, since that is where a reach ends."""
        last = np.inf
        for frame in np.flatnonzero(known)[::-1].tolist():
            if last - frame >= gap_s * self._fps:
                yield (last := frame)
