"""Where an object can be held. All is about the object's own axes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array, cross, dot, length, unit
from .surface import Cloud

_POINTS, _PLACES = 6000, 41
# An object is long if its variance along one axis is this many times that along the next.
_LONG = 1.5
# One end is the head if the middle of the surface is this share of the length away from the handle.
_HEAD = 0.12
_TIE_BREAK = (0.01, 0.02, 0.03)
_NEAR_AXIS = np.cos(np.radians(35))


class Handle(NamedTuple):
    """A round part, with the middle of the palm's width at `point`. If it `has_head`, `axis` leads to that."""

    point: Array
    axis: Array
    radius: float
    has_head: bool = False


class Side(NamedTuple):
    """A place to lay a palm on."""

    point: Array
    normal: Array


@dataclass(frozen=True, eq=False)
class Prop:
    """The triangles face out. `up` is the way that it stands."""

    vertices: Array
    triangles: Array
    up: Array

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud.of(self.vertices, self.triangles, _POINTS)

    @cached_property
    def middle(self) -> Array:
        return self.cloud.points.mean(axis=0)

    @cached_property
    def axis(self) -> Array:
        variances, ways = np.linalg.eigh(np.cov(self.cloud.points.T))
        axis = ways[:, 2] if variances[2] > _LONG * variances[1] else self.up
        return axis * np.copysign(1, dot(axis, np.add(self.up, _TIE_BREAK)))

    def side(self, way: Array, shift: Array | float = 0.0) -> Side:
        """Where a palm meets it that comes from this way, towards its middle or so far beside that."""
        offsets = self.cloud.points - self.middle - shift
        out = offsets @ way
        aside = length(offsets - out[:, None] * way)
        nearest = np.argsort(np.where(out > 0, aside, np.inf))[: _POINTS // 60]
        nearest = nearest[out[nearest] >= np.median(out[nearest])]
        normal = unit(self.cloud.normals[nearest].mean(axis=0))
        return Side(self.middle + shift + way * out[nearest].mean(), normal if dot(normal, way) > 0.5 else way)

    def across(self, wanted: Array) -> Array:
        """The level way, near to this one, in which two palms best face each other on it."""
        wanted = unit(wanted - self.up * dot(wanted, self.up))
        turns = np.radians(np.arange(-90, 90, 5))[:, None]
        ways = np.cos(turns) * wanted + np.sin(turns) * cross(self.up, wanted)
        widths = np.ptp(self.cloud.points @ ways.T, axis=0)
        return ways[(widths / widths.min() + 0.25 * turns[:, 0] ** 2).argmin()]

    def handles(self, width: float, thickest: float, apart: float | None = None) -> list[Handle]:
        """For a palm of this width, which closes round a radius up to `thickest`; none if there is no room.

        A handle is thin and round, and near the origin, where modellers put it. With `apart` there are two, the
        leading hand's first, and about so far from each other if the shape allows.
        """
        along = (self.cloud.points - self.middle) @ self.axis
        low, high = along.min(), along.max()
        places = (low + high) / 2 + np.linspace(-0.5, 0.5, _PLACES) * max(high - low - width, 0)
        found = [self._handle(along, place, width) for place in places]
        origin = -self.middle @ self.axis
        liked = origin if low + width / 2 < origin < high - width / 2 else 0.0
        costs = np.array(
            [each.radius / thickest + flatness if each.radius <= thickest else np.inf for each, flatness in found]
        )
        costs += 0.1 * np.abs(places - liked) / max(high - low, width)
        if apart is None:
            chosen = [costs.argmin()] * bool(np.isfinite(costs).any())
        else:
            gaps = places - places[:, None]
            pairs = costs + costs[:, None] + 0.2 * np.abs(gaps - apart) / max(apart, width)
            pairs[gaps < width] = np.inf
            chosen = list(np.unravel_index(pairs.argmin(), pairs.shape)) * bool(np.isfinite(pairs).any())
            if chosen and costs[chosen].max() > costs.min() + 0.5:  # a short hilt: the second hand goes on its end
                best = int(costs.argmin())
                beyond = found[best][0].point + np.sign(places[best]) * self.axis * 0.9 * width
                return self._led([found[best][0], found[best][0]._replace(point=beyond)], width, high - low)
        return self._led([found[at][0] for at in chosen], width, high - low)

    def _handle(self, along: Array, place: float, width: float) -> tuple[Handle, float]:
        """Also gives how flat it is there, from 0 to 1."""
        is_near = np.abs(along - place) < max(width / 2, 4 * self.cloud.spacing)
        if is_near.sum() < 6:
            return Handle(self.middle, self.axis, np.inf), 1.0
        points, normals = self.cloud.points[is_near] - self.middle, self.cloud.normals[is_near]
        spreads, ways = np.linalg.eigh(normals.T @ normals / len(normals))
        is_tube = spreads[0] < 0.3 * spreads[1] and abs(dot(ways[:, 0], self.axis)) > _NEAR_AXIS
        axis = ways[:, 0] * np.sign(dot(ways[:, 0], self.axis)) if is_tube else self.axis
        level = points - np.outer(points @ axis, axis)
        plane = np.linalg.eigh(np.cov(level.T) - np.outer(axis, axis))[1][:, 1:]
        least, most = (level @ plane).min(axis=0), (level @ plane).max(axis=0)
        centre = plane @ (least + most) / 2
        point = self.middle + centre + axis * (place - centre @ self.axis) / dot(axis, self.axis)
        sizes = np.sort(most - least) / 2
        return Handle(point, axis, float(sizes[1])), 1 - sizes[0] / max(sizes[1], 1e-9)

    def _led(self, handles: list[Handle], width: float, size: float) -> list[Handle]:
        """With their axes towards any head. Of two that are close, the one nearer to it leads, as on a sword."""
        if not handles:
            return []
        to_head = dot(self.middle - np.mean([each.point for each in handles], axis=0), self.axis)
        sign, has_head = np.copysign(1, to_head) if abs(to_head) > _HEAD * size else 1, abs(to_head) > _HEAD * size
        handles = sorted(handles, key=lambda each: sign * dot(each.point, self.axis))
        handles = [each._replace(axis=sign * each.axis, has_head=bool(has_head)) for each in handles]
        return handles[::-1] if are_close(handles, width) else handles


def are_close(handles: list[Handle], width: float) -> bool:
    return bool(length(handles[0].point - handles[-1].point) < 2 * width)
