"""The Frame Time line: the rate, and a loop.

BVH has no comments. Text before HIERARCHY or after the frames stops Blender, text in the hierarchy stops assimp, and
text on a frame's line stops Second Life. So a loop is written where every reader skips it, in the frame time's digits
below a picosecond: a mark that ends in the version, then the first and the last frame, padded to one width.
"""

import re

from ..options import AmbiguousError
from ..text import number
from ..timing import USUAL_RATES

_MARK = "0001009" + "1"
_LOOP = re.compile(rf"\d+[.,]\d{{9}}{_MARK}((?:\d\d){{1,8}})")
_FRAME_SECONDS = (1e-4, 10.0)
_NTSC = 1000 / 1001


def frame_time(fps: float, loop: tuple[int, int] | None) -> str:
    seconds = f"{1 / fps:.9f}"
    return seconds if loop is None else f"{seconds}{_MARK}{loop[0]:0{len(str(loop[1]))}}{loop[1]}"


def loop_in(word: str) -> tuple[int, int] | None:
    if not (match := _LOOP.fullmatch(word)):
        return None
    half = len(match[1]) // 2
    return int(match[1][:half]), int(match[1][half:])


def frame_rate(word: str) -> float:
    """A whole or a video rate if the frame time is one, rounded or cut to the digits given: .03333 is 30."""
    try:
        seconds = number(word)
    except ValueError:
        seconds = 0.0
    if not _FRAME_SECONDS[0] <= seconds <= _FRAME_SECONDS[1]:
        meant = [f"{seconds:g}"] if _FRAME_SECONDS[1] < seconds < 1 / _FRAME_SECONDS[0] else []
        raise AmbiguousError(
            f"Its frame time is '{word[:40]}', which is not the seconds that a frame lasts. Set the frame rate.",
            "fps",
            dict.fromkeys([*meant, *USUAL_RATES]),
        )
    whole = max(round(1 / seconds), 1)
    last_digit = 10.0 ** -len(f"{seconds:.7f}".rstrip("0").partition(".")[2])
    rates = (
        rate for rate in (float(whole), whole * _NTSC) if abs(1 / rate - seconds) < min(last_digit, 0.02 * seconds)
    )
    return next(rates, 1 / seconds)
