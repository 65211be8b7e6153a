"""Points on a hand's skin, in any pose of its fingers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..body.parts import vertex_parts
from ..body.sampling import held_vertices
from ..motion import quat
from ..motion.arrays import Array, cross, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from .hand import Hand
from .surface import area_of, scatter

PALM = -1
_POINTS, _COARSE_TRIANGLES = 2400, 600
_AROUND, _ALONG = 8, 5
# A palm with no skin is this thick and this wide, against its length.
_PALM_DEPTH, _PALM_WIDTH = 0.3, 0.85


@dataclass(frozen=True, eq=False)
class Skin:
    """`rest` (points, 3) is about the wrist. `shares` (points, bones) are those of the digits' bones, and the hand has
    the rest. `moments` (points, bones, 3) are the parts of `rest` that each bone moves.
    `owners` give the bone that moves each point most, or PALM.
    """

    hand: Hand
    rest: Array
    shares: Array
    moments: Array
    owners: Array

    def where(self, flags: Array) -> "Skin":
        return Skin(self.hand, self.rest[flags], self.shares[flags], self.moments[flags], self.owners[flags])

    def on(self, rows: Array) -> "Skin":
        return self.where(np.isin(self.owners, rows))

    def posed(self, angles: Array) -> Array:
        """(poses, points, 3) about the wrist, from poses (poses, 5, 4)."""
        hand, used = self.hand, np.flatnonzero(self.shares.any(axis=0))
        turns = hand.turns(angles)
        heads = hand.tails(turns) - hand.spans(turns) - hand.wrist
        points = np.repeat(self.rest[None], len(angles), axis=0)
        for row in used:
            shares, moments = self.shares[:, row, None], self.moments[:, row]
            offsets = moments - shares * (hand.bones.heads[row] - hand.wrist)
            points += offsets @ quat.to_matrix(turns[:, row]).swapaxes(1, 2) + shares * heads[:, row, None] - moments
        return points


@lru_cache(maxsize=2)
def skin_of(hand: Hand, rig: Skeleton, body: Body | None) -> Skin:
    """A hand with no mesh is given round fingers and a flat palm."""
    points, shares, moments = (body and _from_mesh(hand, rig, body)) or _from_bones(hand)
    owners = np.column_stack([1 - shares.sum(axis=1), shares]).argmax(axis=1) + PALM
    return Skin(hand, points, shares, moments, owners)


def _from_mesh(hand: Hand, rig: Skeleton, body: Body) -> tuple[Array, Array, Array] | None:
    is_skin = (np.isin(body.joints, hand.arm.end_joints) * body.weights).sum(axis=1) > 0.4
    is_skin &= ~held_vertices(rig, body, vertex_parts(rig, body))
    triangles = body.triangles[is_skin[body.triangles].sum(axis=1) > 1]
    if not area_of(body.vertices, triangles):
        return None
    faces, corners = scatter(body.vertices, triangles, _POINTS)
    # The corners and edges of a coarse mesh are what touches first.
    firsts = np.unique(triangles, return_index=True)[1]
    if len(firsts) < _POINTS:
        faces, corners = np.r_[faces, firsts // 3], np.r_[corners, np.eye(3)[firsts % 3]]
    if len(triangles) < _COARSE_TRIANGLES:
        along = np.linspace(0, 1, _POINTS // len(triangles) // 2 + 2)[1:-1, None, None]
        on_edges = (along * np.eye(3) + (1 - along) * np.roll(np.eye(3), 1, axis=0)).reshape(-1, 3)
        faces = np.r_[faces, np.arange(len(triangles)).repeat(len(on_edges))]
        corners = np.r_[corners, np.tile(on_edges, (len(triangles), 1))]
    rows = np.full(len(rig), PALM)
    for row, joint in enumerate(hand.bones.joints):
        rows[rig.subtree(joint)] = row
    vertices = triangles[faces]
    follows = rows[body.joints[vertices]][..., None] == np.arange(len(hand.bones.joints))
    shares = corners[..., None] * np.einsum("pci,pcib->pcb", body.weights[vertices], follows)
    places = body.vertices[vertices] - hand.wrist
    return np.einsum("pc,pcx->px", corners, places), shares.sum(axis=1), shares.swapaxes(1, 2) @ places


def _from_bones(hand: Hand) -> tuple[Array, Array, Array]:
    bones, count = hand.bones, len(hand.bones.joints)
    grid = np.stack(np.meshgrid(np.linspace(0, 1, 9), np.linspace(-0.5, 0.5, 9), (-0.5, 0.5)), axis=-1).reshape(-1, 3)
    axes = hand.palm_m * np.array([hand.along, _PALM_WIDTH * hand.across, _PALM_DEPTH * hand.palm])
    pads = quat.rotate(quat.inverse(bones.straight), bones.pads)
    turns = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)[:, None, None]
    rings = bones.radii[:, None] * (np.cos(turns) * pads + np.sin(turns) * cross(unit(bones.spans), pads))
    digits = bones.heads + np.linspace(0.1, 1.05, _ALONG)[:, None, None, None] * bones.spans + rings
    shares = np.vstack([np.zeros((len(grid), count)), np.tile(np.eye(count), (_AROUND * _ALONG, 1))])
    points = np.vstack([grid @ axes, digits.reshape(-1, 3) - hand.wrist])
    return points, shares, shares[..., None] * points[:, None]
