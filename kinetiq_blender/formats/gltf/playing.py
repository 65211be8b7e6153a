"""From the keys of one animation to a checked clip, for glTF and for FBX."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import KinetiqError
from ...motion.clip import Clip
from ..options import Origin, Taken, given_or
from ..reading import first_unusable
from .animation import Channel, clip_of, frame_rate, key_times, on_frames
from .nodes import node_name
from .rig import Rig

_RESCALED = 0.01
_RATES = (1, 1000)
_NAMES_SHOWN = 4


def play(
    rig: Rig, channels: list[Channel], stated_fps: float | None, loop: Sequence[int] | None, given_fps: float | None
) -> tuple[Clip, Taken[float], list[str]]:
    """The clip, its rate and notes. What the file states counts only while it fits the keys, which tools resample."""
    _check_numbers(rig, channels)
    keys = key_times(channels)
    if isinstance(stated_fps, int | float) and _RATES[0] <= stated_fps <= _RATES[1] and on_frames(keys, stated_fps):
        found = Taken(float(stated_fps), Origin.STATED)
    else:
        found, loop = Taken(frame_rate(keys), Origin.GUESSED), None
    clip, fps = clip_of(rig, channels, found.value), given_or(given_fps, found.value, found.origin)
    cycle = (int(loop[0]), int(loop[1])) if loop and 0 <= int(loop[0]) < int(loop[1]) < clip.frames else None
    if cycle or fps.value != clip.fps:
        clip = replace(clip, fps=fps.value, loop=cycle)
    return clip, fps, _scale_notes(rig, channels)


def _check_numbers(rig: Rig, channels: list[Channel]) -> None:
    for channel in channels:
        if bad := first_unusable(channel.values):
            seconds = channel.times[bad[0]]
            raise KinetiqError(
                f"The {channel.path} of bone '{node_name(rig.document.json['nodes'], channel.node)}' is not a number "
                f"at {seconds:.2f} s, or is far too large. Repair or delete that key and try again."
            )


def _scale_notes(rig: Rig, channels: list[Channel]) -> list[str]:
    rescaled = [
        node_name(rig.document.json["nodes"], channel.node)
        for channel in channels
        if channel.path == "scale"
        and (
            np.abs(channel.sample(channel.times) - (rest := rig.rest.scale[channel.node])) > _RESCALED * abs(rest)
        ).any()
    ]
    return [f"Scale keys on {listed(rescaled)} are kept only as far as they move other bones."] if rescaled else []


def listed(names: Sequence[str]) -> str:
    """For a note: the first few, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _NAMES_SHOWN} more" if len(distinct) > _NAMES_SHOWN else ""
    return ", ".join(distinct[:_NAMES_SHOWN]) + more
