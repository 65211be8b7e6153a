"""The Generate panel and its options. Its other subpanels are in the modules whose names start with this one's."""

import bpy

from ..kinetiq_blender.blender.metadata.generation import Note, takes_of
from ..kinetiq_blender.blender.metadata.refinement import playing
from ..kinetiq_blender.blender.rig.armature import selected_partner
from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings, character_settings
from ..kinetiq_blender.protocol.examples import EXAMPLE_PROMPTS
from .plan import draw_plan
from .sidebar import JOBS, SidebarPanel, Subpanel
from .warnings import draw_warnings
from .widgets import draw_job_button, draw_paragraph

SUBPANELS = ("prompts", "cues", "style", "options")
"""From the top. Each stays closed, and says in `_summary` what it adds, so that the first screen stays short."""


class GenerateSubpanel(Subpanel):
    bl_parent_id = "KINETIQ_PT_generate"


class KINETIQ_MT_examples(bpy.types.Menu):
    """Prompts that the model knows"""

    bl_label = "Examples"

    def draw(self, _context: bpy.types.Context) -> None:
        for prompt in EXAMPLE_PROMPTS:
            self.layout.operator("kinetiq.use_prompt", text=prompt, translate=False).text = prompt


class KINETIQ_PT_generate(SidebarPanel, bpy.types.Panel):
    bl_label = "Generate"
    bl_order = JOBS.index("generate")

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        if armature := character_settings(context).armature:
            self.layout.label(text=armature.name, icon="ARMATURE_DATA", translate=False)

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, shared = self.layout, character_settings(context), context.scene.kinetiq
        if settings.armature is None:
            box = layout.box()
            draw_paragraph(box, context, "Select a rigged character, or add one.", "INFO")
            box.operator("kinetiq.add_mannequin", icon="OUTLINER_OB_ARMATURE")
        plan, is_single = None, not settings.listed_prompts()
        if is_single:
            row = layout.row(align=True)
            row.prop(settings.holder("prompt"), "prompt", text="", placeholder="Describe a motion…")
            row.menu("KINETIQ_MT_examples", text="", icon="DOWNARROW_HLT")
            plan = draw_plan(layout, context, settings.get("prompt"))
        column = layout.column()
        if is_single:
            row = column.row(align=True)
            row.prop(settings.holder("seconds"), "seconds")
            if plan:
                row.operator("kinetiq.natural_length", text="", icon="TIME")
        row = column.row(align=True)
        row.prop(shared, "seed")
        row.operator("kinetiq.new_seed", text="", icon="FILE_REFRESH")
        row = column.row()
        row.prop(shared, "takes")
        row.prop(shared, "loop")
        if partner := selected_partner(context, settings.armature):
            column.label(text=f"With {partner.name}", icon="COMMUNITY", translate=False)
            column.prop(shared, "keep")
        if summary := _summary(settings):
            draw_paragraph(column, context, summary)
        draw_job_button(layout, "kinetiq.generate", "PLAY", is_main=True)
        action = playing(settings.armature)
        if settings.armature and action:
            _draw_action(layout.column(), settings.armature, action)
        kept = action.kinetiq.origin.notes if action else ()
        notes = [Note(note.text, note.frame if note.has_frame else None) for note in kept]
        draw_warnings(layout, context, notes, plan.warnings if plan else ())


def _summary(settings: CharacterSettings) -> str:
    """What the subpanels add, so that nothing acts unseen while they are closed."""
    shared, listed = settings.scene.kinetiq, settings.listed_prompts()
    cues = sum(entry.enabled for entry in settings.entries("cues")) * settings.get("use_cues")
    styles = [f"{each.name} at {each.weight:.2f}" for each in shared.styling.styles if each.weight]
    own = sum(entry.use_styling for entry in settings.entries("prompts")) * bool(listed)
    parts = {
        " + ".join(styles): styles,
        f"gender {shared.styling.gender:.2f}": shared.styling.gender,
        f"{len(listed)} listed prompt{'s' * (len(listed) > 1)}, {sum(each[1] for each in listed):.1f} s": listed,
        f"{own} in {'their' if own > 1 else 'its'} own style": own,
        f"{cues} cue{'s' * (cues > 1)}": cues,
        "scene ignored": not shared.use_scene,
        "not refined": shared.raw,
        "meshes ignored": shared.skeleton_only,
        f"prompt strength {shared.guidance:.1f}": shared.use_guidance,
        f"{shared.steps} sampling steps": shared.use_steps,
        f"from frame {settings.get('first_frame')}": settings.get("use_first_frame"),
    }
    return ", ".join(text for text, is_on in parts.items() if is_on).capitalize()


def _draw_action(layout: bpy.types.UILayout, armature: bpy.types.Object, action: bpy.types.Action) -> None:
    if len(takes := takes_of(action)) > 1:
        row = layout.row(align=True)
        row.operator("kinetiq.next_take", text="", icon="TRIA_LEFT").step = -1
        middle = row.row()
        middle.alignment = "CENTER"
        middle.label(text=f"{takes.index(action) + 1} of {len(takes)}")
        row.operator("kinetiq.next_take", text="", icon="TRIA_RIGHT").step = 1
        row.separator()
        row.operator("kinetiq.keep_take")
        row.operator("kinetiq.discard_take")
    layout.template_ID(armature.animation_data, "action")
    row = layout.row(align=True)
    row.operator("kinetiq.push_to_nla")
    if action.kinetiq.origin.recipe:
        row.operator("kinetiq.restore_settings")


class KINETIQ_PT_options(GenerateSubpanel, bpy.types.Panel):
    bl_label = "Options"
    bl_order = SUBPANELS.index("options")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, character_settings(context)
        column = layout.column()
        for name in ("first_frame", "guidance", "steps"):
            row = column.row(align=True)
            row.prop(settings.holder(f"use_{name}"), f"use_{name}", text="")
            value = row.row(align=True)
            value.active = settings.get(f"use_{name}")
            value.prop(settings.holder(name), name)
        column.prop(context.scene.kinetiq, "use_scene")
        column.prop(context.scene.kinetiq, "fit_length")
        column.prop(context.scene.kinetiq, "raw")
        column.prop(context.scene.kinetiq, "skeleton_only")


classes = (KINETIQ_MT_examples, KINETIQ_PT_generate, KINETIQ_PT_options)
