"""The mesh-aware stage: one solve that keeps a source's contacts and brings limbs out of the body."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.filters import runs, smoothstep
from .plan import Job, Plan
from .puppet import turns_of

Progress = Callable[[float], None]

WORKING_FPS = 30.0
WINDOW_S, CONTEXT_S = 10.0, 0.8
# For each round: one in how many of the proxy's points are looked at, one in how many frames, and the damping.
ROUNDS = ((4, 2, 3.0), (4, 2, 3.0), (4, 2, 3.0), (4, 2, 3.0), (1, 2, 5.0), (1, 2, 8.0), (1, 2, 12.0), (1, 2, 20.0))


def resolve(jobs: Sequence[Job], progress: Progress | None = None) -> list[Clip]:
    """Several jobs are the characters of one take, with the same frames, and all have sources."""
    plans = [Plan(job) for job in jobs]
    frames, fps = jobs[0].clip.frames, jobs[0].clip.fps
    every, margin = max(1, round(fps / WORKING_FPS)), round(CONTEXT_S * fps)
    wraps = all(plan.is_cycle for plan in plans)
    needed = np.any([plan.needed for plan in plans], axis=0)
    spans = [part for start, stop in runs(needed) for part in _windows(start, stop, round(WINDOW_S * fps))]
    turns, totals = [np.zeros((frames, len(plan.puppet.joints), 3)) for plan in plans], np.zeros(frames)
    for number, (start, stop) in enumerate(spans):
        times = np.arange(start - margin, stop + margin)
        times = times if wraps else times[(times >= 0) & (times < frames)]
        at = times % (frames - 1) if wraps else times
        shares = smoothstep(np.minimum(times - start, stop - 1 - times), -margin / 2 - 1, margin / 2)
        for total, found in zip(turns, _solved(plans, at, every, share_of(progress, number, len(spans))), strict=True):
            np.add.at(total, at, found * shares[:, None, None])
        np.add.at(totals, at, shares)
    for total in turns:
        total /= np.maximum(totals, 1e-9)[:, None, None]
        if wraps:
            total[-1] = total[0]
    return [plan.applied(total) for plan, total in zip(plans, turns, strict=True)]


def share_of(progress: Progress | None, number: int, count: int) -> Progress:
    """For one of `count` equal parts of the work."""
    return lambda share: progress((number + share) / count) if progress else None


def _windows(start: int, stop: int, longest: int) -> list[tuple[int, int]]:
    edges = np.linspace(start, stop, -(-(stop - start) // longest) + 1).round().astype(int).tolist()
    return list(pairwise(edges))


def _solved(plans: Sequence[Plan], at: Array, every: int, report: Progress) -> list[Array]:
    """Each character's turns on the frames `at`, solved on one in `every` of them."""
    cast = [plan.actor(at[::every], every, plans) for plan in plans]
    frames = np.arange(len(at[::every]))
    for number, (thinning, stride, damping) in enumerate(ROUNDS):
        report(number / len(ROUNDS))
        for actor in cast:
            actor.look(frames[min(number % stride, len(frames) - 1) :: stride], thinning, cast)
            actor.step(damping, cast)
    return [turns_of(actor.linkage, actor.descent.correction(len(at), every)) for actor in cast]
