"""What happens in a window of a clip, as a short list of clauses."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.signals import runs

from .body import DIRECTIONS, Body
from .events import Event
from .phrasebook import Clause

MAX_CLAUSES = 3
NOTICED_FRAMES = 20
QUIET_M_S = 0.13
# Arm gestures go on beside a gait or a seat, instead of interrupting it.
GESTURES = {"wave", "wave_both", "raise_arm", "raise_arms", "spread_arms", "reach", "reach_both", "point_aside"}
# The speeds in m/s below which a gait is slow, and above which it is fast.
PACES = {
    "walk forward": (0.85, 1.55),
    "walk backward": (0.58, 1.25),
    "run forward": (2.55, 3.9),
}
# The degrees that each word for a turn stands for. What lies between two of them is no good example of either.
TURNS = {"veer": (0, 55), "turn": (65, 120), "about": (150, 215), "circle": (310, np.inf)}
CIRCLING_DEGREES = 215
# Whoever walks there and back covers this much ground each way.
LEAST_LEG_M = 0.8
RESTING = {"standing", "sitting", "floor_sitting", "crouching", "kneeling", "all_fours", "lying", "bent"}


def describe(body: Body, events: Sequence[Event], start: int, stop: int) -> tuple[Clause, ...]:
    """Empty when a few clauses would not tell the truth: an event is cut in half, or too much goes unexplained."""
    timed: list[tuple[int, Clause]] = []
    busy, gesturing, explained = np.zeros((3, stop - start), bool)
    cut = []
    for event in events:
        inside = slice(max(event.start, start) - start, max(min(event.stop, stop) - start, 0))
        frames = len(busy[inside])
        if frames >= min(0.85 * (event.stop - event.start), 75):
            timed.append((inside.start, Clause(event.kind, event.side)))
            (gesturing if event.kind in GESTURES else busy)[inside] = explained[inside] = True
        elif frames > 0.25 * (event.stop - event.start):
            cut.append(event.kind)
    if not set(cut) <= {clause.kind for _, clause in timed}:
        return ()
    has_events = bool(timed)
    activities = body.activity[start:stop]
    for activity in set(activities):
        for first, last in runs((activities == activity) & ~busy):
            clause = _lasting(body, activity, slice(start + first, start + last), gesturing[first:last].any())
            explained[first:last] |= clause is not None or last - first < NOTICED_FRAMES
            if clause is None or last - first < NOTICED_FRAMES:
                continue
            if gesturing[first:last].mean() > 0.3 and clause.kind != "standing":
                timed = [(at, replace(other, meanwhile=other.kind in GESTURES)) for at, other in timed]
                timed.append((first - stop, clause))
            elif clause.kind not in RESTING:
                timed.append((first, clause))
            elif not has_events and (first or last - first > 0.7 * len(busy)):
                stopped = first > NOTICED_FRAMES and " " in activities[first - 1] and clause.kind == "standing"
                timed.append((first, Clause("stop") if stopped else clause))
    clauses = _merged([clause for _, clause in sorted(timed, key=lambda pair: pair[0])])
    return clauses if len(clauses) <= MAX_CLAUSES and explained.mean() > 0.7 else ()


def _lasting(body: Body, activity: str, frames: slice, gesturing: bool) -> Clause | None:
    turn, turn_side = _turn(body.track.headings[frames], travels=activity not in RESTING)
    if turn is None or (turn == "about" and activity not in RESTING and not _comes_back(body.track.positions[frames])):
        return None
    if activity in RESTING:
        if activity == "standing" and turn and turn not in ("veer", "weave"):
            return Clause(turn.replace("circle", "spin") + "_in_place", turn_side)
        quiet = body.energy[frames].mean() < (QUIET_M_S if frames.stop - frames.start > 45 else 2 * QUIET_M_S)
        return Clause(activity) if quiet or gesturing else None
    gait, _, direction = activity.partition(" ")
    if direction not in DIRECTIONS:
        return None
    if direction in ("left", "right"):
        return Clause(f"{gait}_side", direction, turn=turn, turn_side=turn_side)
    slow, fast = PACES.get(activity, (0, np.inf))
    speed = np.percentile(body.speed[frames], 60)
    pace = "_slow" if speed < slow else "_fast" if speed > fast else ""
    return Clause(f"{gait}_{direction}{pace}", turn=turn, turn_side=turn_side)


def _turn(headings: Array, travels: bool) -> tuple[str | None, str]:
    """The word for the turn, which is empty for going straight and None if no word fits, and its side."""
    degrees = np.degrees(headings - headings[0])
    net, side = abs(degrees[-1]), "left" if degrees[-1] > 0 else "right"
    if np.ptp(degrees) < 24:
        return "", ""
    if np.ptp(degrees) > net + 30:
        return "weave", ""
    rates = np.diff(degrees) * np.sign(degrees[-1])
    if travels and len(degrees) > 60 and net > 45 and (rates > 0.4 * rates.mean()).mean() > 0.8:
        return ("circle" if net > CIRCLING_DEGREES else "curve" if net < 150 else None), side
    return next((word for word, (least, most) in TURNS.items() if least <= net <= most), None), side


def _comes_back(path: Array) -> bool:
    away = length(path - path[0])
    return bool(away.max() > LEAST_LEG_M and away.max() - away[-1] > LEAST_LEG_M)


def _merged(clauses: list[Clause]) -> tuple[Clause, ...]:
    """Repeats become one clause, which keeps its side only if they all share it."""
    merged = []
    for _, group in groupby(clauses, key=lambda clause: (clause.kind, clause.turn, clause.turn_side)):
        same = list(group)
        if len({clause.side for clause in same}) > 1 and same[0].kind not in ("punch", "kick", "jump_side", "hop"):
            merged += same
            continue
        side = same[0].side if len({clause.side for clause in same}) == 1 else ""
        lasts = same[0].kind in RESTING or same[0].kind.startswith(("walk", "run", "crawl", "crouch_walk"))
        merged.append(replace(same[0], side=side, times=1 if lasts else len(same)))
    return tuple(merged)
