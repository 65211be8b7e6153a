"""Second Life's own animation file, version 1.0, which is uploaded as it is."""

import struct
from bisect import bisect_left
from functools import cache

from ...errors import KinetiqError
from ...motion.clip import Clip
from ..export_options import Exported, ExportOptions
from .keys import JointKeys, keyed
from .limits import LARGEST_BYTES, too_large, within_length, within_reach

PRIORITIES = tuple("0123456")
DEFAULT_PRIORITY = "4"  # the least that outranks the usual stands of an animation overrider
DEFAULT_EASE_S = 0.3

_VERSION = (1, 0)
_RELAXED_HANDS = 1
# How far thinned keys may stray: about as far as 16 bits do anyway, or else the least that makes the file fit.
_FINEST_M = 0.0001
_COARSER_M = (0.0003, 0.0006, 0.0012, 0.0025, 0.005, 0.01)


def write_motion(clip: Clip, options: ExportOptions) -> Exported:
    """The clip must be on a Second Life skeleton."""
    clip, notes = within_reach(within_length(clip))
    seconds = max(clip.seconds, 1 / clip.fps)
    priority = int(DEFAULT_PRIORITY if options.priority is None else options.priority)
    first, last = (frame / clip.fps for frame in clip.loop) if clip.loop and clip.frames > 1 else (0.0, seconds)
    header = struct.pack("<HHif", *_VERSION, priority, seconds) + _text("")  # no facial expression
    header += struct.pack("<ffiffI", first, last, bool(clip.loop), *_eases(clip, seconds, options), _RELAXED_HANDS)

    @cache
    def file(tolerance_m: float) -> tuple[bytes, float]:
        joints, error_m = keyed(clip, tolerance_m)
        return header + body(joints, priority), error_m

    def fits(tolerance_m: float) -> bool:
        return len(file(tolerance_m)[0]) <= LARGEST_BYTES

    if fits(_FINEST_M):
        return Exported(file(_FINEST_M)[0], notes)
    if not fits(_COARSER_M[-1]):
        raise too_large(len(file(_COARSER_M[-1])[0]), seconds)
    data, error_m = file(_COARSER_M[bisect_left(_COARSER_M, True, key=fits)])
    note = f"Thinned the keys to fit {LARGEST_BYTES:,} bytes; joints stray up to {1000 * error_m:.1f} mm."
    return Exported(data, (*notes, note))


def body(joints: list[JointKeys], priority: int) -> bytes:
    """All that follows the header."""
    parts = [struct.pack("<I", len(joints))]
    for name, *curves in joints:
        parts += [_text(name), struct.pack("<i", priority)]
        parts += [struct.pack("<i", len(keys)) + keys.astype("<u2").tobytes() for keys in curves]
    return b"".join([*parts, struct.pack("<i", 0)])  # no constraints


def _text(text: str) -> bytes:
    return text.encode() + b"\0"


def _eases(clip: Clip, seconds: float, options: ExportOptions) -> list[float]:
    """An animation that plays once eases in and out within its own length."""
    asked = (options.ease_in_s, options.ease_out_s)
    if clip.loop:
        return [DEFAULT_EASE_S if ease is None else ease for ease in asked]
    taken = sum(ease or 0.0 for ease in asked)
    if taken > seconds + 1e-6:
        raise KinetiqError(
            f"Easing in and out takes {taken:g} s, and the motion is {seconds:.2f} s long. "
            "Shorten the easing, or make it a loop."
        )
    room = max(seconds - taken, 0.0) / max(asked.count(None), 1)
    return [min(DEFAULT_EASE_S, room) if ease is None else ease for ease in asked]
