"""Motion from another armature or a file onto the active armature, alone or with a partner."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty

from ..kinetiq_blender.blender.rig.armature import active_armature, still_there
from ..kinetiq_blender.defaults import READ_SUFFIXES
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.pipeline.settings import REFINEMENT
from .base import JobOperator
from .properties import fill_from_sidebar
from .refine_settings import refinement_properties

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.io.source import SourceMotion

Part = tuple[bpy.types.Object, bpy.types.Object | Path, str]
"""An armature to animate, the armature or file that it takes from, and the name of an animation there, if any."""


def _name(label: str, description: str) -> Any:
    return StringProperty(name=label, description=description, options={"SKIP_SAVE"})


def _file(label: str, description: str) -> Any:
    return StringProperty(name=label, description=description, subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})


def _shared_properties() -> dict[str, Any]:
    return {
        "filepath": _file("File", "A motion file to take"),
        "action": _name("Animation", "Which of the source's animations, if not the active or first one"),
        **refinement_properties(raw=True),
    }


def _named_armature(name: str) -> bpy.types.Object:
    found = bpy.data.objects.get(name)
    if found is None or found.type != "ARMATURE":
        raise KinetiqError(f"There is no armature named '{name}'. Name an armature of this scene.")
    return found


def _source(name: str, filepath: str, otherwise: bpy.types.Object | None) -> bpy.types.Object | Path | None:
    """The file or the armature that the caller names, or else the sidebar's."""
    if filepath and name:
        raise KinetiqError("Both a source armature and a file were given. Give one of them.")
    if filepath:
        return Path(bpy.path.abspath(filepath))
    return _named_armature(name) if name else otherwise


class _Retarget(JobOperator):
    bl_options = {"REGISTER", "UNDO"}
    action: str
    filepath: str
    raw: bool

    def characters(self, context: bpy.types.Context) -> list[Part]:
        """The first places the shot."""
        raise NotImplementedError

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.commands import retarget
        from ..kinetiq_blender.blender.io import source
        from ..kinetiq_blender.pipeline.actor import Actor

        shot, values = self.characters(context), {"raw": self.raw, **fill_from_sidebar(self, context, REFINEMENT)}
        for armature, _, _ in shot:
            retarget.check(context, armature)
            yield None
        uids, places = (
            [armature.session_uid for armature, _, _ in shot],
            [source.place_of(origin) for _, origin, _ in shot],
        )
        # Armatures first, as reading a file is a wait, which no reference to them outlasts.
        motions: dict[int, SourceMotion] = {}
        for index, (_, origin, action) in sorted(enumerate(shot), key=lambda each: isinstance(each[1][1], Path)):
            if isinstance(origin, Path):
                motions[index] = yield from source.from_file(self.runner, origin, action or None)
            else:
                motions[index] = yield from source.from_armature(context, origin, action or None)
        jobs: list[retarget.RetargetJob] = []
        for index, uid in enumerate(uids):
            motion = source.in_space_of(places[0], places[index], motions[index]) if index else motions[0]
            armature, actor = still_there(context, uid), Actor(motion.clip, motion.body, adjustments=motion.adjustments)
            job = yield from retarget.read_job(context, armature, actor, f"{motion.name} on {armature.name}", values)
            jobs.append(job.beside(jobs[0]) if jobs else job)
        made = yield from retarget.deliver(context, jobs, (yield from retarget.solve(self.runner, jobs)))
        self.report({"INFO"}, "Retargeted as " + " and ".join(f"'{each.action.name}'" for each in made))
        notes = [note for motion in motions.values() for note in motion.notes]
        self.warn(*notes, *(warning for each in made for warning in each.warnings))


class KINETIQ_OT_retarget(_Retarget, bpy.types.Operator):
    """Put another armature's motion on the selected character, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.retarget"
    bl_label = "Retarget"

    __annotations__ = _shared_properties() | {"source": _name("Source", "The armature to take from")}

    def characters(self, context: bpy.types.Context) -> list[Part]:
        target = active_armature(context)
        others = [each for each in context.selected_objects if each.type == "ARMATURE" and each != target]
        usual = context.scene.kinetiq_source or (others[0] if len(others) == 1 else None)
        if (origin := _source(self.source, self.filepath, usual)) is None:
            raise KinetiqError(
                "There is nothing to retarget. Choose a source armature in the Retarget panel, or a file."
            )
        if origin == target:
            raise KinetiqError(f"'{target.name}' is both source and target. Select the character that is to move.")
        return [(target, origin, self.action)]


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

    def characters(self, context: bpy.types.Context) -> list[Part]:
        scene, lead = context.scene, active_armature(context)
        partner = _named_armature(self.partner) if self.partner else scene.kinetiq_partner
        first = _source(self.source, self.filepath, scene.kinetiq_source)
        second = _source(self.partner_source, self.partner_filepath, scene.kinetiq_partner_source)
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
        return [(lead, first, self.action), (partner, second, self.partner_action)]


class KINETIQ_OT_retarget_file(bpy.types.Operator):
    """Put the motion in a file on the selected character, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.retarget_file"
    bl_label = "Retarget File"
    bl_options = {"INTERNAL"}

    __annotations__ = _shared_properties() | {
        "filter_glob": StringProperty(default=";".join(f"*{end}" for end in READ_SUFFIXES), options={"HIDDEN"})
    }

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        fill_from_sidebar(self, context, REFINEMENT)  # so that the browser shows the sidebar's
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
