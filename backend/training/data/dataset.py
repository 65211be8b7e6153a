"""Everything that training reads, built from corpora once and kept beside the run."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, fields
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save
from tqdm import tqdm

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.arrays import Array

from ...generator.features import LAYOUT
from ...generator.prompt.text_encoder import TextEncoder
from ...generator.runtime import usable_cores
from ..captions.vocabulary import phrasebook_of
from .augment import mirror, variations
from .combine import combinations
from .corpus import Entry, by_file, read_index, select
from .examples import Example, draw_examples
from .recordings import Recording, read_recordings
from .windows import Window, windows_of

MAX_CAPTION_TOKENS = 32
EXAMPLES_PER_FRAME = 0.25
RECORDINGS_PER_COMBINATION = 6
COMBINING_SHARDS = 4
CAPTIONS_PER_TASK = 500


@dataclass(frozen=True, eq=False)
class Dataset:
    """`features` holds all recordings end to end, and `words` all captions; the empty caption is the first.

    Each row of `train` and `validation` is an example: its first frame, its length, the first and last frame of its
    recording, its caption's first token and that caption's length.
    """

    features: Array
    words: Array
    train: Array
    validation: Array
    mean: Array
    spread: Array

    def to_bytes(self) -> bytes:
        return save({field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def read(cls, path: Path) -> "Dataset":
        return cls(**load_file(path))


def build_dataset(corpora: Sequence[Path], window_frames: int, seed: int, encoder: Path | None = None) -> Dataset:
    with worker_pool() as pool:
        recordings, train = _captioned(corpora, "train", window_frames, seed, pool)
        if not train:
            raise no_clips_error(corpora)
        held_back, validation = _captioned(corpora, "val", window_frames, seed, pool)
        captions = sorted({"", *(example.caption for example in (*train, *validation))})
        words = encoded_texts(captions, encoder, pool)
    lengths = [len(encoded) for encoded in words]
    spans = dict(zip(captions, zip(np.cumsum([0, *lengths]), lengths, strict=False), strict=True))
    features = np.concatenate([recording.features for recording in (*recordings, *held_back)], dtype=np.float16)
    edges = np.cumsum([0, *(len(recording.features) for recording in (*recordings, *held_back))])
    mean, spread = _statistics(features[: edges[len(recordings)]])
    rows = _rows(train, edges, spans), _rows(validation, edges[len(recordings) :], spans)
    return Dataset(features, np.concatenate(words), *rows, mean, spread)


def no_clips_error(corpora: Sequence[Path]) -> KinetiqError:
    return KinetiqError(
        f"There is no usable training clip in {', '.join(map(str, corpora))}. "
        "Add clips of a second or more to the train split."
    )


def worker_pool() -> Executor:
    return ProcessPoolExecutor(usable_cores(), get_context("spawn"))


def encoded_texts(texts: list[str], encoder: Path | None, pool: Executor) -> list[Array]:
    tasks = [texts[first : first + CAPTIONS_PER_TASK] for first in range(0, len(texts), CAPTIONS_PER_TASK)]
    return _flat(_map(pool, partial(_encode, encoder), tasks, "Encoding text"))


def _captioned(
    corpora: Sequence[Path], split: str, window_frames: int, seed: int, pool: Executor
) -> tuple[list[Recording], list[Example]]:
    random = Random(seed)
    files = [(corpus, entries) for corpus in corpora for entries in by_file(select(read_index(corpus), split))]
    recordings = _flat(_map(pool, _read, files, "Cleaning motion"))
    shards = [(recordings[shard::COMBINING_SHARDS], random.getrandbits(32)) for shard in range(COMBINING_SHARDS)]
    recordings += _flat(_map(pool, _combine, shards, "Combining actions"))
    tasks = [(recording, random.getrandbits(32)) for recording in recordings]
    windows = _flat(_map(pool, partial(_windows, window_frames), tasks, "Finding events", chunk=16))
    recordings = _flat([[recording, mirror(recording)] for recording in recordings])
    count = EXAMPLES_PER_FRAME * sum(len(recording.features) for recording in recordings)
    phrasebook = phrasebook_of(dict.fromkeys(recording.label for recording in recordings))
    return recordings, draw_examples(recordings, windows, round(count), phrasebook, random)


def _map(pool: Executor, work: Callable[[Any], Any], tasks: Sequence[Any], title: str, chunk: int = 1) -> list[Any]:
    return list(tqdm(pool.map(work, tasks, chunksize=chunk), title, len(tasks), leave=False, disable=None))


def _flat(lists: Sequence[list[Any]]) -> list[Any]:
    return [item for items in lists for item in items]


def _read(file: tuple[Path, list[Entry]]) -> list[Recording]:
    return _flat([variations(recording) for recording in read_recordings(*file)])


def _combine(task: tuple[list[Recording], int]) -> list[Recording]:
    return combinations(task[0], len(task[0]) // RECORDINGS_PER_COMBINATION, Random(task[1]))


def _windows(window_frames: int, task: tuple[Recording, int]) -> list[list[Window]]:
    """Those of the recording, and those of its mirror image."""
    recording, random = task[0], Random(task[1])
    return [windows_of(each, window_frames, random) for each in (recording, mirror(recording))]


@cache
def _worker_encoder(folder: Path | None) -> TextEncoder:
    return TextEncoder(folder, threads=1)


def _encode(folder: Path | None, captions: list[str]) -> list[Array]:
    return _worker_encoder(folder).encode_for_training(captions)


def _rows(examples: Sequence[Example], edges: Array, spans: dict[str, tuple[int, int]]) -> Array:
    rows = [
        (edges[e.recording] + e.start, e.frames, edges[e.recording], edges[e.recording + 1] - 1, *spans[e.caption])
        for e in examples
        if spans[e.caption][1] <= MAX_CAPTION_TOKENS
    ]
    return np.array(rows, np.int64).reshape(-1, 6)


def _statistics(features: Array) -> tuple[Array, Array]:
    """Each spread is drawn halfway toward its block's, so that channels which barely move are not blown up."""
    sample = features[::5].astype(np.float64)
    blocks = np.split(sample.std(axis=0), np.cumsum(list(LAYOUT.values()))[:-1])
    spread = np.concatenate([(block + block.mean()) / 2 for block in blocks])
    return sample.mean(axis=0).astype(np.float32), np.maximum(spread, 1e-3).astype(np.float32)
