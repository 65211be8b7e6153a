"""Verlet integration of bones on springs, as in VRM, at one rate whatever the clip's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, dot, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, world_pose
from ..refine.ground import Ground

RATE = 60.0
_PUSHES = 6
_TOUCHING_M = 1e-4
_CHUNK = 256


class Capsules(NamedTuple):
    """Each is carried by one of the `joints`. Its `starts` and `ends` are offsets from that joint at rest."""

    joints: Array
    starts: Array
    ends: Array
    radii: Array


class Spring(NamedTuple):
    """A bone whose `tail`, an offset from its joint at rest, is a particle. Forces are metres a step squared.

    `pull` is toward the animated pose. `weight` is in the world, and `lift`, which offsets it, turns with the bone.
    `drag` is the share of its speed that a step takes, against the joint `centre` or else the world; `damping` is the
    same against the animated pose. The bone meets things at its probes: shares `along` (P,) it, with offsets `aside`
    (P, 3). Each keeps `clearances` (P, capsules) from the capsules' axes, and `radius` from the ground.
    """

    joint: int
    tail: Array
    pull: float
    weight: Array
    lift: Array
    drag: float
    damping: float
    centre: int
    radius: float
    along: Array
    aside: Array
    clearances: Array


def simulate(clip: Clip, springs: Sequence[Spring], capsules: Capsules, ground: Ground) -> Clip:
    """The clip has a frame for each step. Parents go first, since a bone does not pull on the one above."""
    skeleton, sprung = clip.skeleton, {each.joint for each in springs}
    depths = np.array([len(sprung.intersection(skeleton.ancestors(each.joint))) for each in springs])
    for depth in np.unique(depths):
        level = Spring._make(map(np.array, zip(*(springs[at] for at in np.flatnonzero(depths == depth)), strict=True)))
        pose, rotations = world_pose(clip), clip.rotations.copy()
        world = pose.rotations[:, level.joint]
        swings = quat.between(level.tail, quat.rotate(quat.inverse(world), _swung(level, pose, capsules, ground)))
        rotations[:, level.joint] = quat.multiply(rotations[:, level.joint], swings)
        clip = replace(clip, rotations=rotations)
    return clip


def distances(points: Array, starts: Array, spans: Array) -> tuple[Array, Array]:
    """(points, capsules) from each point to each capsule's axis, and the share of the way along that is nearest."""
    squares = dot(spans, spans)
    along: Array = points @ spans.T - dot(starts, spans)
    shares = np.clip(along / np.maximum(squares, EPSILON), 0.0, 1.0)
    apart = dot(points, points)[:, None] - 2 * points @ starts.T + dot(starts, starts)
    return np.sqrt(np.maximum(apart + shares * (shares * squares - 2 * along), 0.0)), shares


def _swung(level: Spring, pose: Pose, capsules: Capsules, ground: Ground) -> Array:
    """(steps, bones, 3) from each joint to its tail. The fields of `level` have a row for each bone."""
    heads, turns = pose.positions[:, level.joint], pose.rotations[:, level.joint]
    animated, lengths = quat.rotate(turns, level.tail), length(level.tail)[:, None]
    forces = unit(animated) * np.c_[level.pull] + level.weight + quat.rotate(turns, level.lift)
    forces[1:] += np.diff(heads + animated, axis=0) * np.c_[level.damping]
    # In a centre's space, the last two places are carried along with that bone.
    has_centre, centres = np.c_[level.centre] >= 0, pose.positions[:, level.centre]
    carries = quat.multiply(pose.rotations[1:, level.centre], quat.inverse(pose.rotations[:-1, level.centre]))
    floors = ground.under(heads + animated) - heads[..., 1]
    floors = np.where(floors < 0, np.minimum(floors + level.radius, 0.0), -np.inf)
    kept, arms = 1 - np.c_[level.drag + level.damping], animated.copy()
    now = before = heads[0] + animated[0]
    for step, (starts, spans) in enumerate(_placed(capsules, pose)):
        if step and has_centre.any():
            carried = centres[step] + quat.rotate(carries[step - 1], np.array([now, before]) - centres[step - 1])
            now, before = np.where(has_centre, carried, [now, before])
        arm = unit(now + (now - before) * kept + forces[step] - heads[step]) * lengths
        sides = heads[step, :, None] + quat.rotate(turns[step, :, None], level.aside)
        arms[step] = _pushed_out(level, arm, sides, starts, spans, floors[step])
        now, before = heads[step] + arms[step], now
    return arms


def _placed(capsules: Capsules, pose: Pose) -> Iterator[tuple[Array, Array]]:
    """The capsules' starts and spans on each step."""
    for first in range(0, len(pose.positions), _CHUNK):
        turns, places = (each[first : first + _CHUNK, capsules.joints] for each in pose)
        starts, spans = (
            places + quat.rotate(turns, capsules.starts),
            quat.rotate(turns, capsules.ends - capsules.starts),
        )
        yield from zip(starts, spans, strict=True)


def _pushed_out(level: Spring, arms: Array, sides: Array, starts: Array, spans: Array, floors: Array) -> Array:
    """Each bone is turned out of what it is deepest in, until it is in nothing."""
    bones, lengths = np.arange(len(arms)), length(arms)[:, None]
    for _ in range(_PUSHES):
        probes = sides + level.along[..., None] * arms[:, None]
        apart, shares = distances(probes.reshape(-1, 3), starts, spans)
        depths = level.clearances.reshape(len(arms), -1) - apart.reshape(len(arms), -1)
        worst = depths.argmax(axis=1)
        depth, sunk = np.maximum(depths[bones, worst], 0.0), np.maximum(floors - arms[:, 1], 0.0)
        if max(depth.max(), sunk.max()) < _TOUCHING_M:
            break
        probe, capsule = np.divmod(worst, len(starts))
        nearest = starts[capsule] + shares.reshape(len(arms), -1)[bones, worst, None] * spans[capsule]
        arms = arms + unit(probes[bones, probe] - nearest) * (depth / level.along[bones, probe])[:, None]
        arms[:, 1] = np.maximum(arms[:, 1], floors)
        arms = unit(arms) * lengths
    return arms
