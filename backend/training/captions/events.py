"""Finding the things that happen once: a jump, a kick, sitting down. Lengths are metres, and times frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.signals import gaussian, runs
from kinetiq_blender.rigs.roles import SIDES

from .body import DIRECTIONS, LONGEST_FLIGHT_FRAMES, Body

HELD_FRAMES = 6
# Kind, postures before, postures after, and the most frames between them. Earlier rows win where they overlap.
POSTURE_CHANGES = (
    ("lie_down", {"standing"}, {"lying"}, 160),
    ("get_up", {"lying"}, {"standing"}, 160),
    ("get_up", {"floor_sitting"}, {"standing"}, 100),
    ("lie_back", {"crouching", "kneeling", "floor_sitting"}, {"lying"}, 70),
    ("sit_down", {"standing"}, {"sitting"}, 70),
    ("stand_up", {"sitting"}, {"standing"}, 70),
    ("sit_on_floor", {"standing"}, {"floor_sitting"}, 90),
    ("kneel_down", {"standing"}, {"kneeling", "all_fours"}, 50),
    ("crouch_down", {"standing"}, {"crouching"}, 30),
    ("rise", {"crouching", "kneeling", "all_fours"}, {"standing"}, 50),
    ("bend_over", {"standing"}, {"bent"}, 30),
    ("straighten", {"bent"}, {"standing"}, 30),
)


@dataclass(frozen=True)
class Event:
    """`kind` names a set of wordings, and `side` fills their blank."""

    kind: str
    start: int
    stop: int
    side: str = ""


def find_events(body: Body) -> list[Event]:
    """In order of time. Where two readings cover the same frames, the finder listed first is believed."""
    finders = (_flips, _jumping_jacks, _kicks, _hops, _jumps, _dips, _posture_changes, _strikes, _waves, _raised_limbs)
    events, taken = [], np.zeros(len(body.speed), bool)
    for event in (event for finder in finders for event in finder(body)):
        start, stop = max(event.start, 0), min(event.stop, len(taken))
        if taken[start:stop].mean() < 0.5:
            taken[start:stop] = True
            events.append(Event(event.kind, start, stop, event.side))
    return sorted(events, key=lambda event: event.start)


def _held(flags: Array, frames: int = HELD_FRAMES) -> list[tuple[int, int]]:
    return [(start, stop) for start, stop in runs(flags) if stop - start >= frames]


def _flips(body: Body) -> Iterator[Event]:
    for start, stop in _held(body.posture == "inverted", 3):
        on_hands = body.heights("Hand")[:, start:stop].min() < 0.2
        if stop - start > 40:
            kind = "handstand"
        elif on_hands and body.labelled("cartwheel"):
            kind = "cartwheel"
        elif body.at("hips")[start:stop, 1].max() < 0.8:
            kind = "roll"
        else:
            kind = "backflip" if body.chest_upward[max(start - 4, 0)] > 0.3 else "flip"
        yield Event(kind, start - 18, stop + 18)


def _jumping_jacks(body: Body) -> Iterator[Event]:
    if body.labelled("jack"):
        astride = length(body.at("leftFoot") - body.at("rightFoot")) > 0.45
        bouncing = gaussian(np.abs(np.gradient(body.at("hips")[:, 1])), 5) > 0.012
        for start, stop in _held(astride & bouncing & (body.heights("Hand").min(axis=0) > 1.4), 2):
            yield Event("jumping_jack", start - 12, stop + 12)


def _kicks(body: Body) -> Iterator[Event]:
    if not body.labelled("kick", "geri"):
        return
    least_height = 0.22 if body.labelled("soccer") else 0.45
    for number, side in enumerate(SIDES):
        leg = body.at(f"{side}Foot") - body.at(f"{side}UpperLeg")
        struck = (length(leg) > 0.68) & ((leg[:, 2] > 0.3) | (np.abs(leg[:, 0]) > 0.4))
        lifted = body.heights("Foot")[number] - body.heights("Foot")[1 - number] > least_height - 0.1
        for start, stop in _held(lifted, 3):
            running = body.speed[start:stop].mean() > 1.3 and not body.labelled("soccer", "jump")
            if (
                not running
                and struck[start:stop].any()
                and body.speed_of(f"{side}Foot")[max(start - 5, 0) : stop].max() > 2.5
            ):
                kind = "kick_ball" if body.labelled("soccer") else "kick"
                airborne = (body.clearance[1 - number, start:stop] > 0.2).any()
                yield Event("jump_kick" if airborne else kind, start - 10, stop + 10, side)


def _hops(body: Body) -> Iterator[Event]:
    """Hops leave the floor too briefly to be found as jumps."""
    if not body.labelled("hop on", "one foot"):
        return
    bouncing = gaussian(np.abs(np.gradient(body.at("hips")[:, 1])), 5) > 0.008
    for number, side in enumerate(SIDES):
        tucked = gaussian(body.heights("Foot")[1 - number] - body.heights("Foot")[number], 3) > 0.06
        for start, stop in _held(tucked & bouncing, 30):
            yield Event("hop", start - 8, stop + 8, side)


def _jumps(body: Body) -> Iterator[Event]:
    hips = body.at("hips")[:, 1]
    for start, stop in _held(body.clearance.min(axis=0) > 0.035, 5):
        before, after = max(start - 2, 0), min(stop + 1, len(hips) - 1)
        running = body.speed[max(start - 10, 0)] > 1.5
        rise = hips[start:stop].max() - max(hips[before], hips[after])
        if stop - start > LONGEST_FLIGHT_FRAMES or rise < (0.11 if running else 0.05) or hips[start:stop].max() < 0.95:
            continue
        travel = body.track.positions[after] - body.track.positions[before]
        left, _, forward = quat.rotate(quat.from_heading(-body.track.headings[before]), travel)
        turn = body.track.headings[min(after + 8, len(hips) - 1)] - body.track.headings[max(before - 8, 0)]
        lowest = body.clearance[:, max(start - 8, 0) : stop + 8].min(axis=1)
        if running:
            kind, side = "leap", ""
        elif np.ptp(lowest) > 0.08:
            kind, side = "hop", SIDES[lowest.argmin()]
        elif abs(turn) > np.radians(110):
            kind, side = "jump_turn", ""
        elif np.hypot(left, forward) < 0.22:
            kind, side = "jump_up", ""
        else:
            direction = DIRECTIONS[round(np.arctan2(left, forward) / (np.pi / 2)) % 4]
            kind, side = ("jump_side", direction) if direction in SIDES else (f"jump_{direction}", "")
        # The crouches before and after belong to the jump.
        standing = np.flatnonzero(body.posture == "standing")
        sinks = standing[(standing < start - 8) & (standing > start - 45)].max(initial=-1)
        risen = standing[(standing > stop + 8) & (standing < stop + 45)].min(initial=len(hips))
        yield Event(kind, sinks - 5 if sinks >= 0 else start - 14, risen + 3 if risen < len(hips) else stop + 12, side)


def _dips(body: Body) -> Iterator[Event]:
    """Down from standing and straight up again."""
    standing = _held(body.posture == "standing", 3)
    for (_, start), (stop, _) in pairwise(standing):
        postures = set(body.posture[start:stop]) - {"between"}
        if not postures or not postures <= {"bent", "crouching", "kneeling"} or stop - start > 100:
            continue
        hands = body.heights("Hand")[:, start:stop].min(axis=1)
        if body.labelled("pick", "scoop", "lift") and hands.min() < 0.5:
            yield Event("pick_up", start - 8, stop + 8, "" if np.ptp(hands) < 0.12 else SIDES[hands.argmin()])
        elif body.labelled("duck under"):
            yield Event("duck", start - 8, stop + 8)
        elif stop - start < 60 and body.speed[start:stop].mean() < 0.3 and not body.labelled("lunge"):
            yield Event("squat" if "crouching" in postures else "bend_and_rise", start - 8, stop + 8)


def _posture_changes(body: Body) -> Iterator[Event]:
    for kind, before, after, longest in POSTURE_CHANGES:
        ends = [stop for _, stop in _held(np.isin(body.posture, list(before)), 3)]
        previous = 0
        for arrival, stop in _held(np.isin(body.posture, list(after))):
            left_at = max((end for end in ends if previous < end <= arrival), default=None)
            previous = stop
            if left_at is not None and arrival - left_at <= longest:
                fell = kind.startswith("lie") and body.labelled("fall", "death", "slip")
                yield Event("fall" if fell else kind, left_at - 10, arrival + 10)


def _strikes(body: Body) -> Iterator[Event]:
    for side in SIDES:
        arm, speed = body.at(f"{side}Hand") - body.at(f"{side}UpperArm"), body.speed_of(f"{side}Hand")
        if body.labelled("throw", "pitch") and not body.labelled("punch"):
            other = body.heights("Hand")[1 - SIDES.index(side)]
            overarm = (arm[:, 1] > -0.05) & (body.at(f"{side}Hand")[:, 1] > other + 0.1)
            for start, stop in _held(overarm & (speed > 3.2) & (np.gradient(arm[:, 2]) > 0.04), 1):
                yield Event("throw", start - 25, stop + 18, side)
        if body.labelled("boxing", "punch", "jab", "duki"):
            for start, stop in _held((length(arm[:, ::2]) > 0.44) & (arm[:, 1] > -0.28) & (arm[:, 2] > 0.2), 1):
                if speed[max(start - 6, 0) : stop].max() > 1.6:
                    yield Event("punch", start - 7, min(stop, start + 10) + 7, side)


def _waves(body: Body) -> Iterator[Event]:
    if not body.labelled("wave", "waving", "greet", "hello", "bye"):
        return
    raised = body.heights("Hand") > body.heights("UpperArm") - 0.18
    for number, side in enumerate(SIDES):
        across = body.at(f"{side}Hand")[:, 0]
        sway = across - gaussian(across, 5)
        for start, stop in _held(raised[number], 20):
            swings = np.sign(sway[start:stop][np.abs(sway[start:stop]) > 0.01])
            if np.count_nonzero(np.diff(swings)) >= max(3, (stop - start) / 18):
                both = raised[1 - number, start:stop].mean() > 0.6
                yield Event("wave_both" if both else "wave", start - 8, stop + 8, "" if both else side)


def _raised_limbs(body: Body) -> Iterator[Event]:
    standing = body.posture == "standing"
    arms = np.array([body.at(f"{side}Hand") - body.at(f"{side}UpperArm") for side in SIDES])
    overhead, lowered = arms[..., 1] > 0.33, arms[..., 1] < -0.1
    level = np.abs(arms[..., 1]) < 0.18
    outward, ahead = level & (arms[..., 0] * [[1], [-1]] > 0.44), level & (arms[..., 2] > 0.44)
    poses = [
        ("raise_arms", "", overhead.all(axis=0), 6),
        ("spread_arms", "", outward.all(axis=0), 14),
        ("reach_both", "", ahead.all(axis=0), 12),
    ]
    for number, side in enumerate(SIDES):
        one_leg = (body.clearance[number] > 0.22) & (body.clearance[1 - number] < 0.04) & (body.speed < 0.3)
        poses += [
            ("raise_leg", side, one_leg, 20),
            ("raise_arm", side, overhead[number] & lowered[1 - number], 6),
            ("reach", side, ahead[number] & lowered[1 - number], 10),
            ("point_aside", side, outward[number] & lowered[1 - number], 10),
        ]
    for kind, side, flags, frames in poses:
        for start, stop in _held(flags & standing, frames):
            yield Event(kind, start - 14, stop + 12, side)
