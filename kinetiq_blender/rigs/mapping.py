"""Which joint plays each humanoid role: by name, then by structure and geometry."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import FORWARD, Array, dot, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .anatomy import parent_role
from .by_name import arm_by_name, leg_by_name
from .by_structure import limbs_by_structure
from .deform import deform_parents
from .evidence import Evidence, Guess
from .fingers import finger_roles
from .flat import parents_by_name
from .names import meaning, telling_names
from .roles import LEG, REQUIRED_ROLES, ROLES, SIDES, mirrored, role_label, sided
from .stance import is_posed, leg_length, middle, pair, upright
from .torso import torso_roles
from .tree import coincide, distance, regrown

# How far the toes, or else the knees, must point backwards to overrule names, as shares of the leg's length.
TOES_BEHIND = 0.04
KNEES_BEHIND = 0.01
SHORTEST_BONE_M = 1e-6


def map_roles(skeleton: Skeleton, body: Body | None = None) -> Skeleton:
    """The skeleton with its roles filled in. One that has roles keeps them, once they have been checked."""
    mapped = skeleton if skeleton.roles else with_guessed_roles(skeleton, body)
    check_roles(mapped)
    return mapped


def with_guessed_roles(skeleton: Skeleton, body: Body | None = None, motion: Array | None = None) -> Skeleton:
    """With every role that can be found, even if that is too few to animate: a start for the rigger to correct.

    The skin and the joints' positions in `motion` (frames, joints, 3) help where names do not.
    """
    evidence, guesses = Evidence.of(skeleton, body, motion), []
    for view, joints in _views(skeleton):
        roles, unsure = _guess(view, evidence.renumbered(joints))
        guesses.append(replace(skeleton, roles={role: joints[joint] for role, joint in roles.items()}, unsure=unsure))
        if not missing_roles(roles):
            return guesses[-1]
    return max(reversed(guesses), key=lambda guess: len(guess.roles))


def is_named(skeleton: Skeleton) -> bool:
    """Whether names gave a mapped skeleton its limbs and head, so that its skin would change nothing."""
    roles = ("head", *(side + part for side in SIDES for part in ("LowerArm", "LowerLeg")))
    return all(role in skeleton.roles and meaning(skeleton.names[skeleton.roles[role]]).part for role in roles)


def unsure_notes(skeleton: Skeleton, whose: str = "character") -> tuple[str, ...]:
    """A warning that names the bones whose roles are in doubt, if any are."""
    doubts = [role for role in ROLES if role in skeleton.unsure and role in skeleton.roles]
    listed = ", ".join(f"'{skeleton.names[skeleton.roles[role]]}' as the {role_label(role)}" for role in doubts)
    remedy = "Check them in Blender's Bone Map panel, or give the bones usual names (such as upper_arm.L, forearm.L)."
    return (f"The {whose}'s bone map is unsure of {listed}. {remedy}",) if doubts else ()


def target_notes(skeleton: Skeleton) -> tuple[str, ...]:
    """What a mapped character's rigger should know before it takes motion."""
    notes = [
        f"No {side} arm was found, so it is not animated. If there is one, choose its bones in the Bone Map panel."
        for side in SIDES
        if f"{side}UpperArm" not in skeleton.roles
    ]
    if is_posed(skeleton):
        notes.append(
            "The character's rest pose is an action pose, so a standing one was estimated. If its head, pelvis or feet "
            "are off by a constant angle, correct them in the Bone Map panel's Pose tab."
        )
    return (*unsure_notes(skeleton), *notes)


def missing_roles(roles: Mapping[str, int]) -> list[str]:
    return [role for role in REQUIRED_ROLES if role not in roles]


def check_roles(skeleton: Skeleton) -> None:
    """Raise unless the roles are enough to animate."""
    if missing := missing_roles(skeleton.roles):
        legs = [role for role in missing if role != "hips"]
        raise KinetiqError(
            f"No bone was found for: {', '.join(map(role_label, legs or missing))}. Kinetiq animates humanoids, with "
            "hips and two legs of thigh, shin and foot. Choose these bones in the Bone Map panel, give them "
            "usual names (such as thigh.L, shin.L, foot.L), or use another rig."
        )
    players: dict[int, str] = {}
    for role, joint in skeleton.roles.items():
        if players.setdefault(joint, role) != role:
            raise KinetiqError(
                f"Bone '{skeleton.names[joint]}' is both the {role_label(players[joint])} and the {role_label(role)}. "
                "Give it one role in the Bone Map panel."
            )
    for role, joint in skeleton.roles.items():
        above = parent_role(skeleton, role)
        if above and above != "hips" and joint in skeleton.ancestors(skeleton.roles[above]):
            raise KinetiqError(
                f"The {role_label(role)}, '{skeleton.names[joint]}', is a parent of the {role_label(above)}, "
                f"'{skeleton.names[skeleton.roles[above]]}'. Exchange them in the Bone Map panel."
            )
    for side in SIDES:
        thigh, shin, foot = (skeleton.roles[role] for role in sided(side, LEG[:3]))
        for upper, lower in ((thigh, shin), (shin, foot)):
            if distance(skeleton, upper, lower) < SHORTEST_BONE_M:
                raise KinetiqError(
                    f"Bone '{skeleton.names[upper]}' has no length: '{skeleton.names[lower]}' starts at the same "
                    "point. Move them apart in the rest pose, or choose other bones in the Bone Map panel."
                )


def _guess(skeleton: Skeleton, evidence: Evidence) -> Guess:
    skeleton = replace(skeleton, names=tuple(telling_names(skeleton.names, skeleton.parents)))
    roles, unsure = _limbs(skeleton, evidence)
    if missing_roles(roles) == ["hips"]:
        limbs = replace(skeleton, roles=roles)
        roles |= torso_roles(limbs, evidence)
        for side in SIDES:
            roles |= finger_roles(limbs, side)
    return Guess(roles, unsure)


def _limbs(skeleton: Skeleton, evidence: Evidence) -> Guess:
    """By name where names tell all, and otherwise by structure."""
    roles: dict[str, int] = {}
    for side in SIDES:
        roles |= leg_by_name(skeleton, side) | arm_by_name(skeleton, side)
    if missing_roles(roles) != ["hips"]:
        shaped = limbs_by_structure(skeleton, evidence)
        return shaped if shaped.roles else Guess(roles)
    if _sides_are_swapped(replace(skeleton, roles=roles)):
        roles = _swapped(roles)
    if all(f"{side}UpperArm" in roles for side in SIDES):
        return Guess(roles)
    shaped = limbs_by_structure(skeleton, evidence)
    for candidate in (shaped.roles, _swapped(shaped.roles)):
        if "leftLowerLeg" in candidate and coincide(skeleton, candidate["leftLowerLeg"], roles["leftLowerLeg"]):
            added = {role: joint for role, joint in candidate.items() if joint not in roles.values()}
            return Guess(added | roles, shaped.unsure.difference(roles))
    return Guess(roles)


def _swapped(roles: dict[str, int]) -> dict[str, int]:
    return {mirrored(role): joint for role, joint in roles.items()}


def _views(skeleton: Skeleton) -> Iterator[tuple[Skeleton, list[int]]]:
    """Trees in which to look for a body: a control rig's deform bones, the rig as it is, and what its names suggest."""
    if parents := deform_parents(skeleton.names, skeleton.parents):
        with suppress(ValueError):  # the twins are not nested as their originals are, so this is some other scheme
            yield regrown(skeleton, parents)
    yield skeleton, list(range(len(skeleton)))
    if parents := parents_by_name(skeleton):
        yield regrown(skeleton, parents)


def _sides_are_swapped(limbs: Skeleton) -> bool:
    """Whether the bones called left are on the right, as on a mirrored rig or one named from the front."""
    turn, leg = upright(limbs), leg_length(limbs)
    hip, knee, ankle = (quat.rotate(turn, middle(limbs, part)) / leg for part in LEG[:3])
    down = unit(ankle - hip)
    if np.linalg.norm(ankle - hip) < 0.8 or down[1] > -0.9:  # not a standing pose, so its shape proves nothing
        return False
    if pair(limbs, "Toes"):
        return bool(quat.rotate(turn, middle(limbs, "Toes"))[2] / leg - ankle[2] < -TOES_BEHIND)
    # Knees are weaker evidence, and count only where they agree with the custom of facing +Z.
    bend: Array = knee - hip - down * dot(knee - hip, down)
    return bool(bend[2] < -KNEES_BEHIND and quat.rotate(turn, FORWARD)[2] < 0)
