"""Finding an action's best cycle, and making it seamless."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, IntProperty

from ..kinetiq_blender.blender.rig.armature import active_armature
from ..kinetiq_blender.edit.settings import LoopSettings
from ..kinetiq_blender.jobs.steps import Steps
from .properties import property_of, turn_on_switches
from .revise import EditOperator, named_after

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction
    from ..kinetiq_blender.edit.loop import Loop


_SETTINGS = LoopSettings.declared()


def _described(sampled: "SampledAction", loop: "Loop") -> str:
    return (
        f"frames {sampled.frames[loop.first]} to {sampled.frames[loop.last]}, with a seam of {100 * loop.seam_m:.1f} cm"
    )


class KINETIQ_OT_find_loop(EditOperator, bpy.types.Operator):
    """Set the preview range to the cycle that closes best, and report the size of its seam"""

    bl_idname = "kinetiq.find_loop"
    bl_label = "Find Loop"

    shortest: property_of(_SETTINGS["shortest"])

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.action.read import sample_action
        from ..kinetiq_blender.edit.loop import find_loop

        sampled = yield from sample_action.sliced(context, active_armature(context))
        loop = yield from self.runner("Finding the cycle", find_loop, sampled.clip, self.shortest)
        scene = context.scene
        scene.use_preview_range = True
        # The last frame stands for the first, and playing both would be a hitch.
        scene.frame_preview_start, scene.frame_preview_end = map(int, sampled.frames[[loop.first, loop.last - 1]])
        self.report({"INFO"}, f"The best cycle is {_described(sampled, loop)}")


class KINETIQ_OT_make_loop(EditOperator, bpy.types.Operator):
    """Cut out the best cycle as a new action, and close its seam"""

    bl_idname = "kinetiq.make_loop"
    bl_label = "Make Loop"

    shortest: property_of(_SETTINGS["shortest"])
    use_range: BoolProperty(name="Choose Frames", description="Use these frames, not the best", options={"SKIP_SAVE"})
    frame_start: IntProperty(name="Start", description="First frame of the cycle", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="The frame that is to repeat the first", options={"SKIP_SAVE"})
    plant_feet: property_of(_SETTINGS["plant_feet"])

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.edit.loop import find_loop, make_loop, measure_loop

        sampled = yield from self.read(context)
        given = self.properties.is_property_set
        turn_on_switches(self, dict.fromkeys(("frame_start", "frame_end"), ("use_range", True)))
        if self.use_range:
            first = self.frame_start - sampled.first_frame if given("frame_start") else 0
            last = self.frame_end - sampled.first_frame if given("frame_end") else sampled.clip.frames - 1
            loop = yield from self.runner("Measuring the seam", measure_loop, sampled.clip, first, last)
        else:
            loop = yield from self.runner("Finding the cycle", find_loop, sampled.clip, self.shortest)
            self.use_range = False  # or a repeat would take the frames below as chosen
        self.frame_start, self.frame_end = sampled.frames[[loop.first, loop.last]].tolist()  # shown in the redo panel
        cycle = yield from self.runner(
            "Closing the cycle", make_loop, sampled.clip, sampled.rig.body, loop, self.plant_feet
        )
        action = yield from self.write(context, sampled, cycle, named_after(sampled.action_name, "loop"))
        action.use_frame_range, action.use_cyclic = True, True
        action.frame_range = sampled.first_frame, sampled.first_frame + cycle.frames - 1
        if context.scene.use_preview_range:  # Find Loop left it where the cycle was
            context.scene.frame_preview_start = sampled.first_frame
            context.scene.frame_preview_end = sampled.first_frame + cycle.frames - 2
        self.report({"INFO"}, f"Closed the cycle of {_described(sampled, loop)}")

    def draw(self, _context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("use_range", *(("frame_start", "frame_end") if self.use_range else ("shortest",)), "plant_feet"):
            layout.prop(self, name)


classes = (KINETIQ_OT_find_loop, KINETIQ_OT_make_loop)
