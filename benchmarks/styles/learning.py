"""A new style from one performer whom the base model never saw, through files and the command line."""

import os
import time
from functools import cache
from pathlib import Path
from unittest.mock import patch

from kinetiq_backend.generator.features import encode
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.skeleton import FPS
from kinetiq_backend.training.data.corpus import read_clips, read_index

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.export_options import ExportOptions
from kinetiq_blender.formats.exporting import export
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.styles.catalogue import FOLDER_VARIABLE

from ..judging import judge, kinetiq
from ..table import Result, at_least, at_most
from .classifier import Classifier
from .keeping import walk
from .showing import CORPUS, LEAST_RECOGNISED_PCT, manners, recognised_pct, styling_of, takes

NAME = "toddler"
WALKS = {"Walk", "Walk Left", "Walk Right", "Walk Stop Walk", "Walk ZigZag"}
# Release 0.1.0 trained this one for its own weights, from the same clips.
STORED = Path(__file__).parents[2] / "tests" / "promises" / "version_1" / "styles_for_its_weights"


@cache
def performance() -> list[Clip]:
    entries = [entry for entry in read_index(CORPUS) if entry.is_held_out and entry.description in WALKS]
    return [clip for _, clip in read_clips(CORPUS, entries)]


def recognised_from(styles: Path, weight: float = 1.0) -> float:
    """The percentage of takes that are recognised as the performer's, with the style in that folder."""
    styled = takes(Generator(style_folders=[styles]), styling_of(NAME, weight))
    return recognised_pct(_classifier(), NAME, styled)


@cache
def _classifier() -> Classifier:
    return Classifier(manners() | {NAME: [encode(clip) for clip in performance()]})


def measure(folder: Path) -> list[Result]:
    clips, figure = performance(), mannequin()
    (folder / "clips").mkdir(exist_ok=True)
    for number, clip in enumerate(clips):
        played = retarget(clip, figure.skeleton, figure.body, PipelineSettings(raw=True))[0]
        (folder / "clips" / f"take {number}.glb").write_bytes(export(played, figure, "", ".glb", ExportOptions())[0])
    judge(folder / "clips" / f"take {len(clips) - 2}.glb", "--sheet", str(folder / f"{NAME}-performer.png"))
    with patch.dict(os.environ, {FOLDER_VARIABLE: str(folder / "styles")}):
        started = time.monotonic()
        kinetiq("style", "train", folder / "clips", "--name", NAME)
        minutes = (time.monotonic() - started) / 60
        found = walk(["--style", NAME], folder / "walk.glb", 0, "--sheet", str(folder / f"{NAME}.png"))[1]
    return [
        at_most("a new style: motion given", sum(clip.frames for clip in clips) / FPS, 120, "s"),
        at_most("a new style: time to train", minutes, 5, "min"),
        at_least("a new style: takes recognised", recognised_from(folder / "styles"), LEAST_RECOGNISED_PCT, "%"),
        Result("a new style: its walk", ", ".join(found) or "clean", "clean", not found),
        at_least("the same, trained with 0.1.0: takes recognised", recognised_from(STORED), LEAST_RECOGNISED_PCT, "%"),
    ]
