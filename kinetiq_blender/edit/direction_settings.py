"""The edits that change how a motion is played: its timing, its size and its posture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..settings import setting
from .declaration import Edited, EditSettings

if TYPE_CHECKING:
    from ..motion.clip import Clip
    from ..motion.surface import Body
    from .scope import EditScope


@dataclass(frozen=True)
class LeanSettings(EditSettings):
    """Lean the upper body forwards, back or to one side"""

    label, operator, suffix, main = "Lean", "lean", "leaning", "forward"
    forward: float = setting(0.0, "Forward", "How far to lean forwards, or below zero back", "°", (-60, 60), (-30, 30))
    left: float = setting(0.0, "Left", "How far to lean left, or below zero right", "°", (-45, 45), (-30, 30))

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .posture import lean

        return lean(clip, body, self, scope)
