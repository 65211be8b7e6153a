"""The edits that change how a motion is played: its timing, its size and its posture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..settings import setting
from .declaration import Edited, EditSettings, parts_setting

if TYPE_CHECKING:
    from ..motion.clip import Clip
    from ..motion.surface import Body
    from .scope import EditScope


@dataclass(frozen=True)
class RetimeSettings(EditSettings):
    """Make the motion, or a range of it, slower or faster. What follows the range moves with its end"""

    label, operator, suffix = "Retime", "retime", "retimed"
    keeps_feet = clears_body = False
    factor: float = setting(1.0, "Factor", "How many times as long it takes", "", (0.01, 100), (0.25, 4))
    length: int = setting(0, "Length", "Its new number of frames, if not 0", "", (0, 1e6), (0, 600))
    curve: str = setting(
        "", "Curve", "Speeds from start to end, such as '1, 0.3, 1'; or old and new frames, such as '20:30, 45:50'"
    )

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .retime import retime

        return retime(clip, body, self, scope)


@dataclass(frozen=True)
class ExaggerateSettings(EditSettings):
    """Make the movement of some parts of the body bigger, or calmer"""

    label, operator, suffix, main = "Exaggerate", "exaggerate", "exaggerated", "amount"
    wraps_loops = True
    amount: float = setting(1.5, "Amount", "Above 1 is bigger, below 1 calmer, and 0 still", "", (0, 4), (0, 2.5))
    parts: str = parts_setting("body")

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .exaggerate import exaggerate

        return exaggerate(clip, body, self.amount, scope)


@dataclass(frozen=True)
class ArmSpaceSettings(EditSettings):
    """Carry the arms further from the body, or nearer to it"""

    label, operator, suffix, main = "Arm Space", "arm_space", "arm space", "angle"
    wraps_loops = True
    angle: float = setting(10.0, "Angle", "How far outwards, or below zero inwards", "°", (-45, 60), (-20, 40))
    parts: str = parts_setting("arms", "The arms that change")

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .posture import arm_space

        return arm_space(clip, body, self.angle, scope)


@dataclass(frozen=True)
class StanceSettings(EditSettings):
    """Set the feet further apart, or closer together"""

    label, operator, suffix, main = "Stance Width", "stance_width", "stance", "width"
    keeps_feet, wraps_loops = False, True
    width_m: float = setting(
        0.1,
        "Width",
        "What is added between the feet of a figure 1.7 m tall",
        "m",
        (-0.6, 0.6),
        (-0.2, 0.4),
        name="width",
    )

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .posture import stance_width

        return stance_width(clip, body, self.width_m, scope)


@dataclass(frozen=True)
class LeanSettings(EditSettings):
    """Lean the upper body forwards, back or to one side"""

    label, operator, suffix, main = "Lean", "lean", "leaning", "forward"
    wraps_loops = True
    forward: float = setting(0.0, "Forward", "How far to lean forwards, or below zero back", "°", (-45, 60), (-30, 30))
    left: float = setting(0.0, "Left", "How far to lean left, or below zero right", "°", (-45, 45), (-30, 30))

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .posture import lean

        return lean(clip, body, self.forward, self.left, scope)
