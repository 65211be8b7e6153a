"""The additive layers of an NLA stack. The panels use this module, so it loads no numpy."""

from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    from .fcurves import FCurves

_KEY, _VERSION = "kinetiq_layer", 1


def mark_layer(action: bpy.types.Action, last_frame: int | None = None, repeats: bool = False) -> None:
    """It is no motion by itself. A `last_frame` is that of the motion which it makes, if it shortens the original.

    It `repeats` with an original that has Cycles modifiers.
    """
    action[_KEY] = {"version": _VERSION, "repeats": repeats} | (
        {} if last_frame is None else {"last_frame": last_frame}
    )


def is_repeating(strip: bpy.types.NlaStrip) -> bool:
    return bool(strip.action and strip.action.get(_KEY, {}).get("repeats"))


def repeat_until(strip: bpy.types.NlaStrip, frame: int) -> None:
    """A strip holds its last frame, so Cycles modifiers play only as far as it goes."""
    strip.use_sync_length, strip.action_frame_end = False, max(strip.action_frame_end, frame)


def is_layer(action: bpy.types.Action) -> bool:
    return _KEY in action


def last_frame_of(strip: bpy.types.NlaStrip) -> int | None:
    """Where a layer that plays in full ends the motion."""
    last = strip.action.get(_KEY, {}).get("last_frame")
    return None if last is None or steady_influence(strip) != 1 else last + strip.frame_start - strip.action_frame_start


def steady_influence(strip: bpy.types.NlaStrip) -> float | None:
    """That of a strip whose influence is set by its slider, and has no keys."""
    curve = strip.fcurves.find("influence")
    return strip.influence if strip.use_animated_influence and not (curve and len(curve.keyframe_points)) else None


def additive_strips(owner: bpy.types.ID) -> list[tuple[bpy.types.NlaTrack, bpy.types.NlaStrip]]:
    """From the top down, those that have an influence to set."""
    tracks = reversed(owner.animation_data.nla_tracks) if owner.animation_data else ()
    found = ((track, strip) for track in tracks for strip in track.strips)
    return [(track, strip) for track, strip in found if strip.blend_type != "REPLACE" and strip.use_animated_influence]


def add_layer(owner: bpy.types.ID, curves: "FCurves", label: str, blend_type: str) -> bpy.types.NlaStrip:
    """On a new track above the others."""
    data = owner.animation_data
    track, start = data.nla_tracks.new(), curves.action.frame_range[0]
    track.name, data.use_nla = label, True
    strip = track.strips.new(label, int(start), curves.action)
    curves.assign_to(strip)
    strip.blend_type, strip.extrapolation = blend_type, "HOLD"
    if blend_type != "REPLACE":
        strip.use_animated_influence = True
        # Blender gives the influence a key, which would put the slider back on every change of frame.
        strip.fcurves.find("influence").keyframe_points.clear()
        strip.influence = 1.0
    owner.update_tag(refresh={"TIME"})
    return strip
