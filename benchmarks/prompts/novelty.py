"""How far motion is from the nearest two seconds of the training split, mirror images included."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from kinetiq_backend.generator.features import POSITIONS, encode, mirrored_features
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.training.data.corpus import read_clips, read_index, select

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip

SAMPLED_FRAMES = np.arange(0, 60, 5)


def distances_to_training(corpus: Path, takes: Sequence[Clip]) -> tuple[Array, Array]:
    """For the middle of each take, and of each test clip: the root mean square of the joints' distances, in metres."""
    entries = read_index(corpus)
    generated = _middles(takes)
    asked = np.concatenate([generated, _middles([clip for _, clip in read_clips(corpus, select(entries, "test"))])])
    nearest = np.full(len(asked), np.inf)
    for _, clip in read_clips(corpus, select(entries, "train")):
        features = encode(clip)
        for known in (_windows(features), _windows(mirrored_features(features))):
            squares = (known**2).sum(axis=1) - 2 * asked @ known.T
            nearest = np.minimum(nearest, squares.min(axis=1, initial=np.inf))
    distances = np.sqrt(np.maximum(nearest + (asked**2).sum(axis=1), 0) / (len(SAMPLED_FRAMES) * len(SKELETON)))
    return distances[: len(generated)], distances[len(generated) :]


def _windows(features: Array) -> Array:
    """One row for each first frame: the joints about the root, six times a second."""
    frames = np.arange(len(features) - SAMPLED_FRAMES[-1])[:, None] + SAMPLED_FRAMES
    return features[:, POSITIONS][frames].reshape(len(frames), len(SAMPLED_FRAMES) * 3 * len(SKELETON))


def _middles(clips: Sequence[Clip]) -> Array:
    windows = (_windows(encode(clip)) for clip in clips)
    return np.array([each[len(each) // 2] for each in windows if len(each)])
