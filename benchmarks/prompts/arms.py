"""States of the left arm, and of both. A hand is its wrist, and lengths are metres on the generator's skeleton."""

import numpy as np
from kinetiq_backend.generator.skeleton import FPS

from kinetiq_blender.motion.arrays import Array, cross, dot, length, unit
from kinetiq_blender.motion.signals import gaussian

from .motion import GROUND, JITTER_SMOOTHING_S, Motion, around, lately, rate, within
from .states import State, both, either, right

POSE_S = 0.2
SKULL_M = 0.08
Range = tuple[float, float]


def _arm(m: Motion) -> Array:
    """From shoulder to hand: outwards, up and ahead. The arm is 0.55 m long."""
    return m.facing(m.span("leftUpperArm", "leftHand"))


def _velocity(m: Motion) -> Array:
    """Of the hand about the hips: outwards, up and ahead."""
    return m.facing(rate(m.span("hips", "leftHand"), JITTER_SMOOTHING_S))


def _speed(m: Motion) -> Array:
    return m.speed_from("hips", "leftHand")


def _elbow_deg(m: Motion) -> Array:
    return m.bend_deg("leftUpperArm", "leftLowerArm", "leftHand")


def _elbow_out(m: Motion) -> Array:
    return m.on_trunk("leftLowerArm")[0] - m.on_trunk("leftHand")[0]


def _in_front(m: Motion) -> Array:
    _, up, ahead = _arm(m)
    return (ahead > 0.17) & (up > -0.47) | (ahead > 0.12) & (_elbow_deg(m) > 50)


def _from_head(m: Motion) -> Array:
    return m.span("head", "leftHand") - SKULL_M * unit(m.span("neck", "head"))


def _reach(m: Motion, hand: str) -> Array:
    return length(m.span("chest", hand) * GROUND)


def _from_bone(m: Motion, start: str, end: str) -> Array:
    bone, hand = m.span(start, end), m.span(start, "leftHand")
    return length(hand - np.clip(dot(hand, bone) / dot(bone, bone), 0, 1)[:, None] * bone)


def _wobble(m: Motion) -> Array:
    """(frames, 3) what is left of the hand's path on the trunk without its slow part."""
    path = m.on_trunk("leftHand").T
    return path - gaussian(path, 0.3 * FPS)


def _to_and_fro(m: Motion, role: str, size: float, seconds: float = 1.0) -> Array:
    """The joint goes much further in this time than it gets."""
    path, half = gaussian(m.on_trunk(role).T, 1), round(seconds * FPS / 2)
    covered = np.concatenate([[0], np.cumsum(length(np.diff(path, axis=0)))])
    start, stop = (np.clip(np.arange(len(m)) + shift, 0, len(m) - 1) for shift in (-half, half))
    far = covered[stop] - covered[start]
    return (far > size) & (far > 1.5 * length(path[stop] - path[start]))


def _rubbing(m: Motion) -> Array:
    """Quick strokes, or slow ones that go on for longer than a hand takes to rise and fall."""
    return _to_and_fro(m, "leftHand", 0.12) | (around(_to_and_fro(m, "leftHand", 0.4, 2.5), 0.7) > 0.95)


def _circling(m: Motion) -> Array:
    """The path sweeps area in one sense, which strokes along a line do not."""
    offset = _wobble(m)
    velocity = rate(offset, 0)
    swept, most = length(around(cross(offset, velocity), 0.4)), around(length(offset) * length(velocity), 0.4)
    return (swept > 0.5 * most) & (most > 0.003)


def _punching(m: Motion) -> Array:
    reach = length(m.span("leftUpperArm", "leftHand") * GROUND)
    _, up, ahead = _arm(m)
    drawn = lately(_elbow_deg(m), 0.4) > 70
    return (reach > 0.37) & within(up, -0.25, 0.3) & (ahead > 0.1) & drawn & (lately(rate(reach, 0), 0.2) > 1.1)


def _box(name: str, out: Range, up: Range, ahead: Range) -> State:
    """The hand within a box on the trunk, from the hips. The neck is 0.58 m up."""
    low, high = np.array([out, up, ahead]).T[..., None]
    return State(name, lambda m: ((low < m.on_trunk("leftHand")) & (m.on_trunk("leftHand") < high)).all(axis=0), POSE_S)


# Where the hand is
DOWN = State("hand down", lambda m: _arm(m)[1] < -0.38, POSE_S)
LIFTED = State("hand above the waist", lambda m: _arm(m)[1] > -0.35, POSE_S)
RAISED = State("hand at shoulder height", lambda m: _arm(m)[1] > -0.15, 0.1)
HIGH = State("hand above the shoulder", lambda m: _arm(m)[1] > 0.08)
OVERHEAD = State("hand overhead", lambda m: m.span("head", "leftHand")[:, 1] > 0.12, 0.1)
IN_FRONT = State("hand in front", _in_front, POSE_S)
REACHING = State("hand reaching ahead", lambda m: _arm(m)[2] > 0.3, 0.1)
POINTING = State("arm out ahead", lambda m: (_arm(m)[2] > 0.36) & (np.abs(_arm(m)[1]) < 0.25), 0.1)
WIDE = State("hand out to the side", lambda m: _arm(m)[0] > 0.3, 0.1)
LEVEL = State("arm level to the side", lambda m: (_arm(m)[0] > 0.4) & (np.abs(_arm(m)[1]) < 0.22), 0.1)
ACROSS = State("hand across the body", lambda m: m.on_trunk("leftHand")[0] < -0.04, 0.1)
TRAILING = State("hand behind the body", lambda m: _arm(m)[2] < -0.12)
LOW = State("hand near the floor", lambda m: m.height("leftHand") < 0.6)
BENT = State("elbow bent", lambda m: _elbow_deg(m) > 60)
FLEXED = State("elbow closed", lambda m: _elbow_deg(m) > 95)
STRAIGHT = State("elbow straight", lambda m: _elbow_deg(m) < 50)
ELBOW_OUT = State("elbow out", lambda m: m.on_trunk("leftLowerArm")[0] > 0.27)
AKIMBO = State("elbow out", lambda m: (_elbow_deg(m) > 55) & (_elbow_out(m) > 0.08) | (_elbow_deg(m) > 95))
FETCHING = LOW | REACHING | WIDE | State("", lambda m: (m.lean_deg > 20) & (_arm(m)[1] < -0.2) & (_arm(m)[2] > 0.1))
FETCHING = FETCHING.named("hand reaching for something")

# What it touches
AT_HEAD = State("hand at the head", lambda m: length(_from_head(m)) < 0.3, POSE_S)
AT_FACE = AT_HEAD & State("before the face", lambda m: dot(_from_head(m), m.gaze) > 0.05)
BY_FACE = State("hand up by the face", lambda m: length(_from_head(m)) < 0.42, POSE_S) & BENT
ON_HEAD = AT_HEAD & State("on top", lambda m: dot(_from_head(m), m.trunk_axes[1]) > -0.02)
SALUTING = AT_HEAD & ELBOW_OUT & State("at the brow", lambda m: within(_from_head(m)[:, 1], -0.15, 0.12))
AT_BELLY = _box("hand at the belly", (-0.16, 0.18), (0.0, 0.36), (0.05, 0.27))
AT_CHEST = _box("hand at the chest", (-0.2, 0.28), (0.27, 0.56), (0.0, 0.27))
ON_HIP = _box("hand on the hip", (0.08, 0.3), (0.02, 0.3), (-0.18, 0.13)) & AKIMBO
IN_POCKET = _box("hand at the pocket", (0.05, 0.24), (-0.07, 0.2), (-0.02, 0.2))
IN_POCKET &= State("elbow eased", lambda m: _elbow_deg(m) > 30)
BEHIND_BACK = _box("hand behind the back", (-0.15, 0.18), (-0.1, 0.35), (-0.35, -0.07))
FOLDED = both(_box("", (-0.3, 0.05), (0.14, 0.52), (0.03, 0.3)) & BENT).named("arms folded")
GUARD = (_box("", (-0.15, 0.35), (0.27, 0.8), (0.05, 0.5)) & BENT).named("fist up in guard")
ON_KNEE = State("hand on the knee", lambda m: m.distance("leftHand", "leftLowerLeg") < 0.25, POSE_S)
ON_THIGH = State("hand on the thigh", lambda m: _from_bone(m, "leftUpperLeg", "leftLowerLeg") < 0.18, POSE_S)
ON_TABLE = State("hand at table height", lambda m: within(m.height("leftHand"), 0.65, 1.1)) & ~ON_THIGH
AT_FOOT = State("hand at the foot", lambda m: m.distance("leftHand", "leftToes") < 0.42)
AT_OTHER_FOOT = State("hand at the other foot", lambda m: m.distance("leftHand", "rightToes") < 0.42)
AT_OTHER_ARM = State(
    "hand on the other arm",
    lambda m: (
        np.minimum(_from_bone(m, "rightUpperArm", "rightLowerArm"), _from_bone(m, "rightLowerArm", "rightHand")) < 0.2
    ),
    POSE_S,
)

# How it moves
QUIET = State("hand steady", lambda m: around(length(rate(m.on_trunk("leftHand").T, JITTER_SMOOTHING_S))) < 0.25)
BUSY = State("hand moving", lambda m: around(_speed(m)) > 0.2, 0.5)
FAST = State("hand fast", lambda m: _speed(m) > 2.0)
RUBBING = State("hand going to and fro", _rubbing, 0.5)
TREMBLING = State("hand trembling", lambda m: _to_and_fro(m, "leftHand", 0.05), 0.3)
FLAPPING = State("elbow flapping", lambda m: _to_and_fro(m, "leftLowerArm", 0.3), 0.7) & BENT
WAVING = (RAISED & State("", lambda m: _to_and_fro(m, "leftHand", 0.25), 0.3)).named("hand waving")
CIRCLING = State("hand circling", _circling, 0.8)
SWUNG = State("arm in a wide swing", lambda m: lately(_arm(m)[2], 1.2) + lately(-_arm(m)[2], 1.2) > 0.6)
PUNCHING = State("punch", _punching)
THRUSTING = State("thrust", lambda m: (_arm(m)[2] > 0.3) & (lately(_velocity(m)[2], 0.2) > 1.3))
THROWING = State(
    "throw", lambda m: (_speed(m) > 2.5) & (lately(_velocity(m)[2], 0.1) > 1.5) & (lately(_arm(m)[1], 0.25) > 0)
)
UNDERARM = State("underarm swing", lambda m: (_velocity(m)[2] > 1.5) & (_arm(m)[1] < -0.35))
UPPERCUT = State("uppercut", lambda m: (lately(_velocity(m)[1], 0.15) > 2) & (_arm(m)[1] > 0) & (_arm(m)[2] > 0.1))
CHOPPING = State("downward blow", lambda m: (_velocity(m)[1] < -2) & (lately(_arm(m)[1], 0.35) > 0.05))
SWEEPING = State(
    "level blow", lambda m: (np.abs(_velocity(m)[0]) > 2.2) & (np.abs(_velocity(m)[1]) < 1.8) & IN_FRONT(m)
)
SLASHING = State("slash", lambda m: around(_speed(m), 0.1) > 2.4)

# Both hands
# A blow with its wind-up and its recovery is one spell.
SWORDPLAY = State("slash", lambda m: lately(SLASHING(m) | SLASHING(m.mirror), 0.7))
TOGETHER = State("hands together", lambda m: m.distance("leftHand", "rightHand") < 0.22)
APART = State("hands apart", lambda m: m.distance("leftHand", "rightHand") > 0.32)
GRIPPING = State("hands on one handle", lambda m: m.distance("leftHand", "rightHand") < 0.4)
CLAPPING = TOGETHER & State("closing", lambda m: lately(-rate(m.distance("leftHand", "rightHand"), 0), 0.07) > 0.25)
CARRYING = (both(IN_FRONT) & State("", lambda m: m.distance("leftHand", "rightHand") < 0.7)).named("carrying in front")
UPPERMOST = State("hand above the other", lambda m: m.span("rightHand", "leftHand")[:, 1] > 0.1, POSE_S)
FOREMOST = State("hand beyond the other", lambda m: _reach(m, "leftHand") > _reach(m, "rightHand") + 0.08)
GUARDING = both(GUARD)
ON_SHAFT = State("hands on one shaft", lambda m: within(m.distance("leftHand", "rightHand"), 0.1, 0.65), POSE_S)
SUPPORTING = State("hand under the barrel", lambda m: within(_arm(m)[1], -0.25, 0.2))
AIMING_RIFLE = either(ON_SHAFT & SUPPORTING & right(LIFTED) & FOREMOST & right(BENT)).named("aiming a rifle")
DRAWING_BOW = (RAISED & STRAIGHT & ~OVERHEAD & right(BY_FACE) & APART).named("drawing a bow")
