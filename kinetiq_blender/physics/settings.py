"""The settings of the physics pass."""

from dataclasses import dataclass

from ..settings import PassSettings, setting


@dataclass(frozen=True)
class PhysicsSettings(PassSettings):
    """Put jumps on ballistic arcs with their spin kept, and balance held poses, by the masses of the mesh"""

    label, operator = "Physics", "physics"
    all_motion: bool = setting(
        False,
        "Also Captured and Keyed Motion",
        "Apply physics to captured and keyed motion too, not only to takes",
        name="physics",
    )
    gravity_m_s2: float = setting(
        9.81, "Gravity", "How fast a falling body gains speed", "m/s²", (0.1, 100), (1, 30), name="gravity"
    )
    keep_timing: bool = setting(
        False, "Keep Timing", "Change only the height of a jump, never the frames on which it leaves and lands"
    )
