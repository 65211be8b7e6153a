"""What each pass may be told. Lengths are those of a figure 1.7 m tall, and are scaled to the character."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING

from ..defaults import KEEP_CONTACTS
from ..errors import KinetiqError

if TYPE_CHECKING:
    from .ground import Ground

PASSES = ("smooth", "limits", "floor", "drift", "lock", "penetration")


class Footing(Enum):
    """What a clip stands on. One made in place walks on a floor that moves under it, like a treadmill."""

    FLOOR = "floor"
    IN_PLACE = "in place"
    NONE = "no floor"


def check_range(name: str, value: float, least: float, most: float = math.inf) -> None:
    if not (least <= value <= most and math.isfinite(value)):
        span = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise KinetiqError(f"The {name} is {value:g}. Set a value {span}.")


@dataclass(frozen=True)
class SmoothSettings:
    """Shaking quicker than `cutoff_hz` goes. `snap` is the share kept of moves that stand out from it."""

    cutoff_hz: float = 5.0
    snap: float = 1.0

    def __post_init__(self) -> None:
        check_range("smoothing cutoff", self.cutoff_hz, 0.5)
        check_range("snap", self.snap, 0.0, 1.0)


@dataclass(frozen=True)
class LimitSettings:
    """`slack_deg` widens every joint's range, for a cartoon or a contortionist."""

    slack_deg: float = 0.0

    def __post_init__(self) -> None:
        check_range("joint slack", self.slack_deg, 0.0, 90.0)


@dataclass(frozen=True)
class FloorSettings:
    """The body follows errors of height that are slower than `ease_s`, and the legs take up the rest."""

    ease_s: float = 0.25

    def __post_init__(self) -> None:
        check_range("floor's easing time", self.ease_s, 0.01, 10.0)


@dataclass(frozen=True)
class DriftSettings:
    """Sliding that lasts longer than `ease_s` is taken out of the body's travel."""

    ease_s: float = 0.25

    def __post_init__(self) -> None:
        check_range("drift's easing time", self.ease_s, 0.01, 10.0)


@dataclass(frozen=True)
class LockSettings:
    """A lock lets go over `fade_s`, and a swinging foot passes at least `clearance_m` above the floor."""

    fade_s: float = 0.3
    clearance_m: float = 0.014

    def __post_init__(self) -> None:
        check_range("lock's fading time", self.fade_s, 0.01, 10.0)
        check_range("foot clearance", self.clearance_m, 0.0, 0.5)


@dataclass(frozen=True)
class PenetrationSettings:
    """Where a limb is more than `tolerance_m` inside another part, it is brought out to `clearance_m` from it.

    Where goals conflict, `keep_contacts` chooses from keeping the pose, at 0, to keeping contacts, at 1.
    """

    clearance_m: float = 0.005
    tolerance_m: float = 0.015
    keep_contacts: float = KEEP_CONTACTS

    def __post_init__(self) -> None:
        check_range("balance between contacts and pose", self.keep_contacts, 0.0, 1.0)
        check_range("skin's clearance", self.clearance_m, 0.0, 0.05)
        check_range("penetration tolerance", self.tolerance_m, 0.0, 0.2)


@dataclass(frozen=True)
class ContactSettings:
    """A foot is planted below `height_m` and `speed_m_s`; the limit of speed grows as the body travels faster.

    With `given`, the clip's own contacts are used exactly as they are. Otherwise they are a hint.
    """

    height_m: float = 0.03
    speed_m_s: float = 0.25
    given: bool = False

    def __post_init__(self) -> None:
        check_range("contact height", self.height_m, 0.001)
        check_range("contact speed", self.speed_m_s, 0.001)


def _level_ground() -> "Ground":
    from .ground import Ground  # late, as the add-on reads the defaults here before it loads numpy

    return Ground()


@dataclass(frozen=True)
class RefineSettings:
    """A pass that is None does not run, and a `footing` of None is recognised from the motion.

    `frames` is the first and last frame that may change, counted from 0. `joints` names those that may change.
    """

    smooth: SmoothSettings | None = SmoothSettings()
    limits: LimitSettings | None = LimitSettings()
    floor: FloorSettings | None = FloorSettings()
    drift: DriftSettings | None = DriftSettings()
    lock: LockSettings | None = LockSettings()
    penetration: PenetrationSettings | None = PenetrationSettings()
    contacts: ContactSettings = ContactSettings()
    ground: "Ground" = field(default_factory=_level_ground)
    footing: Footing | None = None
    is_generated: bool = False
    frames: tuple[int, int] | None = None
    joints: tuple[str, ...] | None = None

    def only(self, *passes: str) -> "RefineSettings":
        """These settings with every other pass turned off."""
        if unknown := set(passes) - set(PASSES):
            raise KinetiqError(f"There is no pass called '{unknown.pop()}'. Use one of: {', '.join(PASSES)}.")
        off: dict = {name: None for name in PASSES if name not in passes}
        return replace(self, **off)

    @property
    def keeps_doubtful(self) -> bool:
        """Whether a glide or a raised support may be meant. Not in a generated take, or where the footing is given."""
        return self.footing is None and not self.is_generated
