"""How far apart two people stand, how high their hands meet, and for how long."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..plan.types import Step
from ..staging.proportions import Proportions


class Habit(NamedTuple):
    """`distance` is between the pelvises as they first touch, and `height` that of the wrists over the shoulders.

    Both are in arm's lengths. It takes `reach_s` to make contact, held for `hold_s`, and `release_s` to be done.
    """

    distance: float
    height: float = 0.0
    reach_s: float = 0.0
    hold_s: float = 0.0
    release_s: float = 0.0


# The first six follow CMU's two-person captures, as `benchmarks.partners --captures` measures them. There is no capture
# of the last three, whose figures are model-labelled, and whose distance is the one that they begin from.
HABITS = {
    "talk": Habit(2.0),
    "shake_hands": Habit(1.7, -0.67, 0.65, 1.3, 0.65),
    "high_five": Habit(1.8, 0.48, 0.75, 0.1, 0.8),
    "hand_over": Habit(2.1, -0.4, 0.8, 0.45, 1.1),
    "walk_together": Habit(1.33, -0.9, 0.6, 0.0, 0.6),
    "couple_dance": Habit(1.0, 0.0, 1.0, 0.0, 1.0),
    "hug": Habit(1.35, 0.0, 1.3, 1.6, 1.2),
    "push": Habit(1.4, -0.2, 0.7, 0.1, 1.9),
    "punch": Habit(1.65, 0.1, 0.7, 0.0, 1.7),
}
BLOWS = ("push", "punch")
CLASPS = ("shake_hands", "high_five", "hand_over")
# In arm's lengths: as high and as low as a hand goes with ease, and the least room between two bodies.
HIGHEST, LOWEST, _ROOM = 0.7, -0.75, 0.3
_OF_BLOWS = {"head": 0.2, "chest": -0.27, "waist": -0.65}


def meeting_height(habit: Habit, shoulders: Sequence[float], arms: Sequence[float]) -> float:
    """Each gives way as far as its arm is long. The shorter never has to stretch, and the taller may have to stoop."""
    own = [shoulder + habit.height * arm for shoulder, arm in zip(shoulders, arms, strict=True)]
    most = min(shoulder + min(HIGHEST, habit.height + 0.9) * arm for shoulder, arm in zip(shoulders, arms, strict=True))
    least = max(shoulder + LOWEST * arm for shoulder, arm in zip(shoulders, arms, strict=True))
    return min(max(float(np.average(own, weights=arms[::-1])), least), most)


def reach_at(habit: Habit, body: Proportions, height: float) -> float:
    """From the pelvis to where the hands meet, over the floor."""
    rise = np.clip((height - body.shoulder) / body.arm, LOWEST, HIGHEST)
    share = np.sqrt((1 - rise**2) / (1 - max(habit.height, LOWEST) ** 2))
    return body.arm * min(habit.distance / 2 * share, 1.05)


def bow_for(body: Proportions, drop: float) -> float:
    """The radians by which the back bends to bring the shoulders so far down. The knees do the rest."""
    return float(np.clip(0.9 * drop / (body.shoulder - body.hip), 0, 0.5))


def depth_of(body: Proportions, turn: float = 0.0) -> float:
    """From the pelvis to the skin, so far round from straight ahead."""
    ahead = max(body.front, body.face) if np.cos(turn) > 0 else body.back
    return float(np.hypot(ahead * np.cos(turn), 1.15 * body.walker.radius * np.sin(turn)))


def blow_height(step: Step, attacker: Proportions, victim: Proportions) -> float:
    """Where it is aimed, or as near to that as the arm gets."""
    part = step.height if step.height in _OF_BLOWS else "head" if step.interaction == "punch" else "chest"
    neck = victim.height - victim.shoulder
    wanted = victim.shoulder + (0.42 * neck if part == "head" else _OF_BLOWS[part] * victim.arm)
    wanted = max(wanted, min(victim.shoulder, attacker.shoulder + LOWEST * attacker.arm))
    return min(wanted, attacker.shoulder + 0.6 * attacker.arm)


def hold_distance(first: Proportions, second: Proportions) -> float:
    """Between two dancers in a closed hold."""
    arm = min(first.arm, second.arm)
    least = max(depth_of(first) + depth_of(second), first.toes + second.toes)
    return max(0.9 * HABITS["couple_dance"].distance * arm, least + _ROOM * arm / 3)


def distance_for(step: Step, leader: Proportions, other: Proportions) -> float:
    """At which the two begin, face to face or side by side."""
    kind, bodies = step.interaction or "talk", (leader, other)
    habit, arm = HABITS[kind], (leader.arm + other.arm) / 2
    if kind == "walk_together":
        return max(habit.distance * arm, leader.walker.radius + other.walker.radius + 0.5 * arm)
    least = max(depth_of(leader) + depth_of(other), leader.toes + other.toes)
    if kind in CLASPS:
        height = meeting_height(habit, [each.shoulder for each in bodies], [each.arm for each in bodies])
        bows = sum((b.height - b.hip) / 2 * np.sin(bow_for(b, b.shoulder + LOWEST * b.arm - height)) for b in bodies)
        return max(sum(reach_at(habit, each, height) for each in bodies), least + _ROOM * arm) + bows
    if kind in BLOWS:
        return max(habit.distance * leader.arm + depth_of(other), least + 2 * _ROOM * arm)
    if kind == "couple_dance":  # they step in from there
        return hold_distance(leader, other) + 0.5 * arm
    return max(habit.distance * arm, least + (habit.distance - 0.75) * arm)
