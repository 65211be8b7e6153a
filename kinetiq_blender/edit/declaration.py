"""How an edit is declared. Its operator and its flags are built from that, so this imports no numpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import KinetiqError
from ..settings import Setting, Settings, setting

if TYPE_CHECKING:
    from ..motion.arrays import Array
    from ..motion.clip import Clip
    from ..motion.surface import Body
    from .scope import EditScope

Edited = tuple["Clip", Sequence[str]]
"""The changed clip, and notes on what could not be done."""


def object_setting(label: str, text: str) -> Any:
    """The name of an object of the scene, which the host finds. The edit gets it as `scope.objects[name]`."""
    return setting("", label, text, is_object=True)


def parts_setting(default: str, text: str = "The parts of the body or the bones that change") -> Any:
    """For a field called `parts`. The edit gets them, or else the selected bones, as `scope.joints`."""
    return setting(default, "Parts", f"{text}, with commas between them")


@dataclass(frozen=True)
class EditSettings(Settings):
    """An edit of a range of frames. The docstring is its tooltip, and `operator` names its operator and its flag.

    That flag takes the value of the setting that `main` names, if any. `suffix` goes into the new action's name.
    With `keeps_feet`, whatever was planted is put back afterwards; with `clears_body`, the limbs that moved are
    brought out of the body. With `wraps_loops`, a whole cycle is edited with laps before and after it, and so stays
    closed; one that `fades` by its weights alone does so before a loop's seam too. With `needs_closed_loop`, a clip
    whose last pose only nears its first is not wrapped.
    `first_frame` is the host's number for the clip's first, and `selected` names joints.
    """

    label: ClassVar[str]
    operator: ClassVar[str]
    suffix: ClassVar[str]
    main: ClassVar[str] = ""
    keeps_feet: ClassVar[bool] = True
    clears_body: ClassVar[bool] = True
    wraps_loops: ClassVar[bool] = False
    needs_closed_loop: ClassVar[bool] = False
    fades: ClassVar[bool] = True

    frame_start: int | None = setting(None, "Start", "First frame that may change", kind=int)
    frame_end: int | None = setting(None, "End", "Last frame that may change", kind=int)
    ease_s: float = setting(
        0.25, "Ease", "Time over which it fades in and out, inside the range", "s", (0, 60), (0, 1), name="ease"
    )
    first_frame: int = 0
    selected: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.frame_start is not None and self.frame_end is not None and self.frame_end < self.frame_start:
            raise KinetiqError(
                f"The range ends at {self.frame_end}, before its start at {self.frame_start}. Swap them."
            )

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        """On a mapped rig. It imports its code only now, and itself keeps to the scope, as `scope.blend` does."""
        raise NotImplementedError

    def pins(self, clip: "Clip", scope: "EditScope") -> dict[int, "Array"]:
        """For each joint that the clean-up must leave where the edit has put it, flags for the frames."""
        return {}

    @classmethod
    def own(cls) -> dict[str, Setting]:
        """Its settings but for the range."""
        return {name: each for name, each in cls.declared().items() if name not in EditSettings.declared()}

    @property
    def object_names(self) -> list[str]:
        return [name for each in self.own().values() if each.is_object and (name := getattr(self, each.attribute))]
