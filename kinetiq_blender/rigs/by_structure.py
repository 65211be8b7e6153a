"""Limbs found without names: two pairs of twin branches, of which the lower points away from the upper."""

from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np

from ..motion.arrays import FORWARD, Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from .by_name import FOREARM_PER_UPPER_ARM
from .evidence import Evidence, Guess
from .names import meaning
from .roles import ARM, LEG, SIDES
from .tree import chain_length, coincide, distance, lineage, path_below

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
SHORTEST_SHIN = 0.85  # as a share of the thigh, where nothing else shows the ankle
STRAIGHT_KNEE_COST = 0.3
SKIRT_LINK_COST = 0.25
SHIN_IN_LINE = np.cos(np.radians(40))

# An arm is the choice of shoulder, elbow and wrist that costs least. An odd ratio of its bones costs its logarithm.
SKIPPED_JOINT_COST = 0.4  # a twist bone, at which the arm is straight, costs nothing
UNEVEN_LINKS_COST = 0.25  # a rigger who splits the upper arm splits the forearm too
HIDDEN_BEND_COST = 0.6  # for a shoulder or elbow where the arm is straight, if it bends at a joint that has no role
STRAIGHT_JOINT_COST = 0.15  # the same, if it bends anywhere
STRAIGHT_SHOULDER_COST = 0.6  # a clavicle is in line with its arm only where both are level
LEVEL_ARM = np.cos(np.radians(5))
NO_CLAVICLE_COST = 0.15
LONG_HAND_COST = 0.15  # for each length of the forearm by which the hand is the longer
CROOKED_BONE_COST = 3.0
UNCOVERED_COST = 3.3
USUAL_COVER = 0.55  # the share of a branch from clavicle to fingertip that is arm, at the least
NARROW_COST = 4.0
USUAL_WIDTH = 0.25  # the distance between the shoulders as a share of the arm, at the least
NO_HAND_COST = 0.6
NO_FINGERS_COST = 0.5
NO_SKIN_COST = 0.3
NO_HEAD_COST = 1.5
HANGING_COST = 1.2  # for arms that hang straight down, as hair does; an A-pose costs a quarter of it
# Choices are in doubt if their costs differ by less than this, or their fits by less than this share.
CLOSE_CALL = 0.15

FACING_CUSTOM = 0.005  # with no other sign of its front, a rig faces +Z; as a share of the leg's length


class _Limbs(NamedTuple):
    """Twin limbs, each as the joint for each of its parts, with the cost of taking them for such."""

    joints: list[dict[str, int]]
    starts: Array
    ends: Array
    cost: float
    unsure: tuple[str, ...] = ()

    @property
    def length(self) -> float:
        return float(length(self.ends - self.starts).mean())


def limbs_by_structure(skeleton: Skeleton, evidence: Evidence) -> Guess:
    """The roles of both legs and both arms, or none if the skeleton has no such shape."""
    twins = _twin_paths(skeleton)
    legs, arms = ([find(skeleton, evidence, paths) for paths in twins] for find in (_legs, _arms))
    bodies = []
    for lower, upper in permutations(range(len(twins)), 2):
        below, above = legs[lower], arms[upper]
        if below is None or above is None or not _stacked(skeleton, twins[lower], twins[upper]):
            continue
        up = unit(above.starts.mean(axis=0) - below.starts.mean(axis=0))
        drop = float(dot(below.starts - below.ends, up).mean())
        arm_cost = above.cost + NO_HEAD_COST * (not _has_head(skeleton, twins[upper], up))
        hang = max(0.0, float(dot(unit(above.starts - above.ends), up).mean()))
        arm_cost += HANGING_COST * hang**4
        fit = drop * np.exp(-below.cost) + min(above.length, drop) * np.exp(-arm_cost)
        if drop > LEGS_POINT_DOWN * below.length:
            bodies.append((fit, below, above, up))
    if not bodies:
        return Guess({})
    best, below, above, up = max(bodies, key=lambda body: body[0])
    unsure = {*below.unsure, *above.unsure}
    for fit, other_legs, other_arms, _ in bodies:
        for chosen, other, part in ((below, other_legs, LEG[0]), (above, other_arms, ARM[1])):
            apart = length(np.mean([chosen.starts - other.starts, chosen.ends - other.ends], axis=1)).max()
            is_elsewhere = apart > CLOSE_CALL * chosen.length
            if is_elsewhere and fit > (1 - CLOSE_CALL) * best:
                unsure.add(part)
    return Guess(_sided_roles(skeleton, below, above, up), frozenset(side + part for side in SIDES for part in unsure))


def _twin_paths(skeleton: Skeleton) -> list[tuple[Path, Path]]:
    """The longest pairs of sibling branches that are alike, each as its main path.

    That carries on as straight as it can to where most bone is, so it leads to the hand and not down a long sleeve.
    """
    paths: dict[int, Path] = {}
    reach: dict[int, float] = {}
    total: dict[int, float] = {}
    bones = unit(skeleton.offsets)
    for joint in reversed(range(len(skeleton))):
        children = [child for child in skeleton.children[joint] if not meaning(skeleton.names[child]).tip]
        onward = {child: distance(skeleton, joint, child) + total[child] for child in children}
        along = dot(unit(skeleton.rest[[paths[child][-1] for child in children]] - skeleton.rest[joint]), bones[joint])
        main = children[int(np.argmax([*onward.values()] * (1 + along) ** 2))] if children else None
        paths[joint] = [joint] if main is None else [joint, *paths[main]][:LONGEST_PATH]
        reach[joint] = 0.0 if main is None else distance(skeleton, joint, main) + reach[main]
        total[joint] = sum(onward.values())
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
    """A limb and its duplicate are alike too, but are no pair."""
    shared = min(len(a), len(b))
    if coincide(skeleton, a[shared // 2], b[shared // 2]):
        return False
    first, second = (length(np.diff(skeleton.rest[path[:shared]], axis=0)) for path in (a, b))
    return bool(np.minimum(first, second).sum() > TWIN_LIKENESS * np.maximum(first, second).sum())


def _stacked(skeleton: Skeleton, legs: tuple[Path, Path], arms: tuple[Path, Path]) -> bool:
    """Whether the arms branch off further along the trunk than the legs do."""
    pelvis, chest = skeleton.parents[legs[0][0]], skeleton.parents[arms[0][0]]
    if min(pelvis, chest) < 0 or not {*legs[0], *legs[1]}.isdisjoint([arms[1][0], *lineage(skeleton, arms[0][0])]):
        return False
    return pelvis == chest or chest not in skeleton.ancestors(pelvis)


def _has_head(skeleton: Skeleton, arms: tuple[Path, Path], up: Array) -> bool:
    """Whether anything rises between them. Nothing does between pigtails or long ears."""
    others = set(skeleton.subtree(skeleton.parents[arms[0][0]])[1:])
    others -= {*skeleton.subtree(arms[0][0]), *skeleton.subtree(arms[1][0])}
    return bool((dot(skeleton.rest[list(others)] - skeleton.rest[arms[0][0]], up) > 0).any())


def _legs(skeleton: Skeleton, evidence: Evidence, paths: tuple[Path, Path]) -> _Limbs | None:
    legs = [_leg(skeleton, evidence, path, twin) for path, twin in (paths, paths[::-1])]
    if not all(legs):
        return None
    hips, knees, ankles = (skeleton.rest[[leg[index] for leg in legs]] for index in range(3))
    thigh, shin = length(knees - hips).mean(), length(ankles - knees).mean()
    if min(thigh, shin) <= 0:
        return None
    cost = abs(np.log(shin / thigh)) / 2
    if legs[0][1] not in skeleton.ancestors(legs[0][2]):  # a chain of a skirt may point at a loose foot, as a leg does
        cost += SKIRT_LINK_COST * (len(path_below(skeleton, *legs[0][:2])) - 1)
    return _Limbs([dict(zip(LEG, leg, strict=False)) for leg in legs], hips, ankles, cost)


def _leg(skeleton: Skeleton, evidence: Evidence, path: Path, twin: Path) -> Path:
    """Thigh, shin, foot and perhaps toes, or nothing."""
    link = LINK_IN_PELVIS * chain_length(skeleton, path)
    while len(path) > 2 and min(distance(skeleton, path[0], path[1]), distance(skeleton, path[0], twin[0]) * 2) < link:
        path, twin = path[1:], twin[1:] or twin
    foot = [] if len(path) < 2 or any(evidence.bends(path)) else _loose_foot(skeleton, path[0], path[-1])
    # A straight chain of a skirt points at a foot too, but at one that is on its own leg.
    if foot and (len(path) == 2 or skeleton.parents[path[0]] not in skeleton.ancestors(foot[0])):
        path = [path[0], path[-1], *foot]
    if len(path) < 3:
        return []
    bends = evidence.bends(path)
    ankles = [index for index in range(2, len(path)) if _is_ankle(skeleton, path, index)]
    ankle = next((index for index in ankles if bends[index] or _is_whole_leg(skeleton, path, index, bends)), ankles[0])
    half = chain_length(skeleton, path[: ankle + 1]) / 2
    off_middle = {index: abs(chain_length(skeleton, path[: index + 1]) / half - 1) for index in range(1, ankle)}
    knee = min(off_middle, key=lambda index: off_middle[index] + STRAIGHT_KNEE_COST * (not bends[index]))
    has_one_toe = sum(bool(skeleton.children[child]) for child in skeleton.children[path[ankle]]) < 2
    return [path[0], path[knee], path[ankle], *(path[ankle + 1 : ankle + 2] if has_one_toe else [])]


def _is_ankle(skeleton: Skeleton, path: Path, index: int) -> bool:
    share = chain_length(skeleton, path[index:]) / chain_length(skeleton, path[: index + 1])
    if share <= SHORT_FOOT:
        return True
    before, here, after = skeleton.rest[path[index - 1 : index + 2]]
    return share < LONG_FOOT and bool(dot(unit(here - before), unit(after - here)) < FOOT_TURNS)


def _is_whole_leg(skeleton: Skeleton, path: Path, index: int, bends: list[bool]) -> bool:
    """Whether a leg that runs straight through this joint ends here, and so has no twist bone low on its shin."""
    if index == len(path) - 1:
        return True
    if any(bends[index:]):
        return False
    knee = next((each for each in range(index - 1, 0, -1) if bends[each]), index // 2)
    return chain_length(skeleton, path[knee : index + 1]) > SHORTEST_SHIN * chain_length(skeleton, path[: knee + 1])


def _loose_foot(skeleton: Skeleton, thigh: int, shin: int) -> Path:
    """The joint that carries on the line of a leg whose foot hangs from the root, or from nothing."""
    onward, bone = skeleton.rest - skeleton.rest[shin], skeleton.rest[shin] - skeleton.rest[thigh]
    in_line = dot(unit(onward), unit(bone))
    ratio = length(onward) / length(bone)
    fits = (in_line > SHIN_IN_LINE) & (ratio > SHIN_PER_THIGH[0]) & (ratio < SHIN_PER_THIGH[1])
    fits[skeleton.ancestors(thigh)] = False
    tops = [int(joint) for joint in np.flatnonzero(fits) if not fits[skeleton.ancestors(joint)].any()]
    return [max(tops, key=lambda joint: in_line[joint])] if tops else []


def _arms(skeleton: Skeleton, evidence: Evidence, branches: tuple[Path, Path]) -> _Limbs | None:
    paths = [[joint for joint in path if not _only_holds_child(skeleton, joint)] for path in branches]
    if (count := min(map(len, paths))) < 2:
        return None
    choices = [*combinations(range(count), 3), *((start, count - 1) for start in range(count - 1))]
    widths = length(skeleton.rest[paths[0][:count]] - skeleton.rest[paths[1][:count]]).tolist()
    costs = np.mean([_arm_costs(skeleton, evidence, path, widths, choices) for path in paths], axis=0)
    if not np.isfinite(costs.min()):
        return None
    choice = choices[int(costs.argmin())]
    places = dict(zip(ARM[1:], choice, strict=False)) | ({ARM[0]: 0} if choice[0] else {})
    joints = [{part: path[index] for part, index in places.items()} for path in paths]
    starts, ends = (skeleton.rest[[path[index] for path in paths]] for index in (choice[0], choice[-1]))
    rivals = [other for other, cost in zip(choices, costs, strict=True) if cost < costs.min() + CLOSE_CALL]
    unsure = [part for other in rivals for part, a, b in zip(ARM[1:], choice, other, strict=False) if a != b]
    return _Limbs(joints, starts, ends, float(costs.min()), tuple(unsure))


def _only_holds_child(skeleton: Skeleton, joint: int) -> bool:
    children = skeleton.children[joint]
    return len(children) == 1 and bool(skeleton.children[children[0]]) and coincide(skeleton, joint, children[0])


def _arm_costs(
    skeleton: Skeleton, evidence: Evidence, path: Path, widths: list[float], choices: list[tuple[int, ...]]
) -> list[float]:
    bends = evidence.bends(path)
    skinned = [len(evidence.skin(*skeleton.subtree(joint))) > 0 for joint in path]
    points = skeleton.rest[path]
    gaps = length(points[:, None] - points).tolist()
    along = np.r_[0.0, np.cumsum(length(np.diff(points, axis=0)))].tolist()
    fingered = [sum(bool(skeleton.children[child]) for child in skeleton.children[joint]) > 1 for joint in path]
    is_level = np.diff(widths) / 2 > LEVEL_ARM * np.diff(along[: len(widths)])
    reach = along[-1] + _last_bone_length(skeleton, evidence, path[-1])
    costs = []
    for choice in choices:
        bones = [gaps[start][end] for start, end in pairwise(choice)]
        if min(bones) <= 0:
            costs.append(np.inf)
            continue
        links = [end - start for start, end in pairwise(choice)]
        skipped = [index for index in range(1, choice[-1]) if index not in choice]
        cost = SKIPPED_JOINT_COST * sum(bends[index] or index < choice[0] for index in skipped)
        cost += UNEVEN_LINKS_COST * abs(links[0] - links[-1]) + NO_CLAVICLE_COST * (choice[0] == 0)
        straight = [index for index in choice[:2] if index > 0 and not bends[index]]
        cost += HIDDEN_BEND_COST * min(len(straight), sum(bends[index] for index in skipped))
        cost += STRAIGHT_JOINT_COST * any(bends) * sum(index < len(path) - 1 for index in straight)
        cost += STRAIGHT_SHOULDER_COST * (choice[0] in straight and not is_level[choice[0]])
        if len(evidence.poses) > 1:  # at rest a wrist is often straight, but in motion it bends
            cost += HIDDEN_BEND_COST * (not bends[choice[-1]] and any(bends[choice[-1] :]))
        cost += NO_SKIN_COST * (skinned[0] and not skinned[choice[-1]])
        cost += CROOKED_BONE_COST * ((along[choice[-1]] - along[choice[0]]) / sum(bones) - 1)
        cost += NARROW_COST * max(0.0, USUAL_WIDTH - widths[choice[0]] / sum(bones))
        beyond = reach - along[choice[-1]]
        if len(bones) == 2:
            forearm = bones[1]
            cost += abs(np.log(forearm / bones[0] / FOREARM_PER_UPPER_ARM))
            cost += LONG_HAND_COST * max(0.0, beyond / forearm - 1)
        else:
            forearm = FOREARM_PER_UPPER_ARM * max(beyond, bones[0])
            cost += NO_HAND_COST
        cost += UNCOVERED_COST * max(0.0, USUAL_COVER - (bones[0] + forearm) / reach)
        costs.append(cost + NO_FINGERS_COST * (not fingered[choice[-1]]))
    return costs


def _last_bone_length(skeleton: Skeleton, evidence: Evidence, last: int) -> float:
    """Only its skin shows that."""
    out = dot(evidence.skin(last) - skeleton.rest[last], unit(skeleton.offsets[last]))
    return 2 * max(0.0, float(np.median(out))) if len(out) else 0.0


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
