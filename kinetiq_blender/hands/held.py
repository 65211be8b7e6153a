"""Where held objects are. A clip has that as a curve for each, so it stays true through later edits."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, unit
from ..motion.clip import Clip
from ..motion.curves import Curve, Kind, Property, of_kind
from ..motion.kinematics import world_pose
from ..rigs.roles import SIDES
from .rigid import Rigid


class Held(NamedTuple):
    """On each frame the object is at `free` in the world, or as far as its `shares` say at `grip` about a wrist.

    `shares` are (frames, 2) for the left and the right hand, of which one at most carries it.
    """

    shares: Array
    grip: Rigid
    free: Rigid

    def path(self, clip: Clip) -> Rigid:
        """In the world. The clip's skeleton must be mapped."""
        pose, path = world_pose(clip), self.free
        for side, shares in zip(SIDES, self.shares.T, strict=True):
            if shares.any():
                path = path.towards(Rigid.of_joint(pose, clip.skeleton.roles[f"{side}Hand"]) @ self.grip, shares)
        return path


def held_in(clip: Clip) -> dict[str, Held]:
    """By the objects' names."""
    found = {}
    for key, (values, _) in of_kind(clip.curves, Kind.HELD).items():
        shares, grip_turn, grip, free_turn, free = np.split(values, [2, 6, 9, 13], axis=1)
        found[key.owner] = Held(shares, Rigid(unit(grip_turn), grip), Rigid(unit(free_turn), free))
    return found


def with_held(clip: Clip, name: str, held: Held) -> Clip:
    columns = [each for rigid in (held.grip, held.free) for each in (quat.unroll(rigid.rotation), rigid.position)]
    return replace(clip, curves={**clip.curves, Property(Kind.HELD, name): Curve(np.hstack([held.shares, *columns]))})
