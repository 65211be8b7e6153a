"""How long an animator waits for Generate, and what the local backend weighs. Times are by the clock on the wall."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from .table import at_most, report

ROOT = Path(__file__).resolve().parents[1]
PROMPT = "a person walks forward"
RUNS = 9
COLD_RUNS = 3
MB = 1e6


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def peak_memory(process: psutil.Process) -> int:
    """The largest resident size so far on Linux and Windows, and elsewhere the present one."""
    status = Path(f"/proc/{process.pid}/status")
    if status.is_file():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    memory = process.memory_info()
    return getattr(memory, "peak_wset", memory.rss)


def measure(profile: Path) -> int:
    os.environ["BLENDER_USER_RESOURCES"] = str(profile)
    import bpy  # only now, so that it takes the scratch profile

    (profile / "repository").mkdir()
    (profile / "repository" / "kinetiq").symlink_to(ROOT, target_is_directory=True)
    bpy.context.preferences.extensions.repos.new(module="bench", custom_directory=str(profile / "repository"))
    module = "bl_ext.bench.kinetiq"
    cold = []
    for _ in range(COLD_RUNS):
        if module in bpy.context.preferences.addons:
            bpy.ops.preferences.addon_disable(module=module)  # ends the backend
        bpy.ops.preferences.addon_enable(module=module)
        cold.append(timed(bpy.ops.kinetiq.test_connection))
    bpy.ops.kinetiq.add_mannequin()
    generate = partial(bpy.ops.kinetiq.generate, prompt=PROMPT, skeleton_only=True)
    warm = [timed(partial(generate, seconds=4, seed=seed)) for seed in range(RUNS)]
    longest = timed(partial(generate, seconds=45))
    memory = sum(peak_memory(child) for child in psutil.Process().children())
    bpy.ops.preferences.addon_disable(module=module)
    status = report(
        f"Generate on the mannequin, with {os.cpu_count()} cores",
        [
            at_most(f"Prompt to action, 4 s clip, median of {RUNS}", statistics.median(warm), 1, "s"),
            at_most(f"Prompt to action, 4 s clip, slowest of {RUNS}", max(warm), 1, "s"),
            at_most(f"Cold start to the first answer, slowest of {COLD_RUNS}", max(cold), 5, "s"),
            at_most("Peak memory of the backend and its client", memory / MB, 600, "MB"),
        ],
    )
    print(f"A 45 s clip took {longest:.1f} s, and is included in the memory.")
    return status


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(measure(Path(folder)))
