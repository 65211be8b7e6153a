"""The edits that bake spring motion onto chains of bones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..edit.declaration import Edited, EditSettings, parts_setting
from ..settings import setting
from .spring_bones import SpringBones

if TYPE_CHECKING:
    from ..edit.scope import EditScope
    from ..motion.clip import Clip
    from ..motion.surface import Body


@dataclass(frozen=True)
class OverlapSettings(EditSettings):
    """Let tails, hair and capes swing after the body, and keep them outside it"""

    label, operator, suffix, main = "Overlap (Springs)", "springs", "with overlap", "parts"
    keeps_feet = clears_body = False
    parts: str = parts_setting("", "The first bone of each chain; if empty, those named as hair, tails or clothes")
    frequency_hz: float = setting(
        1.5, "Frequency", "How fast a chain swings: higher is stiffer", "Hz", (0.1, 8), (0.5, 5), name="frequency"
    )
    damping: float = setting(0.5, "Damping", "How soon a swing dies away: at 1 it does not bounce", "", (0.05, 1))
    droop: float = setting(1.0, "Droop", "Share of gravity that pulls a chain as the body tilts", "", (0, 1), (0, 1))
    drag: float = setting(1.0, "Air Drag", "How far a chain trails behind a body that travels", "", (0, 30), (0, 10))

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .overlap import overlap

        return overlap(clip, body, self, scope)


@dataclass(frozen=True)
class SpringBoneSettings(EditSettings):
    """Bake a VRM's spring bones, with their own parameters and colliders"""

    label, operator, suffix, main = "VRM Spring Bones", "spring_bones", "with spring bones", "vrm"
    keeps_feet = clears_body = False
    vrm: str = setting("", "VRM File", "The character's VRM file", is_file=True)
    spring_bones: SpringBones | None = None
    """The host reads them from the file."""

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .overlap import bake_spring_bones

        assert self.spring_bones
        return bake_spring_bones(clip, body, self.spring_bones, scope)
