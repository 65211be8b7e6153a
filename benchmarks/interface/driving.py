"""Working a Blender that has a window, from inside it. A scenario is a generator, between whose steps Blender runs."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import bpy

EXTENSION = "bl_ext.user_default.kinetiq"
PATIENCE_S = 300
Scenario = Iterator[None]


def module(name: str) -> Any:
    return sys.modules[f"{EXTENSION}.{name}"]


def job() -> Any:
    return module("operators.base").OperatorJob.running


def window() -> bpy.types.Window:
    return bpy.context.window_manager.windows[0]


def main_area() -> bpy.types.Area:
    return max(window().screen.areas, key=lambda area: area.width * area.height)


def hide_viewport() -> None:
    """Without a graphics card, drawing the scene takes longer than all else."""
    for area in window().screen.areas:
        area.type = "INFO"


def click(operator: Callable[..., set[str]], **arguments: Any) -> set[str]:
    """Run an operator as a button does."""
    with bpy.context.temp_override(window=window(), area=main_area()):
        return operator("INVOKE_DEFAULT", True, **arguments)


def undo() -> None:
    with bpy.context.temp_override(window=window(), area=main_area()):
        bpy.ops.ed.undo()


def press(key: str, **modifiers: bool) -> Scenario:
    area = main_area()
    place = {"x": area.x + area.width // 4, "y": area.y + area.height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **place)
    yield
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, **place, **modifiers)
        yield


def until(condition: Callable[[], object]) -> Scenario:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The condition never came true")
        yield


def idle() -> Scenario:
    yield from until(lambda: job() is None and not window().modal_operators)
    yield from press("ESC")  # closes the report of an error


def census() -> list[tuple[str, str]]:
    """The names of all data in the file."""
    collections = (getattr(bpy.data, p.identifier) for p in bpy.data.bl_rna.properties if p.type == "COLLECTION")
    return sorted({(type(block).__name__, block.name) for blocks in collections for block in blocks})


def drive(scenario: Scenario, step_s: float = 0.02) -> None:
    """Blender exits when it ends, with status 1 if it raised."""

    def step() -> float:
        try:
            next(scenario)
        except StopIteration:
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)
        time.sleep(step_s)  # a Blender that simulates events never rests by itself
        return 0.0

    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.system.viewport_aa = "OFF"  # dear without a graphics card
    bpy.app.timers.register(step, first_interval=1, persistent=True)
