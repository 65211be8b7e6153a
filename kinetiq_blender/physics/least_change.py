"""The smallest smooth correction of a three-dimensional curve that meets equations on triples of frames."""

import numpy as np

from ..motion.arrays import Array
from ..motion.signals import runs
from ..solve.normal_equations import regulariser, solve_banded

_WIDTH = 4
_BLOCK = 12  # frames that are solved as one, since numpy is slow at many small steps
_EQUATION, _BOUND = 1e5, 1e3  # each outweighs what comes before it by so much
_ROUNDS = 5
_SLACK = 1e-4


def least_change(
    frames: Array, factors: Array, wanted: Array, weights: Array, ease_frames: float, bounds: tuple[Array, Array]
) -> Array:
    """x (all frames, 3) such that `factors` (n, 3, 9) times x on the frame before, on and after each of `frames` is
    `wanted` (n, 3). It stays within the `bounds`, to which the equations yield, and is least where `weights` are high.
    """
    count, square, (low, high) = len(weights), ease_frames**2, bounds
    scalar = regulariser(count, (0.0, 3 * square, 3 * square**2, square**3))
    scalar[:, 0] += weights
    stiffness = _EQUATION * (1 + square) ** 2
    band, right = scalar[..., None, None] * np.eye(3), np.zeros((count, 3))
    blocks = stiffness * (factors.swapaxes(1, 2) @ factors).reshape(-1, 3, 3, 3, 3).swapaxes(2, 3)
    pulls = stiffness * (wanted[:, None] @ factors).reshape(-1, 3, 3)
    for lag in range(3):
        band[frames - 1 + lag, : 3 - lag] += blocks[:, lag, lag:]
        right[frames - 1 + lag] += pulls[:, lag]

    matrix, pinned, held = _in_blocks(band), low >= high, np.where(low >= high, low, 0.0)
    diagonal, spare = np.arange(3 * _BLOCK), ((0, -count % _BLOCK), (0, 0))
    for _ in range(_ROUNDS):
        bounded, springs = matrix.copy(), _BOUND * stiffness * pinned
        bounded[:, 0, diagonal, diagonal] += np.pad(springs, spare, constant_values=1).reshape(len(matrix), -1)
        sides = np.pad(right + springs * held, spare).reshape(len(matrix), -1)
        answer = solve_banded(bounded, sides).reshape(-1, 3)[:count]
        within = np.clip(answer, low, high)
        excess = np.abs(answer - within) * ~pinned
        if excess.max() < _SLACK:
            break
        for axis in range(3):
            for start, stop in runs(excess[:, axis] >= _SLACK):
                worst = start + excess[start:stop, axis].argmax()
                pinned[worst, axis], held[worst, axis] = True, within[worst, axis]
    return within


def _in_blocks(band: Array) -> Array:
    """The same matrix as a band of two large blocks."""
    rows = np.arange(len(band))
    block, row = np.divmod(rows, _BLOCK)
    wide = np.zeros((block[-1] + 1, _BLOCK, 2 * _BLOCK, 3, 3))
    for lag in range(_WIDTH):
        wide[block, row, row + lag] = band[:, lag]
        inner = row + lag < _BLOCK
        wide[block[inner], row[inner] + lag, row[inner]] = band[inner, lag].swapaxes(1, 2)
    return wide.reshape(-1, _BLOCK, 2, _BLOCK, 3, 3).transpose(0, 2, 1, 4, 3, 5).reshape(-1, 2, 3 * _BLOCK, 3 * _BLOCK)
