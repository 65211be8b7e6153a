"""Inside a Blender that has just started: the time that enabling the add-on takes."""

import json
import sys
import time

import bpy

from .driving import EXTENSION


def main() -> None:
    had_numpy, wall, thread = "numpy" in sys.modules, time.perf_counter(), time.thread_time()
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    spent = time.perf_counter() - wall, time.thread_time() - thread
    if EXTENSION not in sys.modules:
        raise RuntimeError("The add-on was not enabled")
    print("RESULT", json.dumps([*spent, "numpy" in sys.modules and not had_numpy]))
