"""The rounds of the solve. Each finds its points afresh, and weighs the goals in its own way."""

from typing import NamedTuple

from .patches import ROUGH


class Round(NamedTuple):
    """One in `thinning` of the proxy's points is looked at. `damping` and `reweightings` are as Descent takes them.

    `outside`, `touch` and `place` multiply the weights of staying outside, of touching, and of the key vertices.
    `hope` multiplies the distance from which a contact is still pursued.
    """

    thinning: int
    damping: float
    reweightings: int
    outside: float = 1.0
    touch: float = 1.0
    place: float = 1.0
    hope: float = 1.0


# Limbs are first brought to the right place, through the body if need be, and only then is the skin made firm.
# At the end, contacts that are nearly made are closed and the others given up, as those only press skin into skin.
WITH_SOURCE = (
    Round(ROUGH, 1.0, 2, outside=0.02, touch=0.02, place=5.0),
    Round(ROUGH, 1.0, 2, outside=0.1, touch=0.1, place=3.0),
    Round(ROUGH, 1.0, 2, outside=0.4, touch=0.4, place=2.0),
    Round(ROUGH, 1.0, 3),
    Round(1, 2.0, 3, touch=1.2),
    Round(1, 2.0, 3, outside=1.3, touch=1.8, hope=0.8),
    Round(1, 4.0, 3, outside=1.7, touch=2.5, hope=0.5),
    Round(1, 8.0, 3, outside=2.2, touch=3.2, hope=0.35),
    Round(1, 16.0, 4, outside=2.6, touch=3.8, hope=0.25),
)
# With no source the limbs start in the right place, and no contact is hopeless. A gentler pull moves them less.
ALONE = (
    *(Round(ROUGH, 1.0, 3, outside=0.12, touch=0.06, hope=4.0) for _ in range(4)),
    *(Round(1, damping, 3, outside=0.14, touch=0.06, hope=4.0) for damping in (2.0, 3.0, 6.0, 16.0)),
)
