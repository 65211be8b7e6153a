"""When each overlay is drawn. Blender calls these on every redraw, so they first make sure that there is a need."""

from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata.refinement import playing
from ..kinetiq_blender.blender.rig.armature import find_armature
from .sidebar import SidebarPanel

_handlers: list[tuple[Any, Any]] = []


def _in_view() -> bpy.types.Object | None:
    return find_armature(bpy.context) if bpy.context.space_data.overlay.show_overlays else None


def _has_contacts(armature: bpy.types.Object | None) -> bool:
    return bool(bpy.context.scene.kinetiq.show_contacts and (action := playing(armature)) and action.kinetiq.contacts)


def _shows_matching_pose(context: bpy.types.Context) -> bool:
    sidebar = next(region for region in context.area.regions if region.type == "UI")
    is_open = context.space_data.show_region_ui and sidebar.active_panel_category == SidebarPanel.bl_category
    return bool(is_open and context.scene.kinetiq_bone_map_view.table == "adjustments")


def _draw_in_scene() -> None:
    if not (armature := _in_view()):
        return
    if _has_contacts(armature):
        from .drawing.contacts import draw_rings

        draw_rings(armature, playing(armature).kinetiq)
    if bpy.context.scene.kinetiq.show_centre_of_mass and (action := playing(armature)):
        from .drawing.weight import draw_centre

        draw_centre(armature, action.kinetiq)
    if _shows_matching_pose(bpy.context):
        from .drawing.matching import draw_figure

        draw_figure(bpy.context, armature)


def _draw_over_scene() -> None:
    settings = bpy.context.scene.kinetiq
    if (settings.show_key_vertices or settings.show_marks) and (armature := _in_view()):
        from .drawing.body import draw_keys, draw_marks

        if settings.show_key_vertices:
            draw_keys(bpy.context, armature)
        if settings.show_marks and (action := playing(armature)):
            draw_marks(bpy.context, armature, action)


def _draw_in_timeline() -> None:
    if _has_contacts(armature := find_armature(bpy.context)):
        from .drawing.contacts import draw_bars

        draw_bars(armature, playing(armature).kinetiq)


def register() -> None:
    for space, draw, stage in (
        (bpy.types.SpaceView3D, _draw_in_scene, "POST_VIEW"),
        (bpy.types.SpaceView3D, _draw_over_scene, "POST_PIXEL"),
        (bpy.types.SpaceDopeSheetEditor, _draw_in_timeline, "POST_PIXEL"),
    ):
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def unregister() -> None:
    while _handlers:
        space, handler = _handlers.pop()
        space.draw_handler_remove(handler, "WINDOW")
