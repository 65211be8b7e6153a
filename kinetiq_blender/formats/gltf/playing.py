"""From the keys of one animation to a checked clip, for glTF and for FBX."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array, length
from ...motion.clip import Clip
from ...motion.kinematics import world_positions
from ...rigs.clothes import following
from ..options import Origin, Taken, given_or
from ..reading import check_size, first_unusable
from .animation import Channel, clip_of, frame_rate, key_times, on_frames
from .nodes import node_name
from .rig import Clothes, Rig, keyed_nodes

_SAME_MOTION = 0.03  # of the figure's size
_RATES = (1, 1000)
_NAMES_SHOWN = 4


class Played(NamedTuple):
    """`times` are the seconds of the clip's frames in the file. `rig` has only the clothes that go with this motion."""

    clip: Clip
    fps: Taken[float]
    times: Array
    rig: Rig


def play(
    rig: Rig, channels: list[Channel], stated_fps: float | None, loop: Sequence[int] | None, given_fps: float | None
) -> Played:
    """From the first key of a bone or a morph target to the last.

    What the file states counts only while it fits the keys, which tools resample.
    """
    check_numbers(rig, channels)
    chain = set(rig.chain)
    keys = key_times(each for each in channels if each.node in chain)
    if isinstance(stated_fps, int | float) and _RATES[0] <= stated_fps <= _RATES[1] and on_frames(keys, stated_fps):
        found = Taken(float(stated_fps), Origin.STATED)
    else:
        found, loop = Taken(frame_rate(keys), Origin.GUESSED), None
    span = key_times(each for each in channels if each.node in chain or each.path == "weights")[[0, -1]]
    first, last = (round(seconds * found.value) for seconds in span - keys[0])
    check_size(
        last - first + 1, len(chain) + sum(each.values.shape[-1] // 3 for each in channels if each.path == "weights")
    )
    times = keys[0] + np.arange(first, last + 1) / found.value
    clip, fps = clip_of(rig, channels, times, found.value), given_or(given_fps, found.value, found.origin)
    cycle = (int(loop[0]), int(loop[1])) if loop and 0 <= int(loop[0]) < int(loop[1]) < clip.frames else None
    if cycle or fps.value != clip.fps:
        clip = replace(clip, fps=fps.value, loop=cycle)
    worn = tuple(each for each in rig.clothes if _is_worn(rig, each, channels, clip, times))
    return Played(clip, fps, times, rig if worn == rig.clothes else replace(rig, clothes=worn))


def _is_worn(rig: Rig, clothes: Clothes, channels: list[Channel], clip: Clip, times: Array) -> bool:
    """Two actors may share a rest pose. An armature that has a motion of its own is another actor."""
    if not any(channel.node in clothes.copies for channel in channels):
        return keyed_nodes(rig.document.json.get("animations", ())).isdisjoint(clothes.copies)
    other, copies = rig.on_bones(clothes.bones), np.array(clothes.copied) >= 0
    own = world_positions(clip_of(other, channels, times, clip.fps))[:, copies]
    worn = world_positions(following(clip, other.skeleton, clothes.copied))[:, copies]
    near = _SAME_MOTION * np.ptp(rig.skeleton.rest, axis=0).max()
    return bool(length(own - worn).max() < near or length(own - other.skeleton.rest[copies]).max() < near)


def check_numbers(rig: Rig, channels: list[Channel]) -> None:
    for channel in channels:
        if bad := first_unusable(channel.values):
            seconds = channel.times[bad[0]]
            raise KinetiqError(
                f"The {channel.path} of bone '{node_name(rig.document.json['nodes'], channel.node)}' is not a number "
                f"at {seconds:.2f} s, or is far too large. Repair or delete that key and try again."
            )


def listed(names: Sequence[str]) -> str:
    """For a note: the first few, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _NAMES_SHOWN} more" if len(distinct) > _NAMES_SHOWN else ""
    return ", ".join(distinct[:_NAMES_SHOWN]) + more
