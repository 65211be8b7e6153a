"""The mesh-aware stage: one solve that keeps a source's contacts and brings limbs out of the body."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..motion.arrays import EPSILON, Array
from ..motion.clip import Clip
from ..motion.signals import runs, smoothstep
from .problem import SurfaceInput, SurfaceProblem
from .reduced_rig import turns_of
from .schedule import ALONE, WITH_SOURCE
from .time_warp import samples_of

Progress = Callable[[float], None]

# Long clips are solved in overlapping windows, so that memory does not grow with their length.
WINDOW_S, CONTEXT_S = 8.0, 0.6
MOST_ATTEMPTS = 3


def solve_contacts(jobs: Sequence[SurfaceInput], progress: Progress | None = None) -> list[Clip]:
    """Clips with sources. Several are the characters of one take, with the same frames."""
    plans = [SurfaceProblem(job) for job in jobs]
    return [plan.applied(turns) for plan, turns in zip(plans, _turns(plans, progress), strict=True)]


def fix_penetration(job: SurfaceInput, progress: Progress | None = None) -> tuple[Clip, bool]:
    """A clip with no source, and whether penetration is left. It goes on while it gains, so a second call does not."""
    for attempt in range(MOST_ATTEMPTS):
        plan = SurfaceProblem(job)
        if not plan.needed.any():
            return job.clip, False
        (turns,) = _turns([plan], share_of(progress, attempt, MOST_ATTEMPTS))
        if not (turns.any() and (turns := plan.worthwhile(turns)).any()):
            return job.clip, True
        job = replace(job, clip=plan.applied(turns))
    return job.clip, bool(SurfaceProblem(job).needed.any())


def _turns(plans: Sequence[SurfaceProblem], progress: Progress | None) -> list[Array]:
    frames, fps = plans[0].job.clip.frames, plans[0].job.clip.fps
    margin, wraps = round(CONTEXT_S * fps), all(plan.is_cycle for plan in plans)
    needed = np.any([plan.needed for plan in plans], axis=0)
    spans = [part for start, stop in runs(needed) for part in _windows(start, stop, round(WINDOW_S * fps))]
    turns, totals = [np.zeros((frames, len(plan.puppet.joints), 3)) for plan in plans], np.zeros(frames)
    for number, (start, stop) in enumerate(spans):
        times = np.arange(start - margin, stop + margin)
        times = times if wraps else times[(times >= 0) & (times < frames)]
        at = times % (frames - 1) if wraps else times
        if not all(plan.can_move(at) for plan in plans):
            continue
        shares = smoothstep(np.minimum(times - start, stop - 1 - times), -margin / 2 - 1, margin / 2)
        for total, found in zip(turns, _solved(plans, at, share_of(progress, number, len(spans))), strict=True):
            np.add.at(total, at, found * shares[:, None, None])
        np.add.at(totals, at, shares)
    for total in turns:
        total /= np.maximum(totals, EPSILON)[:, None, None]
        if wraps:
            total[-1] = total[0]
    return turns


def share_of(progress: Progress | None, number: int, count: int) -> Progress:
    """For one of `count` equal parts of the work."""
    return lambda share: progress((number + share) / count) if progress else None


def _windows(start: int, stop: int, longest: int) -> list[tuple[int, int]]:
    return list(pairwise(np.linspace(start, stop, -(-(stop - start) // longest) + 1).round().astype(int).tolist()))


def _solved(plans: Sequence[SurfaceProblem], frames: Array, progress: Progress) -> list[Array]:
    """Each character's turns on these frames. Characters take their steps in turn, each against the others' last."""
    samples = samples_of([plan.puppet for plan in plans], frames)
    cast = [plan.actor(frames, samples, plans) for plan in plans]
    rounds = WITH_SOURCE if plans[0].job.source else ALONE
    for number, each in enumerate(rounds):
        progress(number / len(rounds))
        for actor in cast:
            actor.step(each, cast)
    return [turns_of(actor.linkage, actor.descent.correction(samples.clock)) for actor in cast]
