"""The geometry of generator.features.decode in torch, so that losses can be taken in metres."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..generator.features import POSITIONS, ROOT, ROTATION_OF_JOINT, ROTATIONS, TURNING_JOINTS, WORLD_UNIT_M
from ..generator.skeleton import FPS, SKELETON


class Decoded(NamedTuple):
    """Joints (batch, frames, joints, 3) in the root's frame and in the world, and the values of the world hints."""

    local: Tensor
    world: Tensor
    world_hints: Tensor


def sum_before(values: Tensor) -> Tensor:
    """For each frame of (batch, frames), the sum of the earlier ones. torch 2.11 cannot compile cumsum here."""
    return values @ values.new_ones(values.shape[1], values.shape[1]).triu(1)


def _turned(x: Tensor, z: Tensor, headings: Tensor) -> tuple[Tensor, Tensor]:
    cos, sin = headings.cos(), headings.sin()
    return x * cos + z * sin, z * cos - x * sin


class Decoder(nn.Module):
    arms: Tensor

    def __init__(self) -> None:
        super().__init__()
        # A joint's position is linear in the rotation matrices above it: this is the offset that each one turns.
        arms = np.zeros((len(TURNING_JOINTS), 3, len(SKELETON)), np.float32)
        for joint in range(len(SKELETON)):
            for link in [joint, *SKELETON.ancestors(joint)][:-1]:
                arms[ROTATION_OF_JOINT[SKELETON.parents[link]], :, joint] += SKELETON.offsets[link]
        self.register_buffer("arms", torch.from_numpy(arms).flatten(0, 1))

    def forward(self, features: Tensor) -> Decoded:
        """From features (batch, frames, FEATURES) in their own units."""
        first, second = features[..., ROTATIONS].unflatten(-1, (-1, 2, 3)).unbind(-2)
        x = normalize(first, dim=-1, eps=0.1)
        z = normalize(torch.linalg.cross(x, second), dim=-1, eps=0.1)
        columns = torch.stack([x, torch.linalg.cross(z, x), z], dim=-2).flatten(-3, -2)
        local = (columns.mT @ self.arms).mT + features[..., None, POSITIONS][..., :3]

        left, forward, turn = (features[..., ROOT] / FPS).unbind(-1)
        headings = sum_before(turn)
        path = torch.stack([sum_before(steps) for steps in _turned(left, forward, headings)], dim=-1)
        ground = torch.stack(_turned(local[..., 0], local[..., 2], headings[..., None]), dim=-1) + path[..., None, :]
        world = torch.stack([ground[..., 0], local[..., 1], ground[..., 1]], dim=-1)
        facing = torch.stack([headings.sin(), headings.cos()], dim=-1)
        return Decoded(local, world, torch.cat([path / WORLD_UNIT_M, facing, ground.flatten(2) / WORLD_UNIT_M], dim=-1))
