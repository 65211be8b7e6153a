"""What is known of a motion beside its poses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from ..motion.arrays import Array


@dataclass(frozen=True, eq=False)
class Intent:
    """All are flags for frames. The body stays as it is where it is `fixed`, and over its place where it is `on_path`.

    It is meant to be off the ground where it `flies`, to rest on something unseen where it `leans`, and to have no
    help from its hands where it is `unaided`. `supports` are, for a role, where it rests on something in the scene
    other than the ground, such as the hips on a seat or a hand on a table.
    """

    fixed: Array
    on_path: Array
    flies: Array
    leans: Array
    unaided: Array
    supports: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def unknown(cls, frames: int) -> "Intent":
        return cls(*np.zeros((5, frames), bool))

    def at(self, frames: Array) -> "Intent":
        flags = {each.name: getattr(self, each.name)[frames] for each in fields(self) if each.name != "supports"}
        return Intent(**flags, supports={role: each[frames] for role, each in self.supports.items()})
