"""Hand Pose and Hold, as edits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..edit.declaration import Edited, EditSettings, object_setting
from ..errors import KinetiqError
from ..plan.terms import HAND_SHAPES
from ..settings import Choice, setting

if TYPE_CHECKING:
    from ..edit.scope import EditScope
    from ..motion.arrays import Array
    from ..motion.clip import Clip
    from ..motion.surface import Body

SHAPES = {name: Choice(name, name.replace("_", " ").title()) for name in HAND_SHAPES}
HANDS = {name: Choice(name, name.title()) for name in ("right", "left", "both")}


def _hand(default: str) -> Any:
    return setting(default, "Hand", "The character's own right or left hand, or both", choices=HANDS)


def sides_of(hand: str) -> tuple[str, ...]:
    """Of both, the right leads."""
    return ("right", "left") if hand == "both" else (hand,)


@dataclass(frozen=True)
class HandPoseSettings(EditSettings):
    """Give the fingers a shape, such as a fist"""

    label, operator, suffix, main = "Hand Pose", "hand_pose", "hand pose", "shape"
    keeps_feet = clears_body = False
    shape: str = setting("fist", "Shape", "The shape that the fingers take", choices=SHAPES)
    hand: str = _hand("both")

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .posing import with_shape

        return with_shape(clip, body, self.shape, sides_of(self.hand), scope.weights)


@dataclass(frozen=True)
class HoldSettings(EditSettings):
    """Hold an object in one hand or both. With a range, pick it up on its first frame and put it down on its last"""

    label, operator, suffix, main = "Hold", "hold", "holding", "object"
    keeps_feet, wraps_loops = False, True
    needs_closed_loop = True  # or the last frame's hand would be off what it holds
    frame_start: int | None = setting(None, "Pick Up", "Frame on which it is taken from where it is", kind=int)
    frame_end: int | None = setting(None, "Put Down", "Frame on which it is let go", kind=int)
    ease_s: float = setting(
        0.6, "Reach", "Time to reach for it and to draw back", "s", (0.1, 60), (0.2, 2), name="ease"
    )
    object: str = object_setting("Object", "The object to hold")
    hand: str = _hand("right")
    put_on: str = object_setting("Put On", "What it is put down on, if not the floor or the height that it came from")

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .hold import Hold, hold

        if not self.object:
            raise KinetiqError("No object is named for Hold. Name the one that the hands take.")
        support = scope.objects[self.put_on] if self.put_on else None
        asked = Hold(scope.objects[self.object], sides_of(self.hand), *_ends(clip, scope), support, reach_s=self.ease_s)
        return hold(clip, body, asked, scope.passes.ground.height_m)

    def pins(self, clip: "Clip", scope: "EditScope") -> dict[int, "Array"]:
        from .hold import Hold, pinned_hands

        return pinned_hands(clip, Hold(scope.objects[self.object], sides_of(self.hand), *_ends(clip, scope)))


def _ends(clip: "Clip", scope: "EditScope") -> tuple[int | None, int | None]:
    """The frames on which an object is picked up and put down, if it is."""
    return scope.first or None, scope.last if scope.last < clip.frames - 1 else None
