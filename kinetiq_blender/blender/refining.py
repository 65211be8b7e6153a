"""What is done to a take before the passes run, and what is kept with its refined copy."""

from collections.abc import Mapping

import bpy
import numpy as np

from ..motion.clip import Clip
from ..motion.resample import sample
from ..refine.pipeline import RefineReport
from ..refine.settings import RefineSettings
from ..retarget.source import has_calibration_frame
from . import record
from .marks import store_marks
from .take import Take


def without_calibration(clip: Clip, settings: RefineSettings) -> tuple[Clip, tuple[str, ...]]:
    """Smoothing would spread such a frame over those that follow."""
    if settings.smooth and settings.frames is None and settings.joints is None and has_calibration_frame(clip):
        note = "The first frame was a calibration pose, and now repeats the second."
        return sample(clip, np.maximum(np.arange(clip.frames), 1.0)), (note,)
    return clip, ()


def record_refinement(
    action: bpy.types.Action,
    original: bpy.types.Action,
    take: Take,
    clip: Clip,
    report: RefineReport,
    before: Mapping[str, float] | None = None,
) -> None:
    """`before` are the figures of the original, where the take is of an earlier refinement of it."""
    action.kinetiq.original = original
    record.mark_latest(action)
    record.store_quality(action, report.after, take.first_frame, before or record.values_of(report.before))
    store_marks(action, report.after, take.first_frame, take.rig, clip)
    if clip.contacts:
        record.store_contacts(action, clip, clip.contacts, take.first_frame)
