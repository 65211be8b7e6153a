"""Edits name frames of a clip. When a blend's overlap or length changes, they move with the motion on those frames."""

import numpy as np

from .host import Json

FRAMED = ("timing", "pins", "contacts", "loop", "scene")


def retimed(recipe: Json, timing: list[int]) -> Json:
    """`timing` has the clip's first frame, the ends of its overlap if it is a blend, and its last frame."""
    old = recipe.get("timing") or timing
    if old == timing:
        return recipe | {"timing": timing}

    def moved(frame: int) -> int:
        return round(float(np.interp(frame, old, timing)))

    def with_frames(values: Json, *names: str) -> Json:
        return values | {name: moved(values[name]) for name in names if name in values}

    edits: Json = {"timing": timing, "scene": with_frames(recipe["scene"], "frame_start", "frame_end")}
    edits["pins"] = [with_frames(pin, "first", "last", "frame") for pin in recipe["pins"]]
    if contacts := recipe.get("contacts"):
        edits["contacts"] = {role: [[*map(moved, span)] for span in spans] for role, spans in contacts.items()}
    if (loop := recipe.get("loop")) and "range" in loop:
        edits["loop"] = loop | {"range": [*map(moved, loop["range"])]}
    return recipe | edits
