"""A stand-in for a character's meshes: a bounded number of points on their outside, evenly spread."""

from typing import NamedTuple

import numpy as np

from ..motion.arrays import Array
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .parts import HANDS, LIMB_OF, PARTS, TRUNK, spoken
from .points import Points, points_on
from .sampling import SAMPLES, Samples, UnusableSurfaceError, sample_surface
from .shell import outer_shell

PROXY_POINTS = 4000
CANDIDATES = 20_000
HAND_DENSITY = 2.5
# Two points that face opposite ways count as this many spacings apart, so that a thin thing keeps both its sides.
OPPOSITE_SPACINGS = 1.0
# A part with fewer points than this has no shape to speak of.
FEWEST_POINTS = 4
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples thin the samples out more evenly than chance does


class Proxy(NamedTuple):
    """Each point is the furthest from those before it, so the first n are an even, coarser proxy.

    `areas` (N,) is the surface that each stands for, and `spacing_m` the usual distance between neighbours.
    """

    points: Points
    areas: Array
    spacing_m: float
    height_m: float
    notes: tuple[str, ...]


def build_proxy(skeleton: Skeleton, body: Body) -> Proxy:
    samples, area_each, height, notes = sample_surface(skeleton, body)
    density = np.where(np.isin(samples.parts, HANDS) & ~samples.held, HAND_DENSITY, 1.0)
    chances = density * CANDIDATES / density.sum()
    asked = np.flatnonzero(np.arange(SAMPLES) * _GOLDEN_RATIO % 1 < chances)
    is_outside, normals = outer_shell(skeleton, samples, asked, area_each, height)
    outside = samples.take(asked)._replace(normals=normals).take(is_outside)
    del samples
    notes += _bare_parts(skeleton, outside.parts)

    areas, density = (area_each / chances[asked])[is_outside], density[asked][is_outside]
    spacing = float(np.sqrt(areas @ density / PROXY_POINTS))
    chosen, owners = _spread(outside, np.sqrt(density) / spacing)
    kept = outside.take(chosen)
    points = points_on(skeleton, body, kept.triangles, kept.shares, kept.normals, kept.parts, kept.held)
    return Proxy(points, np.bincount(owners, areas, len(chosen)), spacing, height, notes)


def _bare_parts(skeleton: Skeleton, parts: Array) -> tuple[str, ...]:
    """A note on the parts that have bones and no skin. With no limb, or nothing else, there is nothing to work on."""
    has_skin = np.bincount(parts, minlength=len(PARTS)) >= FEWEST_POINTS
    if len(set(LIMB_OF[has_skin])) < 2:
        raise UnusableSurfaceError(
            "The meshes follow only one part of the body. Weight them to the bones of the trunk and the limbs."
        )
    bare = [spoken(part) for part in np.flatnonzero(~has_skin) if part == TRUNK or PARTS[part] in skeleton.roles]
    return (f"No skin follows the {', '.join(bare)}, so contacts there are not kept.",) if bare else ()


def _spread(samples: Samples, scales: Array) -> tuple[Array, Array]:
    """Farthest-point sampling: the samples chosen, in order, and for every sample the nearest of those.

    `scales` are spacings a metre. Parts are sampled apart, so that each keeps its own points up to its border.
    """
    places = np.hstack([samples.positions * scales[:, None], samples.normals * OPPOSITE_SPACINGS / 2])
    groups = samples.parts * 2 + samples.held
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    clouds = [np.ascontiguousarray(places[each].T) for each in members]
    gaps = [np.full(len(each), np.inf) for each in members]
    owners = [np.zeros(len(each), int) for each in members]
    widest, chosen = np.full(len(members), np.inf), []
    for number in range(min(PROXY_POINTS, len(places))):
        group = int(widest.argmax())
        cloud, gap = clouds[group], gaps[group]
        pick = int(gap.argmax())
        away = cloud - cloud[:, pick, None]
        squares = np.einsum("xn,xn->n", away, away)
        owners[group][squares < gap] = number
        widest[group] = np.minimum(gap, squares, out=gap).max()
        chosen.append(members[group][pick])
    nearest = np.zeros(len(places), int)
    nearest[np.concatenate(members)] = np.concatenate(owners)
    return np.array(chosen), nearest
