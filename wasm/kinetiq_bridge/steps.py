"""A recipe through the pipeline. Each stage remembers its latest results, so an edit repeats only those after it.

A recipe is the page's whole account of one clip; src/engine/recipe.ts describes it.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kinetiq_blender.body.character import Character
from kinetiq_blender.constraints.exact import Pin
from kinetiq_blender.edit.blend import blend
from kinetiq_blender.edit.settings import BlendSettings
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.pipeline.actor import Actor, Target
from kinetiq_blender.pipeline.for_output import settings_for
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.stance import leg_length, rest_heading

from . import host, sources
from .host import Json
from .memo import Latest, key_of, remembered
from .settings import settings_of
from .timing import retimed

_results: dict[str, Latest[Actor]] = defaultdict(Latest)
# What a recipe gives to a stage beside its settings.
_INPUTS = {"refine": ("contacts", "ground"), "pins": ("pins", "travel")}


class Start(NamedTuple):
    """`overlap` is that of a blend."""

    actor: Actor
    character: Character
    overlap: tuple[int, int] | None = None


def start(recipe: Json) -> Start:
    return _start(_origin(recipe))


def on_its_frames(recipe: Json) -> Json:
    actor, _, overlap = start(recipe)
    return retimed(recipe, [*map(int, overlap), actor.clip.frames - 1]) if overlap else recipe


def after(last: str, recipe: Json) -> Actor:
    """The clip as the stage of this name leaves it, or would if it ran."""
    recipe = on_its_frames(recipe)
    actor, character, _ = start(recipe)
    settings = settings_for(character, settings_of(recipe))

    def run(name: str) -> Actor:
        edits: Json = (
            {"pins": tuple(_pin(actor.clip.skeleton, **each) for each in recipe["pins"])} if name == "pins" else {}
        )
        if name == "refine" and recipe.get("contacts") is not None:
            edits["contacts"] = {role: _flags(spans, actor.clip.frames) for role, spans in recipe["contacts"].items()}
        return stages[name]([replace(actor, **edits)], settings, host.progress)[0]

    stages = dict(settings.stages())
    for name, key in _keys(last, recipe, settings).items():
        actor = _results[name].get(key, partial(run, name))
    return actor


def is_known(last: str, recipe: Json) -> bool:
    recipe = on_its_frames(recipe)
    return all(key in _results[name] for name, key in _keys(last, recipe, settings_of(recipe)).items())


def _keys(last: str, recipe: Json, settings: PipelineSettings) -> dict[str, str]:
    """For each stage that runs, all that it and those before it depend on."""
    keys, key = {}, key_of(_origin(recipe))
    for name, _ in settings.stages(last):
        key += key_of([name, repr(getattr(settings, name)), [recipe.get(part) for part in _INPUTS.get(name, ())]])
        keys[name] = key
    return keys


def _origin(recipe: Json) -> Json:
    return {"source": recipe["source"], "cast": sources.settled(recipe["cast"], recipe["source"])}


@remembered
def _start(origin: Json) -> Start:
    source, cast = origin["source"], origin["cast"]
    character = sources.character(cast)
    if source["kind"] == "blend":
        first, second = (after("physics", source[side] | {"cast": cast}).clip for side in ("first", "second"))
        settings = BlendSettings.of(source["settings"], curve=tuple(source["settings"]["curve"]))
        clip, blended = blend(first, second, character.body, settings)
        return Start(Actor(clip, character.body), character, blended.overlap)
    found = sources.reading(source)
    is_take, styled = source["kind"] == "take", float(source["options"].get("styled", 0))
    actor = Actor(found.clip, found.character.body, notes=found.notes, is_generated=is_take, style_weight=styled)
    if cast != {"kind": "own", "source": source}:
        actor = actor.playing(found.clip, *character.notes, target=Target(character.skeleton, character.body))
    return Start(actor, character)


def _pin(skeleton: Skeleton, offset: list[float], on: Json, **frames: Any) -> Pin:
    """It was dragged `on` a character that may have had another size and heading."""
    turn = quat.from_heading(rest_heading(skeleton) - on["heading"])
    x, y, z = quat.rotate(turn, np.array(offset)) * leg_length(skeleton) / on["legLength"]
    return Pin(offset=(x, y, z), **frames)


def _flags(spans: list[list[int]], frames: int) -> Array:
    flags = np.zeros(frames, bool)
    for first, last in spans:
        flags[first : last + 1] = True
    return flags
