"""The dancers' feet, put on the same beats so that one's step makes room for the other's."""

import numpy as np

from ..constraints.meetings import Meeting
from ..hands.rigid import Rigid
from ..motion import quat
from ..motion.arrays import LEVEL, UP, Array, cross
from ..motion.signals import blur, smoothstep
from ..rigs.stance import middle, upright
from ..staging.blocking import direction
from .box_step import beats_in, footprints, pelvis_path
from .clasps import Pair
from .performer import Performer
from .spacing import hold_distance

# Of a beat, when a foot leaves the floor and when it lands; and shares of the leg.
_LEAVES, _LANDS = 0.12, 0.88
_LIFT, _SINK, _SWAY = 0.03, 0.02, 0.035
_POISE = 0.8  # the share of the trunk's own motion that the hold takes out
_TOE_OUT_RAD, _HEEL_RAD = np.radians([8, 12])


def box_step(pair: Pair, meeting: Meeting) -> None:
    """A kept dancer has its own steps, which the other only follows."""
    if any(each.is_kept for each in pair):
        return
    count = beats_in(meeting.step, (meeting.last + 1 - meeting.first) / pair[0].fps)
    prints = footprints(
        meeting.places,
        meeting.leader,
        count,
        min(each.size.scale for each in pair),
        hold_distance(pair[0].size, pair[1].size),
    )
    for number, each in enumerate(pair):
        _dance(each, meeting, prints[number], "left" if number == meeting.leader else "right")


def _dance(each: Performer, meeting: Meeting, prints: Array, leads: str) -> None:
    (start, first, last, stop), count, leg = meeting.frames, len(prints) - 2, each.size.thigh + each.size.shin
    beats, skeleton = (each.frames - first) / (last - first) * count, each.clip.skeleton
    weights = each.bump(start, first, last, stop - 1)
    path = blur(pelvis_path(prints, np.clip(beats / count, 0, 1)), 0.12 * each.fps)
    ankles, own = {}, each.ankles()
    each.straighten(path[:, 2], _POISE * each.bump(start, (2 * start + first) / 3, (last + 2 * stop) / 3, stop - 1))
    for foot in each.figure.feet:
        sign, moves_first = 1 if foot.side == "left" else -1, foot.side == leads
        width = abs(quat.rotate(upright(skeleton), skeleton.rest[foot.limb.upper] - middle(skeleton, "UpperLeg"))[0])
        stops = prints[[0, *range(2 + (not moves_first), count + 2, 2)]]
        places = np.insert(
            stops[:, :2] + sign * 1.1 * width * direction(stops[:, 2] + np.pi / 2), 1, each.size.ankle, axis=1
        )
        places[:, 1] += each.floor_at(start)
        turns = quat.multiply(quat.from_heading(stops[:, 2] + sign * _TOE_OUT_RAD), upright(skeleton))
        # A step before the first beat and one after the last join it to the take's own feet.
        settling = (first - start) / (last - first) * count / 2
        swings = [
            (-settling * (1 + moves_first), settling),
            *((beat, 1.0) for beat in range(not moves_first, count, 2)),
        ]
        swings.append((count + settling * (not moves_first) * 0.95, settling * 0.95))
        targets = [*(Rigid(*each) for each in zip(turns, places, strict=True)), own[foot.side].at(stop - 1)]
        ankle, arcs = own[foot.side].at(np.minimum(each.frames, start)), np.zeros(len(beats))
        for (begins, lasts), target in zip(swings, targets, strict=True):
            shares = np.clip(((beats - begins) / lasts - _LEAVES) / (_LANDS - _LEAVES), 0, 1)
            ankle, arcs = ankle.towards(target, smoothstep(shares, 0.05, 0.95)), arcs + np.sin(np.pi * shares)
        tipped = quat.from_rotvec(cross(UP, each.forward) * (_HEEL_RAD * arcs)[:, None])
        ankle = Rigid(
            quat.multiply(tipped, ankle.rotation),
            ankle.position + np.outer(arcs, (_LIFT * leg + 0.2 * each.size.toes) * UP),
        )
        ankles[foot.side] = ankle.towards(own[foot.side], (each.frames >= stop - 1) * 1.0)
        each.set_contacts(foot.side, (each.frames >= start) & (each.frames < stop), arcs < 1e-6)

    within = each.bump(first - 0.2 * each.fps, first + 0.2 * each.fps, last - 0.3 * each.fps, last)
    # The weight is over the foot that stays, and the body sinks into the first beat of a bar and rises on the others.
    sway = -np.sin(np.pi * beats) * (1 if leads == "left" else -1) * _SWAY * leg * within
    sink = _SINK * leg * (1 + 0.6 * within * np.cos(2 * np.pi * (beats - 0.7) / 3))
    wanted = np.insert(path[:, :2] + sway[:, None] * direction(path[:, 2] + np.pi / 2), 1, 0.0, axis=1)
    height = each.floor_at(start) + each.size.hip - sink - each.pelvis[:, 1]
    each.move_hips(weights[:, None] * ((wanted - each.pelvis) * LEVEL + np.outer(height, UP)), None, ankles)
