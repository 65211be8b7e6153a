"""Which backend generates the motion."""

import bpy
from bpy.props import EnumProperty, StringProperty

from ..kinetiq_blender.blender.backend import EXTENSION, read_token, write_token
from ..kinetiq_blender.protocol.address import DEFAULT_PORT, TOKEN_VARIABLE
from ..operators.connection import LastTest
from .widgets import draw_job_button, draw_paragraph


def _forget_test(_preferences: bpy.types.AddonPreferences, _context: bpy.types.Context) -> None:
    LastTest.message = ""


class KINETIQ_AP_preferences(bpy.types.AddonPreferences):
    bl_idname = EXTENSION

    backend: EnumProperty(
        name="Backend",
        items=(
            ("LOCAL", "Local", "Generate on this computer, with no network"),
            ("REMOTE", "Remote", "Send prompts to an MMCP server, such as one started with 'kinetiq serve'"),
        ),
        update=_forget_test,
    )
    model: StringProperty(
        name="Weights",
        description="A .safetensors file made by 'kinetiq train'. Leave it empty for the bundled model",
        subtype="FILE_PATH",
        update=_forget_test,
    )
    url: StringProperty(name="Address", description="Where the server listens", update=_forget_test)
    token: StringProperty(
        name="Token",
        description=f"The server's secret, never saved in a .blend file. If empty, {TOKEN_VARIABLE} is used",
        subtype="PASSWORD",
        get=lambda _: read_token(),
        set=lambda _, token: write_token(token),
        update=_forget_test,
    )

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.row().prop(self, "backend", expand=True)
        if self.backend == "LOCAL":
            layout.prop(self, "model", placeholder="Bundled model")
        else:
            layout.prop(self, "url", placeholder=f"http://server:{DEFAULT_PORT}")
            layout.prop(self, "token")
        draw_job_button(layout, "kinetiq.test_connection", "PLUGIN")
        if LastTest.message:
            draw_paragraph(layout, context, LastTest.message, "CHECKMARK" if LastTest.passed else "ERROR")


classes = (KINETIQ_AP_preferences,)
