"""What a user may ask of an export, and what a writer gives back."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from ..errors import KinetiqError

MAX_TEXT_BYTES = 200 * 2**20


@dataclass(frozen=True)
class ExportOptions:
    """A field left at its default is not asked for. One that is asked of a format without it is refused.

    `skeleton`: the platform skeleton to write on. The motion is retargeted unless it is on that one already.
    `plant_feet`: refine the motion on that skeleton, if it had to be retargeted.
    `in_place`: take the travel out.
    `loop`: whether the file is marked as looping. None marks a clip that was made as a loop.
    `loop_start_s`, `loop_end_s`: the part that repeats. Either one marks the file as looping.
    `priority`: Second Life's "0" to "6", or the name of one of Roblox's.
    """

    skeleton: str | None = None
    plant_feet: bool = False
    in_place: bool = False
    ascii: bool = False
    loop: bool | None = None
    loop_start_s: float | None = None
    loop_end_s: float | None = None
    priority: str | None = None
    ease_in_s: float | None = None
    ease_out_s: float | None = None

    def asked(self) -> list[str]:
        """The names of the fields that are not at their defaults."""
        return [field.name for field in fields(self) if getattr(self, field.name) != field.default]


PLAIN = ExportOptions()


class Exported(NamedTuple):
    """A file's bytes, and notes on what was changed or left out to make it."""

    data: bytes
    notes: tuple[str, ...] = ()


def check_text_size(size: int, seconds: float) -> None:
    """Refuse, by an estimate of its size, a text file too large for an editor to load."""
    if size > MAX_TEXT_BYTES:
        raise KinetiqError(
            f"The file would be about {size >> 20:,} MB, and the limit is {MAX_TEXT_BYTES >> 20} MB. "
            f"Split the motion into parts of at most {int(seconds * MAX_TEXT_BYTES / size)} s, or write FBX."
        )
