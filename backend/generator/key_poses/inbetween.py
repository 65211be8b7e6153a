"""From key poses to one take, with its own timing, reach and sway."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import UP, Array, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.motion.signals import gaussian, smoothstep

from ..features import CONTACT_JOINTS, CONTACT_ROLES
from ..skeleton import FPS, SKELETON
from .library import Action, Key, named_poses
from .rig import Controls, chest_frame, posed, trunk_pose

FRAMES, LEAD_FRAMES = 200, 15
HANDS, FEET = ("lh", "rh"), ("lf", "rf")
WIDTHS = {"hips": 3, "pelvis": 4, "chest": 4, "head": 4, "lf": 6, "rf": 6, "lh": 3, "rh": 3}
WIDTHS |= dict.fromkeys(("le", "re", "lk", "rk"), 1)
# Standard deviations in metres and degrees: between takes, and of the sway within one.
VARIETY = {"hips": (0.015, 0.006, 0.012), "pelvis": (2.5, 4, 1.5, 0), "chest": (3.5, 4, 2.5, 0), "head": (4, 5, 3, 0)}
VARIETY |= {"lf": (0.022, 0, 0.028, 6, 0, 0), "lh": (0.02,) * 3, "le": (9,), "lk": (4,)}
VARIETY |= {f"r{name[1]}": VARIETY[name] for name in ("lf", "lh", "le", "lk")}
SWAY = {
    "hips": (0.007, 0.0015, 0.006),
    "pelvis": (0.6, 1, 0.6, 0),
    "chest": (1.1, 1.1, 0.7, 0),
    "head": (1.6, 2.2, 1, 0),
}
SWAY |= dict.fromkeys(HANDS, (0.005,) * 3)
SWAY_FRAMES = 11
TEMPO_SPREAD, TIMING_SPREAD, SIZE_SPREAD = 0.08, 0.08, 0.12
# The hips lead, and what hangs from them follows by so many frames and swings a little past.
LAG_FRAMES = {"chest": 0.7, "head": 2.0, "lh": 1.0, "rh": 1.0}
FOLLOW_THROUGH, FOLLOW_THROUGH_FRAMES = 0.35, 3.0
GRAVITY_M_S2 = 9.81
LEAST_STEP_M, STEP_LIFT_M = 0.08, 0.06
PLANTED_M, PLANTED_M_S = 0.03, 0.15


def take_of(
    action: Action, keys: Sequence[Key], random: np.random.Generator, total: int = FRAMES, cycles: int | None = None
) -> tuple[Clip, range]:
    """`total` frames, which hold the first pose briefly and the last for long. The range is the action's own.

    A cycle goes on to the end, unless it is to be done so many `cycles`.
    """
    poses, seconds = _resolved(keys, random), np.array([key.get("t", 0.0) for key in keys])
    if action.cycle is not None:
        repeats = cycles - 1 if cycles else ceil(1.6 * total / FPS / seconds[action.cycle :].sum())
        again = [
            _moved(pose, np.multiply(action.advance, n + 1)) for n in range(repeats) for pose in poses[action.cycle :]
        ]
        poses, seconds = poses + again, np.r_[seconds, np.tile(seconds[action.cycle :], repeats)]
    seconds = seconds * np.exp(random.normal(0, TEMPO_SPREAD) + random.normal(0, TIMING_SPREAD, len(seconds)))
    times = np.cumsum(seconds) * FPS + (0 if action.lasts else LEAD_FRAMES)
    frames = np.arange(total, dtype=float)
    keyed = _with_hands_placed({name: np.array([pose[name] for pose in poses]) for name in poses[0]})
    controls = {name: _curve(times, values, frames - LAG_FRAMES.get(name, 0)) for name, values in keyed.items()}
    for hand in HANDS:  # a hand swings about the shoulders, and does not cut across the arc
        radius = _curve(times, length(keyed[hand])[:, None], frames - LAG_FRAMES[hand])
        controls[hand] = (controls[hand] + 2 * unit(controls[hand]) * radius) / 3
    controls |= _stepping(times, keyed, frames)
    alive = 1 - smoothstep(frames, times[-1] - FPS / 2, times[-1]) * action.ends_still
    for name in LAG_FRAMES:
        controls[name] += FOLLOW_THROUGH * (controls[name] - gaussian(controls[name], FOLLOW_THROUGH_FRAMES))
    for name, spread in SWAY.items():
        noise = gaussian(random.normal(size=(3 * total, len(spread))), SWAY_FRAMES)[total:-total]
        controls[name] = controls[name] + alive[:, None] * noise / noise.std() * spread
    controls = {name: gaussian(values, 0.7) for name, values in controls.items()}
    stop = times[-1 if cycles else len(keys) - 1]
    clip, first = posed(controls), LEAD_FRAMES - 4
    if action.drop:
        falling_s = np.sqrt(2 * action.drop / GRAVITY_M_S2)
        first = round(LEAD_FRAMES - falling_s * FPS)
        fallen = GRAVITY_M_S2 / 2 * np.clip(falling_s + (frames - LEAD_FRAMES) / FPS, 0, falling_s) ** 2
        clip = crop(replace(clip, root=clip.root + np.outer(action.drop - fallen, UP)), first, total)
        first, stop = 0, stop - first
    return _with_contacts(clip), range(0) if action.lasts else range(first, ceil(stop) + 4)


def _resolved(keys: Sequence[Key], random: np.random.Generator) -> list[Controls]:
    """Every control at every key. A value is varied alike wherever it recurs, and a foot alike throughout."""
    stated: dict[str, tuple[str, Array]] = {}
    offsets: dict[tuple[str, bytes], Array] = {}
    size, place, poses = 1 + random.normal(0, SIZE_SPREAD), np.zeros(3), []
    both_hands = random.normal(0, VARIETY["lh"])
    for key in ({"pose": "stand"}, *keys):
        place = np.array(key.get("place", place), float)
        for control, values in _controls_of(key).items():
            name, _, space = control.partition("_")
            value = np.pad(np.atleast_1d(values).astype(float), (0, WIDTHS[name] - np.size(values)))
            offset = offsets.setdefault(
                (control, b"" if name in FEET else value.tobytes()), random.normal(0, VARIETY[name])
            )
            value = value * (size if name in ("chest", "head") else 1) + (
                offset / 2 + both_hands if name in HANDS else offset
            )
            if name in ("hips", *FEET) or space == "at":
                value[:3] += place
            stated[name] = space, value
        pose = {name: value for name, (_, value) in stated.items()}
        for hand in HANDS:
            pose[f"{hand}_fixed"], pose[f"{hand}_aimed"] = (
                np.array([stated[hand][0] == each], float) for each in ("at", "aim")
            )
        poses.append(pose)
    return poses[1:]


def _controls_of(key: Key) -> Key:
    """Those of the poses that it names, and then its own. A later one for a hand replaces an earlier in any space."""
    controls: Key = {}
    own = {name: value for name, value in key.items() if name not in ("t", "pose", "place")}
    for each in (*(_controls_of(named_poses()[name]) for name in key.get("pose", "").split()), own):
        names = {control.partition("_")[0] for control in each}
        controls = {
            control: value for control, value in controls.items() if control.partition("_")[0] not in names
        } | each
    return controls


def _moved(pose: Controls, shift: Array) -> Controls:
    moved = ("hips", *FEET, *(hand for hand in HANDS if pose[f"{hand}_fixed"]))
    return pose | {name: pose[name] + np.pad(shift, (0, WIDTHS[name] - 3)) for name in moved}


def _with_hands_placed(keyed: Controls) -> Controls:
    """Each hand both in the chest's frame and in the world, whichever it was given in."""
    origin, chest = chest_frame(trunk_pose(keyed))
    for hand in HANDS:
        stated = keyed[hand]
        world = origin + np.where(keyed.pop(f"{hand}_aimed"), stated, quat.rotate(chest, stated))
        keyed[f"{hand}_at"] = np.where(keyed[f"{hand}_fixed"], stated, world)
        keyed[hand] = quat.rotate(quat.inverse(chest), keyed[f"{hand}_at"] - origin)
    return keyed


def _span(times: Array, frames: Array) -> tuple[Array, Array]:
    """For each frame, the key before it and how far it is to the next."""
    at = np.interp(frames, times, np.arange(len(times)))
    before = np.minimum(at.astype(int), len(times) - 2)
    return before, (at - before)[:, None]


def _curve(times: Array, values: Array, frames: Array) -> Array:
    """A monotone cubic: it flows through keys on the way, and comes to rest at extremes and holds."""
    gaps = np.diff(times)[:, None]
    rates = np.diff(values, axis=0) / gaps
    product, slopes = rates[:-1] * rates[1:], np.zeros_like(values)
    np.divide(2 * product, rates[:-1] + rates[1:], out=slopes[1:-1], where=product > 0)
    before, t = _span(times, frames)
    rate, first, second = rates[before], slopes[before], slopes[before + 1]
    return values[before] + gaps[before] * t * (rate + (1 - t) * ((1 - t) * (first - rate) - t * (second - rate)))


def _stepping(times: Array, keyed: Controls, frames: Array) -> Controls:
    """A foot that goes from one place on the floor to another is lifted. If both do, they go in turn."""
    before, t = _span(times, frames)
    travels = [length(np.diff(keyed[foot][:, :3], axis=0)) for foot in FEET]
    grounded = [np.maximum(keyed[foot][:-1, 1], keyed[foot][1:, 1]) == 0 for foot in FEET]
    steps = [(travel > LEAST_STEP_M) & low for travel, low in zip(travels, grounded, strict=True)]
    feet = {}
    for number, foot in enumerate(FEET):
        is_second = (travels[1] > travels[0]) != number
        in_turn = np.clip((t - 0.45 * is_second[before, None]) / 0.55, 0, 1)
        share = np.where((steps[0] & steps[1])[before, None], in_turn, t)
        start, end = keyed[foot][before], keyed[foot][before + 1]
        stepped = start + (end - start) * smoothstep(share, 0.08, 0.92)
        stepped[:, 1] += STEP_LIFT_M * np.sin(np.pi * share[:, 0])
        feet[foot] = np.where(steps[number][before, None], stepped, _curve(times, keyed[foot], frames))
    return feet


def _with_contacts(clip: Clip) -> Clip:
    feet = world_positions(clip)[:, CONTACT_JOINTS]
    is_low = feet[..., 1] - SKELETON.rest[CONTACT_JOINTS, 1] < PLANTED_M
    planted = is_low & (length(np.gradient(feet, axis=0)) * FPS < PLANTED_M_S)
    return replace(clip, contacts=dict(zip(CONTACT_ROLES, planted.T, strict=True)))
