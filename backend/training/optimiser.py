"""Muon for the blocks' matrices, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MUON_RATE, ADAM_RATE = 1.5e-3, 8e-4
MOMENTUM = 0.95
WEIGHT_DECAY = 0.05
# The size of a typical AdamW update, which Muon's are scaled to.
ADAM_UPDATE_RMS = 0.2
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5


class Muon(torch.optim.Optimizer):
    """torch's own Muon works one matrix at a time and always in bfloat16, which is very slow on most processors."""

    def __init__(self, matrices: Iterable[nn.Parameter], precision: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": MUON_RATE})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            velocity = self.state[matrices[0]].setdefault("velocity", torch.zeros_like(gradients))
            velocity.lerp_(gradients, 1 - MOMENTUM)
            updates = _orthogonalised(gradients.lerp(velocity, MOMENTUM).to(self._precision)).float()
            size = ADAM_UPDATE_RMS * max(matrices[0].shape) ** 0.5
            changes = group["lr"] * (size * updates + WEIGHT_DECAY * torch.stack(matrices))
            torch._foreach_sub_(matrices, changes.contiguous().unbind())


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def optimisers_for(network: nn.Module, precision: torch.dtype) -> list[torch.optim.Optimizer]:
    """Each group's rate is a tensor, so that `set_rate` reaches into a recorded CUDA graph."""
    device = next(network.parameters()).device
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        (matrices if "blocks." in name and name.endswith("weight") else others).append(parameter)
    adam = torch.optim.AdamW(
        others, ADAM_RATE, (0.9, 0.98), weight_decay=0.01, fused=True, capturable=device.type == "cuda"
    )
    optimisers: list[torch.optim.Optimizer] = [Muon(matrices, precision), adam]
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["peak_lr"], group["lr"] = group["lr"], torch.zeros((), device=device)
    return optimisers


def set_rate(optimisers: Iterable[torch.optim.Optimizer], share_of_peak: float) -> None:
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"].fill_(share_of_peak * group["peak_lr"])
