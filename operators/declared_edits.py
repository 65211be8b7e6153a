"""An operator for each edit that the pipeline declares."""

from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..kinetiq_blender.blender.rig.armature import find_armature
from ..kinetiq_blender.edit.declaration import EditSettings
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.pipeline.settings import EDITS, REFINEMENT, editing
from .properties import UNSAVED, properties_of, property_of, turn_on_switches
from .refine_settings import chosen_parts, refine_settings, scope_properties, sidebar_floor
from .revise import EditOperator, named_after

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction

_RANGE = ("frame_start", "frame_end")


class DeclaredEdit(EditOperator):
    edit: ClassVar[type[EditSettings]]
    layout: bpy.types.UILayout
    properties: bpy.types.OperatorProperties
    use_range: bool
    frame_start: int
    frame_end: int

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """The dialog starts from the preview range, and from an object that is selected beside the character."""
        scene, given, armature = context.scene, self.properties.is_property_set, find_armature(context)
        if not any(map(given, _RANGE)):
            self.use_range = scene.use_preview_range
            self.frame_start = scene.frame_preview_start if self.use_range else scene.frame_start
            self.frame_end = scene.frame_preview_end if self.use_range else scene.frame_end
        others = [each.name for each in context.selected_objects if armature not in (each, each.find_armature())]
        for name in [name for name, each in self.edit.own().items() if each.is_object][: bool(others)]:
            setattr(self, name, others[0])
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name, each in self.edit.own().items():
            if each.is_object:
                layout.prop_search(self, name, context.scene, "objects")
            elif name == "parts":
                draw_parts(layout, self)
            else:
                layout.prop(self, name)
        layout.prop(self, "use_range")
        frames = layout.column(align=True)
        for name in (*_RANGE, "ease") if self.use_range else ():
            frames.prop(self, name)
        if self.edit.clears_body:
            layout.prop(self, "skeleton_only")

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.commands import tasks
        from ..kinetiq_blender.blender.scene.objects import read_object
        from ..kinetiq_blender.pipeline.actor import Actor

        turn_on_switches(self, dict.fromkeys(_RANGE, ("use_range", True)))
        sampled = yield from self.read(context)
        edit, objects = self.settings(context, sampled), {}
        for name in edit.object_names:
            objects[name] = yield from read_object(context, self.armature(context), sampled, name)
        values = sidebar_floor(context) | {"skeleton_only": getattr(self, "skeleton_only", False)}
        settings = editing(refine_settings(context, self.armature(context), sampled, values), [edit], objects)
        shots = [[Actor(sampled.clip, sampled.rig.body)]]
        ((clip, report),) = yield from self.runner(edit.label, tasks.processed, shots, settings)
        action = yield from self.write(context, sampled, clip, named_after(sampled.action_name, edit.suffix))
        self.report({"INFO"}, f"Made '{action.name}'")
        self.warn(*report.notes)

    def settings(self, context: bpy.types.Context, sampled: "SampledAction") -> EditSettings:
        """A setting that has no default counts only once it is set."""
        given, declared = self.properties.is_property_set, self.edit.declared()
        values = {
            name: getattr(self, name) for name, each in declared.items() if given(name) or each.default is not None
        }
        values = {name: value for name, value in values.items() if self.use_range or name not in _RANGE}
        if (main := declared.get(self.edit.main)) and main.is_object and not values[main.name]:
            raise KinetiqError(f"No object is chosen for {main.label}. Choose one of the scene's.")
        selected = None
        if "parts" in values:
            values["parts"], selected = chosen_parts(self.armature(context), sampled, self)
        return self.edit.of(values, first_frame=sampled.first_frame, selected=selected)


def draw_parts(layout: bpy.types.UILayout, holder: Any) -> None:
    row = layout.row()
    row.active = not holder.only_selected
    row.prop(holder, "parts")
    layout.prop(holder, "only_selected")


def edit_operator(edit: type[EditSettings], base: type[DeclaredEdit] = DeclaredEdit) -> type:
    scope = scope_properties(**UNSAVED)
    if "parts" not in edit.own():
        del scope["only_selected"]
    annotations = properties_of(edit.declared()) | scope
    if edit.clears_body:
        annotations["skeleton_only"] = property_of(REFINEMENT["skeleton_only"])
    members = {"bl_idname": f"kinetiq.{edit.operator}", "bl_label": edit.label, "edit": edit}
    members |= {"__doc__": edit.__doc__, "__annotations__": annotations}
    return type(f"KINETIQ_OT_{edit.operator}", (base, bpy.types.Operator), members)


classes = tuple(map(edit_operator, EDITS))
