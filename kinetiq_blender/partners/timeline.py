"""Two characters' drafts, kept in step: both begin each stretch on the same frame."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from ..constraints.limits import MIN_SECONDS
from ..staging.blocking import Blocking, Draft
from ..staging.schedule import MOST_LEISURE, frames_for, least_seconds


class Stretch(NamedTuple):
    """Each character's `drafts`, and the one with which it waits for the other, after them or else before."""

    drafts: Sequence[Sequence[Draft]]
    waits: Sequence[Draft]
    waits_first: bool

    @property
    def whole(self) -> Draft:
        seconds = max(sum(max(each.seconds, MIN_SECONDS) for each in drafts) for drafts in self.drafts)
        least = max(sum(map(least_seconds, drafts)) for drafts in self.drafts)
        return Draft((), seconds, haste=least / seconds)


class Timeline:
    """`timed` has each character's drafts with their frames, up to frame `now`. One that is kept has none."""

    def __init__(self, blockings: Sequence[Blocking], fps: float, kept: int | None) -> None:
        self._blockings, self._fps, self._kept = blockings, fps, kept
        self._done, self._pending = [0, 0], list[Stretch]()
        self._waits = [each.wait(MIN_SECONDS) for each in blockings]
        self.timed: tuple[list[tuple[Draft, int]], ...] = [], []
        self.starts = [0]

    @property
    def now(self) -> int:
        return self.starts[-1]

    @property
    def mark(self) -> int:
        """The next stretch's place in `starts`."""
        return len(self.starts) - 1 + len(self._pending)

    @property
    def natural_frames(self) -> int:
        return ceil(sum(each.whole.seconds for each in self._pending) * self._fps)

    @property
    def least_frames(self) -> int:
        return ceil(sum(least_seconds(each.whole) for each in self._pending) * self._fps - 1e-6)

    def close(self, waits_first: bool = False) -> None:
        """What both have been given since the last one is a stretch."""
        drafts = [each.drafts[done:] for each, done in zip(self._blockings, self._done, strict=True)]
        if self._kept is not None:
            drafts[self._kept] = []
        before, self._waits = self._waits, [each.wait(MIN_SECONDS) for each in self._blockings]
        self._done = [len(each.drafts) for each in self._blockings]
        if any(drafts):
            self._pending.append(Stretch(drafts, before if waits_first else self._waits, waits_first))

    def settle(self, frames: int) -> None:
        """Give the open stretches these frames, which are at least `least_frames`. Spare time is spent waiting."""
        if (spare := (frames - self.natural_frames) / self._fps) >= MIN_SECONDS or (frames and not self._pending):
            idle = [[replace(each, seconds=spare, lasts=False)] for each in self._waits]
            self._pending.append(Stretch(idle, self._waits, False))
        shares = frames_for([each.whole for each in self._pending], frames, self._fps) if self._pending else []
        for stretch, share in zip(self._pending, shares, strict=True):
            for number in {0, 1} - {self._kept}:
                drafts = [replace(each, lasts=False) for each in stretch.drafts[number]]
                seconds = sum(each.seconds for each in drafts)
                if not drafts or share / self._fps > max(MOST_LEISURE * seconds, seconds + MIN_SECONDS):
                    drafts.insert(0 if stretch.waits_first else len(drafts), stretch.waits[number])
                self.timed[number].extend(zip(drafts, frames_for(drafts, share, self._fps), strict=True))
            self.starts.append(self.now + share)
        self._pending = []
