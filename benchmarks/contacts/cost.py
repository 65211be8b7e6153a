"""The time to prepare a character, and the memory that a take needs, each in a process that has done nothing else."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinetiq_blender.body.mannequin.fitting import fitted_mannequin
from kinetiq_blender.body.prepared import prepare
from kinetiq_blender.motion.surface import Body
from kinetiq_blender.pipeline.run import retarget

from .cases import read_source, read_target

DENSE_VERTICES = 500_000


class Cost(NamedTuple):
    name: str
    vertices: int
    prepare_s: float
    peak_mb: float


def cost_of(path: Path, vertices: int = 0) -> Cost:
    """With `vertices`, the character's triangles are first split until it has that many."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_measured, path, vertices).result()


def _measured(path: Path, vertices: int) -> Cost:
    source, character = read_source("clap"), read_target(path)
    assert character.body is not None
    body = densified(character.body, vertices)
    prepare_s = _seconds(lambda: prepare(character.skeleton, body))
    prepare(source.clip.skeleton, fitted_mannequin(source.clip.skeleton))
    # The solver builds its search grids during the first take.
    first_s, second_s = (_seconds(lambda: retarget(source.clip, character.skeleton, body)) for _ in range(2))
    return Cost(path.stem, len(body.vertices), prepare_s + max(0.0, first_s - second_s), _peak_mb())


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _peak_mb() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux that figure starts at the peak of the parent, which holds Blender.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3


def densified(body: Body, vertices: int) -> Body:
    """The same surface, with triangles split at their middles. A new vertex takes the weights of one corner."""
    while (missing := vertices - len(body.vertices)) > 0:
        split, whole = body.triangles[:missing], body.triangles[missing:]
        middles = len(body.vertices) + np.arange(len(split))
        thirds = [np.column_stack([split[:, side], split[:, (side + 1) % 3], middles]) for side in range(3)]
        body = replace(
            body,
            vertices=np.vstack([body.vertices, body.vertices[split].mean(axis=1)]),
            triangles=np.vstack([whole, *thirds]),
            joints=np.vstack([body.joints, body.joints[split[:, 0]]]),
            weights=np.vstack([body.weights, body.weights[split[:, 0]]]),
            meshes=(),
        )
    return body
