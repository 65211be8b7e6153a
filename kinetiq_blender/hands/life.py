"""The small movements of fingers that do nothing in particular.

`life.json` has their principal components in captured motion, and the spectrum of each.
`python -m kinetiq_backend.training.fingers` rebuilds it.
"""

import json
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from ..motion.arrays import Array

MODEL = Path(__file__).with_name("life.json")


def life(frames: int, fps: float, seed: str, loop: bool) -> Array:
    """(frames, 5, 4) radians to add to a pose: a sum of waves with random phases. In a `loop` each wave closes."""
    components, hz, amplitudes = _model()
    random, seconds = Random(seed), max(frames - 1, 1) / fps
    phases, offsets = np.array([random.random() for _ in range(2 * amplitudes.size)]).reshape(2, *amplitudes.shape)
    # Each wave lies anywhere in its band, so that the sum never repeats.
    rates = hz + (offsets - 0.5) * (hz[1] - hz[0])
    rates = np.rint(rates * seconds) / seconds if loop else rates
    waves = np.sin(2 * np.pi * (np.arange(frames)[:, None, None] / fps * rates + phases))
    return ((waves * amplitudes).sum(axis=-1) @ components).reshape(frames, 5, 4)


@cache
def _model() -> tuple[Array, Array, Array]:
    stored = json.loads(MODEL.read_bytes())
    return np.array(stored["components"]), np.array(stored["hz"]), np.radians(stored["amplitudes_deg"])
