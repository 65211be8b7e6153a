"""Seeded rooms: a seat at any height and heading, something in the way, and something beside it."""

from typing import NamedTuple

import numpy as np

from . import furniture
from .furniture import Piece

LOWEST_M, HIGHEST_M = 0.35, 0.75
# The prompt's word for each kind of seat, and what the object is called.
KINDS = (
    ("chair", "SM_Chair_02.001"),
    ("stool", "BarStool"),
    ("armchair", "armchair_leather"),
    ("bench", "ParkBench_01"),
    ("couch", "Sofa"),
)


class Layout(NamedTuple):
    """The first piece is the seat, which the prompt calls by `word`."""

    word: str
    height: float
    pieces: list[Piece]


def layout(seed: int) -> Layout:
    random = np.random.default_rng([17, seed])
    (word, name), height = KINDS[seed % len(KINDS)], random.uniform(LOWEST_M, HIGHEST_M)
    width, depth = random.uniform(size=2)
    parts = {
        "chair": furniture.chair(height, 0.42 + 0.1 * width, 0.42 + 0.08 * depth, 0.2 * random.uniform()),
        "stool": furniture.stool(height, 0.17 + 0.04 * width),
        "armchair": furniture.armchair(height, 0.62 + 0.12 * width, 0.5 + 0.08 * depth),
        "bench": furniture.bench(height, 1.2 + 0.6 * width, 0.36 + 0.08 * depth),
        "couch": furniture.armchair(height, 1.4 + 0.6 * width, 0.52 + 0.08 * depth),
    }[word]
    bearing, distance = random.uniform(0, 2 * np.pi), random.uniform(3.2, 4.2)

    def at(along: float, aside: float) -> tuple[float, float, float]:
        sine, cosine = np.sin(bearing), np.cos(bearing)
        return along * sine + aside * cosine, 0.0, along * cosine - aside * sine

    headings = random.uniform(0, 2 * np.pi, 3)
    crate = furniture.crate(random.uniform(0.3, 1.2), *random.uniform(0.4, 0.7, 2))
    pieces = [
        Piece(name, parts, at(distance, 0), headings[0]),
        Piece("Crate", crate, at(1.3, random.uniform(-0.3, 0.3)), headings[1]),
        Piece("DiningTable", furniture.table(), at(distance - 0.8, 2.3 * random.choice((-1, 1))), headings[2]),
        Piece("Floor", furniture.floor()),
    ]
    return Layout(word, height, pieces)
