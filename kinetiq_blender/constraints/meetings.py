"""What two characters do with each other, and on which frames."""

from dataclasses import dataclass
from typing import NamedTuple

from ..motion.clip import Clip
from ..motion.scene_object import SceneObject
from ..motion.surface import Body
from ..plan.types import Step
from ..rigs.placement import Placement


class Meeting(NamedTuple):
    """The character numbered `leader` does the step's interaction with or to the other.

    They head for each other from frame `sets_off`, reach out from `start`, touch from `first` to `last` unless
    `touches` is false, and are done by `stop`. `sides` are the hand of each, and `places` where each stands at `start`.
    The `reaction` is the other's to a blow, and the `prop` is what is handed over.
    """

    step: Step
    leader: int
    sets_off: int
    start: int
    first: int
    last: int
    stop: int
    places: tuple[Placement, ...]
    sides: tuple[str, ...] = ("right", "right")
    touches: bool = True
    reaction: Step | None = None
    prop: SceneObject | None = None

    @property
    def frames(self) -> tuple[int, int, int, int]:
        return self.start, self.first, self.last, self.stop


class Kept(NamedTuple):
    """The motion of a character that is not generated, on its mapped rig, from the other's first frame."""

    clip: Clip
    body: Body | None


@dataclass(frozen=True, eq=False)
class Pairing:
    """The request that has it is for the character of this `number`, 0 or 1. The other may be `kept`."""

    names: tuple[str, ...]
    number: int
    meetings: tuple[Meeting, ...]
    kept: Kept | None = None
