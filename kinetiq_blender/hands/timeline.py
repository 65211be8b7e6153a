"""Which shape each hand has on each frame of a take, and the way from one shape to the next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..constraints.spans import Span
from ..motion.arrays import UP, Array, length
from ..motion.kinematics import Pose
from ..motion.signals import blur, runs, smoothstep, widen, without_short
from ..plan.hand_shapes import shapes_of
from ..plan.terms import GAITS, HAND_SHAPES
from ..plan.types import Step
from ..rigs.roles import SIDES
from .hand import Hand
from .shapes import shape_of

RELAXED = HAND_SHAPES.index("relaxed")
_OPEN, _GRIP, _TRIGGER, _FIST = map(HAND_SHAPES.index, ("open", "grip", "trigger", "fist"))
# These show only while the arm is up, if it comes up at all.
_GESTURES = ("wave", "point", "clap", "gesture", "raise_arm", "reach", "touch", "move_arm", "cast")
_TAKES, _LETS_GO = ("pick_up", "catch"), ("put_down", "throw")
_FEET = (*GAITS, "kick", "jump", "lift_leg", "tap_foot", "lunge", "kneel", "balance", "turn")
_IDLE = ("idle", "stop", "turn", *GAITS)
# Of the arm's length: how far a raised wrist is from where it would hang.
_RAISED = 0.45
# A second hand joins in if it is this active, against the first: in a gesture, and with a thing.
_AS_ACTIVE, _AS_BUSY = 0.7, 0.88
_SHAPE_S, _READY_S, _BRIEFEST_S = 0.22, 0.4, 0.15
# A hand closes from the little finger to the thumb, and opens the other way round.
_LAGS_S = np.array([0.06, 0.025, 0.0, -0.02, -0.04])
_LIVELINESS = {"relaxed": 1.0, "open": 0.6, "point": 0.25, "thumbs_up": 0.25, "flat": 0.25}
_LEAST_LIVELINESS = 0.12


class Timeline(NamedTuple):
    """For each frame, a place in HAND_SHAPES, and the number of the span that gave it, or -1."""

    shapes: Array
    spans: Array


class _Arm(NamedTuple):
    """In arm's lengths: how far the wrist is from where it would hang, how far out it is, and its speed."""

    lift: Array
    reach: Array
    speed: Array

    def activity(self, span: Span) -> float:
        frames = slice(span.start, span.stop)
        return float(self.lift[frames].mean() + np.ptp(self.lift[frames]) + 0.2 * self.speed[frames].mean())


def timelines(hands: Mapping[str, Hand], pose: Pose, fps: float, spans: Sequence[Span]) -> dict[str, Timeline]:
    """By side. What goes on throughout gives way to a step that needs the hand."""
    frames, arms = len(pose.positions), {side: _arm(hand, pose, fps) for side, hand in hands.items()}
    found = {side: Timeline(np.full(frames, RELAXED), np.full(frames, -1)) for side in hands}
    for number, span in sorted(enumerate(spans), key=lambda each: each[1].start - each[1].stop):
        for side, (name, acts) in _by_side(span, arms).items():
            shapes = _during(span, HAND_SHAPES.index(name), arms[side], fps, acts)
            at = span.start + np.flatnonzero(shapes >= 0)
            found[side].shapes[at], found[side].spans[at] = shapes[shapes >= 0], number
    for side, timeline in found.items():
        _carry_on(timeline, spans, arms[side])
    return found


def angles_along(hand: Hand, shapes: Array, fps: float, loop: bool) -> tuple[Array, Array]:
    """The poses (frames, 5, 4), and how much life (frames,) they have room for."""
    changes = np.flatnonzero(np.diff(shapes)) + 1
    times, names = np.arange(len(shapes)) / fps, [HAND_SHAPES[each] for each in shapes[[0, *changes]]]
    moments = (changes - 0.5) / fps
    if loop and names[-1] != names[0]:
        names, moments = [*names, names[0]], np.r_[moments, times[-1] - _SHAPE_S]
    angles = np.repeat(shape_of(hand, names[0])[None], len(shapes), axis=0)
    for moment, before, after in zip(moments, names, names[1:], strict=False):
        change = shape_of(hand, after) - shape_of(hand, before)
        lags = _LAGS_S * np.sign(change[1:, 1:].sum())
        angles += smoothstep(times[:, None] - moment - lags, -_SHAPE_S / 2, _SHAPE_S / 2)[..., None] * change
    room = np.array([_LIVELINESS.get(name, _LEAST_LIVELINESS) for name in HAND_SHAPES])[shapes]
    return angles, np.full(len(room), room.mean()) if loop else blur(room, _SHAPE_S * fps / 2)


def staggered(weights: Array) -> Array:
    """(frames, 5) from a weight for the whole hand: the little finger leads into a shape, and the thumb out of it."""
    starts = 0.25 * (_LAGS_S - _LAGS_S.min()) / np.ptp(_LAGS_S)
    return np.clip((weights[:, None] - starts) / 0.75, 0, 1)


def _arm(hand: Hand, pose: Pose, fps: float) -> _Arm:
    shoulder, elbow, wrist = (pose.positions[:, each] for each in (hand.arm.upper, hand.arm.middle, hand.arm.end))
    size = max(length(elbow - shoulder)[0] + length(wrist - elbow)[0], 1e-9)
    out = (wrist - shoulder) / size
    speed = length(np.diff(out, axis=0, prepend=out[:1])) * fps
    # To take or leave a thing, a hand goes out or down.
    return _Arm(length(out + UP), length(out[:, ::2]) - wrist[:, 1] / size, speed)


def _by_side(span: Span, arms: Mapping[str, _Arm]) -> dict[str, tuple[str, bool]]:
    """The shape of each hand that the step gives one, and whether that hand acts."""
    (acting, other), sides = shapes_of(span.step), _acting_sides(span, arms)
    shapes = {side: (acting, True) if side in sides else (other, other == acting) for side in arms}
    return {side: each for side, each in shapes.items() if each[0]}


def _acting_sides(span: Span, arms: Mapping[str, _Arm]) -> Sequence[str]:
    """Where the words name no hand, it is the one that a written pose or the motion uses."""
    step = span.step
    named = step.track.removesuffix("_arm") if step.track.endswith("_arm") else step.side
    if named in SIDES and (step.action not in _FEET or step.track != "body"):
        return [named]
    if step.pose:
        return SIDES if named == "both" and not shapes_of(step)[1] else ["left" if step.pose == "shield" else "right"]
    if step.action in _IDLE and (step.prop or step.other_hand_shape):
        return ["right"]
    if named in ("both", "alternate") and not shapes_of(step)[1]:
        return SIDES
    activity = {side: arm.activity(span) for side, arm in arms.items()}
    most = max(activity.values())
    share = 1.0 if shapes_of(step)[1] else 0.0 if step.action in _IDLE else _AS_ACTIVE
    share = max(share, _AS_BUSY) if step.prop or step.action in (*_TAKES, *_LETS_GO) else share
    return [side for side, each in activity.items() if each >= share * most]


def _during(span: Span, shape: int, arm: _Arm, fps: float, acts: bool) -> Array:
    """A shape for each of the span's frames, or -1."""
    step, frames = span.step, slice(span.start, span.stop)
    shapes, ready = np.full(span.stop - span.start, shape), round(_READY_S * fps)
    if acts and step.action in _TAKES:
        moment = int(arm.reach[frames].argmax() if step.action == "pick_up" else arm.lift[frames].argmax())
        shapes[:moment] = -1
        shapes[max(moment - ready, 0) : moment] = _OPEN
    elif acts and step.action in _LETS_GO:
        signal = arm.reach if step.action == "put_down" else arm.speed
        thrown = [each.frame - span.start for each in span.events if step.action == "throw"]
        moments = thrown or [int(signal[frames].argmax())]
        shapes[moments[-1] :] = RELAXED
        for moment in moments:
            shapes[moment : moment + ready] = _OPEN
    elif step.action in _GESTURES and shape not in (_GRIP, _TRIGGER) and arm.lift[frames].max() > _RAISED:
        is_up = widen(arm.lift[frames] > min(_RAISED, 0.7 * arm.lift[frames].max()), round(_SHAPE_S * fps / 2))
        shapes[without_short(~is_up, 2 * _BRIEFEST_S * fps)] = -1
    return shapes


def _carry_on(timeline: Timeline, spans: Sequence[Span], arm: _Arm) -> None:
    """A thing stays in the hand until a step frees it. Any other shape lasts until the arm drops."""
    for start, stop in runs(timeline.spans < 0):
        if not start or (shape := timeline.shapes[start - 1]) == RELAXED:
            continue
        before = spans[timeline.spans[start - 1]].step
        if shape in (_GRIP, _TRIGGER) and _keeps_hold(before):
            ends = [each.start for each in spans if each.stop > start and each.step.action in ("fall", "die")]
            ends += [
                (each.start + each.stop) // 2 for each in spans if each.stop > start and each.step.action == "put_down"
            ]
        else:
            ends = [each.start for each in spans if each.stop > start and each.step.action not in ("idle", "stop")]
            ends += (start + np.flatnonzero(arm.lift[start:stop] < _RAISED)[:1]).tolist()
        end = max(min([stop, *ends]), start)
        timeline.shapes[start:end], timeline.spans[start:end] = shape, timeline.spans[start - 1]


def _keeps_hold(step: Step) -> bool:
    return step.action not in ("climb", "pull", "handle", *_LETS_GO) and step.relation not in ("open", "climb")
