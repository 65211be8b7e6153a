"""The support polygon: the convex hull, seen from above, of all that bears a body's weight."""

from dataclasses import dataclass

import numpy as np

from ..motion.arrays import Array
from ..motion.signals import blur
from ..refine.ground_query import FLOATING_M
from .support import TRUNK, Supported

_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_DIRECTIONS = np.column_stack([np.sin(_ANGLES), np.zeros_like(_ANGLES), np.cos(_ANGLES)])
_PATCH_M = 0.018  # of a part that bears weight, what is this near to its lowest point touches
_FLESH_M = 0.05  # around a bare joint
_STEADY_S = 0.15


@dataclass(frozen=True, eq=False)
class SupportPolygon:
    """On each of some frames, how far the convex hull of the contacts `reaches` in each of a fan of directions."""

    frames: Array
    reaches: Array

    @classmethod
    def of(cls, body: Supported, frames: Array) -> "SupportPolygon":
        reaches, pose = np.full((len(frames), len(_DIRECTIONS)), -np.inf), body.pose.at(frames)
        figure = body.query.figure
        # Captured soles are often tilted by a wrong calibration, so the whole of one counts.
        patch_m = _PATCH_M * figure.size if body.settings.is_generated else FLOATING_M * figure.size
        for role, flags in body.bearing.items():
            if not (bears := flags[frames]).any():
                continue
            if role in body.parts:
                points = body.parts[role].place(pose.at(bears))
            else:
                points = pose.positions[bears, body.clip.skeleton.roles[role], None]
            heights = body.query.above_ground(points)
            if role == TRUNK and role in body.intent.supports:  # a seat, with the feet lower down
                heights = np.zeros_like(heights)
            down = heights < heights.min(axis=1, keepdims=True) + patch_m
            lowest = np.take_along_axis(points, heights.argmin(axis=1)[:, None, None], axis=1)
            points = np.where(down[..., None], points, lowest)[:, down.any(axis=0)]
            own = (points.swapaxes(0, 1).reshape(-1, 3) @ _DIRECTIONS.T).reshape(-1, len(points), len(_DIRECTIONS))
            reaches[bears] = np.maximum(reaches[bears], own.max(axis=0))
        # A sole that is nearly flat would flicker between its heel and its ball.
        bearing = np.array(list(body.bearing.values()))[:, frames]
        changes = (np.diff(frames) > 1) | np.diff(bearing).any(axis=0)
        poses = np.split(reaches, np.flatnonzero(changes) + 1) if len(frames) else []
        for each in poses:
            each[:] = blur(each, _STEADY_S * body.clip.fps)
        return cls(frames, reaches + _FLESH_M * figure.leg_scale * (not figure.has_skin))

    def shrunk(self, margin_m: float) -> "SupportPolygon":
        widths = self.reaches + np.roll(self.reaches, len(_DIRECTIONS) // 2, axis=1)
        return SupportPolygon(self.frames, self.reaches - np.minimum(margin_m, widths.min(axis=1, keepdims=True) / 3))

    def outside(self, points: Array) -> tuple[Array, Array]:
        """For a point (n, 3) on each of the frames: how far out it is, or below zero within; and which way is out."""
        beyond = points @ _DIRECTIONS.T - self.reaches
        return beyond.max(axis=1), _DIRECTIONS[beyond.argmax(axis=1)]
