"""The cues that are met by editing the finished take, and of which the model is told nothing."""

from collections.abc import Callable, Sequence

import bpy
import numpy as np

from ...edit.declaration import EditSettings
from ...gaze.settings import EASE_S, LookAtSettings
from ...hands.settings import HandPoseSettings, HoldSettings
from ...jobs.steps import Steps
from ...motion.scene_object import SceneObject
from ..metadata.generation_settings import Cue
from .cues import CueScope, cue_object, frames_in_scope
from .holds import check_holdable, superseded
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
                since = holds_since(cues, scope.frames[0])
                old = superseded(cue_object(scope, cue), scope.armature, since) if name == _held(cue) else ()
                objects[name] = yield from read_object(
                    context, scope.armature, name, np.array(whole), scope.to_engine, old
                )
    return tuple(edits), objects, warnings


def holds_since(cues: Sequence[Cue], first_frame: int) -> int:
    """The frame from which the cues' holds replace earlier ones."""
    return min([first_frame, *(cue.first for cue in cues if _held(cue))])


def _held(cue: Cue) -> str:
    return cue.source if cue.kind == "HOLD" else ""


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


def _hand_pose(scope: CueScope, cue: Cue, first_frame: int) -> EditSettings:
    values = {"shape": cue.shape, "hand": cue.hand, **_eased_range(scope, cue, HandPoseSettings.ease_s)}
    return HandPoseSettings.of(values, first_frame=first_frame)


def _hold(scope: CueScope, cue: Cue, first_frame: int) -> EditSettings:
    check_holdable(scope.scene, scope.armature, name := cue_object(scope, cue).name)
    values = {"object": name, "hand": cue.hand, "put_on": cue.put_on, "frame_start": cue.first, "frame_end": cue.last}
    return HoldSettings.of(values, first_frame=first_frame)


EDITS_OF_CUES: dict[str, Callable[[CueScope, Cue, int], EditSettings]] = {
    "LOOK": _look,
    "HAND": _hand_pose,
    "HOLD": _hold,
}
