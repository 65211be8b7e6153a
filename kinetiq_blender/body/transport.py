"""Which places on two bodies correspond, by optimal transport between their parts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, local_rotations, world_pose
from ..motion.skeleton import Skeleton
from ..retarget.matching import matching_pose
from ..rigs.anatomy import anatomy_of
from .key_vertices import KEY_PARTS
from .parts import PARTS
from .points import Points
from .surface import Body

MOST_POINTS = 300  # of a part, on each side of a plan
# Costs are squared distances between parts scaled to a spread of one on each axis, with normals of this length.
NORMAL_LENGTH = 1.0
BLUR = 0.12
ITERATIONS = 40
FLATTEST = 0.1  # a part is stretched no further than from this share of its widest spread
# Under one, a point may give or take more than its share rather than go far: a head need not map onto long ears.
BALANCE = 0.9
# How far a key vertex drags the map around it, in the same units as the costs' square roots.
KEY_REACH = 0.8
KEY_SLACK = 0.02


class Shape(NamedTuple):
    """Points as they are compared: (N, 6) `features` of place within the part and of normal, in the matching pose.

    `keys` are the features of the key vertices, if those are known, with NaN for one that is not placed.
    """

    features: Array
    parts: Array
    usable: Array
    keys: Array | None = None


def matched(skeleton: Skeleton, body: Body | None) -> Pose:
    """One frame of the matching pose, in which the parts of any two humanoids lie the same way."""
    anatomy = anatomy_of(skeleton)
    numbers = np.zeros(len(skeleton), int)
    numbers[anatomy.joints] = np.arange(len(anatomy.joints))
    turns = matching_pose(anatomy.skeleton, body and replace(body, joints=numbers[body.joints]))
    stood = world_pose(Clip(anatomy.skeleton, 1.0, local_rotations(anatomy.skeleton, turns)[None], np.zeros((1, 3))))
    pose = Pose(quat.identity(1, len(skeleton)), skeleton.rest[None].copy())
    pose.rotations[:, anatomy.joints], pose.positions[:, anatomy.joints] = stood
    return pose


def shape_of(points: Points, pose: Pose, keys: Points | None = None, placed: Array | None = None) -> Shape:
    """Each part is centred and stretched to the same spread, which takes proportions out of the comparison."""
    positions = points.posed(pose)[0][0]
    centres, spreads = np.zeros((len(PARTS), 3)), np.ones((len(PARTS), 3))
    for part in np.unique(points.parts[~points.held]):
        own = positions[(points.parts == part) & ~points.held]
        centres[part], spreads[part] = own.mean(axis=0), own.std(axis=0)
    spreads = np.maximum(spreads, FLATTEST * spreads.max(axis=1, keepdims=True) + EPSILON)

    def features(of: Points) -> Array:
        (places,), (normals,) = of.posed(pose)
        return np.hstack([(places - centres[of.parts]) / spreads[of.parts], NORMAL_LENGTH * normals])

    of_keys = None if keys is None or placed is None else np.where(placed[:, None], features(keys), np.nan)
    return Shape(features(points), points.parts, ~points.held, of_keys)


def transported(source: Shape, target: Shape, chosen: Array) -> Array:
    """For each chosen source point, the index of its counterpart on the target, or -1 if that lacks the part."""
    found = np.full(len(chosen), -1)
    for part in range(len(PARTS)):
        asked = np.flatnonzero(source.parts[chosen] == part)
        givers, takers = (np.flatnonzero((shape.parts == part) & shape.usable) for shape in (source, target))
        if not (len(asked) and len(givers) and len(takers)):
            continue
        # The first points of a proxy are evenly spread, so each stands for the same area.
        given, taken = source.features[givers[:MOST_POINTS]], target.features[takers[:MOST_POINTS]]
        here, keys = source.features[chosen[asked]], _shared_keys(source, target, part)
        # The plan blurs, which pulls every image towards the middle. Sending the source to itself shows by how much.
        places = np.vstack([here, keys[0]])
        images, key_images = np.split(
            places + _images(places, given, taken) - _images(places, given, given), [len(here)]
        )
        images += _dragged(here, keys[0], keys[1] - key_images)
        images[:, 3:] = NORMAL_LENGTH * unit(images[:, 3:])
        found[asked] = takers[squared_distances(images, target.features[takers]).argmin(axis=1)]
    return found


def _shared_keys(source: Shape, target: Shape, part: int) -> Array:
    """(2, keys, 6) the features of the part's key vertices that both bodies have."""
    if source.keys is None or target.keys is None:
        return np.zeros((2, 0, source.features.shape[1]))
    both = np.stack([source.keys, target.keys])
    return both[:, (part == KEY_PARTS) & np.isfinite(both).all(axis=(0, 2))]


def _dragged(points: Array, keys: Array, shifts: Array) -> Array:
    """The keys' shifts, spread smoothly over the points around them."""
    pulls = np.exp(-squared_distances(np.vstack([keys, points]), keys) / (2 * KEY_REACH**2))
    return pulls[len(keys) :] @ np.linalg.solve(pulls[: len(keys)] + KEY_SLACK * np.eye(len(keys)), shifts)


def squared_distances(a: Array, b: Array) -> Array:
    """(A, B) between the rows of two arrays."""
    return np.maximum((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T, 0.0)


def _images(points: Array, source: Array, target: Array) -> Array:
    """Where the entropic plan from source to target, found by Sinkhorn's iteration, takes any points on average."""
    kernel = np.exp(-squared_distances(source, target) / (2 * BLUR)) + 1e-100
    taken = np.ones(len(target))
    for _ in range(ITERATIONS):
        given = (len(target) / (kernel @ taken)) ** BALANCE
        taken = (len(source) / (given @ kernel)) ** BALANCE
    scores = np.log(taken) - squared_distances(points, target) / (2 * BLUR)
    plan = np.exp(scores - scores.max(axis=1, keepdims=True))
    return plan @ target / plan.sum(axis=1, keepdims=True)
