"""Penetration and lost contacts, measured for the report."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..body.parts import PARTS
from ..motion.arrays import Array
from ..motion.signals import runs
from ..refine.metrics import Mark
from .collision import CREASED, FRAMES_AT_ONCE, ClosestPoints, own_detector
from .descriptors import IMPORTANCE, IS_HAND, TOUCHING_M, PosedSurface, intended, part_gaps
from .patches import patches_of, transforms_of

LOOKS_A_SECOND = 15.0
_CM = 100.0
_PRESSED = 2.5


class Survey(NamedTuple):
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


def penetration(performance: PosedSurface, fps: float, thinning: int = 1) -> Survey:
    """How far one part is inside another."""
    survey = _blank(performance, fps)
    for cells, depths, places in _meetings(performance, survey, thinning, None):
        deepest = np.argsort(-depths, kind="stable")  # the last of a cell's values is the one that stays
        cells = (cells[0][deepest], np.maximum(*cells[1:])[deepest], np.minimum(*cells[1:])[deepest])
        survey.sizes[cells], survey.places[cells] = -depths[deepest], places[deepest]
    return survey


def lost_contacts(source: PosedSurface, target: PosedSurface, fps: float) -> tuple[Survey, float]:
    """The gaps between parts that touch in the source, and the share of those contacts that are lost."""
    survey = _blank(target, fps)
    touching = (part_gaps(source.at(np.arange(0, survey.frames, survey.every))) < TOUCHING_M) & (IMPORTANCE > 0)
    touching &= intended(source, fps)[:: survey.every] > 1 / 2
    for cells, gaps, places in _meetings(target, survey, 1, touching):
        order = np.argsort(-gaps, kind="stable")
        cells = (cells[0][order], cells[1][order], cells[2][order])
        survey.sizes[cells], survey.places[cells] = gaps[order] * touching[cells], places[order]
    return survey, float((survey.sizes > TOUCHING_M).sum() / max(touching.sum(), 1))


def _blank(performance: PosedSurface, fps: float) -> Survey:
    every, frames = max(1, round(fps / LOOKS_A_SECOND)), len(performance.pose.positions)
    shape = (-(-frames // every), len(PARTS), len(PARTS))
    return Survey(every, frames, np.zeros(shape, np.float32), np.zeros((*shape, 3), np.float32))


def _meetings(
    performance: PosedSurface, survey: Survey, thinning: int, sought: Array | None
) -> Iterator[tuple[tuple[Array, Array, Array], Array, Array]]:
    """The survey's cells, the gaps, and the places midway."""
    patches, looked = patches_of(performance.character, thinning), np.arange(0, survey.frames, survey.every)
    detector = own_detector(patches)
    for start in range(0, len(looked), FRAMES_AT_ONCE):
        some = slice(start, start + FRAMES_AT_ONCE)
        posed = patches.posed(transforms_of(performance.at(looked[some]).pose))
        found: ClosestPoints = detector.meetings(posed, posed, 0.0, None if sought is None else sought[some])
        middles = (posed.positions[found.frames, :, found.points] + posed.positions[found.frames, :, found.others]) / 2
        yield (start + found.frames, *detector.parts_of(found)), found.gaps / patches.size, middles
