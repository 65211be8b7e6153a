"""Changing pace where one action gives way to another.

Shown a run and told to walk, the model mostly runs on: capture seldom changes gait. So the new action is drafted with
nothing before it, and the model is then given the root's way from the old velocity to the draft's.
"""

import numpy as np

from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.signals import smoothstep
from kinetiq_blender.plan.timing import ramp_seconds

from .features import ROOT
from .skeleton import FPS

MOVING_M_S = 0.4
# A draft that sets off from rest is taken from where it has this share of its speed.
UNDER_WAY = 0.85


def is_moving(motion: Array) -> bool:
    return len(motion) > 0 and bool(length(motion[-1, ROOT][:2]) > MOVING_M_S)


def root_into(motion: Array, draft: Array) -> Array:
    """The root's features for frames that follow `motion`, and go on as `draft` does."""
    root, last = draft[:, ROOT].copy(), motion[-1, ROOT]
    speeds = length(root[:, :2])
    if (cruise := np.median(speeds[len(speeds) // 2 :])) > MOVING_M_S:
        start = int(np.argmax(speeds > UNDER_WAY * cruise))
        root[:start, :2] = root[start, :2]
    seconds = ramp_seconds(float(length(root[0, :2] - last[:2])))
    return last + smoothstep(np.arange(len(root)) + 1, 0, seconds * FPS)[:, None] * (root - last)
