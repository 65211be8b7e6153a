"""Drawn over the character: its key vertices, and rings where the report found penetration or lost contacts."""

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ...kinetiq_blender.blender.metadata.marks import mark_position
from ...kinetiq_blender.blender.rig.key_vertices import saved_keys
from ...kinetiq_blender.errors import KinetiqError
from ...kinetiq_blender.motion.arrays import Array
from ...kinetiq_blender.rigs.roles import role_label
from ...operators.key_vertices import KINETIQ_OT_move_key_vertex, keys_in_view
from .contacts import LEFT_COLOUR, RIGHT_COLOUR

Colour = tuple[float, float, float, float]

MIDDLE_COLOUR = (0.95, 0.95, 0.95, 0.9)
MOVED_COLOUR = (0.35, 1.0, 0.35, 1.0)
OUTLINE_COLOUR = (0.0, 0.0, 0.0, 0.8)
MARK_COLOURS = {"penetration": (1.0, 0.2, 0.2, 1.0), "lost_contacts": (1.0, 0.85, 0.1, 1.0)}
KEY_PX, HIDDEN_KEY_PX, POINTED_KEY_PX = 4.0, 1.5, 6.0
MARK_PX, MARK_HOLE_PX = 14.0, 11.0
TEXT_PX = 12
SIDES = 20


def draw_keys(context: bpy.types.Context, armature: bpy.types.Object) -> None:
    try:
        saved = saved_keys(armature)
    except KinetiqError:  # the Body panel says what is wrong
        return
    if saved is None:
        return
    seen, pointed_at = (
        keys_in_view(armature, context.region, context.region_data),
        KINETIQ_OT_move_key_vertex.pointed_at,
    )
    dots: dict[tuple[float, Colour], list[Array]] = {}
    for name, (place, faces) in seen.items():
        side = LEFT_COLOUR if name.startswith("left") else RIGHT_COLOUR if name.startswith("right") else MIDDLE_COLOUR
        radius = POINTED_KEY_PX if name == pointed_at else KEY_PX if faces else HIDDEN_KEY_PX
        dots.setdefault((radius, MOVED_COLOUR if saved.keys[name].is_moved else side), []).append(place)
    for (radius, colour), places in sorted(dots.items()):
        _draw_rings(places, radius + (radius > HIDDEN_KEY_PX), 0.0, OUTLINE_COLOUR)
        _draw_rings(places, radius, 0.0, colour)
    if pointed_at in seen:
        _draw_text(seen[pointed_at][0], role_label(pointed_at).capitalize(), MIDDLE_COLOUR)


def draw_marks(context: bpy.types.Context, armature: bpy.types.Object, action: bpy.types.Action) -> None:
    frame = armature.animation_data.nla_tweak_strip_time_to_scene(context.scene.frame_current, invert=True)
    room = 2 * MARK_PX * context.preferences.system.ui_scale
    for row in action.kinetiq.artefacts:
        colour, drawn = MARK_COLOURS.get(row.name, MIDDLE_COLOUR), list[Array]()
        for mark in row.marks:
            if not (mark.first <= round(frame) <= mark.last and mark.bone in armature.pose.bones):
                continue
            place = location_3d_to_region_2d(context.region, context.region_data, mark_position(armature, mark))
            # The largest come first, and stand for those that they would overlap.
            if place is not None and all(np.hypot(*(other - place)) > room for other in drawn):
                drawn.append(np.array(place))
                _draw_rings(drawn[-1:], MARK_PX, MARK_HOLE_PX, colour)
                _draw_text(drawn[-1], f"{mark.size:.1f} cm", colour)


def _draw_rings(places: list[Array], radius_px: float, hole_px: float, colour: Colour) -> None:
    angles = np.linspace(0, 2 * np.pi, SIDES + 1)
    circle = bpy.context.preferences.system.ui_scale * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    outer, inner = radius_px * circle, hole_px * circle
    ring = np.stack([outer[:-1], outer[1:], inner[1:], outer[:-1], inner[1:], inner[:-1]], axis=1).reshape(-1, 2)
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRIS", {"pos": (np.array(places)[:, None] + ring).reshape(-1, 2).tolist()}).draw(shader)
    gpu.state.blend_set("NONE")


def _draw_text(place: Array, text: str, colour: Colour) -> None:
    scale = bpy.context.preferences.system.ui_scale
    blf.size(0, TEXT_PX * scale)
    blf.color(0, *colour)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, *OUTLINE_COLOUR)  # 6 asks for an outline
    blf.position(0, place[0] + (MARK_PX + 3) * scale, place[1] - TEXT_PX * scale / 3, 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
