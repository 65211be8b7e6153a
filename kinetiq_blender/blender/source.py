"""Motion to retarget: from another armature, or from a file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import numpy as np

from ..body.surface import Body
from ..errors import KinetiqError
from ..formats.options import ReadOptions
from ..formats.reading import naming, pick_action
from ..formats.registry import load_motion
from ..motion.clip import Clip
from ..retarget.matching import Adjustments
from .action import nla_range
from .armature import check_readable
from .bone_map import saved_map
from .curves import Curves
from .importing import imported_fbx
from .rig import read_rig, unmapped_rig
from .stage import open_stage
from .standing import find_floor, scene_fps, world_to_engine
from .take import check_numbers, whole_frames


@dataclass(frozen=True)
class Source:
    """`adjustments` are those of its bone map, and `notes` say what was assumed in reading it.

    `body` is its mesh, if it has one, on the clip's skeleton.
    """

    clip: Clip
    name: str
    adjustments: Adjustments = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    body: Body | None = None


def from_armature(context: bpy.types.Context, armature: bpy.types.Object, action: str | None = None) -> Source:
    """One of the file's actions on it; or what it does on screen, through its action, NLA strips or constraints."""
    check_readable(context, armature)
    chosen = _named(armature, list(bpy.data.actions), action)[0] if action else None
    return _played(context, armature, chosen)


def from_file(context: bpy.types.Context, path: Path, action: str | None = None) -> Source:
    if path.suffix.lower() == ".blend":
        raise KinetiqError(f"{path}: Bring its armature in with File > Append, and choose that as the source.")
    if path.suffix.lower() != ".fbx":
        reading = load_motion(path, ReadOptions(action))
        return Source(reading.clip, reading.action or path.stem, notes=reading.notes, body=reading.character.body)
    with naming(path), imported_fbx(context, path) as blocks:
        rigs = [block for block in blocks if isinstance(block, bpy.types.Object) and block.type == "ARMATURE"]
        if not rigs:
            raise KinetiqError("It has no skeleton. Export it with its bones.")
        armature = max(rigs, key=lambda rig: (bool(Curves.used_by(rig.animation_data)), len(rig.data.bones)))
        assigned = armature.animation_data and armature.animation_data.action
        actions = [block for block in blocks if isinstance(block, bpy.types.Action)]
        curves, notes = _named(armature, sorted(actions, key=lambda each: each != assigned), action)
        context.view_layer.update()
        return replace(_played(context, armature, curves), name=action or path.stem, notes=notes)


def _named(
    armature: bpy.types.Object, actions: list[bpy.types.Action], name: str | None
) -> tuple[Curves, tuple[str, ...]]:
    fitting = [curves for action in actions if (curves := Curves.of(action, armature)).moves_bones()]
    if not fitting:
        raise KinetiqError("It has no animation of bones. Choose a source that is animated.")
    index, notes = pick_action([curves.action.name for curves in fitting], name)
    return fitting[index], notes


def _played(context: bpy.types.Context, armature: bpy.types.Object, curves: Curves | None) -> Source:
    name, first, last = (curves.action.name, *curves.action.frame_range) if curves else _on_screen(context, armature)
    frames = whole_frames(armature, first, last)
    try:
        rig = read_rig(context, armature)
    except KinetiqError:
        if saved_map(armature):
            raise
        rig = unmapped_rig(armature)  # a capture's rest pose may have no human shape, so the engine maps its motion
    with open_stage(context.scene) as stage:
        samples = stage.play(stage.add_playing(armature, curves) if curves else stage.add(armature), frames)
    check_numbers(armature, rig, samples, frames)
    floor = find_floor(rig, samples) if rig.skeleton.roles else 0.0
    placements = world_to_engine(np.array(armature.matrix_world), floor) @ samples.worlds
    clip = rig.to_clip(samples.poses, placements, scene_fps(context.scene))
    return Source(clip, name, rig.adjustments, body=rig.body)


def _on_screen(context: bpy.types.Context, armature: bpy.types.Object) -> tuple[str, float, float]:
    """A name for what the armature is playing, and its first and last frame."""
    curves = Curves.used_by(armature.animation_data)
    if curves and curves.all() and not armature.animation_data.use_tweak_mode:
        first, last = curves.action.frame_range
        return curves.action.name, first, last
    if strips := nla_range(armature):
        return armature.name, *strips
    targets = {getattr(each, "target", None) for bone in armature.pose.bones for each in bone.constraints}
    if targets - {None, armature}:
        return armature.name, context.scene.frame_start, context.scene.frame_end
    raise KinetiqError(f"'{armature.name}' is not animated. Give it an action, or choose another source.")
