"""An operator for each edit that the pipeline declares."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ..kinetiq_blender.blender.rig.armature import active_armature, find_armature, selected_beside
from ..kinetiq_blender.edit.declaration import EditSettings
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.hands.settings import HoldSettings, sides_of
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.pipeline.regenerate_settings import RegenerateSettings
from ..kinetiq_blender.pipeline.settings import EDITS, REFINEMENT, PipelineSettings, editing
from .properties import UNSAVED, fill_from_sidebar, properties_of, property_of, turn_on_switches
from .refine_settings import chosen_parts, layer_properties, refine_settings, scope_properties, sidebar_floor
from .revise import EditOperator, add_as_layer, named_after

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction
    from ..kinetiq_blender.motion.clip import Clip
    from ..kinetiq_blender.pipeline.actor import Actor

_RANGE = ("frame_start", "frame_end")


class DeclaredEdit(EditOperator):
    edit: ClassVar[type[EditSettings]]
    layout: bpy.types.UILayout
    properties: bpy.types.OperatorProperties
    as_layer: bool
    use_range: bool
    frame_start: int
    frame_end: int

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """The dialog starts from the preview range, and from an object that is selected beside the character."""
        scene, given, armature = context.scene, self.properties.is_property_set, find_armature(context)
        fill_from_sidebar(self, context, ["as_layer"])
        if not any(map(given, _RANGE)):
            self.use_range = scene.use_preview_range
            self.frame_start = scene.frame_preview_start if self.use_range else scene.frame_start
            self.frame_end = scene.frame_preview_end if self.use_range else scene.frame_end
        others = [each.name for each in selected_beside(context, armature)]
        for name in [name for name, each in self.edit.own().items() if each.is_object][: bool(others)]:
            setattr(self, name, others[0])
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name, each in self.edit.own().items():
            if each.is_object:
                layout.prop_search(self, name, context.scene, "objects", results_are_suggestions=True)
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
        layout.prop(self, "as_layer")

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.action.additive import check_layerable
        from ..kinetiq_blender.blender.action.nla import playback
        from ..kinetiq_blender.blender.commands import tasks
        from ..kinetiq_blender.blender.scene.objects import read_object
        from ..kinetiq_blender.pipeline.actor import Actor

        turn_on_switches(self, dict.fromkeys(_RANGE, ("use_range", True)))
        if fill_from_sidebar(self, context, ["as_layer"])["as_layer"]:
            check_layerable(active_armature(context))
        sampled = yield from self.read(context)
        edit, objects = self.settings(context, sampled), {}
        for name in edit.object_names:
            armature, without = self.armature(context), self.ignored_constraints(context, edit, sampled, name)
            objects[name] = yield from read_object(context, armature, name, sampled.frames, sampled.to_engine, without)
        values = sidebar_floor(context) | {"skeleton_only": getattr(self, "skeleton_only", False)}
        settings = editing(refine_settings(context, self.armature(context), sampled, values), [edit], objects)
        stack = playback(self.armature(context))
        loop = (0, sampled.clip.frames - 1) if stack and stack.is_cyclic and sampled.clip.frames > 1 else None
        actor = Actor(replace(sampled.clip, loop=loop), sampled.rig.body, adjustments=sampled.rig.adjustments)
        if isinstance(edit, RegenerateSettings):
            settings = yield from self._with_take(context, actor, edit, settings)
        ((clip, report),) = yield from self.runner(edit.label, tasks.processed, [[actor]], settings)
        if self.as_layer:
            action = yield from add_as_layer(self, self.armature(context), sampled, clip, edit.suffix)
        else:
            action = yield from self.write(context, sampled, clip, named_after(sampled.action_name, edit.suffix))
            self.report({"INFO"}, f"Made '{action.name}'")
        self.written(context, edit, sampled, clip, action)
        self.warn(*report.notes)

    def ignored_constraints(
        self, context: bpy.types.Context, edit: Any, sampled: "SampledAction", name: str
    ) -> list[str]:
        """Those of an object that the edit names, which it is read without."""
        return []

    def written(
        self, context: bpy.types.Context, edit: Any, sampled: "SampledAction", clip: "Clip", action: bpy.types.Action
    ) -> None:
        """For an edit that changes more than the action."""

    def _with_take(
        self, context: bpy.types.Context, actor: "Actor", edit: RegenerateSettings, settings: PipelineSettings
    ) -> Steps[PipelineSettings]:
        """The backend is asked from here, where waiting for it holds nothing up."""
        from ..kinetiq_blender.blender.commands import tasks
        from ..kinetiq_blender.blender.session.backend import chosen_backend
        from ..kinetiq_blender.blender.session.processes import link

        backend = chosen_backend(context)
        request = yield from self.runner("Preparing", tasks.request_for_parts, actor, settings)
        takes = yield from link.generate(backend, request)
        return replace(settings, edits=(replace(edit, generate=partial(tasks.answered, takes)),))

    def settings(self, context: bpy.types.Context, sampled: "SampledAction") -> EditSettings:
        """A setting that has no default counts only once it is set."""
        from ..kinetiq_blender.formats.gltf.spring_bones import with_spring_bones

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
        values |= {name: bpy.path.abspath(values[name]) for name, each in declared.items() if each.is_file}
        return with_spring_bones(self.edit.of(values, first_frame=sampled.first_frame, selected=selected))


class HoldEdit(DeclaredEdit):
    """The object is attached too, in place of any hold of it that this one repeats."""

    def ignored_constraints(
        self, context: bpy.types.Context, edit: Any, sampled: "SampledAction", name: str
    ) -> list[str]:
        from ..kinetiq_blender.blender.scene.holds import check_holdable, superseded

        if name != edit.object:
            return []
        check_holdable(context.scene, self.armature(context), name)
        return superseded(context.scene.objects[name], self.armature(context), *self._replaces(edit, sampled))

    def written(
        self, context: bpy.types.Context, edit: Any, sampled: "SampledAction", clip: "Clip", action: bpy.types.Action
    ) -> None:
        from ..kinetiq_blender.blender.action.stored_holds import merged, show_holds, store, stored
        from ..kinetiq_blender.blender.scene.holds import holdings_of

        holdings = holdings_of(context.scene, sampled.rig, clip, sampled.to_engine, sampled.first_frame)
        store(action, merged(stored(action), holdings, *self._replaces(edit, sampled)))
        show_holds(context.scene, self.armature(context), action)

    @staticmethod
    def _replaces(edit: HoldSettings, sampled: "SampledAction") -> tuple[int, str]:
        return max(edit.frame_start or sampled.first_frame, sampled.first_frame), sides_of(edit.hand)[0]


def draw_parts(layout: bpy.types.UILayout, holder: Any) -> None:
    row = layout.row()
    row.active = not holder.only_selected
    row.prop(holder, "parts")
    layout.prop(holder, "only_selected")


def edit_operator(edit: type[EditSettings], base: type[DeclaredEdit] = DeclaredEdit) -> type:
    scope = scope_properties(**UNSAVED)
    if "parts" not in edit.own():
        del scope["only_selected"]
    annotations = properties_of(edit.declared()) | scope | layer_properties(**UNSAVED)
    if edit.clears_body:
        annotations["skeleton_only"] = property_of(REFINEMENT["skeleton_only"])
    members = {"bl_idname": f"kinetiq.{edit.operator}", "bl_label": edit.label, "edit": edit}
    members |= {"__doc__": edit.__doc__, "__annotations__": annotations}
    return type(f"KINETIQ_OT_{edit.operator}", (base, bpy.types.Operator), members)


classes = tuple(edit_operator(edit, HoldEdit if edit is HoldSettings else DeclaredEdit) for edit in EDITS)
