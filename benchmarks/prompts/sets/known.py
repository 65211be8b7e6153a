"""Prompts that release 0.1.0 got wrong with no warning."""

from .. import arms as h
from .. import body as b
from .. import measures as m
from .. import moves as v
from ..case import case
from ..criteria import all_of, at_least, at_most, either_side
from ..figures import count, speed
from ..states import (
    both,
    does,
    either,
    first,
    held,
    last,
    left,
    mostly,
    never,
    repeats,
    right,
    stays,
)

# fmt: off
CASES = (
    case("walk at 1.4", 4, "a person walks forward at 1.4 m/s", v.WALKS, v.STRAIGHT, at_most(m.course_deg, 15),
         speed(1.4)),
    case("rifle walk", 4, "a person walks forward aiming a rifle", v.WALKS, mostly(h.AIMING_RIFLE)),
    case("wide swing", 4, "a person walks forward swinging the arms widely", v.WALKS, mostly(both(h.SWUNG), 0.5)),
    case("standing start", 4, "a person starts running from standing still", first(b.STANDING & ~b.faster(0.5)),
         last(b.RUN), v.NO_TUMBLE),
    case("landing", 4, "a person lands from a jump", v.LANDS, last(b.ON_FEET), v.NO_TUMBLE, floor=v.to_floor),
    case("hit", 4, "a person gets hit", v.FLINCHES, never(either(h.PUNCHING | b.KICKING))),
    case("lean on table", 4, "a person leans with the right hand on a table", v.HERE, never(b.SEATED),
         mostly(right(h.ON_TABLE & h.QUIET) & (b.HUNCHED | right(b.LEANING)), 0.5)),
    case("one slash", 8, "a person slashes with a sword once", v.UP, does(either(h.SLASHING & ~h.DOWN)),
         mostly(~b.RUNNING & ~b.JUMPING, 0.95), count(1, h.SWORDPLAY)),
    case("death", 10, "a person dies", v.DIES, stays(b.LYING & b.STILL)),
    case("salute", 4, "a person salutes", v.HERE,
         either_side(all_of(does(held(h.SALUTING & h.QUIET, 0.3)), v.ONLY_LEFT))),
    case("folded tap", 4, "a person crosses their arms and taps a foot", v.PLANTED, mostly(h.FOLDED, 0.5),
         either_side(repeats(b.TOES_UP, 2))),
    case("pockets", 4, "a person walks with hands in pockets", v.WALKS, mostly(v.POCKETS)),
    case("ladder", 4, "a person climbs a ladder", at_least(m.climb_m, 0.4), does(left(h.HIGH)), does(right(h.HIGH)),
         repeats(either(b.KNEE_UP)), v.NEAR, v.NO_TUMBLE, floor=v.from_floor),
)
# fmt: on
