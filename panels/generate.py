"""The Generate panel and its options. Panels for the list of prompts and the cues are in `generate_direction.py`."""

import bpy

from ..kinetiq_blender.blender.metadata.generation import takes_of
from ..kinetiq_blender.blender.metadata.refinement import playing
from ..kinetiq_blender.blender.rig.armature import find_armature
from ..kinetiq_blender.protocol.examples import EXAMPLE_PROMPTS
from ..operators.prompts import listed_prompts
from ..operators.properties import draw_switched
from ..operators.refine_settings import draw_body
from .plan import draw_natural_length, draw_plan
from .sidebar import SidebarPanel
from .widgets import draw_job_button, draw_paragraph, settings_column

MOST_NOTES = 6


class GenerateSubpanel(SidebarPanel):
    bl_parent_id = "KINETIQ_PT_generate"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1


class KINETIQ_MT_examples(bpy.types.Menu):
    """Prompts that the model knows"""

    bl_label = "Examples"

    def draw(self, _context: bpy.types.Context) -> None:
        for prompt in EXAMPLE_PROMPTS:
            self.layout.operator("kinetiq.use_prompt", text=prompt, translate=False).text = prompt


class KINETIQ_PT_generate(SidebarPanel, bpy.types.Panel):
    bl_label = "Generate"
    bl_order = 0

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, armature = self.layout, context.scene.kinetiq, find_armature(context)
        if armature is None:
            box = layout.box()
            draw_paragraph(box, context, "Select a rigged character, or add one.", "INFO")
            box.operator("kinetiq.add_mannequin", icon="OUTLINER_OB_ARMATURE")
        else:
            layout.label(text=armature.name, icon="ARMATURE_DATA", translate=False)
        listed, row = listed_prompts(context.scene), layout.row(align=True)
        if not listed:
            row.prop(settings, "prompt", text="", placeholder="Describe a motion…")
            row.menu("KINETIQ_MT_examples", text="", icon="DOWNARROW_HLT")
            draw_plan(layout, context, settings.prompt)
        column = settings_column(layout)
        if not listed:
            row = column.row(align=True)
            row.prop(settings, "seconds")
            draw_natural_length(row, context, settings.prompt)
        row = column.row(align=True)
        row.prop(settings, "seed")
        row.operator("kinetiq.new_seed", text="", icon="FILE_REFRESH")
        if summary := _summary(context.scene):
            draw_paragraph(layout, context, summary)
        draw_job_button(layout, "kinetiq.generate", "PLAY", is_main=True)
        if armature and (action := playing(armature)):
            _draw_takes(layout, action)
            _draw_notes(layout, context, action)
            layout.template_ID(armature.animation_data, "action")
            row = layout.row(align=True)
            row.operator("kinetiq.push_to_nla", icon="NLA_PUSHDOWN")
            if action.kinetiq.origin.recipe:
                row.operator("kinetiq.restore_settings", text="", icon="RECOVER_LAST")


def _summary(scene: bpy.types.Scene) -> str:
    """What the subpanels add, so that nothing acts unseen while they are closed."""
    settings, listed = scene.kinetiq, listed_prompts(scene)
    cues = sum(entry.enabled for entry in settings.cues) * settings.use_cues
    styles = [f"{each.name} at {each.weight:.2f}" for each in settings.styling.styles if each.weight]
    own = sum(entry.use_styling for entry in settings.prompts) * bool(listed)
    parts = {
        " + ".join(styles): styles,
        f"gender {settings.styling.gender:.2f}": settings.styling.gender,
        f"{len(listed)} listed prompt{'s' * (len(listed) > 1)}": listed,
        f"{own} in {'their' if own > 1 else 'its'} own style": own,
        f"{cues} cue{'s' * (cues > 1)}": cues,
        f"{settings.takes} takes": settings.takes != 1,
        "loop": settings.loop,
        "raw": settings.raw,
        "skeleton only": settings.skeleton_only,
        f"guidance {settings.guidance:.1f}": settings.use_guidance,
        f"{settings.steps} steps": settings.use_steps,
        f"from frame {settings.first_frame}": settings.use_first_frame,
    }
    return ", ".join(text for text, is_on in parts.items() if is_on).capitalize()


def _draw_takes(layout: bpy.types.UILayout, action: bpy.types.Action) -> None:
    if len(takes := takes_of(action)) < 2:
        return
    column = layout.box().column()
    row = column.row(align=True)
    row.operator("kinetiq.next_take", text="", icon="TRIA_LEFT").step = -1
    middle = row.row()
    middle.alignment = "CENTER"
    middle.label(text=f"Take {takes.index(action) + 1} of {len(takes)}")
    row.operator("kinetiq.next_take", text="", icon="TRIA_RIGHT").step = 1
    row = column.row(align=True)
    row.operator("kinetiq.keep_take", icon="CHECKMARK")
    row.operator("kinetiq.discard_take", icon="TRASH")


def _draw_notes(layout: bpy.types.UILayout, context: bpy.types.Context, action: bpy.types.Action) -> None:
    notes = action.kinetiq.origin.notes
    for note in notes[:MOST_NOTES]:
        box = layout.box()
        draw_paragraph(box, context, note.text, "ERROR")
        if note.has_frame:
            box.operator("kinetiq.go_to_frame", text=f"Go to Frame {note.frame}").frame = note.frame
    if len(notes) > MOST_NOTES:
        draw_paragraph(layout, context, f"{len(notes) - MOST_NOTES} more warnings went to the Info editor.")


class KINETIQ_PT_options(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Options"

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = settings_column(self.layout), context.scene.kinetiq
        column.prop(settings, "takes")
        for name, label in (("guidance", "Guidance"), ("steps", "Steps"), ("first_frame", "Start")):
            draw_switched(column, settings, label, f"use_{name}", name)
        column.prop(settings, "loop")
        column.prop(settings, "raw")
        draw_body(column, settings)


classes = (KINETIQ_MT_examples, KINETIQ_PT_generate, KINETIQ_PT_options)
