"""The trainable part of a style, on a frozen torch network."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...generator.lora import Adapter, Factors
from ..network import Network

RANK = 6


class LoRALinear(nn.Module):
    """A linear layer plus a change of low rank, which starts at zero."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base, self.is_on = base, True
        self.up = nn.Parameter(torch.zeros(base.out_features, RANK))
        self.down = nn.Parameter(torch.randn(RANK, base.in_features) / base.in_features**0.5)

    def forward(self, x: Tensor) -> Tensor:
        plain = self.base(x)
        return plain + functional.linear(functional.linear(x, self.down), self.up) if self.is_on else plain


class Adapted:
    """Alters `network` in place."""

    def __init__(self, network: Network) -> None:
        self.network, self._layers = network.requires_grad_(False).eval(), dict[str, LoRALinear]()
        for name, layer in list(network.named_modules()):
            if isinstance(layer, nn.Linear) and name.startswith(("blocks.", "modulation", "motion_out")):
                self._layers[f"{name}.weight"] = LoRALinear(layer)
                network.set_submodule(name, self._layers[f"{name}.weight"])

    def parameters(self) -> list[nn.Parameter]:
        return [factor for layer in self._layers.values() for factor in (layer.up, layer.down)]

    @contextmanager
    def switched_off(self) -> Iterator[None]:
        for layer in self._layers.values():
            layer.is_on = False
        try:
            with torch.no_grad():
                yield
        finally:
            for layer in self._layers.values():
                layer.is_on = True

    def adapter(self, strength: float = 1.0) -> Adapter:
        return {
            name: Factors(strength * layer.up.detach().numpy(), layer.down.detach().numpy())
            for name, layer in self._layers.items()
        }
