"""The public surface as it is now, as lines of words: a kind, an owner, and perhaps a member and a detail."""

import argparse
import re
from pathlib import Path

import bpy
from kinetiq_backend.cli import _parser
from kinetiq_backend.server.app import build_app
from support.servers import HeldSource

ROOT = Path(__file__).resolve().parents[2]
_SOURCES = ("backend", "kinetiq_blender", "operators", "panels")
# A file browser or a panel stands in for these, so they are hidden, but scripts need them.
_FOR_SCRIPTS = ("filepath", "directory", "files", "name", "actions", "about", "minutes")
_HOLDERS = ("Action", "Armature", "Object", "Scene", "TimelineMarker")


def operators():
    for name in dir(bpy.ops.kinetiq):
        operator = getattr(bpy.ops.kinetiq, name)
        if "INTERNAL" in operator.bl_options:
            continue
        yield f"operator {name}"
        for argument in _own(operator.get_rna_type()):
            if not argument.is_hidden or argument.identifier in _FOR_SCRIPTS:
                yield f"operator {name} {argument.identifier} {argument.type}"
                for item in getattr(argument, "enum_items", ()):
                    yield f"operator {name} {argument.identifier} ={item.identifier}"


def commands(parser=None, words=()):
    owner = "_".join(words) or "kinetiq"
    yield f"command {owner}"
    for action in (parser or _parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                yield from commands(child, (*words, name))
        elif action.help != argparse.SUPPRESS and action.dest != "help":
            for flag in action.option_strings:
                yield f"command {owner} {flag}"
                yield from (f"command {owner} {flag} ={choice}" for choice in action.choices or ())


def routes():
    for route in build_app(HeldSource()).routes:
        yield from (f"route {method} {re.sub('{.*?}', 'ID', route.path)}" for method in route.methods)


def variables():
    for path in (path for folder in _SOURCES for path in (ROOT / folder).rglob("*.py")):
        yield from (f"variable {name}" for name in re.findall(r'"(KINETIQ_[A-Z_]+)"', path.read_text(encoding="utf-8")))


def settings(preferences):
    """Blender saves a property under its name, and a choice as its number, so neither may change."""
    for holder in _HOLDERS:
        ours = [each for each in getattr(bpy.types, holder).bl_rna.properties if each.identifier.startswith("kinetiq")]
        yield from _stored(holder, ours)
    yield from _stored("Preferences", _own(preferences.bl_rna))


def _stored(owner, properties):
    for each in properties:
        yield f"setting {owner} {each.identifier} {each.type}"
        for item in getattr(each, "enum_items", ()):
            yield f"setting {owner} {each.identifier} {item.value}={item.identifier}"
        if (kind := getattr(each, "fixed_type", None)) and kind.identifier.startswith("KINETIQ"):
            yield from _stored(f"{owner}.{each.identifier}", _own(kind))


def _own(kind):
    """Blender 5 adds a `name` of its own to every group that has none."""
    return [each for each in kind.properties if each.is_runtime and not each.description.startswith("Unique name used")]
