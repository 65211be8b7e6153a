"""Changing pace where one prompt gives way to another.

Shown a run and told to walk, the model mostly runs on: capture seldom changes gait. So the new prompt is drafted with
nothing before it, and the model is then given the root's way from the old velocity to the draft's.
"""

import numpy as np

from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.signals import smoothstep

from .features import ROOT
from .skeleton import FPS

MOVING_M_S, RUNNING_M_S = 0.4, 2.0
ACCELERATION_M_S2 = 3.0
LEAST_CHANGE_S = 0.5
# A draft that sets off from rest is taken from where it has this share of its speed.
UNDER_WAY = 0.85


def is_moving(context: Array) -> bool:
    return len(context) > 0 and bool(length(context[-1, ROOT][:2]) > MOVING_M_S)


def needs_pacing(context: Array, draft: Array) -> bool:
    """From a walk the model stops well by itself, and at the moment that suits the next action."""
    return _cruise(draft) > MOVING_M_S or bool(length(context[-1, ROOT][:2]) > RUNNING_M_S)


def _cruise(draft: Array) -> float:
    return float(np.median(length(draft[len(draft) // 2 :, ROOT][:, :2])))


def root_into(context: Array, draft: Array) -> Array:
    """The root's features for a window that opens with `context`, and goes on as `draft` does."""
    root, last = draft[:, ROOT].copy(), context[-1, ROOT]
    speeds, cruise = length(root[:, :2]), _cruise(draft)
    if cruise > MOVING_M_S:
        start = int(np.argmax(speeds > UNDER_WAY * cruise))
        root[:start, :2] = root[start, :2]
    seconds = max(float(length(root[len(context), :2] - last[:2])) / ACCELERATION_M_S2, LEAST_CHANGE_S)
    share = smoothstep(np.arange(len(root)) - len(context) + 1, 0, seconds * FPS)[:, None]
    root = last + share * (root - last)
    root[: len(context)] = context[:, ROOT]
    return root.astype(np.float32)
