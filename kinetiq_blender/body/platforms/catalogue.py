"""Reading a platform's file: its character, and what its bones mean beyond their roles."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...defaults import SKELETONS
from ...errors import KinetiqError
from ...motion.arrays import Array, frozen, unit
from ...motion.skeleton import Skeleton
from ..character import Character, Space
from ..mannequin.build import mannequin
from ..mannequin.fitting import fitted_mannequin
from .blocks import Box, with_blocks

VERSION = 1


@dataclass(frozen=True, eq=False)
class Platform:
    """Everything is in the engine's space, and the tables are keyed by joint.

    `aliases`: other names that the platform knows joints by.
    `follows`: the joint whose pose an IK bone copies.
    `root_motion`: the bone that takes the travel and the turns.
    `spares`: spine bones whose only child steps straight back down. They are best left unturned.
    `stand_ins`: joints such as knees that the platform lacks. They are posed, but never written.
    `motors`: the place and the rotation of the frame in which Roblox gives a part's pose.
    `boxes`: the shapes of rigid parts.
    """

    name: str
    bare: Character
    aliases: Mapping[int, str]
    follows: Mapping[int, int]
    root_motion: int | None
    spares: tuple[int, ...]
    stand_ins: tuple[int, ...]
    motors: Mapping[int, tuple[Array, Array]]
    boxes: Mapping[int, Box]

    @property
    def skeleton(self) -> Skeleton:
        return self.bare.skeleton


@cache
def platform(name: str) -> Platform:
    if name not in SKELETONS:
        raise KinetiqError(f"There is no skeleton named '{name}'. Choose one of: {', '.join(SKELETONS)}.")
    data = json.loads((Path(__file__).with_name("skeletons") / f"{name}.json").read_bytes())
    if data["version"] != VERSION:
        raise KinetiqError(f"The skeleton '{name}' is of another version of Kinetiq. Install Kinetiq again.")
    rows = data["joints"]
    joints = {row["name"]: joint for joint, row in enumerate(rows)}

    def column(key: str) -> dict[int, Any]:
        return {joint: row[key] for joint, row in enumerate(rows) if key in row}

    skeleton = Skeleton(
        tuple(joints),
        tuple(joints.get(row.get("parent"), -1) for row in rows),
        np.array([row["head"] for row in rows]),
        {role: joint for joint, role in column("role").items()},
    )
    tails = frozen([row["tail"] for row in rows])
    axes = frozen(unit(np.array([row["axes"] for row in rows]))) if column("axes") else None
    return Platform(
        name,
        Character(skeleton, name=SKELETONS[name], tails=tails, axes=axes, space=Space(data["unit_m"], data["up"])),
        column("alias"),
        {joint: joints[leader] for joint, leader in column("follows").items()},
        joints.get(data.get("root_motion")),
        tuple(column("spare")),
        tuple(column("stand_in")),
        {joint: (frozen(pivot), frozen(turn)) for joint, (pivot, turn) in column("motor").items()},
        {
            joint: Box(frozen(at), frozen(size), rows[joint].get("taper", 1.0))
            for joint, (at, size) in column("box").items()
        },
    )


@cache
def platform_character(name: str) -> Character:
    """The platform's skeleton, with roles and a body, standing on y = 0. Any motion can be retargeted to it."""
    rig = platform(name)
    if rig.boxes:
        return with_blocks(rig.bare, rig.boxes)
    return replace(rig.bare, body=fitted_mannequin(rig.skeleton), look=mannequin().look)
