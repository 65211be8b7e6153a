"""Motion to retarget: from another armature, or from a file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np

from ..body.surface import Body
from ..errors import KinetiqError
from ..formats.options import ReadOptions
from ..formats.reading import Reading, pick_action
from ..formats.registry import load_motion, use_fbx_reader
from ..motion.clip import Clip
from ..retarget.matching import Adjustments
from .action import nla_range
from .armature import check_readable
from .bone_map import saved_map
from .curves import Curves
from .fbx import READER
from .rig import Rig, read_rig, unmapped_rig
from .stage import open_stage
from .standing import find_floor, scene_fps, world_to_engine
from .take import check_numbers, whole_frames

_SAYS_NOTHING = re.compile(r"(.*\|)?(take[ _]?\d*|mixamo\.com|scene|anim(ation)?[ _]?\d*|unreal take)(\|.*)?", re.I)

use_fbx_reader(READER)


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


def from_file(_context: bpy.types.Context, path: Path, action: str | None = None) -> Source:
    reading = read_file(path, ReadOptions(action))
    return Source(reading.clip, motion_name(reading, path), notes=reading.notes, body=reading.character.body)


def read_file(path: Path, options: ReadOptions) -> Reading:
    if path.suffix.lower() == ".blend":
        raise KinetiqError(f"{path}: Bring its armature in with File > Append, and choose that as the source.")
    return load_motion(path, options)


def motion_name(reading: Reading, path: Path) -> str:
    """The animation's own name, unless that is only what its exporter calls them all."""
    return reading.action if reading.action and not _SAYS_NOTHING.fullmatch(reading.action) else path.stem


def rig_to_play(context: bpy.types.Context, armature: bpy.types.Object, with_body: bool = True) -> Rig:
    """With roles if they can be found. A capture's rest pose may have no human shape, so the engine maps its motion."""
    try:
        return read_rig(context, armature, with_body)
    except KinetiqError:
        if saved_map(armature):
            raise
        return unmapped_rig(armature)


def _named(
    armature: bpy.types.Object, actions: list[bpy.types.Action], name: str | None
) -> tuple[Curves, tuple[str, ...]]:
    fitting = [curves for action in actions if (curves := Curves.of(action, armature)).moves_bones()]
    if not fitting:
        raise KinetiqError("It has no animation of bones. Choose a source that is animated.")
    index, notes = pick_action([curves.action.name for curves in fitting], name)
    return fitting[index], notes


def _played(context: bpy.types.Context, armature: bpy.types.Object, curves: Curves | None) -> Source:
    name, first, last = (curves.action.name, *curves.action.frame_range) if curves else on_screen(context, armature)
    frames = whole_frames(armature, first, last)
    rig = rig_to_play(context, armature)
    with open_stage(context.scene) as stage:
        samples = stage.play(stage.add_playing(armature, curves) if curves else stage.add(armature), frames)
    check_numbers(armature, rig, samples, frames)
    floor = find_floor(rig, samples) if rig.skeleton.roles else 0.0
    placements = world_to_engine(np.array(armature.matrix_world), floor) @ samples.worlds
    clip = rig.to_clip(samples.poses, placements, scene_fps(context.scene))
    return Source(clip, name, rig.adjustments, body=rig.body)


def on_screen(context: bpy.types.Context, armature: bpy.types.Object) -> tuple[str, float, float]:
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
    raise KinetiqError(f"'{armature.name}' is not animated. Give it an action, or choose another armature.")
