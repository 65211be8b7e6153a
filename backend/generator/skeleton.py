"""The skeleton that the model animates."""

import numpy as np

from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.rigs.roles import SIDES

FPS = 30

# The proportions of the figure that four fifths of the corpus is recorded on, made symmetric and 1.72 m tall.
# Each row is role, parent's role and rest position; limbs are given for the left side.
_SPINE = (
    ("hips", None, (0.0, 0.900, 0.0)),
    ("spine", "hips", (0.0, 1.115, -0.007)),
    ("chest", "spine", (0.0, 1.240, -0.013)),
    ("neck", "chest", (0.0, 1.475, -0.036)),
    ("head", "neck", (0.0, 1.550, -0.023)),
)
_LIMBS = (
    ("Shoulder", "chest", (0.029, 1.443, -0.065)),
    ("UpperArm", "Shoulder", (0.122, 1.423, -0.049)),
    ("LowerArm", "UpperArm", (0.421, 1.423, -0.049)),
    ("Hand", "LowerArm", (0.672, 1.423, -0.049)),
    ("UpperLeg", "hips", (0.093, 0.925, -0.010)),
    ("LowerLeg", "UpperLeg", (0.093, 0.535, -0.010)),
    ("Foot", "LowerLeg", (0.093, 0.054, -0.010)),
    ("Toes", "Foot", (0.093, 0.0, 0.118)),
)


def _build() -> Skeleton:
    rows: list[tuple[str, str | None, tuple[float, float, float]]] = list(_SPINE)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        rows += [
            (side + part, parent if parent.islower() else side + parent, (sign * x, y, z))
            for part, parent, (x, y, z) in _LIMBS
        ]
    roles = {role: joint for joint, (role, _, _) in enumerate(rows)}
    parents = tuple(roles[parent] if parent else -1 for _, parent, _ in rows)
    return Skeleton(tuple(roles), parents, np.array([position for _, _, position in rows]), roles)


SKELETON = _build()
