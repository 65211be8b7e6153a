"""Where and when a fault of the surface shows, for a report to list and a viewport to draw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mark:
    """Two `parts` are inside each other, or have lost touch, from frame `first` to `last`, and worst on `frame`.

    `position` is in the clip's space on that frame. `size_cm` is the depth or the gap, on a figure 1.7 m tall.
    """

    first: int
    last: int
    frame: int
    position: tuple[float, float, float]
    size_cm: float
    parts: tuple[str, str]
