"""Joining or mixing the active action with another."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, StringProperty

from ..kinetiq_blender.edit.settings import BlendSettings
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from .properties import UNSAVED, property_of, turn_on_switches
from .revise import EditOperator, named_after

CUSTOM_WEIGHTS = (0.0, 0.15, 0.5, 0.85, 1.0)
CURVE_SAMPLES = 101
_SETTINGS = BlendSettings.declared()


def _eased(weights: tuple[float, ...]) -> tuple[float, ...]:
    """A smooth curve through evenly spaced weights, level at both ends."""
    import numpy as np

    from ..kinetiq_blender.motion.resample import interpolate

    mirrored = np.pad(np.array(weights, float), 1, mode="reflect")
    curve = interpolate(mirrored, np.linspace(1, len(weights), CURVE_SAMPLES))
    curve[[0, -1]] = weights[0], weights[-1]  # exactly, as they decide which action plays outside the overlap
    return tuple(np.clip(curve, 0, 1).tolist())


def _weights(curve: str, custom: tuple[float, ...]) -> tuple[float, ...] | None:
    if curve in ("RETURN", "CUSTOM"):
        return _eased(custom if curve == "CUSTOM" else (0, 1, 0))
    return {"EASE": None, "LINEAR": (0.0, 1.0), "MIX": (0.5,)}[curve]


class KINETIQ_OT_blend(EditOperator, bpy.types.Operator):
    """Blend from this action into another, as a new action, with the feet kept planted"""

    bl_idname = "kinetiq.blend"
    bl_label = "Blend"

    action: StringProperty(name="Into", description="The second action, which carries on from where this one is")
    seconds: property_of(_SETTINGS["seconds"], name="Overlap (0: Auto)")
    curve: EnumProperty(
        name="Curve",
        description="The second action's weight during the overlap",
        items=(
            ("EASE", "Ease", "From this action to the second, gently"),
            ("LINEAR", "Linear", "From this action to the second, at a steady rate"),
            ("RETURN", "There and Back", "To the second action, and back to this one"),
            ("MIX", "Even Mix", "Half of each, for the length of the overlap"),
            ("CUSTOM", "Custom", "A smooth curve through five weights"),
        ),
    )
    weights: FloatVectorProperty(
        name="Weights",
        description="The second action's weight, from the start of the overlap to its end",
        size=len(CUSTOM_WEIGHTS),
        default=CUSTOM_WEIGHTS,
        min=0,
        max=1,
        options={"SKIP_SAVE"},
    )
    use_start: BoolProperty(name="Choose Start", description="Start at a frame, not at the end of this action")
    frame_start: property_of(_SETTINGS["frame_start"], **UNSAVED)
    match_steps: property_of(_SETTINGS["match_steps"])
    plant_feet: property_of(_SETTINGS["plant_feet"])

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self.use_start, self.frame_start = False, context.scene.frame_current
        return context.window_manager.invoke_props_dialog(self, confirm_text="Blend")

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.action.read import sample_action
        from ..kinetiq_blender.edit.blend import blend

        if not (other := bpy.data.actions.get(self.action)):
            cause = f"There is no action named '{self.action}'" if self.action else "No second action is chosen"
            raise KinetiqError(f"{cause}. Choose one to blend into.")
        turn_on_switches(self, {"weights": ("curve", "CUSTOM"), "frame_start": ("use_start", True)})
        first = yield from self.read(context)
        second = yield from sample_action.sliced(context, self.armature(context), other, like=first)
        settings = BlendSettings(
            self.seconds or None,
            _weights(self.curve, tuple(self.weights)),
            self.frame_start - first.first_frame if self.use_start else None,
            self.match_steps,
            self.plant_feet,
        )
        clip, report = yield from self.runner("Blending", blend, first.clip, second.clip, first.rig.body, settings)
        name = named_after(f"{first.action_name} + {self.action}", "blend")
        action = yield from self.write(context, first, clip, name, second)
        action.use_cyclic = False
        start, end = (first.first_frame + frame for frame in report.overlap)
        self.report({"INFO"}, f"Made '{action.name}', in which the two overlap from frame {start} to {end}")

    def draw(self, _context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop_search(self, "action", bpy.data, "actions")
        layout.prop(self, "seconds")
        layout.prop(self, "curve")
        if self.curve == "CUSTOM":
            layout.prop(self, "weights", slider=True)
        layout.prop(self, "use_start")
        if self.use_start:
            layout.prop(self, "frame_start")
        layout.prop(self, "match_steps")
        layout.prop(self, "plant_feet")


classes = (KINETIQ_OT_blend,)
