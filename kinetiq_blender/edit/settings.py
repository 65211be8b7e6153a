"""The edits' settings."""

from dataclasses import dataclass
from math import inf
from typing import Any

from ..errors import KinetiqError
from ..settings import Settings, setting


def _plant_feet() -> Any:
    return setting(True, "Plant Feet", "Take out the foot sliding that this edit causes")


@dataclass(frozen=True)
class LoopSettings(Settings):
    """The cycle is that of the `frames` if the clip has them, or else the best one. Without `close`, it is not cut out.

    A `shortest_s` of None is half of the clip, so that most of its length stays.
    """

    shortest_s: float | None = setting(
        0.5, "Shortest", "The cycle lasts at least this long", "s", (0, inf), (0.2, 10), name="shortest"
    )
    plant_feet: bool = _plant_feet()
    frames: tuple[int, int] | None = None
    close: bool = True


@dataclass(frozen=True)
class BlendSettings(Settings):
    """`start` counts from 0. With no `seconds`, no joint accelerates more in the overlap than it does in the clips.

    `curve` is the second clip's weight, at even spaces through the overlap; None eases from 0 to 1. A curve that
    starts at 0 keeps the first clip before the overlap. One that ends at 1 goes on with the second clip, and one that
    ends at 0 with the first.
    """

    seconds: float | None = setting(
        None, "Overlap", "How long both play, if not the shortest that is smooth", "s", slider=(0, 10), kind=float
    )
    curve: tuple[float, ...] | None = None
    start: int | None = setting(
        None, "Start", "The frame at which the overlap starts, if not at the end", kind=int, name="frame_start"
    )
    match_steps: bool = setting(True, "Match Steps", "Shift and retime the two until their steps agree")
    plant_feet: bool = _plant_feet()

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds < inf:
            raise KinetiqError(f"The blend lasts {self.seconds:g} s. Set a length above zero.")
        if self.curve is not None and not (self.curve and all(0 <= weight <= 1 for weight in self.curve)):
            raise KinetiqError("The blend's curve needs weights from 0 to 1. Correct the curve.")
