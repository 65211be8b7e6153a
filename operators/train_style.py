"""Training a style from some of a rig's actions, and setting up the Python that does it."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import CollectionProperty, FloatProperty, IntProperty, StringProperty

from ..kinetiq_blender.blender.rig.armature import active_armature, still_there
from ..kinetiq_blender.blender.session import style_library as styles
from ..kinetiq_blender.blender.session.backend import preferences
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Progress, Steps
from ..kinetiq_blender.styles.header import MAX_DESCRIPTION_LENGTH
from ..kinetiq_blender.styles.styling import Styling, check_name
from .background import Outcome, training
from .base import JobOperator, refuse
from .style_cache import style_cache

DEFAULT_MINUTES = 4.0


def training_properties(**options: Any) -> dict[str, Any]:
    """For the sidebar and the operator alike."""
    return {
        "name": StringProperty(name="Name", description="Up to 32 of a to z, 0 to 9 and _", **options),
        "about": StringProperty(name="Description", description="Shown to those who choose the style", **options),
        "minutes": FloatProperty(
            name="Minutes",
            description="How long to train, in place of the usual number of steps",
            default=DEFAULT_MINUTES,
            soft_min=1,
            soft_max=30,
            step=100,
            precision=1,
            **options,
        ),
    }


class _TrainingOperator(JobOperator):
    def run_in_background(self, steps: Steps[Outcome], if_stopped: str) -> Steps[None]:
        """A script waits for it."""
        if self.is_interactive():
            training.start(self.bl_idname, steps, if_stopped)
        else:
            outcome = yield from steps
            self.report({"INFO"}, outcome.message)
            self.warn(*outcome.notes)


class KINETIQ_OT_train_style(_TrainingOperator, bpy.types.Operator):
    """Learn a style from the listed actions of the selected character. You can go on working meanwhile"""

    bl_idname = "kinetiq.train_style"
    bl_label = "Train Style"

    __annotations__ = training_properties(options={"SKIP_SAVE", "HIDDEN"}) | {
        # In Blender 5 a bare PropertyGroup loses the name that a script gives it.
        "actions": CollectionProperty(
            type=bpy.types.OperatorFileListElement, name="Actions", options={"SKIP_SAVE", "HIDDEN"}
        )
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        try:
            name = self._name(context)
            if not styles.is_own(name):
                return self.execute(context)
        except KinetiqError as error:
            return self.fail(error)
        message = f"You have a style named '{name}'. The new one replaces it when training ends."
        return context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Train")

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.commands import train_style as trainer

        training.check_free()
        name, about, minutes = self._name(context), self._given(context, "about"), self._minutes(context)
        if minutes is not None and not 0 < minutes < math.inf:
            raise KinetiqError(f"Training is to take {minutes:g} minutes. Give a time above zero.")
        if len(about) > MAX_DESCRIPTION_LENGTH:
            raise KinetiqError(f"The description is too long. Shorten it to {MAX_DESCRIPTION_LENGTH} characters.")
        uid, actions = active_armature(context).session_uid, self._actions(context)
        model, python = styles.local_model(context), trainer.chosen_python(context)
        yield from trainer.check_python(python)
        style = trainer.StyleInput(name, about, minutes, model, (yield from self._as_files(context, uid, actions)))

        def train() -> Steps[Outcome]:
            notes = yield from trainer.train(python, style)
            style_cache.forget()
            return Outcome(f"Trained the style '{name}'. Add it under Generate > Style.", tuple(notes))

        yield from self.run_in_background(
            train(), "Training was stopped. Press Train Style to carry on from where it was."
        )

    def _given(self, context: bpy.types.Context, name: str) -> Any:
        """What the caller leaves out comes from the sidebar, unless it names a style of its own."""
        is_own = self.properties.is_property_set(name) or self.properties.is_property_set("name")
        return getattr(self.properties if is_own else context.scene.kinetiq.lesson, name)

    def _minutes(self, context: bpy.types.Context) -> float | None:
        is_set = self.properties.is_property_set
        is_limited = is_set("minutes") or (context.scene.kinetiq.lesson.use_minutes and not is_set("name"))
        return self._given(context, "minutes") if is_limited else None

    def _name(self, context: bpy.types.Context) -> str:
        if not (words := self._given(context, "name").split()):
            raise KinetiqError("The style has no name. Give it one, such as 'swagger'.")
        name = check_name("_".join(words))
        Styling(((name, 1.0),))  # refuses those of the gender control
        return name

    def _actions(self, context: bpy.types.Context) -> list[str]:
        listed = (entry.action for entry in context.scene.kinetiq.lesson.examples if entry.action)
        names = [each.name for each in (self.actions if self.properties.is_property_set("actions") else listed)]
        if not names:
            raise KinetiqError("No action is chosen to learn from. Add some under Your Styles.")
        if unknown := [name for name in names if name not in bpy.data.actions]:
            raise KinetiqError(f"There is no action named '{unknown[0]}'. Name actions of this file.")
        return sorted(set(names))

    def _as_files(self, context: bpy.types.Context, uid: int, actions: Sequence[str]) -> Steps[dict[str, bytes]]:
        from ..kinetiq_blender.blender.action.of_rig import actions_of, named_curves
        from ..kinetiq_blender.blender.action.read import sample_action
        from ..kinetiq_blender.blender.commands import tasks

        armature = still_there(context, uid)
        if foreign := set(actions) - {curves.action.name for curves in actions_of(armature)}:
            raise KinetiqError(
                f"The action '{min(foreign)}' is not for the bones of '{armature.name}'. Retarget it, or leave it out."
            )
        files: dict[str, bytes] = {}
        for name in actions:
            stage = f"Reading {len(files) + 1} of {len(actions)}"
            yield Progress(stage, len(files) / len(actions))
            armature = still_there(context, uid)
            sampled = yield from sample_action.sliced(context, armature, named_curves(armature, name).action)
            arguments = sampled.clip, sampled.rig.body, sampled.rig.adjustments, name
            files[name] = yield from self.runner(stage, tasks.example_file, *arguments)
        return files


class KINETIQ_OT_set_up_training(_TrainingOperator, bpy.types.Operator):
    """Download torch into a Python of Kinetiq's own, which Train Style then uses"""

    bl_idname = "kinetiq.set_up_training"
    bl_label = "Set Up Training"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not bpy.app.online_access:  # there is nothing to ask, as it will be refused
            return self.execute(context)
        message = "This downloads torch, which takes about 1 GB on disk."
        if sys.platform == "linux" and not preferences(context).training_index.strip():
            message += " The usual Linux build takes 5 GB more, for GPUs: Torch Index in the preferences avoids that."
        return context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Download")

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.commands import train_style as trainer

        training.check_free()
        styles.local_model(context)
        index = trainer.check_set_up(context)

        def setting_up() -> Steps[Outcome]:
            python = yield from trainer.set_up(index)
            preferences(bpy.context).training_python = python
            bpy.context.preferences.is_dirty = True
            return Outcome("Training is set up.")

        yield from self.run_in_background(setting_up(), "Setting up was stopped, and nothing was changed.")


class KINETIQ_OT_add_examples(bpy.types.Operator):
    """List the action that is playing, to learn from it"""

    bl_idname = "kinetiq.add_examples"
    bl_label = "Add Action"
    bl_options = {"INTERNAL", "UNDO"}

    name: StringProperty(description="Nothing stands for all of the character's", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        return "Learn from this action" if properties.name else "Learn from all of the selected character's actions"

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..kinetiq_blender.blender.action.of_rig import actions_of, named_curves

        try:
            armature = active_armature(context)
            chosen = [named_curves(armature, self.name)] if self.name else actions_of(armature)
        except KinetiqError as error:
            return refuse(self, error)
        examples = context.scene.kinetiq.lesson.examples
        listed = {entry.action for entry in examples}
        for curves in chosen:
            if curves.action not in listed:
                examples.add().action = curves.action
        return {"FINISHED"}


class KINETIQ_OT_drop_example(bpy.types.Operator):
    """Do not learn from this action"""

    bl_idname = "kinetiq.drop_example"
    bl_label = "Drop Action"
    bl_options = {"INTERNAL", "UNDO"}

    index: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.kinetiq.lesson.examples.remove(self.index)
        return {"FINISHED"}


classes = (KINETIQ_OT_train_style, KINETIQ_OT_set_up_training, KINETIQ_OT_add_examples, KINETIQ_OT_drop_example)
