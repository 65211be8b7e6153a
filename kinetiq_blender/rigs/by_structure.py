"""Limbs found without names: two pairs of twin branches, of which the lower points away from the upper."""

from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np

from ..motion.arrays import FORWARD, Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from .by_name import FOREARM_PER_UPPER_ARM
from .names import meaning
from .roles import ARM, LEG, SIDES
from .tree import chain_length, distance, lineage

Path = list[int]

TWIN_LIKENESS = 0.8  # the shorter of two twins, as a share of the longer
SHORTEST_LIMB = 0.09  # as a share of the longest path from a root, which leaves out fingers
MOST_PAIRS = 12
LONGEST_PATH = 16  # a limb is looked for among this many joints of a branch
LEGS_POINT_DOWN = np.cos(np.radians(45))

LINK_IN_PELVIS = 0.08  # a first bone shorter than this share of the leg only leads to the thigh
SHORT_FOOT = 0.2  # what follows the ankle is at most this share of the leg...
LONG_FOOT = 0.75  # ...or this share, if it turns aside by more than:
FOOT_TURNS = np.cos(np.radians(35))
SHIN_PER_THIGH = (0.5, 1.8)
SHIN_IN_LINE = np.cos(np.radians(40))

# An arm is the choice of shoulder, elbow and wrist that costs least. An odd ratio of its bones costs its logarithm.
SKIPPED_JOINT_COST = 0.15
CROOKED_BONE_COST = 3.0
UNCOVERED_COST = 3.0
USUAL_COVER = 0.55  # the share of a branch from clavicle to fingertip that is arm, at the least
NARROW_COST = 4.0
USUAL_WIDTH = 0.25  # the distance between the shoulders as a share of the arm, at the least
NO_HAND_COST = 0.6
NO_FINGERS_COST = 0.5

FACING_CUSTOM = 0.005  # with no other sign of its front, a rig faces +Z; as a share of the leg's length


class _Limbs(NamedTuple):
    """Twin limbs, each as the joint for each of its parts, with the cost of taking them for such."""

    joints: list[dict[str, int]]
    starts: Array
    ends: Array
    cost: float

    @property
    def length(self) -> float:
        return float(length(self.ends - self.starts).mean())


def limbs_by_structure(skeleton: Skeleton) -> dict[str, int]:
    """The roles of both legs and both arms, or none if the skeleton has no such shape."""
    twins = _twin_paths(skeleton)
    legs, arms = [_legs(skeleton, paths) for paths in twins], [_arms(skeleton, paths) for paths in twins]
    best, roles = 0.0, {}
    for lower, upper in permutations(range(len(twins)), 2):
        below, above = legs[lower], arms[upper]
        if below is None or above is None or not _stacked(skeleton, twins[lower], twins[upper]):
            continue
        up = unit(above.starts.mean(axis=0) - below.starts.mean(axis=0))
        drop = float(dot(below.starts - below.ends, up).mean())
        fit = drop * np.exp(-below.cost) + min(above.length, drop) * np.exp(-above.cost)
        if drop > LEGS_POINT_DOWN * below.length and fit > best:
            best, roles = fit, _sided_roles(skeleton, below, above, up)
    return roles


def _twin_paths(skeleton: Skeleton) -> list[tuple[Path, Path]]:
    """The longest pairs of sibling branches that are alike, each as its longest path."""
    paths: dict[int, Path] = {}
    reach: dict[int, float] = {}
    for joint in reversed(range(len(skeleton))):
        onward = {
            child: distance(skeleton, joint, child) + reach[child]
            for child in skeleton.children[joint]
            if not meaning(skeleton.names[child]).tip
        }
        farthest = max(onward, key=onward.__getitem__, default=None)
        paths[joint] = [joint] if farthest is None else [joint, *paths[farthest]][:LONGEST_PATH]
        reach[joint] = max(onward.values(), default=0.0)
    roots = tuple(joint for joint, parent in enumerate(skeleton.parents) if parent < 0)
    pairs = [
        (a, b)
        for siblings in (roots, *skeleton.children)
        for a, b in combinations(sorted(siblings, key=reach.__getitem__, reverse=True)[:MOST_PAIRS], 2)
        if reach[b] > TWIN_LIKENESS * reach[a] and _alike(skeleton, paths[a], paths[b])
    ]
    shortest = SHORTEST_LIMB * max(reach.values())
    pairs.sort(key=lambda twins: -reach[twins[1]])
    return [(paths[a], paths[b]) for a, b in pairs[:MOST_PAIRS] if reach[b] > shortest]


def _alike(skeleton: Skeleton, a: Path, b: Path) -> bool:
    shared = min(len(a), len(b))
    first, second = (length(np.diff(skeleton.rest[path[:shared]], axis=0)) for path in (a, b))
    return bool(np.minimum(first, second).sum() > TWIN_LIKENESS * np.maximum(first, second).sum())


def _stacked(skeleton: Skeleton, legs: tuple[Path, Path], arms: tuple[Path, Path]) -> bool:
    """Whether the arms branch off further along the trunk than the legs do."""
    pelvis, chest = skeleton.parents[legs[0][0]], skeleton.parents[arms[0][0]]
    if min(pelvis, chest) < 0 or not {*legs[0], *legs[1]}.isdisjoint([arms[1][0], *lineage(skeleton, arms[0][0])]):
        return False
    return pelvis == chest or chest not in skeleton.ancestors(pelvis)


def _legs(skeleton: Skeleton, paths: tuple[Path, Path]) -> _Limbs | None:
    legs = [_leg(skeleton, path, twin) for path, twin in (paths, paths[::-1])]
    if not all(legs):
        return None
    hips, knees, ankles = (skeleton.rest[[leg[index] for leg in legs]] for index in range(3))
    thigh, shin = length(knees - hips).mean(), length(ankles - knees).mean()
    if min(thigh, shin) <= 0:
        return None
    return _Limbs([dict(zip(LEG, leg, strict=False)) for leg in legs], hips, ankles, abs(np.log(shin / thigh)) / 2)


def _leg(skeleton: Skeleton, path: Path, twin: Path) -> Path:
    """Thigh, shin, foot and perhaps toes, or nothing."""
    link = LINK_IN_PELVIS * chain_length(skeleton, path)
    while len(path) > 2 and min(distance(skeleton, path[0], path[1]), distance(skeleton, path[0], twin[0]) * 2) < link:
        path, twin = path[1:], twin[1:] or twin
    if len(path) == 2:
        path = path + _loose_foot(skeleton, *path)
    if len(path) < 3:
        return []
    ankle = next(index for index in range(2, len(path)) if _is_ankle(skeleton, path, index))
    half = chain_length(skeleton, path[: ankle + 1]) / 2
    knee = min(range(1, ankle), key=lambda index: abs(chain_length(skeleton, path[: index + 1]) - half))
    has_one_toe = sum(bool(skeleton.children[child]) for child in skeleton.children[path[ankle]]) < 2
    return [path[0], path[knee], path[ankle], *(path[ankle + 1 : ankle + 2] if has_one_toe else [])]


def _is_ankle(skeleton: Skeleton, path: Path, index: int) -> bool:
    share = chain_length(skeleton, path[index:]) / chain_length(skeleton, path[: index + 1])
    if share <= SHORT_FOOT:
        return True
    before, here, after = skeleton.rest[path[index - 1 : index + 2]]
    return share < LONG_FOOT and bool(dot(unit(here - before), unit(after - here)) < FOOT_TURNS)


def _loose_foot(skeleton: Skeleton, thigh: int, shin: int) -> Path:
    """The joint that carries on the line of a leg whose foot hangs from the root, or from nothing."""
    onward, bone = skeleton.rest - skeleton.rest[shin], skeleton.rest[shin] - skeleton.rest[thigh]
    in_line = dot(unit(onward), unit(bone))
    ratio = length(onward) / length(bone)
    fits = (in_line > SHIN_IN_LINE) & (ratio > SHIN_PER_THIGH[0]) & (ratio < SHIN_PER_THIGH[1])
    fits[skeleton.ancestors(thigh)] = False
    tops = [int(joint) for joint in np.flatnonzero(fits) if not fits[skeleton.ancestors(joint)].any()]
    return [max(tops, key=lambda joint: in_line[joint])] if tops else []


def _arms(skeleton: Skeleton, paths: tuple[Path, Path]) -> _Limbs | None:
    count = min(map(len, paths))
    choices = [*combinations(range(count), 3), (count - 2, count - 1)]
    widths = length(skeleton.rest[paths[0][:count]] - skeleton.rest[paths[1][:count]]).tolist()
    costs = np.mean([_arm_costs(skeleton, path, widths, choices) for path in paths], axis=0)
    if not np.isfinite(costs.min()):
        return None
    choice = choices[int(costs.argmin())]
    places = dict(zip(ARM[1:], choice, strict=False)) | ({ARM[0]: 0} if choice[0] else {})
    joints = [{part: path[index] for part, index in places.items()} for path in paths]
    starts, ends = (skeleton.rest[[path[index] for path in paths]] for index in (choice[0], choice[-1]))
    return _Limbs(joints, starts, ends, float(costs.min()))


def _arm_costs(skeleton: Skeleton, path: Path, widths: list[float], choices: list[tuple[int, ...]]) -> list[float]:
    points = skeleton.rest[path]
    gaps = length(points[:, None] - points).tolist()
    along = np.r_[0.0, np.cumsum(length(np.diff(points, axis=0)))].tolist()
    fingered = [sum(bool(skeleton.children[child]) for child in skeleton.children[joint]) > 1 for joint in path]
    costs = []
    for choice in choices:
        bones = [gaps[start][end] for start, end in pairwise(choice)]
        if min(bones) <= 0:
            costs.append(np.inf)
            continue
        cost = SKIPPED_JOINT_COST * (choice[-1] - choice[0] - len(bones))
        cost += CROOKED_BONE_COST * ((along[choice[-1]] - along[choice[0]]) / sum(bones) - 1)
        cost += UNCOVERED_COST * max(0.0, USUAL_COVER - sum(bones) / along[-1])
        cost += NARROW_COST * max(0.0, USUAL_WIDTH - widths[choice[0]] / sum(bones))
        cost += abs(np.log(bones[1] / bones[0] / FOREARM_PER_UPPER_ARM)) if len(bones) == 2 else NO_HAND_COST
        costs.append(cost + NO_FINGERS_COST * (not fingered[choice[-1]]))
    return costs


def _sided_roles(skeleton: Skeleton, legs: _Limbs, arms: _Limbs, up: Array) -> dict[str, int]:
    """Left is told from right by the front, which is where toes point and knees bend."""
    across = unit(legs.starts[0] - legs.starts[1])
    front = FACING_CUSTOM * legs.length * FORWARD
    for leg in legs.joints:
        hip, knee, ankle = skeleton.rest[[leg[part] for part in LEG[:3]]]
        down = unit(ankle - hip)
        foot = skeleton.rest[skeleton.subtree(leg["Foot"])].mean(axis=0) - ankle
        front = front + foot + knee - hip - down * dot(knee - hip, down)
    leg_sides = SIDES if dot(cross(across, up), front) > 0 else SIDES[::-1]
    arm_sides = leg_sides if dot(arms.starts[0] - arms.starts[1], across) > 0 else leg_sides[::-1]
    return {
        side + part: joint
        for sides, limbs in ((leg_sides, legs), (arm_sides, arms))
        for side, joints in zip(sides, limbs.joints, strict=True)
        for part, joint in joints.items()
    }
