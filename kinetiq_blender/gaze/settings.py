"""The settings of the gaze pass and of Look At."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..edit.declaration import Edited, EditSettings, object_setting
from ..errors import KinetiqError
from ..settings import PassSettings, setting

if TYPE_CHECKING:
    from ..edit.scope import EditScope
    from ..motion.clip import Clip
    from ..motion.surface import Body

EASE_S = 0.4
HEAD_MOTION_DEG = 2.5


@dataclass(frozen=True)
class GazeSettings(PassSettings):
    """In generated takes, lift the gaze off the floor and lead turns with the head. Run alone, it does so in any"""

    label, operator = "Look Ahead", "look_ahead"
    lead_s: float = setting(
        0.25, "Head Turns Early", "How long before the body the head turns", "s", (0, 2), (0, 0.6), name="head_lead"
    )
    all_motion: bool = False


@dataclass(frozen=True)
class LookAtSettings(EditSettings):
    """Turn the eyes, head and spine to an object, or to another character's eyes"""

    label, operator, suffix, main = "Look At", "look_at", "looking", "target"
    keeps_feet = clears_body = False
    target: str = object_setting("Target", "The object or character to look at, or a place such as 0,1.5,2")
    turn_spine: bool = setting(True, "Turn the Spine", "Twist and bend the spine for a wide look")
    turn_eyes: bool = setting(True, "Turn the Eyes", "Move the eye bones, if the rig has them")
    head_motion: float = setting(
        HEAD_MOTION_DEG, "Keep Head Motion", "How far the head's own nods and sway still show", "°", (0, 90), (0, 20)
    )
    ease_s: float = setting(
        EASE_S, "Ease", "Time over which it fades in and out, inside the range", "s", (0, 60), (0, 1), name="ease"
    )

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .look_at import look_at

        if not self.target:
            raise KinetiqError("Look At has no target. Name an object, a character or a place.")
        points = scope.objects[self.target].positions
        looked = look_at(clip, body, points, scope.weights, self, scope.pinned, scope.adjustments)
        return looked.clip, looked.notes(self.target, self.first_frame)
