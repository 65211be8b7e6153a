"""The skeletons that array files are written on but do not describe."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from ...motion.skeleton import Skeleton

HUMANML3D_FPS = 20.0


@cache
def known_skeleton(name: str) -> Skeleton:
    """One of smpl22, soma30 and soma77, in a T-pose on the floor, with roles."""
    rows = json.loads((Path(__file__).with_name("skeletons") / f"{name}.json").read_bytes())["joints"]
    names, parents, roles, positions = zip(*rows, strict=True)
    return Skeleton(
        names,
        tuple(names.index(parent) if parent else -1 for parent in parents),
        np.array(positions),
        {role: joint for joint, role in enumerate(roles) if role},
    )
