"""Takes as a user gets them: made by the command, and read back from its files."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from kinetiq_backend.generator.skeleton import SKELETON

from kinetiq_blender.formats.registry import read_motion
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.mapping import map_roles
from kinetiq_blender.rigs.roles import SIDES

from .case import Case
from .motion import GROUND, Motion

# Release 0.1.0 words its warning as a note. A refusal is a take that fails, with a warning.
WARNINGS = ("warning:", "note: The model knows", "kinetiq:")


@dataclass(frozen=True)
class Take:
    case: Case
    seed: int
    folder: Path

    @property
    def file(self) -> Path:
        wording = sha256(f"{self.case.prompt} {self.case.seconds}".encode()).hexdigest()[:10]
        return self.folder / f"{wording}-{self.seed}.bvh"

    @property
    def log(self) -> Path:
        return self.file.with_suffix(".txt")

    @cached_property
    def said(self) -> list[str]:
        return self.log.read_text(encoding="utf-8").splitlines()

    @property
    def warned(self) -> bool:
        return any(line.startswith(WARNINGS) for line in self.said)

    @cached_property
    def motion(self) -> Motion | None:
        """On the skeleton that the tests are written for, with the file's own travel."""
        if not self.file.is_file():
            return None
        written = read_motion(self.file)
        written = replace(written, skeleton=map_roles(written.skeleton))
        clip = transfer(written, SKELETON)
        return Motion.of(replace(clip, root=clip.root + (_pelvis(written) - _pelvis(clip)) * GROUND))

    @cached_property
    def faults(self) -> list[str]:
        return ["no take was written"] if self.motion is None else self.case.faults(self.motion)


def generate(takes: Sequence[Take], python: Path, options: Sequence[str], threads: int | None) -> None:
    """`options` are those of `kinetiq generate`, in the release that `python` has installed."""
    runs = []
    for take in takes:
        take.file.unlink(missing_ok=True)
        take.log.unlink(missing_ok=True)
        settings = ["--seconds", f"{take.case.seconds:g}", "--seed", str(take.seed), "-o", str(take.file)]
        runs.append({"arguments": [take.case.prompt, *settings, *options], "said": str(take.log)})
    order = json.dumps({"threads": threads, "runs": runs})
    subprocess.run([python, "-P", Path(__file__).with_name("generating.py")], input=order, text=True, check=True)


def _pelvis(clip: Clip) -> Array:
    return world_positions(clip)[:, [clip.skeleton.roles[f"{side}UpperLeg"] for side in SIDES]].mean(axis=1)
