"""Motion from another armature or a file onto the active armature, alone or with a partner."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ..kinetiq_blender.blender import animate, source
from ..kinetiq_blender.blender.armature import active_armature
from ..kinetiq_blender.blender.space import invert, rotations_of
from ..kinetiq_blender.blender.standing import world_to_engine
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.formats.registry import READERS
from ..kinetiq_blender.motion.kinematics import with_pose, world_pose
from ..kinetiq_blender.protocol.link import Call
from ..kinetiq_blender.retarget.placement import moved
from .choices import body_choices, body_properties
from .job import JobOperator


def _name(label: str, description: str) -> Any:
    return StringProperty(name=label, description=description, options={"SKIP_SAVE"})


def _file(label: str, description: str) -> Any:
    return StringProperty(name=label, description=description, subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})


def _shared_properties() -> dict[str, Any]:
    return {
        "filepath": _file("File", "A motion file to take"),
        "action": _name("Animation", "Which of the source's animations, if not the active or first one"),
        "raw": BoolProperty(name="Raw", description="Leave out refinement, such as planting the feet"),
        **body_properties(options={"SKIP_SAVE"}),
    }


def _named_armature(name: str) -> bpy.types.Object:
    found = bpy.data.objects.get(name)
    if found is None or found.type != "ARMATURE":
        raise KinetiqError(f"There is no armature named '{name}'. Name an armature of this scene.")
    return found


def _giver(name: str, filepath: str, otherwise: bpy.types.Object | None) -> bpy.types.Object | Path | None:
    """The file or the armature that the caller names, or else the sidebar's."""
    if filepath and name:
        raise KinetiqError("Both a source armature and a file were given. Give one of them.")
    if filepath:
        return Path(bpy.path.abspath(filepath))
    return _named_armature(name) if name else otherwise


def _read(context: bpy.types.Context, giver: bpy.types.Object | Path, action: str) -> source.Source:
    read = source.from_file if isinstance(giver, Path) else source.from_armature
    return read(context, giver, action or None)


class _Retarget(JobOperator):
    bl_options = {"REGISTER", "UNDO"}
    action: str
    filepath: str
    raw: bool

    def cast(self, context: bpy.types.Context) -> Sequence[tuple[bpy.types.Object, source.Source]]:
        """Each armature to animate, with its motion. The first places the take."""
        raise NotImplementedError

    def start(self, context: bpy.types.Context) -> Call[animate.Solved]:
        cast, choices = self.cast(context), {"raw": self.raw, **body_choices(self, context)}
        lead, *others = (
            animate.order(
                context,
                armature,
                motion.clip,
                f"{motion.name} on {armature.name}",
                motion.body,
                source_adjustments=motion.adjustments,
                **choices,
            )
            for armature, motion in cast
        )
        self._orders = [lead, *(each.beside(lead) for each in others)]
        self._notes = [note for _, motion in cast for note in motion.notes]
        return animate.solve(self.runner, self._orders)

    def finish(self, context: bpy.types.Context, result: animate.Solved) -> None:
        made = animate.deliver(context, self._orders, result)
        self.report({"INFO"}, "Retargeted as " + " and ".join(f"'{each.action.name}'" for each in made))
        for warning in dict.fromkeys([*self._notes, *(warning for each in made for warning in each.warnings)]):
            self.report({"WARNING"}, warning)


class KINETIQ_OT_retarget(_Retarget, bpy.types.Operator):
    """Put another armature's motion on the selected character, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.retarget"
    bl_label = "Retarget"

    __annotations__ = _shared_properties() | {"source": _name("Source", "The armature to take from")}

    def cast(self, context: bpy.types.Context) -> Sequence[tuple[bpy.types.Object, source.Source]]:
        target = active_armature(context)
        animate.check(context, target)
        others = [each for each in context.selected_objects if each.type == "ARMATURE" and each != target]
        usual = context.scene.kinetiq_source or (others[0] if len(others) == 1 else None)
        if (giver := _giver(self.source, self.filepath, usual)) is None:
            raise KinetiqError(
                "There is nothing to retarget. Choose a source armature in the Retarget panel, or a file."
            )
        if giver == target:
            raise KinetiqError(f"'{target.name}' is both source and target. Select the character that is to move.")
        return [(target, _read(context, giver, self.action))]


class KINETIQ_OT_retarget_pair(_Retarget, bpy.types.Operator):
    """Put a take of two performers on the selected character and its partner, so that hands that meet still meet"""

    bl_idname = "kinetiq.retarget_pair"
    bl_label = "Retarget Both"

    __annotations__ = _shared_properties() | {
        "source": _name("Source", "The armature that the selected character takes from"),
        "partner": _name("Partner", "The other character to animate"),
        "partner_source": _name("Partner's Source", "The armature that the partner takes from"),
        "partner_filepath": _file("Partner's File", "A motion file for the partner to take"),
        "partner_action": _name("Partner's Animation", "Which of the animations of the partner's source"),
    }

    def cast(self, context: bpy.types.Context) -> Sequence[tuple[bpy.types.Object, source.Source]]:
        scene, lead = context.scene, active_armature(context)
        partner = _named_armature(self.partner) if self.partner else scene.kinetiq_partner
        first = _giver(self.source, self.filepath, scene.kinetiq_source)
        second = _giver(self.partner_source, self.partner_filepath, scene.kinetiq_partner_source)
        if partner is None or first is None or second is None:
            raise KinetiqError("A pair needs a source, a partner and its source. Choose them in the Retarget panel.")
        if partner == lead or {lead, partner} & {first, second}:
            raise KinetiqError(
                "The selected character, the partner and their sources must be different armatures. "
                "Select the character that is to move, and check the Retarget panel."
            )
        for armature in (lead, partner):
            if armature.name not in scene.objects:
                raise KinetiqError(f"'{armature.name}' is not in this scene. Choose another partner.")
            animate.check(context, armature)
        motions = _read(context, first, self.action), _read(context, second, self.partner_action)
        return [(lead, motions[0]), (partner, _in_space_of(first, second, motions[1]))]


def _in_space_of(first: bpy.types.Object | Path, own: bpy.types.Object | Path, motion: source.Source) -> source.Source:
    """Each armature's motion is read about its own object. A file's is about the world's origin."""
    first_space, own_space = (
        world_to_engine(np.eye(4) if isinstance(each, Path) else np.array(each.matrix_world), 0.0)
        for each in (first, own)
    )
    step = first_space @ invert(own_space)
    pose = moved(world_pose(motion.clip), rotations_of(step), np.zeros(3), step[:3, 3] * (1, 0, 1))
    return replace(motion, clip=with_pose(motion.clip, pose))


class KINETIQ_OT_retarget_file(bpy.types.Operator):
    """Put the motion in a file on the selected character, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.retarget_file"
    bl_label = "Retarget File"
    bl_options = {"INTERNAL"}

    __annotations__ = _shared_properties() | {
        "filter_glob": StringProperty(default=";".join(f"*{end}" for end in READERS), options={"HIDDEN"})
    }

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        body_choices(self, context)  # so that the browser shows the sidebar's
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, _context: bpy.types.Context) -> set[str]:
        if not self.filepath:
            self.report({"ERROR"}, "No file was chosen. Choose a motion file.")
            return {"CANCELLED"}
        given = {name: getattr(self, name) for name in _shared_properties() if self.properties.is_property_set(name)}
        try:
            bpy.ops.kinetiq.retarget("INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT", True, **given)
        except RuntimeError as error:  # how one operator's refusal reaches another
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        return {"FINISHED"}


classes = (KINETIQ_OT_retarget, KINETIQ_OT_retarget_pair, KINETIQ_OT_retarget_file)
