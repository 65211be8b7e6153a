"""Finding, moving and clearing the active armature's key vertices."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import bpy
from bpy.props import BoolProperty, FloatVectorProperty, StringProperty
from bpy_extras import view3d_utils

from ..kinetiq_blender.blender.rig.armature import active_armature, check_editable, still_there
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from .base import JobOperator, refuse
from .revise import ActionOperator

if TYPE_CHECKING:
    from ..kinetiq_blender.motion.arrays import Array

GRAB_PX = 16
FACING_AWAY = 0.3
"""A key vertex is hidden once its normal points this far along the line of sight."""
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "MOUSEROTATE", "TIMER")


def _editable_armature(context: bpy.types.Context) -> bpy.types.Object:
    """Key vertices may be worked on in Rest Position too."""
    armature = active_armature(context)
    check_editable(armature)
    return armature


def keys_in_view(
    armature: bpy.types.Object, region: bpy.types.Region, view: bpy.types.RegionView3D
) -> dict[str, tuple["Array", bool]]:
    """For each key vertex before the eye: its place in the region, and whether it faces the viewer."""
    import numpy as np

    from ..kinetiq_blender.blender.rig import key_vertices
    from ..kinetiq_blender.motion.arrays import unit

    saved, seen = key_vertices.saved_keys(armature), {}
    for name, (position, normal) in key_vertices.posed_keys(armature, saved).items() if saved else ():
        if (place := view3d_utils.location_3d_to_region_2d(region, view, position)) is not None:
            sight = np.array(view3d_utils.region_2d_to_vector_3d(region, view, place))
            seen[name] = np.array(place), bool(unit(normal) @ sight < FACING_AWAY)
    return seen


class KINETIQ_OT_find_key_vertices(JobOperator, bpy.types.Operator):
    """Find the key vertices on the character's skin, show them, and save them with it. Those that were moved stay"""

    bl_idname = "kinetiq.find_key_vertices"
    bl_label = "Find Key Vertices"
    bl_options = {"UNDO"}

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.rig.key_vertex_editing import moved_keys, skinned_rig
        from ..kinetiq_blender.blender.rig.key_vertices import OUT_OF_DATE, save_keys
        from ..kinetiq_blender.body.prepared import prepare

        armature = _editable_armature(context)
        uid, (rig, body) = armature.session_uid, (yield from skinned_rig.sliced(context, armature))
        moved = {name: spot for name, spot in body.keys.items() if name in moved_keys(armature)}
        body = replace(body, keys=moved, notes=tuple(note for note in body.notes if note != OUT_OF_DATE))
        found = yield from self.runner("Finding key vertices", prepare, rig.skeleton, body)
        yield None
        save_keys(still_there(context, uid), found, rig.upright, moved)
        context.scene.kinetiq.show_key_vertices = True
        self.report({"INFO"}, f"Found {len(found.spots)} key vertices")
        self.warn(*found.notes)


class KINETIQ_OT_clear_key_vertices(ActionOperator, bpy.types.Operator):
    """Forget the saved key vertices, with those that were moved, and go back to finding them automatically"""

    bl_idname = "kinetiq.clear_key_vertices"
    bl_label = "Clear Key Vertices"

    def run(self, context: bpy.types.Context, _armature: bpy.types.Object) -> None:
        _editable_armature(context).kinetiq_key_vertices = ""


class KINETIQ_OT_move_key_vertex(ActionOperator, bpy.types.Operator):
    """Drag key vertices over the skin in the viewport. Enter confirms, and Esc cancels"""

    bl_idname = "kinetiq.move_key_vertex"
    bl_label = "Move Key Vertices"
    bl_options = {"UNDO"}

    name: StringProperty(name="Key Vertex", options={"SKIP_SAVE"})
    location: FloatVectorProperty(
        name="Location", description="It goes to the nearest skin of its limb, as posed now", options={"SKIP_SAVE"}
    )
    mirror: BoolProperty(name="Mirror", description="Move its twin on the other side too", options={"SKIP_SAVE"})

    pointed_at: ClassVar[str] = ""
    """The key vertex under the pointer, for the overlay to name."""

    def run(self, context: bpy.types.Context, _armature: bpy.types.Object) -> None:
        from ..kinetiq_blender.blender.rig.key_vertex_editing import KeyEditor

        if not self.properties.is_property_set("location") or not all(map(math.isfinite, self.location)):
            raise KinetiqError("No place was given for the key vertex. Give its location in the world.")
        armature = _editable_armature(context)
        editor = KeyEditor(context, armature)
        editor.move(self.name, editor.nearest(self.name, tuple(self.location)), self.mirror)
        editor.save(armature)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        from ..kinetiq_blender.blender.rig.key_vertex_editing import KeyEditor

        try:
            if not context.area or context.area.type != "VIEW_3D":
                raise KinetiqError("Key vertices are moved in a 3D viewport. Start from its Body panel.")
            armature = _editable_armature(context)
            self._editor, self._before = KeyEditor(context, armature), armature.kinetiq_key_vertices
        except KinetiqError as error:
            return refuse(self, error)
        self._editor.save(armature)
        self._uid, self._is_dragging = armature.session_uid, False
        context.scene.kinetiq.show_key_vertices = context.space_data.overlay.show_overlays = True
        context.area.header_text_set("Drag a key vertex over the skin.  Enter: confirm.  Esc: cancel")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.value == "PRESS" and event.type in {"RET", "NUMPAD_ENTER", "SPACE"}:
            self._leave(context)
            return {"FINISHED"}
        if not context.area or (event.value == "PRESS" and event.type in {"ESC", "RIGHTMOUSE"}):
            self.cancel(context)
            return {"CANCELLED"}
        # Anything else, such as undo or playback, would change the pose that the editor has read.
        if event.type.startswith(_NAVIGATION):
            return {"PASS_THROUGH"}
        try:
            self._follow_pointer(context, event)
        except KinetiqError as error:
            self.cancel(context)
            return refuse(self, error)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        for each in bpy.data.objects:
            if each.session_uid == self._uid:
                each.kinetiq_key_vertices = self._before
        self._leave(context)

    def _leave(self, context: bpy.types.Context) -> None:
        type(self).pointed_at = ""
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()

    def _follow_pointer(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        armature, mouse = still_there(context, self._uid), (event.mouse_x, event.mouse_y)
        views = [each for each in context.area.regions if each.type == "WINDOW"]  # four in Quad View
        region = next((r for r in views if 0 <= mouse[0] - r.x < r.width and 0 <= mouse[1] - r.y < r.height), views[0])
        pointer, name = (mouse[0] - region.x, mouse[1] - region.y), self.pointed_at
        if self._is_dragging and event.type == "MOUSEMOVE":
            origin = view3d_utils.region_2d_to_origin_3d(region, region.data, pointer)
            direction = view3d_utils.region_2d_to_vector_3d(region, region.data, pointer)
            if spot := self._editor.under(name, origin, direction):
                self._editor.move(name, spot, context.scene.kinetiq.mirror_key_vertices)
                self._editor.save(armature)
        elif not self._is_dragging:
            seen = keys_in_view(armature, region, region.data)
            gaps = {each: math.dist(place, pointer) for each, (place, faces) in seen.items() if faces}
            near = [each for each in gaps if gaps[each] < GRAB_PX * context.preferences.system.ui_scale]
            type(self).pointed_at = min(near, key=gaps.__getitem__, default="")
        if event.type == "LEFTMOUSE":
            self._is_dragging = event.value == "PRESS" and bool(self.pointed_at)
        context.area.tag_redraw()


classes = (KINETIQ_OT_find_key_vertices, KINETIQ_OT_clear_key_vertices, KINETIQ_OT_move_key_vertex)


def register() -> None:
    overridable = {"override": {"LIBRARY_OVERRIDABLE"}}
    description = "Let limbs pass through this mesh, and keep no contacts on it: for capes, hair and props"
    bpy.types.Object.kinetiq_key_vertices = StringProperty(
        name="Kinetiq Key Vertices", options={"HIDDEN"}, **overridable
    )
    bpy.types.Object.kinetiq_exclude = BoolProperty(
        name="Exclude", description=description, options=set(), **overridable
    )


def unregister() -> None:
    del bpy.types.Object.kinetiq_exclude, bpy.types.Object.kinetiq_key_vertices
