"""The bundled styles, trained from the clips of the public corpus that `shipped.toml` picks."""

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.styles.header import SUFFIX, read_header

from ...ingest.provenance import provenance_of
from ..data.corpus import SPLITS, Entry, read_clips, read_index, select
from ..data.recordings import recording_of
from .dataset import UNDESCRIBED_WEIGHT, StyleClip, shared_evenly
from .run import Base, StyleRun, check_run, digest_of, fit_style


@dataclass(frozen=True)
class Shipped:
    description: str
    clips: list[str]
    steps: int = 450
    strength: float = 1.0
    undescribed_weight: float = UNDESCRIBED_WEIGHT

    def run(self, corpus: Path, name: str, folder: Path) -> StyleRun:
        output = folder / f"{name}{SUFFIX}"
        return StyleRun(
            corpus,
            name,
            output,
            self.description,
            steps=self.steps,
            strength=self.strength,
            undescribed_weight=self.undescribed_weight,
        )

    def groups(self, entries: Sequence[Entry]) -> list[list[Entry]]:
        keys = [f"{entry.source} {entry.subject or ''} {entry.description}" for entry in entries]
        return [
            [entry for entry, key in zip(entries, keys, strict=True) if re.search(pattern, key, re.IGNORECASE)]
            for pattern in self.clips
        ]


def shipped_styles() -> dict[str, Shipped]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return {name: Shipped(**table) for name, table in tomllib.loads(text).items()}


def usable_entries(corpus: Path) -> list[Entry]:
    """Of every split: a mood may rest on one take."""
    entries = read_index(corpus)
    return [entry for split in SPLITS for entry in select(entries, split)]


def train_shipped(
    corpus: Path,
    output: Path,
    names: Sequence[str],
    model: Path | None,
    encoder: Path | None,
    on_progress: Callable[[str, float, str], None],
) -> None:
    """`names` are all if empty. A style with this model, these clips and the same steps and strength is kept."""
    styles, entries = shipped_styles(), usable_entries(corpus)
    if unknown := [name for name in names if name not in styles]:
        raise KinetiqError(f"'{unknown[0]}' is no bundled style. Choose from {', '.join(styles)}.")
    runs = [styles[name].run(corpus, name, output) for name in names or styles]
    for run in runs:
        check_run(run)
        if not all(styles[run.name].groups(entries)):
            raise KinetiqError(
                f"{corpus} lacks the clips for '{run.name}'. Name the corpus that Kinetiq was made from."
            )
    base, provenance = Base(model, encoder), provenance_of(corpus)
    for run in runs:
        style_clips = [each for group in styles[run.name].groups(entries) for each in _style_clips(corpus, group)]
        wanted = {"made_from": digest_of(base, style_clips), "steps": run.steps, "strength": run.strength}
        if not run.output.exists() or not wanted.items() <= read_header(run.output).record.items():
            fit_style(run, base, style_clips, provenance, partial(on_progress, run.name))


def _style_clips(corpus: Path, group: list[Entry]) -> list[StyleClip]:
    clips = read_clips(corpus, group)
    return shared_evenly(
        [(recording_of(entry, clip).features, next(iter(entry.captions), "")) for entry, clip in clips]
    )
