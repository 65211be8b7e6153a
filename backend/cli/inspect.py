"""Say what a motion file holds, and measure its artefacts before and after refinement."""

import argparse
import json
from pathlib import Path
from typing import Any

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.options import Conventions, ReadOptions
from kinetiq_blender.formats.reading import NotAnimatedError, Reading
from kinetiq_blender.formats.registry import list_actions, load_motion, read_character
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.pipeline.report import Report
from kinetiq_blender.pipeline.run import refine

from .inputs import add_read_arguments, asking, read_options

_JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="motion file; it is not changed")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    with asking():
        reading = _read(args.input, read_options(args))
    findings = _findings(reading, list_actions(args.input) if reading.action else ())
    print(json.dumps(findings, indent=2) if args.json else "\n".join(_lines(findings, reading.conventions)))


def _read(path: Path, options: ReadOptions) -> Reading:
    try:
        return load_motion(path, options)
    except NotAnimatedError:
        if options.action is not None:
            raise
    character = read_character(path, options)
    notes = (*character.notes, "It has no animation, so this is its rest pose.")
    return Reading(rest_clip(character.skeleton), character, notes)


def _findings(reading: Reading, actions: tuple[str, ...]) -> dict[str, Any]:
    clip, body = reading.clip, reading.character.body
    findings: dict[str, Any] = {
        "version": _JSON_VERSION,
        "action": reading.action,
        "actions": actions,
        "detected": _detected(reading.conventions),
        "frames": clip.frames,
        "fps": clip.fps,
        "seconds": clip.seconds,
        "bones": len(clip.skeleton),
        "vertices": 0 if body is None else len(body.vertices),
        "roles": {},
        "footing": None,
        "artefacts": {},
        "notes": reading.notes,
    }
    try:
        refined, report = refine(clip, body)
    except KinetiqError as error:
        return findings | {"notes": (*reading.notes, f"Its quality was not measured. {error}")}
    return findings | {
        "roles": {role: clip.skeleton.names[joint] for role, joint in refined.skeleton.roles.items()},
        "footing": report.before.footing.name.lower(),
        "artefacts": _artefacts(report, first_frame=1 + clip.frames - refined.frames),
        "notes": (*reading.notes, *report.notes),
    }


def _detected(conventions: Conventions | None) -> dict[str, dict[str, Any]]:
    found = vars(conventions) if conventions else {}
    return {name: {"value": taken.value, "origin": taken.origin.value} for name, taken in found.items()}


def _artefacts(report: Report, first_frame: int) -> dict[str, dict[str, Any]]:
    return {
        found.name: {
            "label": found.label,
            "unit": found.unit,
            "before": found.value,
            "after": report.after[found.name].value,
            "tolerance": found.tolerance,
            "worst_frames": [first_frame + frame for frame in found.worst_frames],
            "places": [
                {"parts": mark.parts, "cm": mark.size_cm, "frames": [first_frame + mark.first, first_frame + mark.last]}
                for mark in found.marks
            ],
        }
        for found in report.before.artefacts
    }


def _lines(findings: dict[str, Any], conventions: Conventions | None) -> list[str]:
    lines = [f"Action    {findings['action']}"] if findings["action"] else []
    if len(findings["actions"]) > 1:
        lines.append(f"Actions   {', '.join(findings['actions'])}")
    if conventions:
        lines.append(f"Read with {conventions}")
    lines.append("Frames    {frames} at {fps:.5g} fps, {seconds:.2f} s".format_map(findings))
    lines.append(f"Bones     {findings['bones']}, {len(findings['roles'])} with a humanoid role")
    lines.append(f"Vertices  {findings['vertices']}")
    if findings["artefacts"]:
        lines.append(f"Footing   {findings['footing'].replace('_', ' ')}")
        lines += ["", f"{'Artefact':<28}{'As it is':>9}{'Refined':>9}{'Tolerance':>11}  Worst frames"]
    for row in findings["artefacts"].values():
        label = f"{row['label']} ({row['unit']})" if row["unit"] else row["label"]
        frames = ", ".join(map(str, row["worst_frames"]))
        tolerance = "" if row["tolerance"] is None else f"{row['tolerance']:g}"
        lines.append(f"{label:<28}{row['before']:>9.2f}{row['after']:>9.2f}{tolerance:>11}  {frames}".rstrip())
    for row in findings["artefacts"].values():
        lines += ["", row["label"]] if row["places"] else []
        for place in row["places"]:
            lines.append(
                "  {parts[0]} and {parts[1]}: {cm:.1f} cm, frames {frames[0]} to {frames[1]}".format_map(place)
            )
    return [*lines, *([""] if findings["notes"] else []), *(f"note: {note}" for note in findings["notes"])]
