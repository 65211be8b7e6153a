"""One training run, from a corpus to a weights file, in a folder from which it can resume."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import check_writable, write_files

from ..generator.text import REPOSITORY, TextEncoder
from ..generator.weights import read_weights, to_bytes
from .corpus import HELD_OUT_SUBJECT, INDEX, read_index, select
from .dataset import Dataset, build_dataset
from .export import to_network, to_weights
from .interpreting.teaching import interpreter_for
from .network import Architecture, Network
from .trainer import FINE_TUNING, FROM_SCRATCH, Plan, Trainer

RUN_VERSION = 1
BATCH_SIZES = {"cpu": 64, "cuda": 256}


@dataclass(frozen=True)
class RunSettings:
    """`start` holds weights to train further; without it a new network is made."""

    corpus: Path
    output: Path
    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    device: str = "auto"
    seed: int = 0
    start: Path | None = None
    encoder: Path | None = None

    @property
    def folder(self) -> Path:
        return self.output.with_suffix(".run")


def train(settings: RunSettings, report: Callable[[str], None]) -> None:
    device = _device(settings.device)
    check_writable(settings.output)
    entries = select(read_index(settings.corpus), "train")
    TextEncoder(settings.encoder)  # one that is missing is reported before the slow work
    start = read_weights(settings.start) if settings.start else None
    origin = _claim_folder(settings)
    torch.manual_seed(settings.seed)
    recipe = FINE_TUNING if start else FROM_SCRATCH
    network = to_network(start, recipe.dropout) if start else Network(Architecture(), recipe.dropout)
    dataset = prepared_dataset(settings, network.shape.window_frames, report)
    if start:
        dataset = replace(dataset, mean=start.mean, spread=start.spread)
    trainer = Trainer(network, dataset, device, settings.folder / "checkpoint.pt")
    torch.manual_seed(settings.seed + trainer.progress.steps)  # a resumed run must not see the same batches again
    batch = settings.batch or BATCH_SIZES[device.type]
    report(f"Training on {len(dataset.train):,} examples from step {trainer.progress.steps}, on {device.type}")
    trainer.run(Plan(settings.steps, settings.minutes, batch, recipe), report)
    record = origin | asdict(trainer.progress)
    record |= {
        "hardware": torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU",
        "validation_loss": trainer.validation_loss(),
        "text_encoder": REPOSITORY,
        "held_out": ["val split", "test split", f"CMU subject {HELD_OUT_SUBJECT}"],
        "earlier_training": start.record if start else None,
    }
    windows = _windows_seen(record)
    interpreter = interpreter_for(entries, start.interpreter if start else None, windows, settings.encoder, report)
    write_files({settings.output: to_bytes(to_weights(network, dataset.mean, dataset.spread, interpreter, record))})
    report(f"Wrote {settings.output} after {trainer.progress.steps} steps. Validation loss {record['validation_loss']}")


def prepared_dataset(settings: RunSettings, window_frames: int, report: Callable[[str], None]) -> Dataset:
    path = settings.folder / "dataset.safetensors"
    if not path.exists():
        report("Preparing the corpus. This is done once for a run, and takes minutes.")
        dataset = build_dataset(settings.corpus, window_frames, settings.seed, settings.encoder)
        write_files({path: dataset.to_bytes()})
        return dataset
    try:
        return Dataset.read(path)
    except (OSError, SafetensorError, TypeError) as error:
        raise KinetiqError(f"{path} is damaged. Delete it, and it will be prepared again.") from error


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise KinetiqError("torch finds no CUDA GPU. Install a CUDA build of torch, or train with --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _claim_folder(settings: RunSettings) -> dict[str, Any]:
    """What the run is made from. A folder that was begun from something else is not resumed."""
    origin = {
        "corpus_index_sha256": _digest(settings.corpus / INDEX),
        "start_sha256": _digest(settings.start) if settings.start else None,
        "seed": settings.seed,
    }
    path, content = settings.folder / "run.json", json.dumps({"version": RUN_VERSION} | origin).encode()
    if not path.exists():
        write_files({path: content})
    elif path.read_bytes() != content:
        raise KinetiqError(
            f"{settings.folder} holds a run with another corpus, seed or starting model. Repeat that run's command to "
            "resume it, or choose another output."
        )
    return origin


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _windows_seen(record: dict[str, Any] | None) -> int:
    return record.get("windows", 0) + _windows_seen(record.get("earlier_training")) if record else 0
