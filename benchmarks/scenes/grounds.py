"""Seeded stairs, slopes and rough ground, each with a prompt that crosses it. The character starts at the origin."""

from typing import NamedTuple

import numpy as np

from . import furniture
from .furniture import Mesh, Piece

RISERS_M, GOINGS_M, SLOPES_DEG = (0.12, 0.22), (0.25, 0.34), (10, 25)
KINDS = ("up", "down", "counted", "slope", "refined", "crossed", "landing", "downhill", "rough")


class Course(NamedTuple):
    """The character should end at `height`, if that is known, having trodden once on each of the `treads`' heights.

    With `refines`, the prompt is made on a level floor, and then refined onto the first piece.
    """

    kind: str
    size: str
    prompt: str
    pieces: list[Piece]
    height: float | None = None
    treads: tuple[float, ...] = ()
    refines: bool = False


def course(seed: int, facing: float = 0.0) -> Course:
    """What is only walked into lies ahead of a character that is `facing` so, and the rest in any direction."""
    random, kind = np.random.default_rng([18, seed]), KINDS[seed % len(KINDS)]
    riser, going, degrees = (random.uniform(*each) for each in (RISERS_M, GOINGS_M, SLOPES_DEG))
    count, width, nosing = int(random.integers(4, 8)), random.uniform(1.0, 2.0), random.choice((0, 0.025))
    is_named = kind in ("up", "down", "counted", "landing", "slope")
    bearing = random.uniform(0, 2 * np.pi) if is_named else facing
    heading, distance = bearing + random.uniform(-1, 1) * (0.6 if is_named else 0.1), random.uniform(1.1, 1.7)
    top, run, size = count * riser, count * going, f"{count} of {100 * riser:.0f} by {100 * going:.0f} cm"
    treads = tuple(riser * np.arange(1, count))

    def placed(name: str, parts: list[Mesh], level: float = 0.0) -> Piece:
        return Piece(name, parts, (distance * np.sin(bearing), level, distance * np.cos(bearing)), heading)

    def slab(height: float, start: float, stop: float, half: float = 2.0) -> Mesh:
        return furniture.box((-half, half), (-0.05, height), (start, stop))

    floor, steps = furniture.floor(30), furniture.stairs(count, riser, going, width + 1.2 * (not is_named), nosing)
    flight = [placed("Staircase", steps), placed("Upper", [slab(top, run, run + 6)]), placed("Floor", floor)]
    if kind == "up":
        return Course(kind, size, "climbs the stairs", flight, top, treads)
    if kind == "crossed":
        return Course(kind, size, "walks forward", flight, None, treads)
    if kind == "refined":
        whole = placed("Ground", [part for piece in flight for part in piece.parts])
        return Course(kind, size, "walks forward", [whole], None, treads, refines=True)
    if kind == "counted":
        boxes = [placed(f"Cube.{number:03}", [each]) for number, each in enumerate(steps)]
        return Course(kind, size, "climbs three stairs", [*boxes, *flight[1:]], 3 * riser, treads[:2])
    if kind == "down":
        steps = [_turned(each, np.pi, 0, run) for each in steps]
        named = [("Stairs", steps), ("Upper", [slab(top, -4, 0, 3)]), ("Floor", floor)]
        below = tuple(each - top for each in treads)
        return Course(
            kind, size, "walks down the stairs", [placed(name, own, -top) for name, own in named], -top, below
        )
    if kind == "landing":
        lower, half = furniture.stairs(3, riser, going, width, nosing), width / 2
        upper = [*lower, slab(3 * riser, 3 * going, 3 * going + 2, half)]
        upper = [_turned((v + np.array([0, 3 * riser, 0]), t), np.pi / 2, half, 3 * going + half) for v, t in upper]
        parts = [*lower, slab(3 * riser, 3 * going, 3 * going + width, half), *upper]
        pieces, treads = [placed("Stairs", parts), flight[2]], tuple(riser * np.array([1, 2, 4, 5]))
        return Course(kind, size.replace(str(count), "6", 1), "goes upstairs", pieces, 6 * riser, treads)
    rise, size = 2.5 * np.tan(np.radians(degrees)), f"{degrees:.0f} degrees"
    if kind == "slope":
        pieces = [placed("Ramp", [*furniture.ramp(rise, 2.5), slab(rise, 2.5, 4, 0.8)]), flight[2]]
        return Course(kind, size, "walks up the ramp", pieces, rise)
    if kind == "downhill":
        parts = [_turned(furniture.ramp(rise, 2.5, 4)[0], np.pi, 0, 2.5), slab(rise, -4, 0)]
        return Course(kind, size, "walks forward", [placed("Hill", parts, -rise), placed("Floor", floor, -rise)], -rise)
    pieces = [placed("Kerb", [slab(0.12, 0, 1.2)]), placed("Field", _rough(random)), flight[2]]
    return Course(kind, "a kerb, then 12 cm", "walks forward", pieces)


def _turned(part: Mesh, heading: float, x: float, z: float) -> Mesh:
    matrix = Piece("", [], (x, 0, z), heading).matrix
    return part[0] @ matrix[:3, :3].T + matrix[:3, 3], part[1]


def _rough(random: np.random.Generator, cell: float = 0.5) -> list[Mesh]:
    """Prisms under a mesh of random heights."""
    heights, parts = random.uniform(0.06, 0.18, (7, 15)), []
    for x, z in np.ndindex(6, 14):
        for corners in np.array([[(0, 0), (0, 1), (1, 1)], [(0, 0), (1, 1), (1, 0)]]) + np.array([x, z]):
            vertices, triangles = furniture.prism(cell * corners + np.array([-3 * cell, 1.2]), -0.05, 0)
            vertices[3:, 1] = heights[tuple(corners.T)]
            parts.append((vertices, triangles))
    return parts
