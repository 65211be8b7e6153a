"""What the arms, trunk and head do on tracks of their own, laid over the body's motion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, LEFT, UP, Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, local_rotations, world_pose
from kinetiq_blender.motion.signals import blur, runs, smoothstep
from kinetiq_blender.plan.phases import GESTURES, Phase
from kinetiq_blender.plan.terms import GAITS
from kinetiq_blender.plan.timing import is_open_ended
from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES
from kinetiq_blender.rigs.stance import pair

from ..features import CONTACT_ROLES, CONTACTS, in_pose, pose_of
from ..skeleton import FPS, SKELETON
from .arms import ARM_PARTS, arm_rotations, arms_of
from .poses import RECOIL, Beat, WrittenPose, is_written, leading_side, named_side, pose_for, sign_of, swings_arms
from .signals import Signals

EASE_FRAMES = 4.5
# A pose that is struck or let go is half way there this many frames from the ends of its stretch.
_LEAD_FRAMES = 13
_STRIKES = ("punch", "swing", "stab", "throw", "cast", "catch", "pick_up", "put_down")
_ONE_ARM = (*_STRIKES, *GESTURES, "sport", "handle", "wipe", "reach", "block")
_BOTH_ARMS = (
    "crawl", "climb", "swim", "cartwheel", "handstand", "push_up", "jumping_jack", "flip", "roll", "fall", "die",
    "lie_down", "stretch",
)  # fmt: skip
# With no count, these beat once.
_SINGLE = ("hit", "kick", "lift_leg", "punch", "shoot", "swing", "throw")
_HEAD_ACTIONS = ("look", "nod", "shake_head")
_ARMS = {side: [SKELETON.roles[side + part] for part in ARM_PARTS] for side in SIDES}
_HEAD = [SKELETON.roles["neck"], SKELETON.roles["head"]]
_TRUNK = [SKELETON.roles[role] for role in ("spine", "chest", "neck", "head")]
_MOST_AIMING_PITCH_RAD = np.radians([30, 20, 20, 5])
_HANGING_SHARE = 0.85
_SWING_RAD = 0.36  # of an upper arm, each way, in a usual walk
# A held wrist keeps this share of the arm's own movement, and wanders by this much.
_LIFE_SHARE, _WANDER_M, _WANDER_FRAMES = 0.05, 0.004, 14


class Stretch(NamedTuple):
    """It is made on level ground, which is then raised by `slope` for each metre of the way."""

    phase: Phase
    start: int
    stop: int
    slope: float = 0.0


Act = Callable[[Step, int], Array | None]
"""Gives at most so many frames of a step done standing, or None if a written pose shows it better."""


class Layers:
    """`free` flags, for "left", "right" and "trunk", the frames on which no constraint holds that part."""

    def __init__(self, features: Array, free: dict[str, Array], random: np.random.Generator, loop: bool) -> None:
        self._features, self._random, self._loop = features.copy(), random, loop
        self._free = {part: 1 - smoothstep(blur(1.0 - flags, 3), 0, 0.13) for part, flags in free.items()}
        self._base = pose_of(features)
        self._local = local_rotations(SKELETON, self._base.rotations)
        self._frames, self._posed_until = len(features), set[int]()

    def laid(self, stretches: Sequence[Stretch], act: Act) -> tuple[Array, list[Step]]:
        """The features with every layer, and the steps for which no arm was free."""
        posed, acted, unseen = [], [], []
        for step, spans in _spans(stretches):
            start, stop = spans[0].start, spans[-1].stop
            if swings_arms(step) and spans[0].phase.step.action in GAITS:
                self._swing(step, self._flags(start, stop))
            elif step.action == "lower_arm" and spans[0].phase.step.action in GAITS:
                continue
            elif not (step.pose or is_written(step)) and (source := act(step, stop - start)) is not None:
                acted.append((step, source, start, stop))
            elif pose := pose_for(step):
                posed.append((step, pose, spans))
        self._posed_until = {spans[-1].stop for _, pose, spans in posed if pose.arm and not pose.brief}
        for step, pose, spans in posed:
            self._turn(step, pose, *self._held(step, pose, spans))
        self._let_arms_hang()
        body = self._pose()
        for step, pose, spans in posed:
            unseen += [] if self._place_arms(step, pose, spans, body) else [step]
        for each in acted:
            self._copy(*each)
        return in_pose(self._features, self._pose()), unseen

    def _pose(self) -> Pose:
        """The legs stay where they were, however the pelvis is turned."""
        pose = world_pose(Clip(SKELETON, FPS, self._local, self._base.positions[:, 0]))
        legs = pair(SKELETON, "UpperLeg")
        return Pose(pose.rotations, pose.positions + (self._base.positions - pose.positions)[:, legs].mean(1)[:, None])

    def _let_arms_hang(self) -> None:
        """They turn with the trunk, but hardly tilt with it."""
        chest, arms = SKELETON.roles["chest"], pair(SKELETON, "UpperArm")
        world = self._pose().rotations
        tilt = quat.swing_twist(quat.multiply(world[:, chest], quat.inverse(self._base.rotations[:, chest])), UP)[0]
        back = quat.from_rotvec(-_HANGING_SHARE * quat.to_rotvec(tilt))[:, None]
        collars = world[:, pair(SKELETON, "Shoulder")]
        self._local[:, arms] = quat.multiply(quat.inverse(collars), quat.multiply(back, world[:, arms]))

    def _flags(self, start: int, stop: int) -> Array:
        return (np.arange(self._frames) >= start) & (np.arange(self._frames) < stop)

    def _eased(self, flags: Array, part: str) -> Array:
        return smoothstep(blur(flags.astype(float), EASE_FRAMES), 0.01, 0.99) * self._free[part]

    def _held(self, step: Step, pose: WrittenPose, spans: Sequence[Stretch]) -> tuple[Array, Array]:
        """Flags for the frames in the pose, and how far its beat and its late beat have gone on each."""
        is_kept = is_open_ended(step) or step.timing in ("throughout", "stance")
        is_repeated = (step.count or 1) > 1 or (
            step.lasting and step.action in ("raise_arm", "reach") and not step.seconds
        )
        is_repeated &= pose.beat is None
        lets_go = (pose.brief or pose.beat not in (None, RECOIL) or is_repeated or self._loop) and not is_kept
        if lets_go or not (is_kept or step.pose):
            spans = [each for each in spans if each.phase.asked] or spans
        start, stop = spans[0].start, spans[-1].stop
        lead = min(_LEAD_FRAMES, (stop - start) // 4) if not pose.beat or (pose.arm and not pose.caption) else 0
        is_struck = not is_kept and (step.timing == "after" or step.action != "hold")
        # One pose goes straight into the next, without the arms dropping between them.
        start += -_LEAD_FRAMES // 2 if start in self._posed_until else lead * (start > 0 or is_struck)
        stop -= lead * bool(lets_go)
        flags, frames = self._flags(start, stop), np.arange(self._frames)
        if pose.beat is None:
            if is_repeated and step.action != "hold":
                times = step.count or max(2, round((stop - start) / FPS / 1.6))
                flags &= ((frames - start) / (stop - start) * (2 * times - 1)).astype(int) % 2 == 0
            return flags, np.zeros((2, self._frames))
        first, last = start + lead // 2 * (start > 0), stop - lead // 2 * (stop < self._frames)
        return flags, _beats(pose.beat, step, frames - first, last - first)

    def _turn(self, step: Step, pose: WrittenPose, flags: Array, beat: Array) -> None:
        side, weight = leading_side(step, pose), self._eased(flags, "trunk")
        mirror = np.radians([1, -sign_of(side), -sign_of(side)])
        if pose.steady == 1 and not pose.aimed:
            self._straighten(weight)
        if pose.turn and flags.any():
            weight *= (1 if pose.arm else min(step.size or 1, 1.5)) * self._lacking(pose, mirror, flags)
        beats = pose.beat.turn if pose.beat else {}
        for turns, share in ((pose.turn, weight), (beats, beat[0] * self._free["trunk"])):
            for role, degrees in turns.items():
                joint = SKELETON.roles.get(role, SKELETON.roles.get(side + role, 0))
                turn = quat.from_rotvec(share[:, None] * mirror * degrees)
                self._local[:, joint] = quat.multiply(self._local[:, joint], turn)
                if role == "hips":
                    legs = pair(SKELETON, "UpperLeg")
                    self._local[:, legs] = quat.multiply(quat.inverse(turn)[:, None], self._local[:, legs])
                if lifted := {"Foot": "Toes", "UpperLeg": "Foot"}.get(role):
                    self._features[share > 0.1, CONTACTS.start + CONTACT_ROLES.index(side + lifted)] = 0

    def _straighten(self, weight: Array) -> None:
        """Nobody takes aim doubled over, unless they lie."""
        forward = quat.rotate(self._base.rotations[:, _TRUNK], FORWARD)
        pitch = blur(np.arcsin(-forward[..., 1].clip(-1, 1)), 6)
        back = (
            np.maximum(pitch - _MOST_AIMING_PITCH_RAD, 0) * (weight * (self._base.positions[:, 0, 1] > 0.28))[:, None]
        )
        back = np.diff(back, axis=1, prepend=0)
        self._local[:, _TRUNK] = quat.multiply(self._local[:, _TRUNK], quat.from_axis_angle(LEFT, -back))

    def _lacking(self, pose: WrittenPose, mirror: Array, flags: Array) -> Array | float:
        """The share of the pose's turn that the body does not have already. Seated, it bends for no arm's sake."""
        if pose.arm and "hips" in pose.turn and self._base.positions[flags, 0, 1].mean() < 0.7:
            return 0.0
        top = "chest" if "chest" in pose.turn and pose.arm else list(pose.turn)[-1]
        roles = list(pose.turn)[: list(pose.turn).index(top) + 1]
        wanted = np.sum([pose.turn[role] for role in roles], axis=0) * mirror
        present = blur(quat.to_rotvec(self._base.rotations[:, SKELETON.roles[top]]), FPS / 3)
        return np.clip(1 - present @ wanted / (wanted @ wanted), 0, 1.6)

    def _place_arms(self, step: Step, pose: WrittenPose, spans: Sequence[Stretch], body: Pose) -> bool:
        held, beat = self._held(step, pose, spans)
        arms, is_seen = arms_of(step, pose), False
        for side, arm in arms.items():
            flags = held.copy()
            for each in spans:
                is_lent = step.timing in ("throughout", "stance") or each is not spans[0]
                flags[each.start : each.stop] &= side not in self._busy(step, each, is_lent)
            weight, wrist = self._eased(flags, side), self._base.positions[:, _ARMS[side][-1]]
            wander = blur(self._random.standard_normal((self._frames, 3)), _WANDER_FRAMES) * (not self._loop)
            shift = _LIFE_SHARE * (wrist - blur(wrist, FPS)) * (sign_of(side), 1, 1)
            shift = (shift + _WANDER_M * 2 * _WANDER_FRAMES**0.5 * wander.clip(-0.3, 0.3)) * (pose.on != "floor")
            change = pose.beat if pose.beat and (arm is not pose.other or pose.beat is RECOIL) else Beat(1)
            shift += beat.T @ np.array([change.wrist, change.late_wrist])
            wanted = arm_rotations(body, pose, arm, side, shift, beat[0, :, None] * change.fingers)
            self._blend(_ARMS[side], wanted, weight)
            is_seen |= bool(weight.max() > 0.8)
        return is_seen or not arms

    def _busy(self, step: Step, stretch: Stretch, is_lent: bool) -> Sequence[str]:
        """The arms that the body's own action needs. A pose that `is_lent` comes from outside the phase."""
        phase, start, stop, _ = stretch
        action = phase.step.action
        if action in _BOTH_ARMS and is_lent:
            return SIDES
        if is_lent and action == "idle" and step in phase.layers:
            later = phase.layers[phase.layers.index(step) + 1 :] if step.timing == "after" else phase.layers
            moving = (each for each in later if each.timing == "after" and each != step)
            return [side for each in moving if (pose := pose_for(each)) for side in arms_of(each, pose)]
        if action in (_ONE_ARM if is_lent else _STRIKES) and action not in _HEAD_ACTIONS:
            return active_arms(Signals(self._features[start:stop]), phase.step)
        return ()

    def _copy(self, step: Step, source: Array, start: int, stop: int) -> None:
        start += (stop - start - len(source)) // 3
        body = Signals(source)
        rows = np.clip(np.arange(self._frames) - start, 0, len(source) - 1)
        local = local_rotations(SKELETON, body.pose.rotations)[rows]
        flags = self._flags(start, start + len(source) if start + len(source) < stop else stop)
        if step.track == "head" or step.action in _HEAD_ACTIONS:
            self._blend(_HEAD, local[:, _HEAD], self._eased(flags, "trunk"))
            return
        chest = SKELETON.roles["chest"]
        # A blow or a reach is aimed by the trunk as well.
        self._blend([chest], local[:, [chest]], 0.5 * self._eased(flags, "trunk"))
        for side in active_arms(body, step):
            self._blend(_ARMS[side], local[:, _ARMS[side]], self._eased(flags, side))

    def _swing(self, step: Step, flags: Array) -> None:
        """Each arm swings against its own side's leg, as far as the step's size says."""
        thighs = self._base.positions[:, pair(SKELETON, "LowerLeg"), 2]
        stride = blur(thighs[:, 0] - thighs[:, 1], 1.5)
        stride /= max(np.sqrt(2) * stride[flags].std(), 0.1)
        for side in [each for each in SIDES if named_side(step) in (each, "", "both", "alternate")]:
            upper, elbow = _ARMS[side][1:3]
            bone = self._base.positions[:, elbow] - self._base.positions[:, upper]
            present = np.arctan2(-bone[:, 2], -bone[:, 1])
            wanted = min(_SWING_RAD * (step.size or 1.1) ** 2.4, 1.1) * sign_of(side) * stride
            change = (wanted - (present - present[flags].mean())) * self._eased(flags, side)
            self._local[:, upper] = quat.multiply(quat.from_axis_angle(LEFT, change), self._local[:, upper])

    def _blend(self, joints: list[int], wanted: Array, weight: Array) -> None:
        self._local[:, joints] = quat.slerp(self._local[:, joints], wanted, weight[:, None].repeat(len(joints), 1))


def _beats(beat: Beat, step: Step, frames: Array, span: int) -> Array:
    """(2, frames), from frame numbers that count from the start of the span."""
    hz = beat.hz * (step.pace or 1)
    is_single = not (step.lasting or beat.both_ways) and step.action in _SINGLE
    cycles = step.count or (1 if is_single else max(1, round(span / FPS * hz)))
    time = cycles * np.clip(
        frames / max(min(span - 1, (1 if is_single else 1.4) * cycles / hz * FPS), 1) - 0.15 * is_single, 0, 1
    )
    if beat.both_ways:
        curves = blur(np.column_stack([np.sin(2 * np.pi * time), np.cos(2 * np.pi * time)]), 0.06 * FPS / hz).T
    else:
        share = (
            smoothstep(time % 1, 0, 0.17) * (1 - smoothstep(time % 1, 0.2, 1))
            if beat.sudden
            else np.sin(np.pi * time) ** 2
        )
        if beat.dropped:
            share = smoothstep(time % 1, 0, 0.55) * np.clip((0.76 - time % 1) / 0.14, 0, 1)
        curves = np.array([share, 4 * share * (1 - share)])
    return curves * (min(step.size or 1, 1.3) if step.action != "clap" else 1)


def active_arms(body: Signals, step: Step) -> Sequence[str]:
    if (side := named_side(step)) in SIDES:
        return (side,)
    # How far each wrist gets from hanging, and how much it moves.
    used = [length(body.arm(each) - (0, -0.52, 0)).max() + length(np.ptp(body.arm(each), axis=0)) for each in SIDES]
    return [each for each, use in zip(SIDES, used, strict=True) if side or use > 0.6 * max(used)]


def _spans(stretches: Sequence[Stretch]) -> Iterator[tuple[Step, Sequence[Stretch]]]:
    """Each layer, with each run of stretches that it goes on through. What is lent to later steps comes first."""
    layers = [(*each.phase.layers, *_stilled(each.phase.step)) for each in stretches]
    steps = dict.fromkeys(step for each in layers for step in each)
    for step in sorted(steps, key=lambda step: step.timing not in ("throughout", "stance")):
        for first, stop in runs(np.array([step in each for each in layers])):
            yield step, stretches[first:stop]


def _stilled(step: Step) -> Iterator[Step]:
    still = Step(step.text, "hold", timing="during", lasting=True, pose="arms_down")
    yield from (replace(still, track=word) for word in step.without if word in ("arms", "left_arm", "right_arm"))
