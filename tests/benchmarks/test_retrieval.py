import numpy as np
import pytest
from scipy.linalg import sqrtm

from benchmarks.retrieval.scores import frechet_distance, retrieval_precision
from kinetiq_blender.motion.arrays import unit

RANDOM = np.random.default_rng(0)


def test_precision_is_whole_for_matching_vectors_and_chance_for_unrelated_ones():
    texts, unrelated = unit(RANDOM.standard_normal((2, 400, 16)))
    assert retrieval_precision(texts, texts, np.arange(400)).tolist() == [1, 1, 1]
    assert retrieval_precision(unrelated, texts, np.arange(400)) == pytest.approx(np.array([1, 2, 3]) / 32, abs=0.025)


def test_the_frechet_distance_agrees_with_a_matrix_root():
    a, b = RANDOM.standard_normal((300, 6)) @ RANDOM.random((6, 6)), RANDOM.standard_normal((300, 6)) + 1
    first, second = np.cov(a.T), np.cov(b.T)
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second - 2 * sqrtm(first @ second).real)
    assert frechet_distance(a, b) == pytest.approx(expected)
    assert frechet_distance(a, a) == pytest.approx(0, abs=1e-5)
