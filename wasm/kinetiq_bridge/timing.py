"""Edits name frames of a clip. When a blend's overlap or length changes, they move with the motion on those frames."""

import numpy as np

from .host import Json

FRAMED = ("timing", "pins", "contacts", "loop", "scene")


def retimed(recipe: Json, frames: list[int]) -> Json:
    """`frames` are the blend's first frame, the ends of its overlap, and its last frame."""
    curve = recipe["source"]["settings"]["curve"]
    timing = {"frames": frames, "weights": [curve[0], curve[-1]]}
    old = recipe.get("timing") or timing
    # With other weights at its ends, other motion plays there. The edits then wait for the curve to come back.
    if old == timing or old["weights"] != timing["weights"]:
        return recipe | {"timing": old}

    def moved(frame: int) -> int:
        return round(float(np.interp(frame, old["frames"], frames)))

    def with_frames(values: Json, *names: str) -> Json:
        return values | {name: moved(values[name]) for name in names if name in values}

    edits: Json = {"timing": timing, "scene": with_frames(recipe["scene"], "frame_start", "frame_end")}
    edits["pins"] = [with_frames(pin, "first", "last", "frame") for pin in recipe["pins"]]
    if contacts := recipe.get("contacts"):
        edits["contacts"] = {role: [[*map(moved, span)] for span in spans] for role, spans in contacts.items()}
    if (loop := recipe.get("loop")) and "range" in loop:
        edits["loop"] = loop | {"range": [*map(moved, loop["range"])]}
    return recipe | edits
