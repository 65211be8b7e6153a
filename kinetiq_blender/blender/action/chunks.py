"""Arithmetic on a long clip, a part of its frames at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ...jobs.steps import Steps
from ...motion.clip import Clip
from ..rig.bones import Basis

BONE_FRAMES = 12_000
"""As many as the slowest of this work gets through in about 30 ms."""

Framed = TypeVar("Framed", np.ndarray, Basis, Clip)


def chunks_of(frames: int, bones: int) -> Iterator[slice]:
    size = max(1, BONE_FRAMES // bones)
    return (slice(start, start + size) for start in range(0, frames, size))


def in_chunks(frames: int, bones: int, work: Callable[[slice], Framed]) -> Steps[Framed]:
    """What `work` gives for all the frames. No frame's result may depend on another's."""
    results = []
    for part in chunks_of(frames, bones):
        results.append(work(part))
        yield None
    whole = results[0] if len(results) == 1 else _joined(results)
    yield None
    return whole


def _joined(parts: Sequence[Any]) -> Any:
    first = parts[0]

    def field(name: str) -> np.ndarray:
        return np.concatenate([getattr(part, name) for part in parts])

    if isinstance(first, Basis):
        return Basis(first.bones, field("rotations"), field("locations"), field("scales"))
    if not isinstance(first, Clip):
        return np.concatenate(parts)
    translations = None
    if any(part.translations is not None for part in parts):
        translations = np.concatenate(
            [0 * part.rotations[..., :3] if part.translations is None else part.translations for part in parts]
        )
    return replace(first, rotations=field("rotations"), root=field("root"), translations=translations)
