"""The engine's settings, as the fields that the page shows, and back."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

from kinetiq_blender.refine.settings import PASSES, Footing, RefineSettings

from .host import Json


class Wording(NamedTuple):
    """`span` is that of a slider. The engine decides what may be typed."""

    label: str
    help: str = ""
    span: tuple[float, float] | None = None


_DEFAULTS = RefineSettings()
_UNITS = {"_m_s": "m/s", "_hz": "Hz", "_deg": "°", "_s": "s", "_m": "m"}
# A pass or a setting that is missing here is still shown, under its own name.
_WORDING = {
    "smooth": Wording("Smooth", "Remove jitter and pops, and keep sharp moves"),
    "smooth.cutoff_hz": Wording("Cutoff", "Shaking quicker than this goes", (1, 15)),
    "smooth.snap": Wording("Snap", "The share kept of moves that stand out from the shaking", (0, 1)),
    "limits": Wording("Joint limits", "Keep joints within a body's range"),
    "limits.slack_deg": Wording("Slack", "Widens every joint's range", (0, 90)),
    "floor": Wording("Floor", "Remove sinking and floating"),
    "floor.ease_s": Wording("Easing", "The body follows errors slower than this; the legs take the rest", (0.05, 1)),
    "drift": Wording("Root drift", "Make the travel agree with the steps"),
    "drift.ease_s": Wording("Easing", "Sliding that lasts longer is taken out of the travel", (0.05, 1)),
    "lock": Wording("Foot lock", "Hold planted feet still, and let them roll"),
    "lock.fade_s": Wording("Fade", "The time over which a lock lets go", (0.05, 1)),
    "lock.clearance_m": Wording("Clearance", "A swinging foot passes this far above the floor", (0, 0.05)),
    "penetration": Wording("Mesh-aware", "Keep limbs outside the body, and keep touches such as a hand on a hip"),
    "penetration.keep_contacts": Wording("Touches", "0 keeps the pose, and 1 keeps the touches", (0, 1)),
    "penetration.clearance_m": Wording("Clearance", "The gap left between surfaces", (0, 0.03)),
    "penetration.tolerance_m": Wording("Tolerance", "Shallower overlaps are left alone", (0, 0.05)),
    "contacts": Wording("Contact detection"),
    "contacts.height_m": Wording("Height", "A foot is planted below this height", (0.005, 0.1)),
    "contacts.speed_m_s": Wording("Speed", "A foot is planted below this speed", (0.05, 1)),
    "export.plant_feet": Wording("Plant feet again", "Refine the motion on the platform's own skeleton"),
    "export.ascii": Wording("ASCII", "Text in place of binary"),
    "export.loop": Wording("Mark as looping", "By default, a seamless loop is marked"),
}


def groups() -> list[Json]:
    """Each pass in the order in which it runs, then the settings that passes share."""
    passes = [_group(name, _values(getattr(_DEFAULTS, name))) for name in PASSES]
    return [*passes, _group("contacts", _values(_DEFAULTS.contacts)) | {"optional": False}]


def field(group: str, name: str, default: Any) -> Json:
    ending = next((ending for ending in _UNITS if name.endswith(ending)), "")
    wording = _WORDING.get(f"{group}.{name}") or Wording(name.removesuffix(ending).replace("_", " ").capitalize())
    return {"name": name, "default": default, "unit": _UNITS.get(ending, ""), **wording._asdict()}


def refine_settings(chosen: Json, contacts_given: bool) -> RefineSettings:
    """`chosen` lists the groups that are "off", and the "values" that differ from the defaults."""
    off, values = chosen["off"], chosen["values"]
    passes: Json = {
        name: None if name in off else replace(getattr(_DEFAULTS, name), **values.get(name, {})) for name in PASSES
    }
    contacts = replace(_DEFAULTS.contacts, given=contacts_given, **values.get("contacts", {}))
    footing = Footing(chosen["footing"]) if chosen.get("footing") else None
    return RefineSettings(contacts=contacts, footing=footing, **passes)


def _values(settings: Any) -> Json:
    values = {each.name: getattr(settings, each.name) for each in fields(settings)}
    return {name: value for name, value in values.items() if isinstance(value, float)}


def _group(name: str, defaults: Json) -> Json:
    wording = _WORDING.get(name) or Wording(name.capitalize())
    shown = [field(name, each, default) for each, default in defaults.items()]
    return {"name": name, "label": wording.label, "help": wording.help, "optional": True, "fields": shown}
