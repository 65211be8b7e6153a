"""The engine's settings, as the fields that the page shows, and back."""

from collections.abc import Iterable

from kinetiq_blender.constraints.settings import RequestSettings
from kinetiq_blender.edit.settings import BlendSettings, LoopSettings
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.pipeline.settings import (
    PASSES,
    SWITCHES,
    GroundSettings,
    PipelineSettings,
    ScopeSettings,
    pipeline_settings,
)
from kinetiq_blender.plan.types import Step
from kinetiq_blender.refine.settings import ContactSettings
from kinetiq_blender.settings import Setting, Settings

from . import sources
from .host import Json

_FORMS: dict[str, type[Settings]] = {
    "ground": GroundSettings,
    "scope": ScopeSettings,
    "loop": LoopSettings,
    "blend": BlendSettings,
    "generate": RequestSettings,
    "step": Step,
    "read": ReadOptions,
}


def groups() -> list[Json]:
    """Each pass in the order in which it runs, then the settings that passes share."""
    passes = [
        {
            "name": name,
            "label": kind.label,
            "help": kind.__doc__,
            "optional": True,
            "fields": fields(kind.declared().values()),
        }
        for name, kind in PASSES.items()
    ]
    shared = {"name": "contacts", "label": "Contact Detection", "help": "", "optional": False}
    return [*passes, shared | {"fields": fields(ContactSettings.declared().values())}]


def forms() -> Json:
    return {name: fields(kind.declared().values()) for name, kind in _FORMS.items()}


def fields(settings: Iterable[Setting]) -> list[Json]:
    return [
        {name: getattr(each, name) for name in ("name", "label", "help", "unit")}
        | {"kind": each.kind and each.kind.__name__, "span": each.slider}
        | (
            {"choices": [[key, one.label] for key, one in each.choices.items()]}
            if each.choices
            else {"default": each.default}
        )
        for each in settings
    ]


def settings_of(recipe: Json) -> PipelineSettings:
    """Its "refine" lists the passes that are "off", and the "values" that differ from the defaults."""
    refine, loop, ground = recipe["refine"], recipe.get("loop"), recipe.get("ground")
    return pipeline_settings(
        refine["values"] | recipe["scene"] | {SWITCHES[name].name: False for name in refine["off"]},
        ground and sources.ground(ground),
        given_contacts=recipe.get("contacts") is not None,
        loop=loop and LoopSettings.of(loop.get("values", {}), frames=loop.get("range"), close=loop["closed"]),
        root_motion=None if recipe["travel"] == "kept" else recipe["travel"],
    )
