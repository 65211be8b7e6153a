"""A mapped rig's joints, each hung from the joint that carries it in a real body.

Rigs are parented for the convenience of their makers: feet under the root, thighs under the spine, clavicles under
the neck, deform bones under mechanisms. Motion is worked out on the anatomical tree, then handed back to the rig's.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import EPSILON, Array, cross, dot, length, unit
from ..motion.kinematics import Pose
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .names import is_twist, meaning
from .roles import PARENT_ROLE, SIDES, SPINE
from .stance import leg_length, middle, upright
from .tree import lineage, regrown
from .twins import SAME_PLACE, duplicates

# As shares of the leg's length.
HIGHEST_ROOT = 0.3
OFF_THE_NECK = 0.02


@dataclass(frozen=True, eq=False)
class Anatomy:
    """`skeleton` starts at the hips. Its joint i is the rig's joint `joints[i]`.

    `grounded` are the rig's other joints, which belong to no part of the body: its root bone and loose controls.
    """

    skeleton: Skeleton
    joints: list[int]
    grounded: list[int]

    def carried(self, joint: int) -> Array:
        """A joint of the rig and all that would turn with it in a real body, whatever their parents in the rig."""
        return np.array(self.joints)[self.skeleton.subtree(self.joints.index(joint))]

    def pose(self, of_rig: Pose) -> Pose:
        return Pose(of_rig.rotations[:, self.joints], of_rig.positions[:, self.joints])

    def body(self, of_rig: Body | None) -> Body | None:
        numbers = np.zeros(len(self.joints) + len(self.grounded), int)
        numbers[self.joints] = np.arange(len(self.joints))
        return of_rig and replace(of_rig, joints=numbers[of_rig.joints])


def parent_role(skeleton: Skeleton, role: str) -> str | None:
    """The nearest role above this one that the skeleton has."""
    above = PARENT_ROLE[role]
    while above is not None and above not in skeleton.roles:
        above = PARENT_ROLE[above]
    return above


@lru_cache(maxsize=8)
def anatomy_of(rig: Skeleton) -> Anatomy:
    parents = dict(enumerate(rig.parents))
    hips = rig.roles["hips"]
    framework = _join_roles(rig, parents)
    # Joints between the root bone and the hips are controls of the hips, and move as one with them.
    heights = quat.rotate(upright(rig), rig.rest - middle(rig, "Foot"))[:, 1] / leg_length(rig)
    for joint in rig.ancestors(hips):
        if heights[joint] < HIGHEST_ROOT:
            break
        parents[joint] = hips
    parents[hips] = -1
    _attach_followers(rig, parents, framework)
    parents |= {joint: rig.roles[role] for joint, role in duplicates(rig).items()}
    if _is_scattered(rig):
        _attach_scattered(rig, parents, framework)
    carried = {joint: parent for joint, parent in parents.items() if _top(rig, parents, joint) == hips}
    skeleton, joints = regrown(rig, carried)
    return Anatomy(skeleton, joints, [joint for joint in parents if joint not in carried])


def _join_roles(rig: Skeleton, parents: dict[int, int]) -> list[int]:
    """Hang each role from the one above it. Returns the roles' joints, with those on the way between them."""
    players = set(rig.roles.values())
    framework = set(players)
    for role, joint in rig.roles.items():
        above = parent_role(rig, role)
        if above is None:
            continue
        carrier = rig.roles[above]
        way = lineage(rig, joint)[:-1]
        between = way[way.index(carrier) + 1 :] if carrier in way else None
        if between is None or not players.isdisjoint(between):
            is_arm = role not in SPINE and above in SPINE[1:]
            parents[joint] = _top_of_trunk(rig, carrier) if is_arm else carrier
        else:
            framework.update(between)
    return sorted(framework)


def _top_of_trunk(rig: Skeleton, highest_role: int) -> int:
    """The last joint before the neck, which need not have a role."""
    neck = rig.roles.get("neck", rig.roles.get("head"))
    return rig.parents[neck] if neck is not None and highest_role in rig.ancestors(neck) else highest_role


def _attach_followers(rig: Skeleton, parents: dict[int, int], framework: list[int]) -> None:
    """Hang a loose joint from the part of the body that it sits on: an IK goal, or a palm beside the hand."""
    hips, near = rig.roles["hips"], SAME_PLACE * leg_length(rig)
    fixed = {*framework, *rig.ancestors(hips)}
    for side in SIDES:
        if (hand := rig.roles.get(f"{side}Hand")) is not None and rig.parents[hand] >= 0:
            for sibling in rig.children[rig.parents[hand]]:
                if sibling not in fixed and rig.children[sibling] and length(rig.rest[sibling] - rig.rest[hand]) < near:
                    parents[sibling] = hand
    gaps = length(rig.rest[:, None] - rig.rest[framework])
    in_body = set()
    for joint in range(len(rig)):
        if joint in fixed:
            continue
        if rig.parents[joint] in framework or rig.parents[joint] in in_body:
            in_body.add(joint)
        elif gaps[joint].min() < near:
            parents[joint] = framework[int(np.flatnonzero(gaps[joint] < near)[0])]


def _is_scattered(rig: Skeleton) -> bool:
    """Whether even the arms hang from nothing in the body, as when a control rig is exported without its controls."""
    players = set(rig.roles.values())
    arms = [rig.roles[role] for side in SIDES if (role := f"{side}UpperArm") in rig.roles]
    return bool(arms) and all(players.isdisjoint(rig.ancestors(arm)) for arm in arms)


def _attach_scattered(rig: Skeleton, parents: dict[int, int], framework: list[int]) -> None:
    """Hang each loose bone that is no control from the bone of the body that passes nearest to it."""
    hips, head = rig.roles["hips"], rig.roles.get("head")
    tips = [joint for joint in framework if parents[joint] >= 0]
    owners = [*(parents[joint] for joint in tips), *framework]
    starts, spans = rig.rest[owners], rig.rest[[*tips, *framework]] - rig.rest[owners]
    heights = quat.rotate(upright(rig), rig.rest - middle(rig, "Foot"))[:, 1]
    for joint in range(len(rig)):
        is_loose = _top(rig, parents, joint) != hips and joint not in rig.ancestors(hips)
        is_root = rig.parents[joint] < 0 and heights[joint] < 0 and meaning(rig.names[joint]).part is None
        if is_loose and not is_root and (is_twist(rig.names[joint]) or not meaning(rig.names[joint]).helper):
            out = rig.rest[joint] - starts
            along = np.clip(dot(out, spans) / np.maximum(dot(spans, spans), EPSILON), 0.0, 1.0)
            nearest = int(length(out - along[:, None] * spans).argmin())
            parents[joint] = owners[nearest]
            # A jaw is nearer to the top of the neck than to anything else, but lies well in front of it.
            at_skull = nearest < len(tips) and tips[nearest] == head and along[nearest] > 0
            if (
                head is not None
                and at_skull
                and length(cross(out, unit(spans))[nearest]) > OFF_THE_NECK * leg_length(rig)
            ):
                parents[joint] = head


def _top(rig: Skeleton, parents: dict[int, int], joint: int) -> int:
    for _ in parents:
        if parents[joint] < 0:
            return joint
        joint = parents[joint]
    raise KinetiqError(
        f"The roles around bone '{rig.names[joint]}' are in the wrong order for its parents. "
        "Correct them in the Bone Map panel."
    )
