"""Say what a motion file holds, and measure its artefacts before and after refinement."""

import argparse
import json
from pathlib import Path
from typing import Any

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.reading import NotAnimatedError, Reading
from kinetiq_blender.formats.registry import load_motion, read_character
from kinetiq_blender.motion.kinematics import rest_clip
from kinetiq_blender.refine.pipeline import RefineReport, refine

from .batch import add_action_argument
from .characters import ready_to_refine

_JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="motion file; it is not changed")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_action_argument(parser)


def run(args: argparse.Namespace) -> None:
    findings = _findings(_read(args.input, args.action))
    print(json.dumps(findings, indent=2) if args.json else "\n".join(_lines(findings)))


def _read(path: Path, action: str | None) -> Reading:
    try:
        return load_motion(path, ReadOptions(action))
    except NotAnimatedError:
        if action is not None:
            raise
    character = read_character(path)
    notes = (*character.notes, "It has no animation, so this is its rest pose.")
    return Reading(rest_clip(character.skeleton), character, notes)


def _findings(reading: Reading) -> dict[str, Any]:
    clip, body = reading.clip, reading.character.body
    findings: dict[str, Any] = {
        "version": _JSON_VERSION,
        "action": reading.action,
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
        ready = ready_to_refine(reading)
        _, report = refine(ready.clip, body)
    except KinetiqError as error:
        return findings | {"notes": (*reading.notes, f"Its quality was not measured. {error}")}
    return findings | {
        "roles": {role: clip.skeleton.names[joint] for role, joint in ready.clip.skeleton.roles.items()},
        "footing": report.before.footing.name.lower(),
        "artefacts": _artefacts(report, first_frame=1 + clip.frames - ready.clip.frames),
        "notes": (*ready.notes, *report.notes),
    }


def _artefacts(report: RefineReport, first_frame: int) -> dict[str, dict[str, Any]]:
    return {
        found.name: {
            "label": found.label,
            "unit": found.unit,
            "before": found.value,
            "after": report.after[found.name].value,
            "tolerance": found.tolerance,
            "worst_frames": [first_frame + frame for frame in found.worst_frames],
        }
        for found in report.before.artefacts
    }


def _lines(findings: dict[str, Any]) -> list[str]:
    lines = [f"Action    {findings['action']}"] if findings["action"] else []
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
    return [*lines, *([""] if findings["notes"] else []), *(f"note: {note}" for note in findings["notes"])]
