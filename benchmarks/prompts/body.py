"""States of the whole body, the head and the legs. Lengths are metres on the generator's skeleton."""

import numpy as np
from kinetiq_backend.generator.skeleton import FPS

from kinetiq_blender.motion.arrays import UP, Array, dot, length, unit
from kinetiq_blender.motion.signals import gaussian

from .measures import LIMB_ENDS
from .motion import GROUND, JITTER_SMOOTHING_S, Motion, angle_deg, around, bearing_deg, lately, rate, within
from .states import State, both, either, right


def _going(m: Motion, part: int, sign: int) -> Array:
    """Travel within 45 degrees of an axis of `Motion.facing`."""
    parts = m.facing(m.velocity)
    return (sign * parts[part] > 0.2) & (sign * parts[part] > np.abs(parts[2 - part]))


def _scissor_mps(m: Motion) -> Array:
    return around(m.speed_from("leftFoot", "rightFoot"))


def _springy(m: Motion) -> Array:
    """`measures.spring`, near each frame."""
    bob, gap = m.height("hips") - gaussian(m.height("hips"), 0.2 * FPS), m.distance("leftFoot", "rightFoot")
    return around(bob * (gap - around(gap))) > 0


def _limb_mps(m: Motion) -> Array:
    return around(np.max([m.speed_from("hips", role) for role in (*LIMB_ENDS, "head")], axis=0), 0.15)


def _tip_deg(m: Motion, part: int) -> Array:
    """How far the line from hips to head tips along an axis of `Motion.facing`."""
    parts = m.facing(m.span("hips", "head"))
    return np.degrees(np.arctan2(parts[part], parts[1]))


def _from_start_deg(m: Motion, directions: Array, zero: Array) -> Array:
    """The bearing of directions, to the left of `zero`."""
    return (bearing_deg(directions) - bearing_deg(zero[None]) + 180) % 360 - 180


def _acceleration(m: Motion, role: str) -> Array:
    return rate(rate(m.at(role), JITTER_SMOOTHING_S), JITTER_SMOOTHING_S)


def _lift(m: Motion) -> Array:
    return m.soles[0] - m.soles[1]


def _tap(m: Motion, role: str) -> Array:
    return m.height(role) > np.percentile(m.height(role), 20) + 0.015


def _thigh_deg(m: Motion) -> Array:
    return angle_deg(m.span("leftLowerLeg", "leftUpperLeg"), UP)


def _knee_deg(m: Motion) -> Array:
    return m.bend_deg("leftUpperLeg", "leftLowerLeg", "leftFoot")


def _leg(m: Motion) -> Array:
    return m.facing(m.span("leftUpperLeg", "leftFoot"))


def _down(m: Motion) -> Array:
    """The deepest squat brings the hips as low as some ways of sitting, but over the feet."""
    return m.lying | m.grounded & ~(m.crouching & (m.height("hips") > 0.19))


def _lowest(m: Motion) -> Array:
    return m.positions[..., 1].min(axis=1)


def _pitch_deg(m: Motion) -> Array:
    return np.degrees(np.arcsin(np.clip(m.gaze[:, 1], -1, 1)))


# Posture
STANDING = State("standing", lambda m: m.standing, 0.1)
ON_FEET = State("on its feet", lambda m: (m.height("hips") - _lowest(m) > 0.55) & (m.lean_deg < 65) & ~m.seated)
KNEE_DOWN = State("knee on the floor", lambda m: (m.height("leftLowerLeg") < 0.18) & (m.height("hips") > 0.2), 0.2)
KNEELING = either(KNEE_DOWN) & State("head up", lambda m: m.height("head") > 0.35)
ON_ONE_KNEE = KNEE_DOWN & ~right(KNEE_DOWN)
SEATED = State("seated", lambda m: m.seated, 0.3)
ON_FLOOR = State("down on the floor", _down, 0.2)
SITTING_ON_FLOOR = State("sitting on the floor", lambda m: _down(m) & (m.lean_deg < 55), 0.1)
SITTING = SEATED | SITTING_ON_FLOOR
LYING = State("lying", lambda m: m.lying, 0.2)
ON_BACK = LYING & State("face up", lambda m: m.trunk_axes[2, :, 1] > 0.5)
FACE_DOWN = State("face down", lambda m: (m.trunk_axes[2, :, 1] < -0.6) & (m.height("hips") < 0.55), 0.2)
PRONE = FACE_DOWN & State("chest low", lambda m: m.height("chest") < 0.27)
PUSHED_UP = State("push-up", lambda m: FACE_DOWN(m) & ~PRONE(m) & (np.cumsum(PRONE(m)) > 0))
ALL_FOURS = State("on all fours", lambda m: m.on_all_fours & (m.height("hips") > 0.25), 0.3)
SQUATTING = State("squatting", lambda m: m.crouching & ~m.lying, 0.1)
CROUCHED = State("crouched", lambda m: within(m.height("head"), 0.6, 1.3) & (m.height("hips") < 0.8) & ~m.seated, 0.1)
DUCKED = State("head lowered", lambda m: m.height("head") < np.percentile(m.height("head"), 90) - 0.17)
KNEES_BENT = both(State("knee bent", lambda m: _knee_deg(m) > 22))
BENT_OVER = State("bent over", lambda m: _tip_deg(m, 2) > 32, 0.1)
HUNCHED = State("hunched", lambda m: _tip_deg(m, 2) > 15, 0.1)
LEANING_BACK = State("leaning back", lambda m: _tip_deg(m, 2) < -10)
LEANING = State("lean", lambda m: m.facing(unit(m.span("hips", "head")))[0] > np.sin(np.radians(8)))
TWISTED = State("twist", lambda m: _from_start_deg(m, m.span("rightUpperArm", "leftUpperArm"), m.left[0]) > 20)
INVERTED = State("upside down", lambda m: m.height("head") < m.height("hips") - 0.2)
HIPS_OUT = State("hips swung", lambda m: m.facing(m.span("leftFoot", "hips") + m.span("rightFoot", "hips"))[0] > 0.1)

# Head
LOOKING = State("look", lambda m: _from_start_deg(m, m.gaze, m.forward[0]) > 25, 0.1)
LOOKING_BACK = State("look over the shoulder", lambda m: dot(unit(m.gaze * GROUND), m.forward) < 0.5, 0.1)
LOOKING_UP = State("looking up", lambda m: _pitch_deg(m) > 15, 0.2)
LOOKING_DOWN = State("looking down", lambda m: _pitch_deg(m) < -18, 0.2)
NODDING = State("nod", lambda m: _pitch_deg(m) < np.percentile(_pitch_deg(m), 80) - max(8, np.ptp(_pitch_deg(m)) / 2))

# Travel
STEPPING = State("stepping", lambda m: _scissor_mps(m) > np.maximum(0.2, 0.5 * m.speed))
MOVING = State("travelling", lambda m: m.speed > 0.2, 0.4) & STEPPING
AHEAD = (State("", lambda m: _going(m, 2, 1), 0.4) & STEPPING).named("going forwards")
BACK = (State("", lambda m: _going(m, 2, -1), 0.3) & STEPPING).named("going backwards")
ASIDE = (State("", lambda m: _going(m, 0, 1), 0.3) & STEPPING).named("sidestep")
RUNNING = ON_FEET & STEPPING & State("", lambda m: (m.speed > 2.3) | (m.speed > 1.2) & _springy(m), 0.4)
RUNNING = RUNNING.named("running")
WALKING = (ON_FEET & MOVING & ~RUNNING).named("walking")
WALK = WALKING & AHEAD
RUN = RUNNING & AHEAD
HALTED = State("halted", lambda m: m.speed < 0.25, 0.2)
STILL = HALTED & State("still", lambda m: _limb_mps(m) < 0.3)
AT_REST = STANDING & HALTED
JOLTED = State("jolted", lambda m: length(_acceleration(m, "head") * GROUND) > 4)
FALLING = State("falling", lambda m: rate(m.height("head"), JITTER_SMOOTHING_S) < -1.3)
ALOFT = State("above the floor", lambda m: _lowest(m) > 0.12, 0.2)
# The hips are in free fall, and higher than a run lifts them.
JUMPING = State(
    "jumping",
    lambda m: (m.soles.min(axis=0) > 0.03) & (m.height("hips") > 0.96) & (_acceleration(m, "hips")[:, 1] < -5),
)
HOPPING = State("hop", lambda m: (m.soles.min(axis=0) > 0.015) & (_acceleration(m, "hips")[:, 1] < -5))
LEAPING = JUMPING & State("over the ground", lambda m: m.speed > 0.7)


def going(direction: int) -> State:
    """Travel to what was the left at the start (1), or the right (-1), whichever way the body faces."""
    name = f"going {'left' if direction > 0 else 'right'}"
    return State(name, lambda m: direction * dot(m.velocity, m.left[0]) > 0.15, 0.4)


def faster(mps: float) -> State:
    return State(f"over {mps:g} m/s", lambda m: m.speed > mps)


def turned(degrees: float) -> State:
    """By this much in the last three seconds."""
    return State(f"turn of {degrees:g} degrees", lambda m: m.heading_deg + lately(-m.heading_deg, 3) > degrees)


ABOUT_TURN = either(turned(130))

# One leg
FOOT_UP = State("foot lifted", lambda m: _lift(m) > 0.08)
KNEE_UP = FOOT_UP & State("knee high", lambda m: _thigh_deg(m) > 55)
LEADING = State("foot in front", lambda m: m.stride > 0.1)
LUNGING = State("lunge", lambda m: (m.distance("leftFoot", "rightFoot") > 0.6) & (m.height("hips") < 0.8), 0.2)
FOOT_HIGH = State("foot above the hips", lambda m: m.height("leftFoot") > 0.95)
FOOT_OUT = State("foot out to the side", lambda m: _leg(m)[0] > np.maximum(0.45, _leg(m)[2]))
FOOT_MOVING = State("foot moving", lambda m: length(rate(m.at("leftToes"), JITTER_SMOOTHING_S)) > 0.15)
TOES_UP = State("foot tap", lambda m: _tap(m, "leftToes") | _tap(m, "leftFoot"))
KICKING = State(
    "kick",
    lambda m: (
        (_lift(m) > 0.2)
        & (_knee_deg(m) < 55)
        & (_leg(m)[2] > -0.2)
        & (lately(m.speed_from("hips", "leftFoot"), 0.3) > 1.9)
    ),
)
STOMPING = State(
    "stomp",
    lambda m: (rate(m.soles[0], 0) < -0.9) & (m.soles[0] < 0.15) & (lately(_lift(m), 0.4) > 0.1) & (m.speed < 0.5),
)
FEET_APART = State("feet apart", lambda m: m.facing(m.span("rightFoot", "leftFoot"))[0] > 0.45)
LEGS_CROSSED = State("legs crossed", lambda m: m.facing(m.span("rightToes", "leftToes"))[0] < 0.03, 0.3)
