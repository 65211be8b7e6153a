"""The one way out for all hosts: formats by their extension, a preset for each platform, and `export`."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..body.character import Character
from ..errors import KinetiqError
from ..motion.clip import Clip
from ..retarget.pipeline import RetargetSettings, retarget
from ..rigs.platforms import platform_character
from .arrays import writer as array_writer
from .arrays.known import known_skeleton
from .bvh import writer as bvh_writer
from .export_options import Exported, ExportOptions
from .files import write_files
from .gltf.writer import animated_document
from .reading import naming

Writer = Callable[[Clip, Character, str, ExportOptions], Exported]
"""Takes a clip, the character that it is on, a name for the animation, and the options."""

PLAIN = ExportOptions()
WRITERS: dict[str, Writer] = {
    ".glb": lambda clip, character, name, _: Exported(animated_document(clip, character, name).to_glb()),
    ".gltf": lambda clip, character, name, _: Exported(
        json.dumps(animated_document(clip, character, name).to_json()).encode()
    ),
    ".bvh": lambda clip, character, *_: Exported(bvh_writer.write_motion(clip, character)),
    ".npy": lambda clip, *_: Exported(array_writer.write_motion(clip)),
}
SUFFIXES = tuple(WRITERS)


@dataclass(frozen=True)
class Preset:
    """What one click exports for a platform."""

    label: str
    description: str
    suffix: str
    options: ExportOptions


def _on(skeleton: str) -> ExportOptions:
    return ExportOptions(skeleton, plant_feet=True)


PRESETS = {
    "gltf": Preset("glTF", "The character and its animation, for Godot and the web", ".glb", PLAIN),
    "fbx": Preset("FBX", "The character and its animation", ".fbx", PLAIN),
    "bvh": Preset("BVH", "The character's own skeleton, in metres", ".bvh", PLAIN),
    "sl-bento": Preset("Second Life Bento", "A native animation, with fingers and face", ".anim", _on("sl-bento")),
    "sl-classic": Preset("Second Life Classic", "A native animation of the body alone", ".anim", _on("sl-classic")),
    "sl-bvh": Preset("Second Life BVH", "For the viewer's upload dialog", ".bvh", _on("sl-classic")),
    "unity": Preset("Unity Humanoid", "A clip that plays on any humanoid avatar", ".anim", _on("unity")),
    "unity-generic": Preset("Unity Generic", "A clip for this character's own hierarchy", ".anim", PLAIN),
    "ue5": Preset("Unreal Engine 5", "For Manny and Quinn, with root motion and IK bones", ".fbx", _on("ue5")),
    "ue4": Preset("Unreal Engine 4", "For the UE4 mannequin, with root motion and IK bones", ".fbx", _on("ue4")),
    "r15": Preset("Roblox R15", "A KeyframeSequence for avatars of 15 parts", ".rbxmx", _on("r15")),
    "r6": Preset("Roblox R6", "A KeyframeSequence for avatars of 6 parts", ".rbxmx", _on("r6")),
    "smpl": Preset("SMPL", "Body parameters, as in AMASS", ".npz", _on("smpl")),
    "mixamo": Preset("Mixamo", "For rigs with Mixamo's bones", ".fbx", _on("mixamo")),
}


def check_options(suffix: str, options: ExportOptions = PLAIN) -> None:
    """Raise now, before any slow work, if there is no such format or skeleton, or an option does not apply."""
    suffix = suffix.lower()
    if suffix not in WRITERS:
        problem = f"Kinetiq does not write {suffix} files" if suffix else "The name has no extension to give its format"
        raise KinetiqError(f"{problem}. Use one of: {', '.join(SUFFIXES)}.")


def applicable_options(suffix: str, skeleton: str | None = None) -> tuple[str, ...]:
    """The fields of ExportOptions that this output takes, for an interface to show."""
    return ("skeleton", "plant_feet", "in_place")


def priorities(suffix: str, skeleton: str | None = None) -> tuple[str, ...]:
    """The values of ExportOptions.priority that this output takes, from the lowest."""
    return ()


def target_character(suffix: str, options: ExportOptions = PLAIN) -> Character | None:
    """The character that the file will be on, or None for the motion's own. Feet stay planted only if refined on it."""
    if options.skeleton:
        return platform_character(options.skeleton)
    return Character(known_skeleton("smpl22")) if suffix.lower() == ".npy" else None


def export(clip: Clip, character: Character | None, name: str, suffix: str, options: ExportOptions = PLAIN) -> Exported:
    """The clip, which is on the character's skeleton, as a file. `name` is the animation's."""
    check_options(suffix, options)
    character, notes = character or Character(clip.skeleton, name="Armature"), tuple[str, ...]()
    if options.skeleton and (target := platform_character(options.skeleton)).skeleton is not clip.skeleton:
        clip, report = retarget(clip, target.skeleton, target.body, RetargetSettings(raw=not options.plant_feet))
        character, notes = target, report.notes
    written = WRITERS[suffix.lower()](replace(clip), character, name, options)
    return Exported(written.data, notes + written.notes)


def write_motion(
    path: Path | str,
    clip: Clip,
    character: Character | None = None,
    name: str | None = None,
    options: ExportOptions = PLAIN,
) -> tuple[str, ...]:
    """Export to a file, which is replaced whole or not at all, and return the notes."""
    path = Path(path)
    with naming(path):
        data, notes = export(clip, character, name or path.stem, path.suffix, options)
    write_files({path: data})
    return notes
