"""Hold planted feet, hands and knees still on the ground, and carry the others clear of it."""

from dataclasses import dataclass

import numpy as np

from ...motion import quat
from ...motion.arrays import EPSILON, LEVEL, Array, length, unit
from ...motion.kinematics import Pose
from ...motion.signals import (
    accumulate,
    blur,
    bridge,
    envelope,
    gaussian,
    hysteresis,
    inside,
    runs,
    smoothstep,
    to_frames,
    to_steps,
    widen,
)
from ...solve.two_bone_ik import Limb, bones, reach, turn
from ..contact_points import ContactPoints
from ..ground_query import FLOATING_M, GroundQuery, Stances
from ..limbs import Extremity, Foot
from ..settings import LockSettings
from .foot_roll import lift_heel

_PELVIS_EASE_S = 0.14
_MOST_PELVIS_DROP_M = 0.15
_STRAIGHTENING = 0.6
_EASY_REACH = 0.994
_SWING_EASE_S = 0.07
_LIFT_OFF_S = 0.06
_SWING_SPEED_M_S = 0.2
_STEP_S = 0.25
_MOST_HELD_M = 0.09
_MOST_HELD_ALONE_M = 0.25
_EDGE_DROP_M = 0.015
_LANDING_S = 0.07
_LANDED_M = 0.002
_MOST_HOVER_M = 0.015
_KNEE_EASE_S = 0.04
_GIVE_M = 0.002
_MEANT_BACKWARD = np.radians(30)  # the joint limits have had their say by now
_SWING_GIVE = 2.0
_LONE_EDGE_DROP_M = 0.055
_GENTLE_M = 0.008
_RUNNING_M_S = 1.9
_ROUND_TOLERANCES = (1.0, 2.0, 2.0)
_HEIGHT_TOLERANCE_M = 0.003
_SLIP_TOLERANCE_M_S = 0.005
# In three of four captured running flights, the lower sole stays about this far up or more.
_FLIGHT_CLEARANCE_M = 0.03
_LEAPING_M_S = 1.0  # if a foot is slower throughout, the gap between two stances is no flight
_TAKE_OFF_S = 0.033
_LIFT_ROUNDS = 4
_LIFT_EASE_S = 0.04
_LIFT_OVERSHOOT = 1.3


@dataclass(frozen=True, eq=False)
class Lock:
    """`holds` is false to correct heights alone, and `moves_pelvis` false to leave all but the `extremities` be.

    A stance keeps its place on the frames that `anchored` marks. Without one, it is held amid its slide.
    """

    query: GroundQuery
    settings: LockSettings
    extremities: tuple[Extremity, ...]
    anchored: Array
    holds: bool = True
    moves_pelvis: bool = True

    def apply(self, pose: Pose, stances: Stances) -> None:
        query = self.query
        busy = [
            each
            for each in self.extremities
            if isinstance(each, Foot) or self._meets(pose, each.points, stances[each.role])
        ]
        spans = [longest_span(pose, each.limb) for each in busy]
        kneeling = [
            each
            for each in busy
            if isinstance(each, Foot)
            and (query.ground.is_level or stances[each.knee_role].any())  # a shin near a stair is not kneeling
            and self._meets(pose, each.knee, stances[each.knee_role])
        ]
        supported = np.any([to_steps(stance) for stance in stances.values()], axis=0)
        flying = to_frames(~supported)
        if not query.figure.has_skin and flying.any():
            flying = self._skimming(pose, stances, flying)
        may_drop = _MOST_PELVIS_DROP_M * query.figure.leg_scale
        # Skin near a joint follows both bones, so a further round takes up what the last one's turns disturbed.
        for done, tolerance in enumerate(_ROUND_TOLERANCES):
            targets = [self._target(pose, each, stances[each.role], flying) for each in busy]
            moves = [target - pose.positions[:, each.limb.end] for each, target in zip(busy, targets, strict=True)]
            if not kneeling and all(self._is_done(move / tolerance) for move in moves):
                break
            if not done and self.holds and self.moves_pelvis:
                free = ~widen(self.anchored, round(_PELVIS_EASE_S * query.fps))
                for number, (each, span) in enumerate(zip(busy, spans, strict=True)):
                    stance = stances[each.role]
                    if isinstance(each, Foot) and lift_heel(query, each, pose, targets[number], span, stance & free):
                        targets[number] = self._target(pose, each, stance, flying)
            knees = [self._knee_target(pose, each, stances[each.knee_role]) for each in kneeling]
            if self.moves_pelvis:
                may_drop -= lower_to_reach(query, pose, busy, targets, spans, stances, may_drop)
                self._rest_on_knees(pose, kneeling, knees, stances)
            for each, target, span in zip(busy, targets, spans, strict=True):
                reach_softly(query, pose, each.limb, target, span, stances[each.role])
            for each, knee in zip(kneeling, knees, strict=True):
                self._kneel(pose, each, knee, stances[each.knee_role])

    def feasible(self, pose: Pose, stances: Stances) -> Stances:
        """The stances, less what the legs could not hold without overstretching."""
        kept = {role: stance.copy() for role, stance in stances.items()}
        feet = self.query.figure.feet
        for foot, other in zip(feet, feet[::-1], strict=True):
            self._insert_steps(pose, foot, kept[foot.role], kept[other.role])
            target = self._target(pose, foot, kept[foot.role])
            release_overstretched(self.query, pose, foot.limb, target, kept[foot.role], kept[other.role])
        return kept

    def _skimming(self, pose: Pose, stances: Stances, flying: Array) -> Array:
        """The flights that never clear the floor. Bare joints say too little of a sole to correct any other."""
        figure = self.query.figure
        lower = np.min([self._offset(pose, foot.points, stances[foot.role])[1] for foot in figure.feet], axis=0)
        moves = np.gradient(pose.positions[:, [foot.limb.end for foot in figure.feet]] * LEVEL, axis=0)
        leaping = length(moves).min(axis=1) * self.query.fps > _LEAPING_M_S * figure.leg_scale
        return hysteresis(leaping, flying) & ~hysteresis(lower > _FLIGHT_CLEARANCE_M * figure.size, flying)

    def _is_done(self, move: Array) -> bool:
        size, speed = self.query.figure.size, length(np.diff(move * LEVEL, axis=0)) * self.query.fps
        return bool(np.abs(move[:, 1]).max() < _HEIGHT_TOLERANCE_M * size and speed.mean() < _SLIP_TOLERANCE_M_S * size)

    def _offset(self, pose: Pose, points: ContactPoints, stance: Array) -> tuple[Array, Array]:
        """The move (frames, 3) that plants the points during each stance, and their height (frames,) after it."""
        part = self.query.contact(points, pose)
        offset = -accumulate(part.slip) * self.holds
        offset[:, 1] = -part.lowest
        for start, stop in runs(stance):
            held = offset[start:stop]
            place = held[anchors] if len(anchors := self.anchored[start:stop].nonzero()[0]) else held
            held -= LEVEL * (place.sum(axis=0) / len(place))
            held[:, 1] += self._held_heights(part.lowest[start:stop])
        offset = bridge(offset, stance, self.settings.fade_s * self.query.fps)
        return offset, part.lowest + offset[:, 1]

    def _held_heights(self, heights: Array) -> Array:
        """Zero for most of a stance. In its first and last moments a foot still in the air may stay a little above."""
        figure, usual = self.query.figure, np.sort(heights)[len(heights) // 2]
        if usual > 2 * FLOATING_M * figure.leg_scale:  # a contact that the animator set on a prop
            return np.full(len(heights), usual)
        edge, rise = round(_LANDING_S * self.query.fps), (heights - usual) / figure.size
        down = (rise < _LANDED_M).nonzero()[0]
        rise[min(down[0], edge) : max(down[-1] + 1, len(rise) - edge)] = 0.0
        most = _MOST_HOVER_M if self.query.ground.is_level else _MOST_HOVER_M / 2  # an edge beside it shows the gap
        return np.minimum(np.maximum(rise, 0.0), most) * figure.size

    def _target(self, pose: Pose, extremity: Extremity, stance: Array, flying: Array | bool = False) -> Array:
        figure, fps = self.query.figure, self.query.fps
        offset, height = self._offset(pose, extremity.points, stance)
        target = pose.positions[:, extremity.limb.end] + offset
        swing = _swinging(stance, fps)
        speed = length(np.gradient(target * LEVEL, axis=0)) * fps / figure.leg_scale
        clearance = self.settings.clearance_m * figure.size * swing * smoothstep(speed, 0.0, _SWING_SPEED_M_S)
        airborne = inside(~stance, max(_TAKE_OFF_S * fps - 1, 0.0)) * flying
        clearance = np.maximum(clearance, _FLIGHT_CLEARANCE_M * figure.size * airborne)
        # A foot that needs nothing else may leave the floor as gently as its animator chose.
        gentle = ((height > -_HEIGHT_TOLERANCE_M * figure.size) & (clearance - height < _GENTLE_M * figure.size)).all()
        if not (gentle and self._is_done(offset)):
            offset[:, 1] += _lift(clearance - height, stance, fps)
        return pose.positions[:, extremity.limb.end] + self.query.rounded(offset)

    def _meets(self, pose: Pose, points: ContactPoints, stance: Array) -> bool:
        """Whether a hand or a knee ever has to do with the ground."""
        return bool(stance.any() or self.query.clearance(points, pose).min() < _GENTLE_M * self.query.figure.size)

    def _knee_target(self, pose: Pose, foot: Foot, stance: Array) -> Array:
        offset, height = self._offset(pose, foot.knee, stance)
        offset[:, 1] += np.maximum(-height, 0.0)
        return pose.positions[:, foot.limb.middle] + offset

    def _rest_on_knees(self, pose: Pose, feet: list[Foot], knees: list[Array], stances: Stances) -> None:
        """A thigh cannot shorten, so the pelvis rises until no knee is pressed into the ground."""
        rises = [np.zeros(len(pose.positions))]
        for foot, knee in zip(feet, knees, strict=True):
            thigh = bones(pose, foot.limb)[0]
            steep = smoothstep(-unit(thigh)[:, 1], 0.3, 0.6)
            pressed = stances[foot.knee_role] | (self.query.lowest(foot.knee, pose) < 0)
            rises.append(-height_to_spare(pose.positions[:, foot.limb.upper] - knee, length(thigh)) * steep * pressed)
        self.query.raise_body(pose, envelope(np.max(rises, axis=0), _SWING_EASE_S * self.query.fps))

    def _kneel(self, pose: Pose, foot: Foot, knee: Array, stance: Array) -> None:
        """Aim the thigh at the knee's place, and the shin back at the ankle's."""
        limb, query = foot.limb, self.query
        pull = bridge(knee - pose.positions[:, limb.middle], stance, self.settings.fade_s * query.fps)
        sunk = np.maximum(-query.lowest(foot.knee, pose) - pull[:, 1], 0.0)
        pull[:, 1] += envelope(sunk, _SWING_EASE_S * query.fps)
        thigh, shin = bones(pose, limb)
        swing = quat.between(thigh, thigh + pull)
        moved = quat.rotate(swing, thigh) - thigh
        aim = quat.between(shin, shin - moved)
        turn(pose, limb.upper_joints, limb.upper, swing)
        pose.positions[:, limb.middle_joints] += moved[:, None]
        turn(pose, limb.middle_joints, limb.middle, aim)
        pose.positions[:, limb.end_joints] += (moved + quat.rotate(aim, shin) - shin)[:, None]

    def _insert_steps(self, pose: Pose, foot: Foot, stance: Array, other: Array) -> None:
        """Where a planted foot slides too far to be held in one place, make a step of the quickest part."""
        half = max(1, round(_STEP_S * self.query.fps / 2))
        slip = self.query.contact(foot.points, pose).slip / self.query.figure.leg_scale
        path, speed, alone = accumulate(slip), length(blur(slip, half / 2)), widen(~other, half + 1)[1:]
        waiting = runs(stance)
        while waiting:
            start, stop = waiting.pop()
            strayed = length(path[start:stop] - path[start:stop].mean(axis=0)).max()
            choice = speed[start : stop - 1] * (~alone[start : stop - 1] | (strayed > _MOST_HELD_ALONE_M))
            if strayed > _MOST_HELD_M and choice.any():
                middle = start + int(choice.argmax())
                lift, land = max(start, middle - half + 1), min(stop, middle + half + 1)
                stance[lift:land] = False
                waiting += [part for part in ((start, lift), (land, stop)) if part[1] - part[0] > 1]


def release_overstretched(
    query: GroundQuery, pose: Pose, limb: Limb, target: Array, stance: Array, other: Array
) -> None:
    """Shorten a stance, in place, where holding a foot that lands or leaves would drag the pelvis down."""
    drop = np.maximum(height_to_spare(pose.positions[:, limb.upper] - target, longest_span(pose, limb)), 0.0)
    running = length(np.gradient(pose.positions[:, limb.upper], axis=0) * LEVEL) * query.fps / query.figure.leg_scale
    lone = np.where(running > _RUNNING_M_S, _LONE_EDGE_DROP_M, np.inf)
    for start, stop in runs(stance):
        strain = (drop - np.sort(drop[start:stop])[(stop - start) // 4]) / query.figure.leg_scale
        for edge, inward in ((start, 1), (stop - 1, -1)):
            for frame in range(edge, edge + inward * ((stop - start - 1) // 2), inward):
                helped = other[frame] and other[frame + inward]
                if strain[frame] < (_EDGE_DROP_M if helped else lone[frame] if other[edge] else _LONE_EDGE_DROP_M):
                    break
                stance[frame] = False


def _swinging(stance: Array, fps: float) -> Array:
    """0 in a stance, rising quickly to 1 outside it."""
    return inside(~stance, _LIFT_OFF_S * fps - 1)


def _lift(short: Array, stance: Array, fps: float) -> Array:
    """A smooth rise that makes up every shortfall, and is nothing during a stance."""
    lift = np.zeros(len(short))
    for _ in range(_LIFT_ROUNDS):
        if (missing := np.maximum(short - lift, 0.0) * ~stance).any():
            lift += blur(missing, _LIFT_EASE_S * fps) * ~stance * _LIFT_OVERSHOOT
    return np.maximum(lift, short)


def longest_span(pose: Pose, limb: Limb) -> Array:
    """How far the limb may reach: part of the way to straight, since the last of it makes a knee snap."""
    upper, lower = bones(pose, limb)
    span, full = length(upper + lower), length(upper) + length(lower)
    return np.maximum(span + _STRAIGHTENING * (full - span), _EASY_REACH * full)


def lower_to_reach(
    query: GroundQuery,
    pose: Pose,
    extremities: list[Extremity],
    targets: list[Array],
    spans: list[Array],
    stances: Stances,
    most: float = np.inf,
) -> float:
    """Lower the body smoothly until each planted limb reaches its target within its span. Returns the largest drop."""
    drops = [
        height_to_spare(pose.positions[:, each.limb.upper] - target, span) * stances[each.role]
        for each, target, span in zip(extremities, targets, spans, strict=True)
    ]
    drop = np.clip(np.max(drops, axis=0), 0.0, most)
    if drop.any():
        room = np.maximum(query.clearance(query.figure.torso, pose, drop.max()), 0.0)
        query.raise_body(pose, -np.minimum(envelope(drop, _PELVIS_EASE_S * query.fps), room))
    return float(drop.max())


def reach_softly(query: GroundQuery, pose: Pose, limb: Limb, target: Array, span: Array, stance: Array) -> None:
    """Between stances, a target beyond the limb's span is given up gradually."""
    out = target - pose.positions[:, limb.upper]
    excess = envelope(np.maximum(length(out) - span, 0.0) * ~stance, _SWING_EASE_S * query.fps)
    excess *= _swinging(stance, query.fps)
    upper, lower = (length(bone) for bone in bones(pose, limb))
    distance = length(out) - excess

    # Near straight, a millimetre of reach is degrees of bend. Giving up that millimetre keeps a knee from popping.
    moved = envelope(length(target - pose.positions[:, limb.end]), _SWING_EASE_S * query.fps)
    give = np.minimum(moved, _GIVE_M * query.figure.size)
    bend = np.arccos(np.clip((distance**2 - upper**2 - lower**2) / (2 * upper * lower), -1.0, 1.0))
    eased = np.sqrt(upper**2 + lower**2 + 2 * upper * lower * np.cos(gaussian(bend, _KNEE_EASE_S * query.fps)))
    give = np.where(eased < distance, give * (1 + _SWING_GIVE * _swinging(stance, query.fps)), give)
    distance += give * np.tanh((eased - distance) / np.maximum(give, EPSILON))
    reach(pose, limb, pose.positions[:, limb.upper] + unit(out) * distance[:, None], _MEANT_BACKWARD)


def height_to_spare(out: Array, span: Array) -> Array:
    """How far a hip at `out` from its target could come down before it is within `span` of it."""
    return out[:, 1] - np.sqrt(np.maximum(span**2 - out[:, 0] ** 2 - out[:, 2] ** 2, 0.0))
