"""The cues that are met by editing the finished take, and of which the model is told nothing."""

from collections.abc import Callable, Sequence

import bpy
import numpy as np

from ...edit.declaration import EditSettings
from ...gaze.settings import EASE_S, LookAtSettings
from ...jobs.steps import Steps
from ...motion.scene_object import SceneObject
from ..metadata.generation_settings import Cue
from .cues import CueScope, cue_object, frames_in_scope
from .objects import read_object
from .timeline import scene_fps

CueEdits = tuple[tuple[EditSettings, ...], dict[str, SceneObject], list[str]]


def read_cue_edits(context: bpy.types.Context, scope: CueScope, cues: Sequence[Cue], whole: range) -> Steps[CueEdits]:
    """The edits, the objects that they name, and warnings. The `whole` frames include any kept motion."""
    edits, objects, warnings = [], dict[str, SceneObject](), []
    for cue in sorted((cue for cue in cues if cue.kind in EDITS_OF_CUES), key=lambda cue: cue.first):
        _, is_inside, said = frames_in_scope(scope, cue)
        warnings += said
        if is_inside.any():
            edits.append(edit := EDITS_OF_CUES[cue.kind](scope, cue, whole.start))
            for name in set(edit.object_names) - set(objects):
                objects[name] = yield from read_object(context, scope.armature, name, np.array(whole), scope.to_engine)
    return tuple(edits), objects, warnings


def _eased_range(scope: CueScope, cue: Cue, ease_s: float) -> dict[str, int]:
    """An edit eases inside its range, and a cue holds on all of its frames. Kept motion stays as it is."""
    margin = int(np.ceil(ease_s * scene_fps(scope.scene)))
    return {
        "frame_start": max(cue.first - margin, scope.frames[0]),
        "frame_end": min(cue.last + margin, scope.frames[-1]),
    }


def _look(scope: CueScope, cue: Cue, first_frame: int) -> EditSettings:
    values = {"target": cue_object(scope, cue).name, **_eased_range(scope, cue, EASE_S)}
    return LookAtSettings.of(values, first_frame=first_frame)


EDITS_OF_CUES: dict[str, Callable[[CueScope, Cue, int], EditSettings]] = {"LOOK": _look}
