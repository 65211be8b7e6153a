"""One training run, from corpora to a weights file, in a folder from which it can resume."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import check_writable, write_files
from kinetiq_blender.styles.header import fingerprint

from ..generator.prompt.text_encoder import REPOSITORY, TextEncoder
from ..generator.weights import Weights, read_weights, to_bytes
from ..ingest.provenance import KEY, provenance_of
from ..ingest.store import is_ingested, read_corpus
from .captions.labels import all_labels, label_of
from .captions.sentences import FILE as SENTENCES
from .captions.sentences import read_sentences
from .captions.vocabulary import meaning_of, phrasebook_of
from .captions.wording import wordings, words_of
from .data import prepared
from .data.corpus import HELD_OUT_SUBJECT, Entry, read_index, select
from .data.dataset import MAX_CAPTION_TOKENS, Dataset, DataSettings, dataset_of, no_clips_error, prepare
from .distributed import ProcessGroup, joined
from .export import parameters_of, to_network, to_weights
from .network import Architecture, Network
from .trainer import FINE_TUNING, FROM_SCRATCH, Trainer, TrainingSchedule

RUN_VERSION = 1
BATCH_SIZES = {"cpu": 64, "cuda": 256}
PREPARING = "Preparing the motion. This is done once for a run, and takes about a minute for each hour of it."

Report = Callable[[str], None]


@dataclass(frozen=True)
class RunSettings:
    """`start` holds weights to train further; without it a new network is made.

    The corpora of `data` may be one prepared file instead. `rate` replaces the usual share of the peak learning rate.
    After `stop_after` minutes by the clock, preparing included, the run is left to be resumed.
    """

    data: DataSettings
    output: Path
    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    device: str = "auto"
    start: Path | None = None
    encoder: Path | None = None
    rate: float | None = None
    stop_after: float | None = None

    @property
    def prepared_file(self) -> Path | None:
        return next((path for path in self.data.corpora if path.suffix == prepared.SUFFIX and not path.is_dir()), None)

    @property
    def folder(self) -> Path:
        return self.output.with_suffix(".run")


@dataclass(frozen=True, eq=False)
class _Inputs:
    """`origin` says what the run is made from."""

    settings: RunSettings
    start: Weights | None
    origin: dict[str, Any]


def train(settings: RunSettings, report: Report) -> None:
    """Under torchrun every process calls this. The leader's settings hold for all, and it alone reports."""
    began = time.monotonic()
    with joined(settings.device) as group:
        report = report if group.leads else lambda _: None
        inputs = group.lead(partial(_checked, settings, report))
        settings, start, device = inputs.settings, inputs.start, group.device
        torch.manual_seed(settings.data.seed)
        config = FINE_TUNING if start else FROM_SCRATCH
        config = replace(config, rate_scale=settings.rate or config.rate_scale)
        network = to_network(start, config.dropout) if start else Network(Architecture(), config.dropout)
        dataset = _shared_dataset(group, partial(_prepared_dataset, settings, network.shape.window_frames, report))
        if start:
            dataset = replace(dataset, mean=start.mean, spread=start.spread)
        trainer = Trainer(network, dataset, device, settings.folder / "checkpoint.pt", group)
        steps = trainer.progress.steps
        # No two processes may draw the same batches, nor a resumed run those that it has seen.
        torch.manual_seed(int(np.random.SeedSequence([settings.data.seed, steps, group.rank]).generate_state(1)[0]))
        processes = f" in {group.size} processes" * (group.size > 1)
        report(f"Training on {len(dataset.train):,} examples from step {steps}, on {device.type}{processes}")
        batch = settings.batch or BATCH_SIZES[device.type] * group.size
        deadline = began + 60 * (settings.stop_after or math.inf)
        schedule = TrainingSchedule(settings.steps, settings.minutes, batch, config, deadline)
        trainer.run(schedule, report)
        if (share := trainer.progress.share_of(schedule)) < 1:
            report(f"Stopped at {share:.0%} of the run. The same command resumes it.")
        group.lead(partial(_write_weights, inputs, trainer, dataset, group, report))


def write_prepared(settings: RunSettings, report: Report) -> None:
    """The run's data alone, in a file that another machine can train from."""
    check_writable(settings.output)
    origin = _checked_corpora(settings, report)
    report(PREPARING)
    data = prepare(settings.data, Architecture().window_frames)
    write_files({settings.output: prepared.to_bytes(data, origin)})
    size = settings.output.stat().st_size / 1e6
    report(f"Wrote {settings.output}: {len(data.train.examples):,} examples in {size:.1f} MB.")


def _checked(settings: RunSettings, report: Report) -> _Inputs:
    """All that can be refused is, before the slow work and before anything is written."""
    check_writable(settings.output)
    if file := settings.prepared_file:
        if settings.data != DataSettings((file,), settings.data.seed):
            raise KinetiqError(f"{file.name} is prepared already. Name it alone, with no --examples or --key-poses.")
        TextEncoder(settings.encoder)
        origin = prepared.read_origin(file) | {"prepared_sha256": fingerprint(file)}
    else:
        origin = _checked_corpora(settings, report)
    start = read_weights(settings.start) if settings.start else None
    return _Inputs(settings, start, _claim_folder(settings, origin))


def _checked_corpora(settings: RunSettings, report: Report) -> dict[str, Any]:
    """What the data is made from."""
    data = settings.data
    corpora = [provenance_of(corpus) for corpus in data.corpora]
    identities = [each.get("corpus", each["index"]) for each in corpora]
    if len(set(identities)) < len(identities):
        raise KinetiqError("One corpus is named twice, or with a copy of itself. Name each once.")
    entries, sentences = [], []
    for corpus in data.corpora:
        if not (own := select(read_index(corpus), "train")):
            raise no_clips_error([corpus])
        entries += own
        if read_sentences(corpus):
            sentences.append(fingerprint(corpus / SENTENCES))
        if is_ingested(corpus) and (unstated := read_corpus(corpus).log.unstated_sources()):
            report(f"Note: sources in {corpus} with no licence or consent stated: {len(unstated)}.")
    _note_long_captions(entries, TextEncoder(settings.encoder), report)
    further = {"sentences_sha256": sorted(sentences), "examples": data.examples, "key_poses": data.key_poses}
    return {KEY: corpora} | {name: value for name, value in further.items() if value}


def _note_long_captions(entries: Sequence[Entry], encoder: TextEncoder, report: Report) -> None:
    labels = dict.fromkeys(label_of(entry) for entry in entries if not entry.source)
    book = phrasebook_of(labels)
    for caption in (book.caption([meaning]) for meaning in map(meaning_of, labels) if meaning):
        if len(encoder.encode(caption)) > MAX_CAPTION_TOKENS:
            report(f"Note: '{caption}' is too long for the model to learn. Shorten it, or use plainer words.")


def _claim_folder(settings: RunSettings, data: dict[str, Any]) -> dict[str, Any]:
    """What the run is made from. A folder that was begun from something else is not resumed."""
    origin = {"start_sha256": fingerprint(settings.start) if settings.start else None, "seed": settings.data.seed}
    origin |= {name: value for name, value in data.items() if name != KEY}
    claim = {"version": RUN_VERSION, "indexes": sorted(corpus["index"] for corpus in data[KEY])} | origin
    path, content = settings.folder / "run.json", json.dumps(claim).encode()
    if not path.exists():
        write_files({path: content})
    elif path.read_bytes() != content:
        raise KinetiqError(
            f"{settings.folder} holds a run with another corpus, seed or starting model, or its corpus has changed "
            "since. Repeat that run's command to resume it, delete that folder, or choose another output."
        )
    return {KEY: data[KEY]} | origin


def _prepared_dataset(settings: RunSettings, window_frames: int, report: Report) -> Dataset:
    path = settings.folder / "dataset.safetensors"
    if not path.exists():
        report(PREPARING)
        file = settings.prepared_file
        data = prepared.read_prepared(file) if file else prepare(settings.data, window_frames)
        dataset = dataset_of(data, settings.encoder)
        write_files({path: dataset.to_bytes()})
        return dataset
    try:
        return Dataset.read(path)
    except (OSError, SafetensorError, TypeError) as error:
        raise KinetiqError(f"{path} is damaged. Delete it, and it will be prepared again.") from error


def _shared_dataset(group: ProcessGroup, make: Callable[[], Dataset]) -> Dataset:
    """One array at a time, since each is copied on its way."""
    made: list[Dataset] = []
    group.lead(lambda: made.append(make()))
    return Dataset(*(group.lead(partial(lambda name: getattr(made[0], name), f.name)) for f in fields(Dataset)))


def _write_weights(inputs: _Inputs, trainer: Trainer, dataset: Dataset, group: ProcessGroup, report: Report) -> None:
    settings, start, device = inputs.settings, inputs.start, group.device
    record = inputs.origin | asdict(trainer.progress)
    record |= {
        "hardware": torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU",
        "processes": group.size,
        "validation_loss": trainer.validation_loss(),
        "text_encoder": REPOSITORY,
        "held_out": ["val split", "test split", f"CMU subject {HELD_OUT_SUBJECT}"],
        "earlier_training": start.record if start else None,
    }
    words = set(dataset.taught.tobytes().decode().split())
    if start:
        # A model that lists no words learnt at least those of the public corpus's labels.
        words |= set(start.words or words_of(f"{all_labels()} {wordings()}"))
        weights = replace(start, parameters=parameters_of(trainer.network), record=record)
    else:
        weights = to_weights(trainer.network, dataset.mean, dataset.spread, record)
    weights = replace(weights, words=tuple(sorted(words)))
    write_files({settings.output: to_bytes(weights)})
    loss = "" if record["validation_loss"] is None else f" Validation loss {record['validation_loss']}"
    report(f"Wrote {settings.output} after {trainer.progress.steps} steps.{loss}")
