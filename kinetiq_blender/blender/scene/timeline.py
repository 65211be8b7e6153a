"""The scene's rate and playhead, and whether the scene plays the frames of a new action."""

from collections.abc import Sequence
from itertools import accumulate

import bpy


def scene_fps(scene: bpy.types.Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def boundaries(lengths_s: Sequence[float], fps: float) -> list[int]:
    """The frame, from 0, on which each of some lengths starts, and the one after the last. Rounding never adds up."""
    return [round(seconds * fps) for seconds in accumulate(lengths_s, initial=0.0)]


def go_to(scene: bpy.types.Scene, frame: int) -> None:
    """Setting the frame loses unkeyed changes to a pose, so it is left alone where it can be."""
    if scene.frame_current != frame:
        scene.frame_set(frame)


def bring_into_playback(scene: bpy.types.Scene, action: bpy.types.Action) -> list[str]:
    """Returns what the user should know. A shot's length is theirs, unless it would show nothing of the action."""
    first, last = (round(frame) for frame in action.frame_range)
    warnings = []
    if first >= scene.frame_end and last > scene.frame_end:
        scene.frame_end = last
        warnings.append(f"The scene now ends on frame {scene.frame_end}, so that the action plays.")
    elif last > scene.frame_end:
        warnings.append(f"The action goes on to frame {last}, past the scene's end. Raise End in the timeline.")
    if scene.use_preview_range and (first < scene.frame_preview_start or last > scene.frame_preview_end + 1):
        warnings.append("The preview range leaves out some of the action. Press Alt P in the timeline to clear it.")
    return warnings
