"""The humanoid roles that a joint can play. The names are those of VRM 1.0."""

import re

SIDES = ("left", "right")
SPINE = ("hips", "spine", "chest", "upperChest", "neck", "head")
ARM = ("Shoulder", "UpperArm", "LowerArm", "Hand")
LEG = ("UpperLeg", "LowerLeg", "Foot", "Toes")
FINGERS = (
    ("ThumbMetacarpal", "ThumbProximal", "ThumbDistal"),
    *(
        (f"{finger}Proximal", f"{finger}Intermediate", f"{finger}Distal")
        for finger in ("Index", "Middle", "Ring", "Little")
    ),
)


def sided(side: str, parts: tuple[str, ...]) -> tuple[str, ...]:
    """Role names for one side: sided("left", LEG) starts with "leftUpperLeg"."""
    return tuple(side + part for part in parts)


def _chain(parent: str | None, roles: tuple[str, ...]) -> dict[str, str | None]:
    return dict(zip(roles, (parent, *roles), strict=False))


def _hierarchy() -> dict[str, str | None]:
    parents = _chain(None, SPINE)
    for side in SIDES:
        parents |= _chain("upperChest", sided(side, ARM)) | _chain("hips", sided(side, LEG))
        for finger in FINGERS:
            parents |= _chain(f"{side}Hand", sided(side, finger))
    return parents


PARENT_ROLE = _hierarchy()
ROLES = tuple(PARENT_ROLE)
REQUIRED_ROLES = (*(role for side in SIDES for role in sided(side, LEG[:3])), "hips")
LIMBS = tuple(sided(side, parts) for side in SIDES for parts in (ARM[1:], LEG[:3]))


def role_label(role: str) -> str:
    """A role in words: "left upper leg"."""
    return re.sub(r"[A-Z]", lambda capital: " " + capital[0].lower(), role)


def mirrored(role: str) -> str:
    """The same role on the other side; a role of the spine is its own."""
    for side, other in (SIDES, SIDES[::-1]):
        if role.startswith(side):
            return other + role.removeprefix(side)
    return role
