"""From an order to the glTF document that answers it."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import sample
from kinetiq_blender.protocol.response import EXTENSION, write_response
from kinetiq_blender.retarget.pipeline import RetargetSettings, retarget

from ..generator.request import Request
from ..generator.skeleton import SKELETON
from .capabilities import MODEL_ID
from .errors import refused_as
from .orders import Order

SAMPLING_SHARE = 0.95  # of a job's progress


class MotionSource(Protocol):
    def generate(self, request: Request, on_progress: Callable[[float], None] | None = None) -> list[Clip]: ...


def answer(source: MotionSource, order: Order, on_progress: Callable[[float], None]) -> bytes:
    with refused_as("invalid_request"):
        takes = source.generate(order.request, lambda share: on_progress(SAMPLING_SHARE * share))
        clips: list[Clip] = []
        for take in takes:
            on_progress(SAMPLING_SHARE + (1 - SAMPLING_SHARE) * len(clips) / len(takes))
            clips.append(_as_ordered(take, order))
    document = write_response(clips, MODEL_ID)
    extension = document["extensions"][EXTENSION]
    if order.skeleton is not SKELETON:
        roles, names = order.skeleton.roles, order.skeleton.names
        extension["canonical_to_request"] = {role: names[roles[role]] for role in SKELETON.names if role in roles}
    if order.notes:
        extension["notes"] = order.notes
    return json.dumps(document).encode()


def _as_ordered(clip: Clip, order: Order) -> Clip:
    if (clip.fps, clip.frames) != (order.fps, order.frames):
        clip = replace(sample(clip, np.arange(order.frames) * clip.fps / order.fps), fps=order.fps)
    if order.skeleton is SKELETON and not order.refine:
        return clip
    return retarget(clip, order.skeleton, settings=RetargetSettings(raw=not order.refine))[0]
