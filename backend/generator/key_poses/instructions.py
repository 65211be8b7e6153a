"""Actions for instructions to one part of the body: each limb, in each direction, raised, held, lowered or swung.

They are tables like those of the data files. Only the right side is written, since every action is also mirrored.
"""

from collections.abc import Iterator
from typing import Any

Table = dict[str, Any]

WEIGHT = 0.5
STAND: Table = {"pose": "stand"}
# For each direction: its words, and the right wrist halfway there and at the end.
_ARM_DIRECTIONS = {
    "forward": (
        "{forward|straight out in front|in front of them|forward to shoulder height}",
        (-0.2, -0.38, 0.38),
        (-0.18, 0.0, 0.54),
    ),
    "forward and low": ("{forward|in front} {to|at} waist height", (-0.2, -0.48, 0.22), (-0.18, -0.35, 0.41)),
    "forward and high": (
        "{forward and up|diagonally upward|forward to head height}",
        (-0.2, -0.2, 0.48),
        (-0.18, 0.32, 0.44),
    ),
    "sideways": (
        "{out to the side|sideways|to the side at shoulder height|out level with the shoulder}",
        (-0.54, -0.38, 0.06),
        (-0.7, 0.0, 0.06),
    ),
    "sideways and low": ("{slightly|halfway} out to the side", (-0.36, -0.5, 0.06), (-0.54, -0.38, 0.06)),
    "sideways and high": ("{up and out to the side|up in a diagonal}", (-0.68, -0.1, 0.08), (-0.54, 0.38, 0.08)),
    "up": ("{straight up|above their head|overhead|high in the air}", (-0.24, -0.02, 0.46), (-0.22, 0.53, 0.07)),
    "across": ("across their {chest|body}", (-0.14, -0.28, 0.38), (0.13, -0.08, 0.24)),
    "back": ("{backwards|back behind them}", (-0.24, -0.51, -0.12), (-0.24, -0.4, -0.34)),
    "to the shoulder": ("{to|up to} {their|the} shoulder, bending the elbow", (-0.2, -0.3, 0.3), (-0.19, -0.04, 0.17)),
    "to the face": ("{to|up to|in front of} their {face|mouth|chin}", (-0.18, -0.26, 0.3), (-0.06, 0.05, 0.24)),
}
_LOWERED_FROM = ("forward", "sideways", "up")
_ARM_ROUNDS = {
    "swings {limb} {back and forth|forward and back}": (0.55, [(-0.22, -0.26, 0.46), (-0.25, -0.44, -0.3)]),
    "{flaps|moves} {limb} up and down at the side": (0.5, [(-0.68, 0.14, 0.06), (-0.4, -0.48, 0.06)]),
    "{moves|pumps} {limb} up and down in front": (0.5, [(-0.18, 0.16, 0.48), (-0.19, -0.34, 0.4)]),
    "{moves|sweeps} {limb} from side to side in front": (0.6, [(-0.48, -0.12, 0.4), (-0.04, -0.12, 0.48)]),
    "{rotates|swings|moves} {limb} in {big|large} circles": (
        0.32,
        [(-0.34, 0, 0.49), (-0.32, 0.5, 0.05), (-0.58, 0, -0.26), (-0.32, -0.5, 0.02)],
    ),
    "{circles|moves|rotates} {limb} in small circles in front": (
        0.26,
        [(-0.3, -0.1, 0.44), (-0.18, 0.03, 0.45), (-0.06, -0.1, 0.44), (-0.18, -0.23, 0.43)],
    ),
}
_ARMS = {
    "right arm": ("{their|the} right {arm|hand}", "it", ("rh",)),
    "both arms": ("{both|their|both their} {arms|hands}", "them", ("lh", "rh")),
}
_RIGHT_LEG = "{their|the} right {leg|foot}"
# For each direction: the verb phrase, and the pose with the right leg there.
_LEG_DIRECTIONS: dict[str, tuple[str, Table]] = {
    "forward": (
        f"{{raises|lifts|extends}} {_RIGHT_LEG} {{forward|straight out in front}}",
        {"pelvis": [-12], "chest": [10], "rf": [-0.12, 0.62, 0.92, 0, -45]},
    ),
    "sideways": (
        f"{{raises|lifts|extends}} {_RIGHT_LEG} {{out to the side|sideways}}",
        {"pelvis": [0, 0, 14], "chest": [0, 0, -6], "rf": [-0.64, 0.36, 0.12, -10, 10, -35]},
    ),
    "back": (
        f"{{raises|lifts|extends}} {_RIGHT_LEG} {{backwards|behind them}}",
        {"pelvis": [24], "chest": [-8], "rf": [-0.1, 0.24, -0.68, 0, 75]},
    ),
    "across": (f"{{crosses|moves}} {_RIGHT_LEG} in front of the left", {"rf": [0.3, 0.12, 0.42, 0, 10]}),
    "knee": (
        "{raises|lifts} {their|the} right knee{| to waist height| up high}",
        {"pelvis": [-6], "chest": [6], "rf": [-0.08, 0.5, 0.42, 0, 25]},
    ),
    "heel": ("bends {their|the} right knee, lifting the heel behind them", {"rf": [-0.08, 0.36, -0.44, 0, 100]}),
}
_LEG_ROUNDS: dict[str, tuple[str, float, list[tuple[float, ...]]]] = {
    "leg swings": (
        f"swings {_RIGHT_LEG} {{back and forth|forward and back}}",
        0.55,
        [(-0.12, 0.3, 0.7), (-0.12, 0.2, -0.44, 0, 60)],
    ),
    "leg circles": (
        f"{{circles|draws circles with}} {_RIGHT_LEG}",
        0.3,
        [(-0.06, 0.14, 0.44), (-0.2, 0.28, 0.58), (-0.38, 0.18, 0.42), (-0.22, 0.08, 0.28)],
    ),
}
_BALANCING = {"lh": [0.34, -0.47, 0.08], "rh": [-0.36, -0.46, 0.08]}
_HEAD_AND_TRUNK: dict[str, Table] = {
    "{turns their head|looks} to {the|their} right": {"head": [0, -62]},
    "{tilts|cocks} their head to {the|their} right": {"head": [0, 0, -28]},
    "{looks down|lowers their head|drops their chin to their chest}": {"head": [42]},
    "{twists|rotates} their {torso|upper body} to {the|their} right": {
        "pelvis": [0, -16],
        "chest": [0, -42],
        "head": [0, -45],
    },
    "{leans|bends} {back|backwards}{| at the waist}": {"hips": [0, 0.88, 0.1], "pelvis": [-14], "chest": [-22]},
    "{leans|bends} forward{| at the waist| from the hips}": {
        "hips": [0, 0.885, -0.12],
        "pelvis": [44],
        "chest": [14],
        "lh_aim": [0.2, -0.53, 0.04],
        "rh_aim": [-0.2, -0.53, 0.04],
    },
}


def instructions() -> dict[str, Table]:
    return {name: table | {"weight": WEIGHT} for name, table in (*_arms(), *_legs(), *_head_and_trunk())}


def _arms() -> Iterator[tuple[str, Table]]:
    for name, (limb, pronoun, hands) in _ARMS.items():
        for direction, (words, halfway, end) in _ARM_DIRECTIONS.items():
            passing, there = _wrists(hands, halfway, 0.4), _wrists(hands, end, 0.45)
            says, keys = f"{{raises|lifts|moves|brings}} {limb} {words}", [STAND, passing, there]
            down = [passing, {"t": 0.45, **STAND}]
            held = [says + "{|| and holds still}", f"{{holds|puts}} {limb} {words}"]
            yield f"{name} {direction}", _table(held, keys)
            lowered = f"{says} and {{lowers {pronoun}|puts {pronoun} back down|drops {pronoun} again}}"
            yield f"{name} {direction} and down", _table([lowered], [*keys, {"t": 0.4}, *down])
            if direction in _LOWERED_FROM:
                says = f"{{lowers|drops|brings down}} {limb}{{| from {words}}}"
                yield f"{name} lowered from {direction}", _table([says], [there, {"t": 0.2}, *down])
        for says, (seconds, places) in _ARM_ROUNDS.items():
            keys = [STAND, *(_wrists(hands, place, seconds) for place in places)]
            yield f"{name}: {says}", _table([says.replace("{limb}", limb)], keys, cycle=1)


def _wrists(hands: tuple[str, ...], right: tuple[float, float, float], seconds: float) -> Table:
    """Where both cross the body, the left passes in front of the right."""
    x, y, z = right
    places = {"rh": [x, y, z], "lh": [-x, y, z + 0.07 * (x > 0)]}
    return {"t": seconds} | {hand: places[hand] for hand in hands}


def _legs() -> Iterator[tuple[str, Table]]:
    shifted: list[Table] = [STAND, {"t": 0.35, "pose": "on_left"}]
    for direction, (says, pose) in _LEG_DIRECTIONS.items():
        keys = [*shifted, {"t": 0.65, **_BALANCING, **pose}]
        yield f"leg {direction}", _table([says + "{| and holds it there| and balances}"], keys)
        down: list[Table] = [{"t": 0.3}, {"t": 0.65, "pose": "stand on_left"}, {"t": 0.35, **STAND}]
        yield f"leg {direction} and down", _table([says + " and {lowers it|puts it back down}"], keys + down)
    for name, (says, seconds, places) in _LEG_ROUNDS.items():
        keys = [*shifted, *({"t": seconds, "rf": place, **_BALANCING} for place in places)]
        yield name, _table([says], keys, cycle=len(shifted))


def _head_and_trunk() -> Iterator[tuple[str, Table]]:
    for says, pose in _HEAD_AND_TRUNK.items():
        keys = [STAND, {"t": 0.7, **pose}]
        yield says, _table([says], keys)
        yield f"{says} and back", _table([says + " and {back|returns}"], [*keys, {"t": 0.6}, {"t": 0.7, **STAND}])


def _table(says: list[str], keys: list[Table], **fields: Any) -> Table:
    return {"says": says, "names": [], "keys": keys, **fields}
