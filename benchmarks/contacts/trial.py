"""One clip on one character, with and without the mesh-aware stage."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.formats.exporting import export
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PipelineSettings

from ..judging import faults
from .cases import Source
from .touching import Contact, Skin, in_reach, kept
from .verdicts import verdict


class Tally(NamedTuple):
    """Of the source's contacts: how many are beyond the limb's length, and how many of the rest are kept."""

    contacts: int
    beyond_reach: int
    kept_by_skeleton: int
    kept: int


@dataclass(frozen=True)
class Trial:
    """Pairs are skeleton-only, then mesh-aware."""

    character: str
    clip: str
    frames: int
    seconds: tuple[float, float]
    tally: Tally
    crossing: tuple[float, float]
    faults: tuple[list[str], list[str]]


def timed(source: Source, target: Character, settings: PipelineSettings) -> tuple[Clip, float]:
    """Wall time, or CPU time if that is less, as it is when the machine is busy with other work."""
    wall, cpu = time.perf_counter(), time.process_time()
    clip, _ = retarget(source.clip, target.skeleton, target.body, settings, source.body)
    return clip, min(time.perf_counter() - wall, time.process_time() - cpu)


def run_trial(
    names: tuple[str, str],
    source: Source,
    contacts: list[Contact],
    target: Character,
    surface: Skin,
    store: Path,
    sheets: Path | None,
) -> Trial:
    """`names` are the character's and the clip's."""
    # Preparing a character, the source's included, has a figure of its own.
    timed(source._replace(clip=crop(source.clip, 0, 2)), target, PipelineSettings())
    raw, _ = timed(source, target, PipelineSettings(raw=True))
    plain, plain_s = timed(source, target, PipelineSettings(skeleton_only=True))
    aware, aware_s = timed(source, target, PipelineSettings())

    figures = {}
    for kind, clip in (("raw", raw), ("skeleton", plain), ("mesh", aware)):
        sheet = sheets / f"{'-'.join(names)}-{kind}.png" if sheets and kind != "raw" else None
        figures[kind] = verdict(export(clip, target, "Clip", ".glb").data, store, kind != "raw", sheet)

    possible = np.array(in_reach(contacts, plain, surface), bool)
    counts = (int(np.array(kept(contacts, clip, surface), bool)[possible].sum()) for clip in (plain, aware))
    before, after = figures["skeleton"], figures["mesh"]
    return Trial(
        *names,
        aware.frames,
        (plain_s, aware_s),
        Tally(len(contacts), int((~possible).sum()), *counts),
        (before["crossing_area_pct"], after["crossing_area_pct"]),
        (faults(before, figures["raw"]), faults(after, figures["raw"])),
    )
