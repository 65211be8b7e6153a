"""The list of prompts as markers in the timeline. The animator's own markers are never touched.

Ours have a `kinetiq_place`, counted from 1, which `panels/settings.py` declares.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import bpy

from ...errors import KinetiqError
from .timeline import boundaries, scene_fps

END = "End"
UNWORDED = "(no prompt)"


def show_prompts(scene: bpy.types.Scene, prompts: Sequence[tuple[str, float]], first_frame: int) -> None:
    """A marker where each prompt starts, and one just after the last frame. No prompts remove them all."""
    for marker in _ours(scene):
        scene.timeline_markers.remove(marker)
    if prompts:
        names = _names(text for text, _ in prompts)
        frames = boundaries([seconds for _, seconds in prompts], scene_fps(scene))
        for place, (name, frame) in enumerate(zip(names, frames, strict=True), start=1):
            marker = scene.timeline_markers.new(name, frame=first_frame + frame)
            marker.kinetiq_place, marker.select = place, False


def are_marked(scene: bpy.types.Scene, texts: Sequence[str]) -> bool:
    """Whether the markers are those of these prompts, and not another character's. Blender cuts a long name short."""
    markers, names = _ours(scene), _names(texts)
    is_whole = [marker.kinetiq_place for marker in markers] == list(range(1, len(names) + 1))
    return is_whole and all(name.startswith(marker.name) for name, marker in zip(names, markers, strict=True))


def marked_timing(scene: bpy.types.Scene, texts: Sequence[str]) -> tuple[int, list[float]]:
    """The first frame and each prompt's seconds, from where the markers have been dragged to."""
    markers = _ours(scene)
    if not are_marked(scene, texts):
        raise KinetiqError("The markers are not those of this character's prompts. Press Show as Markers.")
    for earlier, later in pairwise(markers):
        if later.frame <= earlier.frame:
            raise KinetiqError(f"The marker '{later.name}' is not after '{earlier.name}'. Drag it to a later frame.")
    return markers[0].frame, [(later.frame - earlier.frame) / scene_fps(scene) for earlier, later in pairwise(markers)]


def _names(texts: Iterable[str]) -> list[str]:
    return [*(text.strip() or UNWORDED for text in texts), END]


def _ours(scene: bpy.types.Scene) -> list[bpy.types.TimelineMarker]:
    return sorted((each for each in scene.timeline_markers if each.kinetiq_place), key=lambda each: each.kinetiq_place)
