"""How long a step takes, and how fast it travels, for a figure 1.72 m tall."""

from math import cos, radians, sin

from .terms import GAITS
from .types import Step

# What goes on for as long as there is time is worth this much beside the actions that end by themselves.
LASTING_S = 2.5
ACCELERATION_M_S2 = 3.0
LEAST_RAMP_S = 0.6
# A body that sets off or halts is seen at rest for this long.
STANDSTILL_S = 0.25

_USUAL_S = 2.2
_SECONDS = {
    "stop": 0.8, "idle": 1.2, "jump": 1.7, "land": 1.7, "jumping_jack": 1.3, "kick": 1.7, "punch": 1.2, "stab": 1.5,
    "swing": 1.9, "block": 1.5, "dodge": 1.5, "hit": 1.6, "shoot": 1.5, "crouch": 1.6, "nod": 1.3, "shake_head": 1.5,
    "clap": 2.2, "lower_arm": 1.2, "raise_arm": 1.8, "point": 1.8, "look": 1.8, "lean": 1.8, "tap_foot": 1.5,
    "flip": 2.5, "roll": 2.6, "cartwheel": 3.0, "handstand": 4.0, "lie_down": 4.0, "fall": 2.6, "die": 2.8,
    "sit_down": 2.5, "squat": 2.4, "lunge": 2.6, "bend": 2.5, "bow": 2.8, "pick_up": 2.8, "put_down": 2.6,
    "balance": 3.0, "stretch": 3.5, "drink": 3.0, "dance": 4.0, "exercise": 4.0, "sport": 3.0, "play": 4.0,
    "handle": 3.0, "wipe": 3.0, "other": 2.2, "push": 2.8, "pull": 2.8, "gesture": 2.5, "move_arm": 2.5,
    "wave": 2.8,
}  # fmt: skip
# Each further repetition, where that is quicker than the first.
_REPEAT_S = {
    "jump": 1.0, "jumping_jack": 1.1, "punch": 0.7, "kick": 1.4, "clap": 0.4, "wave": 0.55, "nod": 0.6, "swing": 1.4,
    "shake_head": 0.7, "tap_foot": 0.5, "shoot": 0.6, "squat": 2.0, "push_up": 1.6, "stab": 1.1, "raise_arm": 1.5,
    "lift_leg": 1.4, "reach": 1.5, "throw": 1.7,
}  # fmt: skip
_FROM_THE_FLOOR_S, _WITHIN_REACH_S, _ALREADY_LOW_S = 3.8, 1.9, 1.2
# Usual, slowest and fastest, forward.
SPEEDS_M_S = {"walk": (1.2, 0.45, 1.9), "run": (3.0, 2.1, 5.5), "step": (0.9, 0.4, 1.4), "skip": (1.8, 1.0, 3.0)}
SPEEDS_M_S |= {"crawl": (0.4, 0.15, 0.9)}
_OTHER_GAIT_M_S = (0.5, 0.1, 1.5)
_STEPS_A_SECOND = {"run": 2.7, "skip": 2.0}
_WALKING_STEPS_A_SECOND = 1.7
_PATH_S = {"circle": 5.5, "back_and_forth": 6.0, "square": 8.0, "figure_eight": 10.0, "zigzag": 5.0, "curve": 3.5}


def speeds(step: Step) -> tuple[float, float, float]:
    """A gait's usual, slowest and fastest speed. People go more slowly backwards, sideways and crouched."""
    angle = radians(step.direction_deg or 0)
    share = 1 - 0.4 * sin(angle) ** 2 - 0.3 * min(cos(angle), 0) ** 2
    share *= 0.65 if step.end_posture == "crouching" else 1
    usual, slowest, fastest = (share * each for each in SPEEDS_M_S.get(step.action, _OTHER_GAIT_M_S))
    return min(max(usual * (step.pace or 1) * (step.size or 1) ** 0.5, slowest), fastest), slowest, fastest


def ramp_seconds(change_m_s: float) -> float:
    return max(LEAST_RAMP_S, change_m_s / ACCELERATION_M_S2)


def steps_a_second(step: Step) -> float:
    return _STEPS_A_SECOND.get(step.action, _WALKING_STEPS_A_SECOND) * (step.pace or 1) ** 0.5


def turn_degrees(step: Step) -> float:
    """The size of the whole turn, or 0."""
    if step.path in ("circle", "curve"):
        return step.turn_deg or (360 if step.path == "circle" else 90)
    if step.action != "turn":
        return step.turn_deg or (90 if step.turn and step.action in GAITS else 0)
    degrees = step.turn_deg or (360 if step.count else 90 if step.turn in ("left", "right") else 180)
    return degrees * (step.count or 1) if degrees <= 360 else degrees


def is_open_ended(step: Step) -> bool:
    """It takes whatever time there is."""
    if step.seconds or step.count:
        return False
    if step.action in GAITS:
        return not (step.distance_m and not step.in_place) and (step.lasting or step.action != "step")
    return step.lasting


def seconds(step: Step) -> float:
    if step.seconds:
        return step.seconds
    if step.action in GAITS:
        return _gait_seconds(step)
    once = _SECONDS.get(step.action, _USUAL_S)
    if step.action == "turn":
        return (1.1 + turn_degrees(step) / 200) / (step.pace or 1)
    if step.action == "stand_up" and step.start_posture in ("lying", "sitting_on_floor", "all_fours"):
        once = _FROM_THE_FLOOR_S
    if (
        step.action in ("pick_up", "put_down")
        and step.height not in ("floor", "knee")
        and (step.height or step.action == "put_down")
    ):
        once = _WITHIN_REACH_S
    if step.action == "kneel" and step.start_posture in ("crouching", "kneeling"):
        once = _ALREADY_LOW_S
    if is_open_ended(step):
        return max(LASTING_S, 1.5 * once)
    return (once + ((step.count or 1) - 1) * repeat_seconds(step)) / (step.pace or 1)


def repeat_seconds(step: Step) -> float:
    return _REPEAT_S.get(step.action, _SECONDS.get(step.action, _USUAL_S))


def _gait_seconds(step: Step) -> float:
    speed = step.speed_m_s or speeds(step)[0]
    # A ramp covers half the ground that its time would at full speed.
    ramps = (step.from_standstill + step.to_standstill) * (ramp_seconds(speed) / 2 + STANDSTILL_S)
    if step.distance_m and not step.in_place:
        return step.distance_m / speed + ramps
    if not is_open_ended(step):
        return (step.count or 2) / steps_a_second(step) + ramps
    return _PATH_S.get(step.path, LASTING_S + turn_degrees(step) / 180) + ramps
