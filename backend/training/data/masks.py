"""Which of a training window's values the model is told beforehand, in the patterns that animators give."""

import math
from functools import cache

import torch
from torch import Tensor

from ...generator.features import (
    FACING,
    FEATURES,
    GROUND_POSITIONS,
    HINTS,
    PATH,
    POSITIONS,
    ROOT,
    ROTATIONS,
    TURNING_JOINTS,
)
from ...generator.skeleton import SKELETON

# The share of windows with any hint, and of those, the share with each pattern. Patterns combine.
HINTED = 0.55
PATTERNS = {"start": 0.32, "end": 0.14, "poses": 0.28, "joints": 0.3, "waypoints": 0.2, "path": 0.1, "root": 0.25}
MAX_CONTEXT_FRAMES = 40
MAX_KEYS = 16
# The chance that a joint is among those placed: a hand or a foot, the head or the hips, any other.
LIMB_END_CHANCE, SPINE_END_CHANCE, OTHER_CHANCE = 0.3, 0.12, 0.02


@cache
def _joint_tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """Each joint's chance, and the joints that have rotations. Copied once, since a CUDA graph cannot copy."""
    chances = [
        LIMB_END_CHANCE
        if name.endswith(("Hand", "Foot"))
        else SPINE_END_CHANCE
        if name in ("head", "hips")
        else OTHER_CHANCE
        for name in SKELETON.names
    ]
    return torch.tensor(chances, device=device), torch.tensor(TURNING_JOINTS, device=device)


def draw_known(frames: Tensor, padded_frames: int) -> Tensor:
    """Flags (batch, padded_frames, HINTS) for windows of the given lengths."""
    batch, device = len(frames), frames.device
    time = torch.arange(padded_frames, device=device)[None, :, None]
    length = frames[:, None, None]
    chances, turning_joints = _joint_tables(device)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(batch, *(shape or (1, 1)), device=device)

    def keys() -> Tensor:
        """A few frames, more often one or two than many, and often the first or the last."""
        count = (math.log(MAX_KEYS) * uniform().square()).exp().floor()
        at = (uniform(1, MAX_KEYS).mul(1.3).sub(0.12).clamp(0, 1) * (length - 1)).round()
        return ((time == at) & (torch.arange(MAX_KEYS, device=device) < count)).any(dim=-1, keepdim=True)

    hinted = uniform() < HINTED
    chosen = {name: hinted & (uniform() < share) for name, share in PATTERNS.items()}
    context = (MAX_CONTEXT_FRAMES * uniform(1, 2).square()).ceil().minimum(length // 3)
    ending = chosen["end"] & (time >= length - context[..., 1:])
    whole = (chosen["start"] & (time < context[..., :1])) | ending
    poses, waypoints = chosen["poses"] & keys(), chosen["waypoints"] & keys()
    span = uniform(1, 2).mul(1.6).sub(0.3).sort().values * length
    path = waypoints | (chosen["path"] & (time >= span[..., :1]) & (time <= span[..., 1:]))
    placed = (poses | ending) & (uniform() < 0.7)

    joints = chosen["joints"] & keys() & (uniform(1, len(SKELETON)) < chances)
    # A joint's place is given in the root's frame where the root is settled, and otherwise often in the world.
    in_world = ~chosen["root"] & (uniform() < 0.5)
    across = poses | (joints & ~in_world)
    turned = poses | (joints & ~in_world & (uniform() < 0.5))

    known = torch.zeros(batch, padded_frames, HINTS, dtype=torch.bool, device=device)
    known[..., ROOT] = chosen["root"]
    known[..., POSITIONS] = torch.stack([across, poses | joints, across], dim=-1).flatten(2)
    known[..., ROTATIONS] = turned[..., turning_joints].repeat_interleave(6, dim=-1)
    known[..., PATH] = path | placed
    known[..., FACING] = (path & (uniform() < 0.5)) | placed
    known[..., GROUND_POSITIONS] = (joints & in_world).repeat_interleave(2, dim=-1)
    known[..., :FEATURES] |= whole
    return known & (time < length)
