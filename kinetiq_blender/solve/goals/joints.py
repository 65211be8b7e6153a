"""What the full-body solver can be asked for. A new goal needs only `frames`, `strength` and the two methods."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, cross, dot, length, unit
from ..jacobians import SMALL_ANGLE_RAD, Configuration
from ..two_bone_ik import Limb, bones


class Goal(Protocol):
    """Residuals (frames, rows) are in units of the goal's tolerance, and the Jacobian is (frames, rows, span * dofs).

    `frames` has no repeats. The span, mostly 1, is how many frames a residual depends on, from its own on. Past a
    residual of `strength` a goal pulls no harder, so that one out of reach cannot wrench the body.
    """

    @property
    def frames(self) -> Array: ...

    @property
    def strength(self) -> Array | float: ...

    def residuals(self, config: Configuration) -> Array: ...

    def jacobian(self, config: Configuration) -> Array: ...


@dataclass(frozen=True, eq=False)
class PositionGoal:
    """A joint is at `points` (frames, 3). Its tolerance is one value, or one a frame. `axes` are those that count."""

    joint: int
    frames: Array
    points: Array
    tolerance_m: Array | float
    strength: Array | float = np.inf
    axes: tuple[int, ...] = (0, 1, 2)

    def residuals(self, config: Configuration) -> Array:
        gaps = config.pose.positions[self.frames, self.joint] - self.points
        return gaps[:, self.axes] / np.reshape(self.tolerance_m, (-1, 1))

    def jacobian(self, config: Configuration) -> Array:
        jacobian = config.point_jacobian(self.frames, self.joint, config.pose.positions[self.frames, self.joint])
        return jacobian[:, self.axes] / np.reshape(self.tolerance_m, (-1, 1, 1))


@dataclass(frozen=True, eq=False)
class RotationGoal:
    """A joint has `rotations` (frames, 4) away from rest: in the world, or measured from another joint's."""

    joint: int
    frames: Array
    rotations: Array
    tolerance_rad: Array | float
    strength: Array | float = np.inf
    relative_to: int | None = None

    def residuals(self, config: Configuration) -> Array:
        return self._error(config) / np.reshape(self.tolerance_rad, (-1, 1))

    def jacobian(self, config: Configuration) -> Array:
        spins = config.turn_jacobian(self.frames, self.joint)
        if self.relative_to is not None:
            spins = spins - config.turn_jacobian(self.frames, self.relative_to)
        spins = quat.rotate(quat.inverse(self._wanted(config))[:, None], spins.swapaxes(1, 2))
        rates = _rotvec_rate(self._error(config)[:, None], spins)
        return rates.swapaxes(1, 2) / np.reshape(self.tolerance_rad, (-1, 1, 1))

    def _wanted(self, config: Configuration) -> Array:
        if self.relative_to is None:
            return self.rotations
        return quat.multiply(config.pose.rotations[self.frames, self.relative_to], self.rotations)

    def _error(self, config: Configuration) -> Array:
        now = config.pose.rotations[self.frames, self.joint]
        return quat.to_rotvec(quat.multiply(quat.inverse(self._wanted(config)), now))


@dataclass(frozen=True, eq=False)
class HingeLimit:
    """A knee or an elbow stays bent by no less than `least` and no more than `most` radians, each (frames,)."""

    limb: Limb
    frames: Array
    least: Array
    most: Array
    tolerance_rad: float
    strength: float = np.inf

    def residuals(self, config: Configuration) -> Array:
        flexion = flexion_of(config, self.limb)[0][self.frames]
        return (flexion - np.clip(flexion, self.least, self.most))[:, None] / self.tolerance_rad

    def jacobian(self, config: Configuration) -> Array:
        axis = flexion_of(config, self.limb)[1][self.frames]
        lower, upper = (config.turn_jacobian(self.frames, joint) for joint in (self.limb.middle, self.limb.upper))
        return axis[:, None] @ (lower - upper) * (self.residuals(config) != 0)[..., None] / self.tolerance_rad


@dataclass(frozen=True, eq=False)
class FixedFrames:
    """Some frames stay as they are. The tolerance is a share of a unit correction."""

    frames: Array
    tolerance: float = 1e-3
    strength: float = np.inf

    def residuals(self, config: Configuration) -> Array:
        return config.correction[self.frames] / self.tolerance

    def jacobian(self, config: Configuration) -> Array:
        return np.tile(np.eye(config.correction.shape[1]) / self.tolerance, (len(self.frames), 1, 1))


@dataclass(frozen=True, eq=False)
class AccelerationLimit:
    """`joints` accelerate by at most `most` metres a frame squared, over three frames from each of `frames`.

    The tolerance is a share of that limit. Only the joints that exceed it have rows.
    """

    joints: Array
    frames: Array
    most: Array
    tolerance: float
    strength: float = np.inf

    def residuals(self, config: Configuration) -> Array:
        return np.maximum(length(self._ratios(config)[1]) - 1, 0.0) / self.tolerance

    def jacobian(self, config: Configuration) -> Array:
        (over, ratios), positions = self._ratios(config), config.pose.positions
        directions = unit(ratios) * ((length(ratios) > 1) / (self.most[over] * self.tolerance))[..., None]
        rows = np.zeros((*ratios.shape[:2], 3, config.correction.shape[1]))
        for row, joint in enumerate(self.joints[over]):
            moves = config.point_jacobian(np.arange(len(positions)), joint, positions[:, joint])
            rows[:, row] = np.einsum("fi,fkid->fkd", directions[:, row], moves[self.frames[:, None] + range(3)])
        return (rows * [[1], [-2], [1]]).reshape(*rows.shape[:2], 3 * rows.shape[3])

    def _ratios(self, config: Configuration) -> tuple[Array, Array]:
        ratios = np.diff(config.pose.positions[:, self.joints], 2, axis=0)[self.frames] / self.most[:, None]
        over = (length(ratios) > 1).any(axis=0)
        return over, ratios[:, over]


def flexion_of(config: Configuration, limb: Limb) -> tuple[Array, Array]:
    """How far a limb is bent about its hinge (frames,), from a quarter turn backwards, and that hinge (frames, 3)."""
    upper, lower = bones(config.pose, limb)
    carrier = config.clip.skeleton.parents[limb.middle]
    axis = unit(quat.rotate(config.pose.rotations[:, carrier], limb.hinge))
    angle = np.arctan2(dot(axis, cross(upper, lower)), dot(upper, lower) - dot(upper, axis) * dot(lower, axis))
    return (angle + np.pi / 2) % (2 * np.pi) - np.pi / 2, axis


def _rotvec_rate(rotvec: Array, spin: Array) -> Array:
    """How a rotation vector changes under an angular velocity: the inverse of the left Jacobian."""
    half = np.maximum(length(rotvec), SMALL_ANGLE_RAD)[..., None] / 2
    once = cross(rotvec, spin)
    return spin - once / 2 + (1 - half / np.tan(half)) / (2 * half) ** 2 * cross(rotvec, once)
