"""A body made of boxes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ...motion.arrays import Array
from ...motion.surface import Body
from ..character import Character, Look, Material

_PLASTIC = Material("Plastic", (0.37, 0.36, 0.38), 0.5)
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class Box(NamedTuple):
    """`taper` scales the bottom face. A square shin would touch the floor before its foot does."""

    centre: Array
    size: Array
    taper: float = 1.0


def with_blocks(character: Character, boxes: Mapping[int, Box]) -> Character:
    """The character with a box on each of some joints."""
    # Each face has corners of its own, so that it is shaded flat.
    faces = [
        np.roll(np.c_[np.full(4, sign), _SQUARE[::sign]], axis, axis=1) for axis, sign in product(range(3), (1, -1))
    ]
    cube = np.concatenate(faces) / 2
    vertices = np.concatenate(
        [
            centre + size * cube * np.where(cube[:, 1:2] < 0, (taper, 1, taper), 1)
            for centre, size, taper in boxes.values()
        ]
    )
    triangles = (np.arange(0, len(vertices), 4)[:, None, None] + [(0, 1, 2), (0, 2, 3)]).reshape(-1, 3)
    joints = np.repeat(list(boxes), len(cube))[:, None]
    body = Body(vertices, triangles, joints, np.ones(joints.shape))
    return replace(character, body=body, look=Look((_PLASTIC,), np.zeros(len(triangles), int)))
