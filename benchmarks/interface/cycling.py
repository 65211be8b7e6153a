"""Inside Blender: Generate, Refine and two undos, over and over, with what is left after each time."""

import json
import os
import sys

import bpy

from .driving import Scenario, census, click, drive, hide_viewport, idle, undo


def cycle(count: int) -> Scenario:
    hide_viewport()
    click(bpy.ops.kinetiq.add_mannequin)
    yield
    before = set(census())
    for seed in range(count):
        click(bpy.ops.kinetiq.generate, prompt="a person walks forward", seconds=1, steps=2, seed=seed)
        yield from idle()
        click(bpy.ops.kinetiq.refine)
        yield from idle()
        made = len(bpy.data.actions)
        for _ in range(made):
            undo()
            yield
        strays = len(before ^ set(census()))
        print("RESULT", json.dumps([os.getpid(), made, strays, sys.getallocatedblocks()]))


def main(count: int) -> None:
    drive(cycle(count))
