"""Criteria of a whole take that several prompts share. Unlike `actions`, they allow standing before and after."""

from kinetiq_backend.generator.skeleton import FPS

from . import actions as a
from . import arms as h
from . import body as b
from . import measures as m
from .criteria import Criterion, all_of, any_of, at_least, at_most, between, either_side
from .motion import Motion
from .states import State, both, does, either, first, held, last, left, mostly, never, repeats, right

_OFF_THE_FLOOR = State("in the air", lambda motion: motion.positions[..., 1].min(axis=1) > 0.2)


def from_floor(motion: Motion) -> list[str]:
    return ["starts in the air"] if _OFF_THE_FLOOR(motion)[0] else []


def to_floor(motion: Motion) -> list[str]:
    return ["ends in the air"] if _OFF_THE_FLOOR(motion)[-1] else []


def covers(state: State, metres: float = 1.0) -> Criterion:
    """Most of the travel, and at least `metres` of it, is done in a state."""

    def faults(motion: Motion) -> list[str]:
        done = motion.speed[state(motion)].sum() / FPS
        if done < metres:
            return [f"only {done:.1f} m, under {metres:g}: {state.name}"]
        share = done / m.path_m(motion)
        return [] if share >= 0.6 else [f"only {share:.0%} of the way, under 60%: {state.name}"]

    return faults


def pace(slowest: float, fastest: float) -> Criterion:
    return between(m.cruise_mps, slowest, fastest)


GROUNDED = all_of(from_floor, to_floor)
ANYWHERE = all_of()
NEAR = at_most(m.reach_m, 1.0)
NO_TUMBLE = all_of(never(b.ON_FLOOR | b.ALL_FOURS & b.KNEELING), at_most(m.feet_over_head_m, 0))
UP = all_of(mostly(b.ON_FEET, 0.85), NO_TUMBLE)
HERE = all_of(NEAR, UP)
PLANTED = all_of(at_most(m.reach_m, 0.35), UP)
STOPS = last(b.AT_REST)
STRAIGHT = all_of(a.STRAIGHT, at_most(m.comeback_m, 0.3))
SLOW = pace(0.15, 1.0)
WALKS = all_of(covers(b.WALK), UP)
RUNS = all_of(covers(b.RUN, 2), UP)
WALKS_BACK = all_of(covers(b.WALKING & b.BACK, 0.8), UP)
CIRCLES_LEFT = all_of(covers(b.WALK, 2), at_least(m.left_turn_deg, 260), at_least(m.way_back_m, 0.4))
CIRCLES = either_side(CIRCLES_LEFT)
WANDERS = all_of(covers(b.WALKING, 2), does(either(b.turned(70))))
WEAVES = any_of(
    either_side(does(b.MOVING & b.turned(45), b.MOVING & right(b.turned(45)))),
    either_side(does(b.going(1), b.going(-1), b.going(1))),
)
RETURNS = at_least(m.way_back_m, 0.6)
UNEVEN = any_of(
    at_least(m.knee_unevenness, 0.25), at_least(m.step_unevenness, 0.15), at_least(m.stride_unevenness_m, 0.12)
)
LIMPS = all_of(covers(b.AHEAD), UP, pace(0.15, 1.3), UNEVEN)
JOGS_IN_PLACE = all_of(HERE, repeats(left(b.FOOT_UP), 3), repeats(right(b.FOOT_UP), 3), at_least(m.bounces, 4))
DANCES = all_of(UP, at_least(m.limb_speed_mps, 0.35), at_most(m.travel_m, 2.5), mostly(~b.STILL), mostly(~b.WALK, 0.5))
STRETCHES = all_of(
    NEAR,
    does(held(either(h.OVERHEAD | h.LEVEL | h.ACROSS | b.LEANING) | b.BENT_OVER, 1.0)),
    never(either(h.PUNCHING)),
    mostly(~b.MOVING, 0.8),
)
SHOVED = all_of(first(b.ON_FEET), does(b.JOLTED), between(m.reach_m, 0.1, 2.5), last(b.ON_FEET & b.HALTED), UP)
FLINCHES = all_of(first(b.ON_FEET), does(b.JOLTED), at_most(m.reach_m, 1.5), last(b.ON_FEET), never(b.ON_FLOOR))
DIES = all_of(first(b.ON_FEET), last(b.LYING & b.STILL))
LANDS = all_of(does(b.JUMPING | b.ALOFT & b.FALLING, b.KNEES_BENT & ~b.ALOFT), last(~b.ALOFT & b.HALTED))
ONLY_LEFT = mostly(right(~h.RAISED), 0.9)
ONLY_RIGHT = mostly(left(~h.RAISED), 0.9)
KEEPS_GUARD = all_of(first(h.GUARDING), last(h.GUARDING), UP)
BOUNCES = all_of(repeats(b.HOPPING, 3), at_least(m.bounces, 3), mostly(~b.RUNNING, 0.8))
POCKETS = both(h.IN_POCKET & h.QUIET)
