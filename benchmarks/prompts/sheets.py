"""Contact sheets of many takes: a row of stick figures for each, and its path from above."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten

import numpy as np
from kinetiq_backend.generator.skeleton import SKELETON
from PIL import Image, ImageDraw

from kinetiq_blender.motion.arrays import UP, cross

from .motion import GROUND, Motion
from .takes import Take

ROWS, POSES = 10, 16
CELL, HEIGHT, TEXT, PIXELS_PER_M = 92, 160, 26, 58
COLOURS = {"left": "royalblue", "right": "darkorange"}
BONES = [
    (joint, parent, next((colour for side, colour in COLOURS.items() if name.startswith(side)), "black"))
    for joint, (name, parent) in enumerate(zip(SKELETON.names, SKELETON.parents, strict=True))
    if parent >= 0
]


def draw_sheets(takes: Sequence[Take], folder: Path) -> None:
    """The left side is blue. The camera is ahead and to the right of the first frame's facing."""
    folder.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(takes), ROWS):
        rows = takes[first : first + ROWS]
        sheet = Image.new("RGB", (CELL * POSES + HEIGHT, HEIGHT * len(rows)), "white")
        pen = ImageDraw.Draw(sheet)
        for row, take in enumerate(rows):
            verdict = ("; ".join(take.faults) or "passes") + (" (warned)" if take.warned else "")
            pen.text(
                (4, row * HEIGHT), f"{take.case.name}, seed {take.seed}: {take.case.prompt}", "black", font_size=12
            )
            pen.text((4, row * HEIGHT + 13), shorten(verdict, 260), "red" if take.faults else "green", font_size=12)
            if take.motion is not None:
                draw_row(pen, take.motion, (row + 1) * HEIGHT - 6)
        path = folder / f"sheet-{first // ROWS + 1:02}.png"
        sheet.save(path)
        print(path)


def draw_row(pen: ImageDraw.ImageDraw, motion: Motion, floor: int) -> None:
    across = 0.75 * motion.forward[0] + 0.66 * motion.left[0]
    view = np.array([across, -UP + 0.15 * cross(across, UP)]).T * PIXELS_PER_M
    pen.line([(0, floor), (CELL * POSES, floor)], "lightgrey")
    for column, frame in enumerate(np.linspace(0, len(motion) - 1, POSES).astype(int)):
        joints, origin = motion.positions[frame], np.array([(column + 0.5) * CELL, floor])
        points = (joints - joints[0] * GROUND) @ view + origin
        for joint, parent, colour in BONES:
            pen.line([*points[parent], *points[joint]], colour, 2)
        head = points[SKELETON.roles["head"]] - (0, 4)
        pen.ellipse([*(head - 5), *(head + 5)], outline="black")
        pen.line([*head, *(head + 0.2 * motion.gaze[frame] @ view)], "red")
    path = (motion.at("hips") - motion.at("hips")[0]) @ -np.array([motion.left[0], motion.forward[0]]).T
    extent, half = max(1.0, np.abs(path).max()), (HEIGHT - TEXT) / 2 - 6
    points = path / extent * half + (CELL * POSES + HEIGHT / 2, floor - half)
    pen.line(points.ravel().tolist(), "purple", 2)
    pen.ellipse([*(points[0] - 3), *(points[0] + 3)], "green")
    pen.text((CELL * POSES, floor - 10), f"{extent:.1f} m", "purple")
