"""The switch that has edits write additive layers, and a slider for each layer."""

import bpy

from ..kinetiq_blender.blender.action.layers import additive_strips
from ..kinetiq_blender.blender.rig.armature import find_armature


def draw_layers(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    column, armature = layout.column(align=True), find_armature(context)
    column.prop(context.scene.kinetiq, "as_layer")
    for track, strip in additive_strips(armature) if armature else ():
        row = column.row(align=True)
        row.prop(track, "mute", text="", icon="HIDE_ON" if track.mute else "HIDE_OFF")
        slider = row.row(align=True)
        slider.active = not track.mute
        slider.prop(strip, "influence", text=track.name, slider=True)
