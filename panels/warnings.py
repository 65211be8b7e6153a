"""Warnings about a prompt or a take, each with a button for what it suggests."""

from collections.abc import Sequence

import bpy

from ..kinetiq_blender.blender.metadata.generation import Note
from ..kinetiq_blender.blender.scene.character_settings import character_settings
from ..kinetiq_blender.plan.suggestions import suggestions_in
from ..operators.suggestions import is_open_to
from .widgets import draw_paragraph


def draw_warnings(
    layout: bpy.types.UILayout, context: bpy.types.Context, of_take: Sequence[Note], of_prompt: Sequence[str] = ()
) -> None:
    """All but the first are folded away, so that what follows stays on the screen."""
    said = {note.text for note in of_take}
    warnings = [(Note(text), False) for text in of_prompt if text not in said] + [(note, True) for note in of_take]
    if warnings:
        _draw_warning(layout.box(), context, *warnings[0])
    if others := warnings[1:]:
        header, body = layout.panel("kinetiq_more_warnings", default_closed=True)
        header.label(text=f"{len(others)} More Warning{'s' * (len(others) > 1)}", icon="ERROR")
        for warning in others if body else ():
            _draw_warning(body.box(), context, *warning)


def _draw_warning(layout: bpy.types.UILayout, context: bpy.types.Context, note: Note, is_of_take: bool) -> None:
    draw_paragraph(layout, context, note.text, "ERROR")
    column = layout.column(align=True)
    for suggestion in suggestions_in(note.text):
        if is_open_to(character_settings(context), suggestion, is_of_take):
            button = column.operator("kinetiq.follow_suggestion", text=suggestion.label, translate=False)
            button.kind, button.words, button.seconds = suggestion
            button.again = is_of_take
        else:
            column.menu("KINETIQ_MT_examples", text="Choose an Example")
    if note.frame is not None:
        column.operator("kinetiq.go_to_frame", text=f"Go to Frame {note.frame}").frame = note.frame
