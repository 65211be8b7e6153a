"""Everything that training reads, built from corpora once and kept beside the run."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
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

from ...generator.features import LAYOUT, mirrored_features
from ...generator.prompt.text_encoder import TextEncoder
from ...generator.runtime import usable_cores
from ..captions.sentences import Sentence, read_sentences
from ..captions.vocabulary import phrasebook_of
from ..captions.wording import words_of
from ..key_poses.takes import posed_recordings
from .augment import mirror, variations
from .combine import combinations
from .corpus import Entry, by_file, read_index, select
from .examples import Example, draw_examples
from .prepared import Prepared, Split
from .recordings import Recording, read_recordings
from .windows import Window, windows_of

MAX_CAPTION_TOKENS = 32
EXAMPLES_PER_FRAME, MOST_EXAMPLES, VALIDATION_EXAMPLES = 0.25, 600_000, 2_000
RECORDINGS_PER_COMBINATION = 6
COMBINING_SHARDS = 4
CAPTIONS_PER_TASK = 500


@dataclass(frozen=True, eq=False)
class Dataset:
    """`features` holds all recordings end to end, and `words` all captions; the empty caption is the first.

    Each row of `train` and `validation` is an example: its first frame, its length, the first and last frame of its
    recording, its caption's first token and that caption's length. `taught` is the captions' words, as text.
    """

    features: Array
    words: Array
    train: Array
    validation: Array
    mean: Array
    spread: Array
    taught: Array = field(default_factory=lambda: np.zeros(0, np.uint8))

    def to_bytes(self) -> bytes:
        return save(vars(self))

    @classmethod
    def read(cls, path: Path) -> "Dataset":
        return cls(**load_file(path))


@dataclass(frozen=True)
class DataSettings:
    """`examples` is how many captioned windows to draw. With `key_poses`, the actions of the key poses are added."""

    corpora: tuple[Path, ...]
    seed: int = 0
    examples: int | None = None
    key_poses: bool = False


def prepare(settings: DataSettings, window_frames: int) -> Prepared:
    with worker_pool() as pool:
        train = _captioned(settings, "train", window_frames, pool)
        if not train.examples:
            raise no_clips_error(settings.corpora)
        checking = replace(settings, examples=VALIDATION_EXAMPLES, key_poses=False)
        return Prepared(train, _captioned(checking, "val", window_frames, pool))


def dataset_of(prepared: Prepared, encoder: Path | None = None) -> Dataset:
    train, validation = prepared.train, prepared.validation
    captions = sorted({"", *(example.caption for example in (*train.examples, *validation.examples))})
    with worker_pool() as pool:
        words = encoded_texts(captions, encoder, pool)
    lengths = [len(encoded) for encoded in words]
    spans = dict(zip(captions, zip(np.cumsum([0, *lengths]), lengths, strict=False), strict=True))
    halves = (features.astype(np.float16) for features in (*train.recordings, *validation.recordings))
    recordings = [each for features in halves for each in (features, mirrored_features(features))]
    features, edges = np.concatenate(recordings), np.cumsum([0, *map(len, recordings)])
    held_back = 2 * len(train.recordings)
    mean, spread = _statistics(features[: edges[held_back]])
    rows = _rows(train.examples, edges, spans), _rows(validation.examples, edges[held_back:], spans)
    taught = np.frombuffer(" ".join(_taught_words(train.examples)).encode(), np.uint8)
    return Dataset(features, np.concatenate(words), *rows, mean, spread, taught)


def _taught_words(examples: Sequence[Example]) -> list[str]:
    """A word of one window alone is as likely a slip as a lesson."""
    counts = Counter(word for example in examples for word in set(words_of(example.caption)))
    return sorted(word for word, count in counts.items() if count > 1)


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


def _captioned(settings: DataSettings, split: str, window_frames: int, pool: Executor) -> Split:
    random, files = Random(settings.seed), []
    for corpus in settings.corpora:
        sentences = read_sentences(corpus)
        for entries in by_file(select(read_index(corpus), split)):
            files.append((corpus, entries, {entry.id: sentences.get(entry.id, []) for entry in entries}))
    captured = _flat(_map(pool, _read, files, "Cleaning motion"))
    shards = [(captured[shard::COMBINING_SHARDS], random.getrandbits(32)) for shard in range(COMBINING_SHARDS)]
    recordings = captured + _flat(_map(pool, _combine, shards, "Combining actions"))
    if settings.key_poses:
        recordings += posed_recordings(settings.corpora, captured, settings.seed)
    tasks = [(recording, random.getrandbits(32)) for recording in recordings]
    windows = _flat(_map(pool, partial(_windows, window_frames), tasks, "Finding events", chunk=16))
    both_ways = _flat([[recording, mirror(recording)] for recording in recordings])
    most = round(EXAMPLES_PER_FRAME * sum(len(recording.features) for recording in both_ways))
    phrasebook = phrasebook_of(dict.fromkeys(each.label for each in both_ways if each.action is None))
    examples = draw_examples(both_ways, windows, settings.examples or min(most, MOST_EXAMPLES), phrasebook, random)
    return Split([recording.features for recording in recordings], examples)


def _map(pool: Executor, work: Callable[[Any], Any], tasks: Sequence[Any], title: str, chunk: int = 1) -> list[Any]:
    return list(tqdm(pool.map(work, tasks, chunksize=chunk), title, len(tasks), leave=False, disable=None))


def _flat(lists: Sequence[list[Any]]) -> list[Any]:
    return [item for items in lists for item in items]


def _read(file: tuple[Path, list[Entry], dict[str, list[Sentence]]]) -> list[Recording]:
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
