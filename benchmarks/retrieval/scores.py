"""The two usual scores of text-to-motion models, on an evaluator's vectors."""

import numpy as np

from kinetiq_blender.motion.arrays import Array

POOL, DRAWS = 32, 50


def retrieval_precision(motions: Array, texts: Array, labels: Array) -> Array:
    """How often a motion's own text is among the nearest one, two and three of it and 31 texts of other labels."""
    random, likeness = np.random.default_rng(0), motions @ texts.T
    ranks = [
        (row[random.choice(np.flatnonzero(labels != labels[number]), (DRAWS, POOL - 1))] > row[number]).sum(axis=1)
        for number, row in enumerate(likeness)
    ]
    return (np.array(ranks).reshape(-1, 1) < (1, 2, 3)).mean(axis=0)


def frechet_distance(a: Array, b: Array) -> float:
    """Between the Gaussians that fit two sets of vectors."""
    first, second = np.cov(a.T), np.cov(b.T)
    shared = np.sqrt(np.linalg.eigvals(first @ second).real.clip(0)).sum()
    return float(np.square(a.mean(axis=0) - b.mean(axis=0)).sum() + np.trace(first + second) - 2 * shared)
