"""Which parts of a body touch, measured on its full meshes with none of the solver's proxy, keys or detector.

A contact is a frame and a pair of parts whose surfaces are within 2 cm, on a body scaled to 1.7 m. The parts are on
different limbs (the trunk and head count as one), and one at least is beyond an elbow or a knee.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from kinetiq_blender.body.parts import FEET, HANDS, LIMB_OF, PARTS, vertex_parts
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, cross, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, rest_clip, world_pose
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.motion.surface import Body, skin
from kinetiq_blender.rigs.stance import upright

HEIGHT_M = 1.7
TOUCHING_M = 0.02
SPACING_M = 0.007  # of the points that fill large triangles; it overstates a gap of 2 cm by under a millimetre
FRAME_STEP = 4
OUTER = {*HANDS, *FEET, *(end - 1 for end in (*HANDS, *FEET))}
PAIRS = [(a, b) for a, b in combinations(range(len(PARTS)), 2) if LIMB_OF[a] != LIMB_OF[b] and OUTER & {a, b}]


class Contact(NamedTuple):
    frame: int
    first: int
    second: int


class Skin:
    """Every vertex of a body, and points that fill its triangles, by part."""

    def __init__(self, skeleton: Skeleton, body: Body) -> None:
        self.skeleton, self.body = skeleton, body
        self.height_m = float(np.ptp(quat.rotate(upright(skeleton), body.vertices)[:, 1]))
        self.touching_m = TOUCHING_M * self.height_m / HEIGHT_M
        a, b, c = body.vertices[body.triangles.T]
        areas = length(cross(b - a, c - a)) / 2 / (SPACING_M * self.height_m / HEIGHT_M) ** 2
        random = np.random.default_rng(0)
        filled = np.repeat(body.triangles, (areas + random.random(len(areas))).astype(int), axis=0)
        vertices = np.unique(body.triangles)
        corners = np.vstack([filled, np.tile(vertices[:, None], 3)])
        shares = random.dirichlet((1, 1, 1), len(corners))
        parts = vertex_parts(skeleton, body)[corners[np.arange(len(corners)), shares.argmax(axis=1)]]
        rows = np.arange(len(corners) + 1) * 3
        blends = csr_array((shares.ravel(), corners.ravel(), rows), (len(corners), len(body.vertices)))
        self._blends = [blends[np.flatnonzero(parts == part)] for part in range(len(PARTS))]

    def on(self, clip: Clip, frames: Sequence[int]) -> Iterator["Posed"]:
        pose = Pose(*(part[list(frames)] for part in world_pose(clip)))
        for joints, vertices in zip(pose.positions, skin(self.body, self.skeleton, pose), strict=True):
            yield Posed(self, joints, vertices)

    def stand_in(self, part: int) -> int:
        """The part, or the one before it on a limb that has no hand or foot."""
        return part - 1 if part in (*HANDS, *FEET) and not self._blends[part].shape[0] else part

    def points(self, vertices: Array, part: int) -> Array:
        return self._blends[self.stand_in(part)] @ vertices

    @cached_property
    def rest(self) -> "Posed":
        return next(self.on(rest_clip(self.skeleton), [0]))

    def root(self, part: int) -> int:
        """The shoulder or hip of the part's limb."""
        return self.skeleton.roles[PARTS[int(np.argmax(LIMB_OF[part] == LIMB_OF))]]

    def reach(self, part: int) -> float:
        """From the shoulder or hip to the far end of the part, with the limb straight."""
        limb = [PARTS[each] for each in np.flatnonzero(LIMB_OF[part] == LIMB_OF) if each <= self.stand_in(part)]
        joints = self.skeleton.rest[[self.skeleton.roles[role] for role in limb]]
        return float(length(np.diff(joints, axis=0)).sum() + length(self.rest.part(part) - joints[-1]).max())


class Posed:
    """A skin on one frame."""

    def __init__(self, owner: Skin, joints: Array, vertices: Array) -> None:
        self.owner, self.joints, self._vertices = owner, joints, vertices
        self._parts: dict[int, Array] = {}

    def part(self, part: int) -> Array:
        if part not in self._parts:
            self._parts[part] = self.owner.points(self._vertices, part)
        return self._parts[part]

    def touches(self, first: int, second: int) -> bool:
        return are_within(self.part(first), self.part(second), self.owner.touching_m)

    def can_reach(self, first: int, second: int) -> bool:
        """Whether the limb is long enough, in a straight line and through anything in the way."""
        owner = self.owner
        # An arm reaches for anything else, and a leg for the trunk or the head. Two arms or two legs meet half way.
        mover, goal = sorted((first, second), key=lambda part: (LIMB_OF[part] - 1) % 5)
        start = self.joints[owner.root(mover)]
        if (LIMB_OF[mover] + 1) // 2 == (LIMB_OF[goal] + 1) // 2:
            needed = length(self.joints[owner.root(goal)] - start) - owner.reach(goal)
        else:
            needed = length(self.part(goal) - start).min(initial=np.inf)
        return bool(needed <= owner.reach(mover) + owner.touching_m)


def are_within(a: Array, b: Array, distance: float) -> bool:
    for _ in range(2):
        a, b = b[_in_box(b, a, distance)], a
        if not len(a):
            return False
    gaps, _ = cKDTree(a, balanced_tree=False, compact_nodes=False).query(b, distance_upper_bound=distance)
    return bool(np.isfinite(gaps).any())


def _in_box(points: Array, around: Array, margin: float) -> Array:
    inside = np.ones(len(points), bool)
    for mine, theirs in zip(points.T, around.T, strict=True):
        inside &= (mine > theirs.min(initial=np.inf) - margin) & (mine < theirs.max(initial=-np.inf) + margin)
    return inside


def contacts_of(clip: Clip, surface: Skin) -> list[Contact]:
    """On every fourth frame. Parts that touch at rest make no contacts."""
    looked, pairs = range(0, clip.frames, FRAME_STEP), [pair for pair in PAIRS if not surface.rest.touches(*pair)]
    frames = zip(looked, surface.on(clip, looked), strict=True)
    return [Contact(frame, *pair) for frame, posed in frames for pair in pairs if posed.touches(*pair)]


def kept(contacts: list[Contact], clip: Clip, surface: Skin) -> list[bool]:
    """For each of a source's contacts, whether the same parts touch in this clip."""
    return [posed.touches(first, second) for posed, first, second in _posed(contacts, clip, surface)]


def in_reach(contacts: list[Contact], clip: Clip, surface: Skin) -> list[bool]:
    """For each of a source's contacts, whether the limbs are long enough for it in this clip."""
    return [posed.can_reach(first, second) for posed, first, second in _posed(contacts, clip, surface)]


def _posed(contacts: list[Contact], clip: Clip, surface: Skin) -> Iterator[tuple[Posed, int, int]]:
    groups = {frame: list(group) for frame, group in groupby(contacts, key=lambda contact: contact.frame)}
    for group, posed in zip(groups.values(), surface.on(clip, list(groups)), strict=False):
        yield from ((posed, first, second) for _, first, second in group)
