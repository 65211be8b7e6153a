"""Edits name frames of a clip. When a blend's overlap or length changes, they move with the motion on those frames."""

import numpy as np

from .host import Json

FRAMED = ("timing", "pins", "contacts", "loop", "scene")


def retimed(recipe: Json, frames: list[int]) -> Json:
    """`frames` are the ends of the blend's overlap, and its last frame."""
    curve = recipe["source"]["settings"]["curve"]
    timing = {"frames": frames, "weights": [curve[0], curve[-1]]}
    old = recipe.get("timing") or timing
    # With other weights at its ends, other motion plays there. The edits then wait for the curve to come back.
    if old == timing or old["weights"] != timing["weights"]:
        return recipe | {"timing": old}

    # What comes before both overlaps stays, and what comes after both keeps its distance from the end.
    (old_start, old_end, old_last), (start, end, last) = old["frames"], frames
    head, tail = min(old_start, start), min(old_last - old_end, last - end)

    def moved(frame: int) -> int:
        return round(float(np.interp(frame, [0, head, old_last - tail, old_last], [0, head, last - tail, last])))

    def with_frames(values: Json, *names: str) -> Json:
        return values | {name: moved(values[name]) for name in names if name in values}

    edits: Json = {"timing": timing, "scene": with_frames(recipe["scene"], "frame_start", "frame_end")}
    edits["pins"] = [with_frames(pin, "first", "last", "frame") for pin in recipe["pins"]]
    if contacts := recipe.get("contacts"):
        edits["contacts"] = {role: [[*map(moved, span)] for span in spans] for role, spans in contacts.items()}
    if (loop := recipe.get("loop")) and "range" in loop:
        edits["loop"] = loop | {"range": [*map(moved, loop["range"])]}
    return recipe | edits
