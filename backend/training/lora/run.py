"""One style, from clips to its file, with a folder beside that file from which it can resume."""

import hashlib
import io
import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import check_writable, write_files
from kinetiq_blender.styles.header import MAX_DESCRIPTION_LENGTH, SUFFIX, fingerprint, read_header
from kinetiq_blender.styles.styling import check_name

from ...generator.generator import Generator
from ...generator.lora import to_bytes
from ...generator.prompt.text_encoder import TextEncoder
from ...generator.skeleton import FPS
from ...generator.weights import BUNDLED, read_weights
from ...ingest.motions import read_motions
from ...ingest.provenance import KEY, Provenance
from ..captions.labels import all_labels
from ..captions.vocabulary import phrasebook_of
from ..data.recordings import recording_of
from .dataset import UNDESCRIBED_WEIGHT, StyleClip, StyleDataset, shared_evenly
from .fitting import Fitting
from .prior_samples import prior_samples_of

DEFAULT_STEPS, DEFAULT_MINUTES = 300, 4.0
LEAST_SECONDS = 10
CHECKPOINT_VERSION = 1
CHECKPOINT_EVERY_S = 10
READING_SHARE = 0.05

# The share done and a word for the stage. It may raise to stop the run.
ProgressCallback = Callable[[float, str], None]


@dataclass(frozen=True)
class StyleRun:
    """A run ends at `steps` or after `minutes` of training, however often it is resumed.

    With neither, it ends at the usual number of steps, or sooner on a slow computer. `strength` scales what is learnt.
    """

    folder: Path
    name: str
    output: Path
    description: str = ""
    minutes: float | None = None
    model: Path | None = None
    encoder: Path | None = None
    steps: int | None = None
    strength: float = 1.0
    undescribed_weight: float = UNDESCRIBED_WEIGHT


class Base:
    """A finished model, with what every style for it needs."""

    def __init__(self, model: Path | None, encoder: Path | None) -> None:
        self.weights, self.fingerprint = read_weights(model), fingerprint(model or BUNDLED)
        self.generator, self.encoder = Generator(model, encoder), TextEncoder(encoder)
        self.phrasebook = phrasebook_of(all_labels())
        self.prior = prior_samples_of(self.generator, self.phrasebook)


def train_style(run: StyleRun, on_progress: ProgressCallback) -> list[str]:
    """The notes say which clips were left out."""
    check_run(run)
    base = Base(run.model, run.encoder)
    motions, notes, provenance = read_motions(run.folder, lambda share: on_progress(READING_SHARE * share, "Reading"))
    seconds = sum(motion.clip.frames for motion in motions) / FPS
    if seconds < LEAST_SECONDS:
        problem = f"There is {seconds:.1f} s of usable motion, and a style needs {LEAST_SECONDS} s. Add more clips."
        raise KinetiqError(" ".join((problem, *notes[:3])))
    clips = []
    for motion in motions:
        on_progress(READING_SHARE, "Reading")
        clips.append((recording_of(motion.entry, motion.clip).features, next(iter(motion.entry.captions), "")))
    return [*notes, *fit_style(run, base, shared_evenly(clips), provenance, on_progress)]


def check_run(run: StyleRun) -> None:
    check_name(run.name)
    if len(run.description) > MAX_DESCRIPTION_LENGTH:
        raise KinetiqError(f"The description is too long. Shorten it to {MAX_DESCRIPTION_LENGTH} characters.")
    if run.output.suffix != SUFFIX:
        raise KinetiqError(f"A style is written as safetensors. Name the output {run.output.stem}{SUFFIX}.")
    check_writable(run.output)
    if run.output.exists():
        try:
            read_header(run.output)
        except KinetiqError as error:
            raise KinetiqError(f"{run.output} exists, and is no sound style. Move it, or name another.") from error


def fit_style(
    run: StyleRun, base: Base, style_clips: Sequence[StyleClip], provenance: Provenance, on_progress: ProgressCallback
) -> list[str]:
    dataset = StyleDataset(style_clips, base.prior, base.phrasebook, run.undescribed_weight)
    fitting, made_from = Fitting(base.weights, dataset, base.encoder.encode), digest_of(base, style_clips)
    checkpoint = _Checkpoint(run.output.with_suffix(".run"), fitting, made_from)
    notes, is_usual = checkpoint.resume(), not (run.steps or run.minutes)
    steps, minutes = (DEFAULT_STEPS, DEFAULT_MINUTES) if is_usual else (run.steps, run.minutes)
    clock = saved = time.monotonic()
    while (share := checkpoint.share_of(steps, minutes)) < 1:
        try:
            on_progress(READING_SHARE + (1 - READING_SHARE) * share, "Training")
        except BaseException:
            checkpoint.save()
            raise
        fitting.step(checkpoint.steps, share)
        now = time.monotonic()
        checkpoint.steps, checkpoint.seconds, clock = checkpoint.steps + 1, checkpoint.seconds + now - clock, now
        if now - saved > CHECKPOINT_EVERY_S:
            checkpoint.save()
            saved = now
    if is_usual and checkpoint.steps < DEFAULT_STEPS / 2:
        done = f"{DEFAULT_MINUTES:g} minutes allowed {checkpoint.steps} of the usual {DEFAULT_STEPS} steps"
        notes.append(f"On this computer {done}. If the style is faint, train it for more minutes.")
    seconds = round(sum(len(each.features) for each in style_clips) / FPS)
    record = {KEY: [provenance], "motion_seconds": seconds, "steps": checkpoint.steps, "made_from": made_from}
    record["strength"], adapter = run.strength, fitting.adapted.adapter(run.strength)
    write_files({run.output: to_bytes(adapter, check_name(run.name), run.description, base.fingerprint, record)})
    checkpoint.remove()
    return notes


def digest_of(base: Base, style_clips: Sequence[StyleClip]) -> str:
    digest = hashlib.sha256(base.fingerprint.encode())
    for each in style_clips:
        digest.update(each.features.astype("<f2").tobytes() + f"{each.caption} {each.weight:.4f}".encode())
    return digest.hexdigest()


class _Checkpoint:
    def __init__(self, folder: Path, fitting: Fitting, made_from: str) -> None:
        self._path, self._fitting, self._made_from = folder / "style.pt", fitting, made_from
        self.steps, self.seconds = 0, 0.0

    def share_of(self, steps: int | None, minutes: float | None) -> float:
        return max(self.steps / steps if steps else 0, self.seconds / 60 / minutes if minutes else 0)

    def save(self) -> None:
        state: dict[str, Any] = {"version": CHECKPOINT_VERSION, "made_from": self._made_from}
        buffer = io.BytesIO()
        torch.save(state | {"steps": self.steps, "seconds": self.seconds, "fitting": self._fitting.state()}, buffer)
        write_files({self._path: buffer.getvalue()})

    def resume(self) -> list[str]:
        """A run takes minutes, so one that cannot be resumed starts again."""
        if not self._path.exists():
            return []
        try:
            state = torch.load(self._path, weights_only=True)
            if (state["version"], state["made_from"]) != (CHECKPOINT_VERSION, self._made_from):
                return ["The unfinished run of this name was of other clips or another model, so it began again."]
            steps, seconds = int(state["steps"]), float(state["seconds"])
            self._fitting.restore(state["fitting"])
        except (OSError, EOFError, RuntimeError, LookupError, TypeError, ValueError, pickle.UnpicklingError):
            return ["The unfinished run of this name was damaged, so it began again."]
        self.steps, self.seconds = steps, seconds
        return [f"Resumed from step {steps}."]

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
        with suppress(OSError):  # whatever else is in the folder is not ours
            self._path.parent.rmdir()
