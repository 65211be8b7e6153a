"""Flags for the edits that the pipeline declares. Each starts an edit, and the options that follow belong to it."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kinetiq_blender.edit.declaration import EditSettings
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.gltf.spring_bones import with_spring_bones
from kinetiq_blender.formats.scene import points_among, read_objects, read_whole
from kinetiq_blender.motion.scene_object import SceneObject
from kinetiq_blender.pipeline.settings import EDITS
from kinetiq_blender.settings import Setting

from .settings import flag, help_of, metavar_of

_ORDER = "Edits run in the order given. An option belongs to the edit before it, or, before the first, to them all."


class _InOrder(argparse.Action):
    """Lists each flag as its edit or its setting's name, with its text."""

    def __call__(self, _parser: Any, args: argparse.Namespace, text: Any, option: str | None = None) -> None:
        args.edits = [
            *(args.edits or ()),
            (self.const, text if self.nargs != 0 else not f"{option}".startswith("--no-")),
        ]


def add_edit_arguments(parser: argparse.ArgumentParser, without: type[EditSettings] | None = None) -> None:
    group, added = parser.add_argument_group("edits", f"{_ORDER} Frames count from 1."), set[str]()

    def add(name: str, const: Any, setting: Setting | None, text: str) -> None:
        how: dict[str, Any] = {"metavar": metavar_of(setting)} if setting and setting.kind is not bool else {"nargs": 0}
        if name not in added:
            group.add_argument(flag(name), action=_InOrder, dest="edits", const=const, help=text, **how)
        added.add(name)

    offered = [each for each in EDITS if each is not without]
    offered.append(EditSettings)  # for the range
    for edit in offered:
        main = edit.own().get(edit.main)
        if edit is not EditSettings:
            text = f"{edit.__doc__}"
            add(edit.operator, edit, main, text[0].lower() + text[1:] + (f": {help_of(main)}" if main else ""))
        for name, each in (edit.declared() if edit is EditSettings else edit.own()).items():
            if name != edit.main:
                is_on = each.default is True
                add(f"no_{name}" if is_on else name, name, each, "do not " * is_on + help_of(each))
    text = "GLB or FBX with the objects that are named (default: the input); an edit can name a file, or 0,1.5,2"
    group.add_argument("--scene", type=Path, metavar="FILE", help=text)


def edits_from(args: argparse.Namespace) -> list[EditSettings]:
    shared: dict[str, Any] = {}
    asked: list[tuple[type[EditSettings], dict[str, Any]]] = []
    for name, text in args.edits or ():
        if not isinstance(name, str):
            asked.append((name, {name.main: text} if name.main else {}))
        elif asked and name not in asked[-1][0].declared():
            raise KinetiqError(f"{flag(name)} is no option of {flag(asked[-1][0].operator)}. Put it after its edit.")
        else:
            (asked[-1][1] if asked else shared)[name] = text
    if unused := [name for name in shared if not any(name in edit.declared() for edit, _ in asked)]:
        raise KinetiqError(
            f"{flag(unused[0])} is an option of an edit that was not asked for. Add it, or leave this out."
        )
    return [with_spring_bones(edit.of(_typed(edit, shared | texts), first_frame=1)) for edit, texts in asked]


def objects_from(
    args: argparse.Namespace, edits: list[EditSettings], is_staged: bool = False
) -> dict[str, SceneObject]:
    """Without a scene, names are left for the input to answer. `is_staged`: the prompts use the scene too."""
    names = {name for edit in edits for name in edit.object_names}
    points = points_among(names) | {name: read_whole(Path(name)) for name in sorted(names) if _is_file(name)}
    if args.scene and not (names or is_staged):
        raise KinetiqError("No edit names an object, so --scene would do nothing. Leave it out.")
    return points | (read_objects(args.scene, sorted(names - points.keys())) if args.scene and names else {})


def object_files(edits: list[EditSettings]) -> list[Path]:
    """Those that are named in place of an object."""
    return [Path(name) for edit in edits for name in edit.object_names if _is_file(name)]


def _is_file(name: str) -> bool:
    return name.lower().endswith((".glb", ".gltf", ".fbx"))


def _typed(edit: type[EditSettings], texts: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, each in edit.declared().items():
        if name in texts:
            try:
                values[name] = texts[name].replace("-", "_") if each.choices else (each.kind or str)(texts[name])
            except ValueError:
                kind = "a whole number" if each.kind is int else "a number"
                named = flag(edit.operator if name == edit.main else name)
                raise KinetiqError(f"{named} is '{texts[name]}'. Give {kind}.") from None
    return values
