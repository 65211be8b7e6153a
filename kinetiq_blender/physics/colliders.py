"""The shapes with which swinging bones meet a body: capsules that fill it, and probes on the bones."""

from collections.abc import Collection

import numpy as np

from ..motion.arrays import Array, cross, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..refine.contact_points import owners_of
from .anthropometry import segments_of
from .sections import sections_of
from .springs import Capsules, distances

ALONG = np.repeat([1.0, 0.5], 3)
"""How far along its bone each probe is. The first is the tail itself."""
_SIDES = np.tile([0.0, 1.0, -1.0], 2)


def body_capsules(skeleton: Skeleton, body: Body | None) -> Capsules:
    """One across each slice of the meshes, or along each segment of a bare skeleton."""
    if body and (sections := sections_of(skeleton, body)):
        votes = np.zeros((len(sections.radii), len(skeleton)))
        np.add.at(votes, (sections.slices, owners_of(body.joints, body.weights)[sections.vertices]), 1)
        joints, radii = votes.argmax(axis=1), sections.radii
        starts, ends = sections.centres - sections.spans, sections.centres + sections.spans
    else:
        rows = [(each.joint, each.start, each.end, each.radius) for each in segments_of(skeleton)]
        joints, starts, ends, radii = map(np.array, zip(*rows, strict=True))
    return Capsules(joints, starts - skeleton.rest[joints], ends - skeleton.rest[joints], radii)


def probes(skin: Array, tail: Array) -> tuple[Array, float]:
    """From a bone's skin, as offsets (V, 3) from its joint: its probes' offsets, and half of its thickness.

    So a cape is met across its width, and a tail all round.
    """
    if len(skin) < 3:
        return np.zeros((len(ALONG), 3)), 0.0
    axis = unit(tail)
    across: Array = skin - np.outer(skin @ axis, axis)
    wide = np.linalg.eigh((across - across.mean(axis=0)).T @ (across - across.mean(axis=0)))[1][:, -1]
    frame = np.array([wide, cross(axis, wide)])
    low, high = np.percentile(across @ frame.T, [5, 95], axis=0)
    width, radius = (high - low) / 2
    return (low + high) / 2 @ frame + np.outer(_SIDES, wide) * max(width - radius, 0.0), float(radius)


def clearances(skeleton: Skeleton, capsules: Capsules, points: Array, radius: float, swung: Collection[int]) -> Array:
    """(points, capsules) how far probes stay from the capsules' axes. One that is nearer at rest may stay so near."""
    starts = skeleton.rest[capsules.joints] + capsules.starts
    at_rest = distances(points, starts, capsules.ends - capsules.starts)[0]
    return np.minimum(capsules.radii + radius, at_rest) * ~np.isin(capsules.joints, list(swung))
