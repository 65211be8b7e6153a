"""Any motion onto an armature, as a new action: the one call behind Generate and Retarget."""

from dataclasses import dataclass

import bpy

from ..motion.clip import Clip
from ..retarget.matching import Adjustments
from ..retarget.pipeline import RetargetReport, RetargetSettings, retarget
from .action import play
from .armature import check_writable
from .keying import key_clip
from .playback import bring_into_playback
from .rig import read_rig
from .standing import carried_away, present_start, scene_fps


@dataclass(frozen=True)
class Result:
    action: bpy.types.Action
    clip: Clip
    report: RetargetReport
    warnings: tuple[str, ...]


def check(context: bpy.types.Context, armature: bpy.types.Object) -> None:
    """Raise now what `animate` would raise about this armature, before time is spent on making a motion."""
    check_writable(context, armature)
    read_rig(context, armature, with_body=False)


def animate(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    source: Clip,
    name: str,
    raw: bool = False,
    source_adjustments: Adjustments | None = None,
) -> Result:
    """The action starts at the playhead, from where the character stands and faces. On failure nothing has changed."""
    check_writable(context, armature)
    rig = read_rig(context, armature)
    start, placement = present_start(context, armature, rig, keep_axis=True)
    settings = RetargetSettings(
        fps=scene_fps(context.scene),
        raw=raw,
        start=start,
        adjustments=rig.adjustments,
        source_adjustments=source_adjustments or {},
        spread_twist=rig.keys_own_limbs,
        keep_axis=True,
    )
    clip, report = retarget(source, rig.skeleton, rig.body, settings)
    curves, warnings = key_clip(context, armature, rig, clip, placement, name)
    warnings += play(armature, curves) + carried_away(context, armature, rig, clip.frames)
    warnings += bring_into_playback(context.scene, curves.action)
    return Result(curves.action, clip, report, (*report.notes, *warnings))
