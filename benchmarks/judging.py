"""Run the independent judge in ../shared on a file, and say whether its figures are clean."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from kinetiq_backend.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"
JUDGE = SHARED / "tools" / "judge.py"

Figures = Mapping[str, float]


def require_shared() -> None:
    """End the benchmark, with a reason and no failure, when the samples and the judge are absent."""
    if not JUDGE.is_file():
        print("Skipped: needs the samples and the judge in ../shared")
        raise SystemExit(0)


@contextmanager
def quietly() -> Iterator[None]:
    """Blender's importers and exporters print as they go."""
    sys.stdout.flush()
    terminal = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(terminal, 1)
        os.close(terminal)


def kinetiq(*arguments: object) -> None:
    """Run the command line, quietly."""
    said = StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        if main([str(argument) for argument in arguments]):
            raise RuntimeError(f"kinetiq {arguments} failed:\n{said.getvalue()}")


def judge(path: Path, *options: str) -> Figures:
    """The judge's figures for a file. `options` are its own, such as "--sheet", "out.png"."""
    done = subprocess.run([sys.executable, JUDGE, path, *options], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"The judge failed on {path}:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


def faults(refined: Figures, raw: Figures) -> list[str]:
    """Each way in which a clip is not clean, given the figures of the same clip unrefined. Empty if it is clean."""
    checks = [
        ("slide", refined["support_slide_cm_s"], 2.0),
        ("sliding frames", refined["sliding_frames_pct"], 3.0),
        ("below floor", refined["below_floor_cm"], 1.0),
        ("support lost", raw["supported_pct"] - refined["supported_pct"], 5.0),
        ("motion change %", 100 * abs(refined["motion_m_s"] / raw["motion_m_s"] - 1), 15.0),
        ("jerk rise %", 100 * (refined["jerk_m_s3"] / raw["jerk_m_s3"] - 1), 10.0),
    ]
    if "hover_cm" in refined:
        checks += [("hover", abs(refined["hover_cm"]), 0.5), ("dragging frames", refined["dragging_frames_pct"], 10.0)]
    # A figure that the judge could not measure is NaN, which fails here.
    return [f"{name} {value:.1f} > {limit:g}" for name, value, limit in checks if not value <= limit]
