"""Giving an action another style."""

import bpy

from ..kinetiq_blender.blender.rig.armature import active_armature, check_writable, still_there
from ..kinetiq_blender.constraints.settings import RequestSettings
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.pipeline.settings import OPTIONAL_REFINEMENT
from ..kinetiq_blender.styles.spelling import describe
from ..kinetiq_blender.styles.styling import NEUTRAL
from .base import JobOperator
from .properties import UNSAVED, fill_from_sidebar, property_of
from .refine_settings import refine_settings, refinement_properties, sidebar_floor
from .revise import named_after
from .styles import asked_styling, styling_in, styling_properties


class KINETIQ_OT_restyle(JobOperator, bpy.types.Operator):
    """Give a copy of the action these styles. Its timing and its path stay"""

    bl_idname = "kinetiq.restyle"
    bl_label = "Restyle Action"
    bl_options = {"UNDO"}

    __annotations__ = {
        **styling_properties(),
        "seed": property_of(RequestSettings.declared()["seed"], **UNSAVED),
        **refinement_properties(raw=True),
    }

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.action.read import sample_action
        from ..kinetiq_blender.blender.commands import restyle
        from ..kinetiq_blender.blender.metadata.generation_settings import GenerationSettings

        sidebar, is_set, armature = context.scene.kinetiq, self.properties.is_property_set, active_armature(context)
        styling = asked_styling(self, NEUTRAL if is_set("styles") or is_set("gender") else styling_in(sidebar.styling))
        seed, values = (
            self.seed if is_set("seed") else sidebar.seed,
            fill_from_sidebar(self, context, OPTIONAL_REFINEMENT),
        )
        check_writable(context, armature)
        backend, uid = restyle.check(context, armature, styling, seed), armature.session_uid
        sampled = yield from sample_action.sliced(context, armature)
        settings = refine_settings(context, armature, sampled, sidebar_floor(context) | values)
        clip, report = yield from restyle.restyle(backend, sampled, styling, seed, settings, self.runner)

        asked = GenerationSettings(
            "restyle", (("", clip.seconds),), sampled.first_frame, seed=seed, styling=styling, refinement=values
        )
        armature, name = still_there(context, uid), named_after(sampled.action_name, "restyled")
        action, warnings = yield from restyle.write(context, armature, sampled, clip, report, asked, name)
        self.report({"INFO"}, " ".join([f"Made '{action.name}' with {describe(styling)}.", *report.notes]))
        self.warn(*warnings)


classes = (KINETIQ_OT_restyle,)
