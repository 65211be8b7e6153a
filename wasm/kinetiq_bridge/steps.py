"""From a recipe to finished motion: put on the character, refined, pinned, looped, and with its travel settled.

A recipe is the page's whole account of one clip; src/engine/recipe.ts describes it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.constraints.errors import find_misses
from kinetiq_blender.constraints.pins import pin
from kinetiq_blender.constraints.types import JointTarget
from kinetiq_blender.edit.blend import BlendSettings, blend
from kinetiq_blender.edit.loop import Loop, find_loop, make_loop, measure_loop
from kinetiq_blender.edit.root_motion import in_place, root_motion
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.run import RetargetSettings, Transferred, fit_all, transferred
from kinetiq_blender.refine.run import RefineReport, refine
from kinetiq_blender.rigs.prepare import has_calibration_frame

from . import host, sources
from .host import Json
from .memo import Remembered
from .settings import refine_settings


@dataclass(frozen=True, eq=False)
class Motion:
    """What each step hands on. `overlap` is that of a blend, and `loop` counts the frames of the raw motion."""

    clip: Clip
    character: Character
    notes: tuple[str, ...]
    transfer: Transferred | None = None
    overlap: tuple[int, int] | None = None
    report: RefineReport | None = None
    loop: Loop | None = None


class Step(Remembered[Motion]):
    """Remembered by the parts of a recipe that it and the steps before it read."""

    def __init__(self, function: Callable[[Json], Motion], parts: tuple[str, ...]) -> None:
        super().__init__(function)
        self.parts = parts

    def __call__(self, recipe: Json) -> Motion:
        return super().__call__(self._own(recipe))

    def knows(self, recipe: Json) -> bool:
        return super().knows(self._own(recipe))

    def _own(self, recipe: Json) -> Json:
        cast = sources.settled(recipe["cast"], recipe["source"])
        return {part: recipe.get(part) for part in self.parts} | {"cast": cast}


def step(*parts: str) -> Callable[[Callable[[Json], Motion]], Step]:
    return lambda function: Step(function, parts)


@step("source")
def raw(recipe: Json) -> Motion:
    source, cast = recipe["source"], recipe["cast"]
    character = sources.character(cast)
    if source["kind"] == "blend":
        first, second = (looped(source[side] | {"cast": cast}).clip for side in ("first", "second"))
        settings = BlendSettings(**source["settings"] | {"curve": tuple(source["settings"]["curve"])})
        clip, blended = blend(first, second, character.body, settings)
        return Motion(clip, character, (), overlap=blended.overlap)
    found = sources.reading(source)
    if cast == {"kind": "own", "source": source}:
        if not has_calibration_frame(found.clip):
            return Motion(found.clip, character, found.notes)
        note = "The first frame is a calibration pose, and was left out."
        return Motion(crop(found.clip, 1, found.clip.frames), character, (*found.notes, note))
    transfer = transferred(found.clip, character.skeleton, character.body, RetargetSettings(), found.character.body)
    return Motion(transfer.clip, character, (*found.notes, *character.notes), transfer)


@step(*raw.parts, "refine", "contacts")
def refined(recipe: Json) -> Motion:
    motion, edited = raw(recipe), recipe["contacts"]
    clip, body, settings = motion.clip, motion.character.body, refine_settings(recipe["refine"], edited is not None)
    if edited is not None:
        clip = replace(clip, contacts={role: _flags(spans, clip.frames) for role, spans in edited.items()})
    if motion.transfer is None:
        clip, report = refine(clip, body, settings, host.progress)
        return replace(motion, clip=clip, notes=motion.notes + report.notes, report=report)
    fitting = RetargetSettings(refine=settings)
    if settings.penetration:
        fitting = replace(fitting, keep_contacts=settings.penetration.keep_contacts)
    ((clip, fitted),) = fit_all([motion.transfer._replace(clip=clip, settings=fitting)], host.progress)
    return replace(motion, clip=clip, notes=motion.notes + fitted.notes, report=fitted.refinement)


@step(*refined.parts, "pins")
def pinned(recipe: Json) -> Motion:
    motion = refined(recipe)
    if not recipe["pins"]:
        return motion
    clip, positions = motion.clip, world_positions(motion.clip)
    usable = [each for each in recipe["pins"] if each["role"] in clip.skeleton.roles and each["last"] < clip.frames]
    targets = [_target(each, clip, positions) for each in usable]
    clip = pin(clip, motion.character.body, targets)
    notes = [miss.describe() for miss in find_misses(clip, targets)]
    if len(usable) < len(recipe["pins"]):
        notes.append("A pin is on a bone that this character lacks, or is past the motion's end, and was left out.")
    return replace(motion, clip=clip, notes=(*motion.notes, *notes))


@step(*pinned.parts, "loop")
def looped(recipe: Json) -> Motion:
    motion, wanted = pinned(recipe), recipe["loop"]
    if wanted is None:
        return motion
    clip = motion.clip
    first, last = wanted.get("range") or (0, clip.frames)
    # A blend can become shorter than its markers, when one of its clips is edited.
    loop = measure_loop(clip, first, last) if last < clip.frames else find_loop(clip)
    return replace(motion, loop=loop, clip=make_loop(clip, motion.character.body, loop) if wanted["closed"] else clip)


@step(*looped.parts, "travel")
def finished(recipe: Json) -> Motion:
    motion = looped(recipe)
    return replace(motion, clip=with_travel(motion, recipe["travel"]))


def with_travel(motion: Motion, travel: str) -> Clip:
    if travel == "in place":
        return in_place(motion.clip)
    return root_motion(motion.clip, motion.character.body) if travel == "root" else motion.clip


def _flags(spans: list[list[int]], frames: int) -> Array:
    flags = np.zeros(frames, bool)
    for first, last in spans:
        flags[first : last + 1] = True
    return flags


def _target(wanted: Json, clip: Clip, positions: Array) -> JointTarget:
    joint, frames = clip.skeleton.roles[wanted["role"]], np.arange(wanted["first"], wanted["last"] + 1)
    anchors = np.full_like(frames, min(wanted["frame"], clip.frames - 1)) if wanted["held"] else frames
    return JointTarget(clip.skeleton.names[joint], frames, positions[anchors, joint] + wanted["offset"])
