"""The quality before and after, and the key poses. The page asks for them once the motion is on the screen."""

from collections.abc import Sequence

from kinetiq_blender.edit.key_reduction import Keys, Track, reduce_keys
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.pipeline.report import Report, assess, report_on
from kinetiq_blender.refine.metrics import Artefact
from kinetiq_blender.rigs.stance import leg_length

from . import host, steps
from .host import Json
from .memo import remembered
from .settings import settings_of
from .views import first_frame

_KEY_ERROR = 0.05  # of the leg's length
_NEEDS_THE_SOURCE = "lost_contacts"


def report(recipe: Json) -> Json:
    refined, result, first = steps.after("twist", recipe), steps.after("physics", recipe), first_frame(recipe)
    found = _report(recipe | {"pins": [], "loop": None, "travel": "kept"})
    before, after, edited = found.before, found.after, None
    if result.clip is not refined.clip:
        edited = assess(result.clip, result.body, settings_of(recipe | {"contacts": None}).refine)

    qualities = [before, after, *([edited] if edited else [])]
    for done, quality in enumerate(qualities):
        host.progress(done / len(qualities))
        _ = quality.artefacts  # measured on first use, and slowly on a mesh

    def row(old: Artefact) -> Json:
        new, start = (edited[old.name], first) if edited and old.name != _NEEDS_THE_SOURCE else (after[old.name], 0)
        return {"label": old.label, "unit": old.unit, "before": _figure(old, 0), "after": _figure(new, start)}

    return {
        "footing": after.footing.value,
        "rows": [row(artefact) for artefact in before.artefacts],
        "keys": [first + frame for frame in _key_frames(result.clip)],
    }


@remembered
def _report(recipe: Json) -> Report:
    return report_on(steps.after("twist", recipe), settings_of(recipe))


def _figure(artefact: Artefact, first: int) -> Json:
    worst = [first + int(frame) for frame in artefact.worst_frames]
    return {"value": float(artefact.value), "shows": bool(artefact.shows), "worstFrames": worst}


def _key_frames(clip: Clip) -> list[int]:
    """The few frames through which smooth curves would give the whole body's motion."""
    positions = world_positions(clip)[:, list(clip.skeleton.roles.values())]
    track = Track(positions.reshape(clip.frames, -1), 1.0)

    def strayed(keys: Sequence[Keys]) -> float:
        return float(length(keys[0].sample(clip.frames).reshape(positions.shape) - positions).max())

    return reduce_keys([track], _KEY_ERROR * leg_length(clip.skeleton), strayed).keys[0].frames.tolist()
