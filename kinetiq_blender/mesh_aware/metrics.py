"""Penetration and lost contacts, measured for the report."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..body.parts import PARTS
from ..motion.arrays import Array
from ..motion.kinematics import transforms_of
from ..motion.signals import runs
from ..refine.metrics import Mark
from .collision import CREASED, FRAMES_AT_ONCE, ClosestPoints, own_detector
from .descriptors import IMPORTANCE, IS_HAND, TOUCHING_M, PosedSurface, intended, part_gaps
from .patches import patches_of

SAMPLE_RATE_HZ = 15.0
_CM = 100.0
_PRESSED = 2.5


class PartDistances(NamedTuple):
    """For one frame in `every` and each pair of parts, a length on a figure 1.7 m tall and a place in the world."""

    every: int
    frames: int
    sizes: Array
    places: Array

    def on_every_frame(self) -> Array:
        return self.sizes.repeat(self.every, axis=0)[: self.frames]

    def marks(self, visible_m: Array | float) -> tuple[Mark, ...]:
        """One for each pair of parts and each stretch in which its size shows, worst first."""
        found, shows = [], self.sizes > visible_m
        for first, second in np.argwhere(shows.any(axis=0)):
            sizes = self.sizes[:, first, second]
            for start, stop in runs(shows[:, first, second]):
                worst = start + int(sizes[start:stop].argmax())
                x, y, z = self.places[worst, first, second].tolist()
                span = start * self.every, min(stop * self.every, self.frames) - 1, worst * self.every
                found.append(Mark(*span, (x, y, z), _CM * float(sizes[worst]), (PARTS[first], PARTS[second])))
        return tuple(sorted(found, key=lambda mark: -mark.size_cm))


def tolerances(tolerance_m: float) -> Array:
    """(parts, parts) the depths that go unnoticed. An arm presses on the ribs, and fingers interlace."""
    return tolerance_m * np.where(CREASED | np.outer(IS_HAND, IS_HAND), _PRESSED, 1.0)


def penetration(surface: PosedSurface, fps: float, thinning: int = 1) -> PartDistances:
    """How far one part is inside another."""
    distances = _blank(surface, fps)
    for cells, depths, places in _closest_points(surface, distances, thinning, None):
        deepest = np.argsort(-depths, kind="stable")  # the last of a cell's values is the one that stays
        cells = (cells[0][deepest], np.maximum(*cells[1:])[deepest], np.minimum(*cells[1:])[deepest])
        distances.sizes[cells], distances.places[cells] = -depths[deepest], places[deepest]
    return distances


def lost_contacts(source: PosedSurface, target: PosedSurface, fps: float) -> tuple[PartDistances, float]:
    """The gaps between parts that touch in the source, and the share of those contacts that are lost."""
    distances = _blank(target, fps)
    touching = (part_gaps(source.at(np.arange(0, distances.frames, distances.every))) < TOUCHING_M) & (IMPORTANCE > 0)
    touching &= intended(source, fps)[:: distances.every] > 1 / 2
    for cells, gaps, places in _closest_points(target, distances, 1, touching):
        order = np.argsort(-gaps, kind="stable")
        cells = (cells[0][order], cells[1][order], cells[2][order])
        distances.sizes[cells], distances.places[cells] = gaps[order] * touching[cells], places[order]
    return distances, float((distances.sizes > TOUCHING_M).sum() / max(touching.sum(), 1))


def _blank(surface: PosedSurface, fps: float) -> PartDistances:
    every, frames = max(1, round(fps / SAMPLE_RATE_HZ)), len(surface.pose.positions)
    shape = (-(-frames // every), len(PARTS), len(PARTS))
    return PartDistances(every, frames, np.zeros(shape, np.float32), np.zeros((*shape, 3), np.float32))


def _closest_points(
    surface: PosedSurface, distances: PartDistances, thinning: int, sought: Array | None
) -> Iterator[tuple[tuple[Array, Array, Array], Array, Array]]:
    """The table's cells, the gaps, and the places midway."""
    patches, looked = patches_of(surface.character, thinning), np.arange(0, distances.frames, distances.every)
    detector = own_detector(patches)
    for start in range(0, len(looked), FRAMES_AT_ONCE):
        some = slice(start, start + FRAMES_AT_ONCE)
        posed = patches.posed(transforms_of(surface.at(looked[some]).pose))
        found: ClosestPoints = detector.closest_points(posed, posed, 0.0, None if sought is None else sought[some])
        middles = (posed.positions[found.frames, :, found.points] + posed.positions[found.frames, :, found.others]) / 2
        yield (start + found.frames, *detector.parts_of(found)), found.gaps / patches.size, middles
