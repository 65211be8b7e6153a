"""The pipeline's settings in Blender, where the floor and the scope are chosen from the scene."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.pipeline.settings import (
    OPTIONAL_REFINEMENT,
    REFINEMENT,
    GroundSettings,
    PipelineSettings,
    ScopeSettings,
    pipeline_settings,
)
from ..kinetiq_blender.settings import Values
from .properties import UNSAVED, properties_of, property_of

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction

_FLOORS = (
    ("AUTO", "Automatic", "The level on which the character stands"),
    ("HEIGHT", "At a Height", "A level floor at a height in the world"),
    ("MESH", "Ground Mesh", "The top of a mesh, with its slopes and steps"),
)
SCENE_SWITCHES = {
    "floor_height": ("floor", "HEIGHT"),
    "ground": ("floor", "MESH"),
    "frame_start": ("use_range", True),
    "frame_end": ("use_range", True),
}


def refinement_properties(raw: bool = False) -> dict[str, Any]:
    """For an operator that runs the whole pipeline."""
    return properties_of(OPTIONAL_REFINEMENT if raw else REFINEMENT, **UNSAVED)


def floor_properties(**options: Any) -> dict[str, Any]:
    floor = EnumProperty(name="Floor", items=_FLOORS, **options)
    return {"floor": floor} | properties_of(GroundSettings.declared(), **options)


def scope_properties(**options: Any) -> dict[str, Any]:
    declared = ScopeSettings.declared()
    return {
        "use_range": BoolProperty(name="Frame Range", description="Change only a range of frames", **options),
        "frame_start": property_of(declared["frame_start"], default=1, **options),
        "frame_end": property_of(declared["frame_end"], default=250, **options),
        "only_selected": BoolProperty(name="Selected Bones", description="Change only the selected bones", **options),
    }


def layer_properties(**options: Any) -> dict[str, Any]:
    text = "Keep the action, and add the change above it as an NLA layer with an influence slider"
    return {"as_layer": BoolProperty(name="Add as Layer", description=text, **options)}


def sidebar_floor(context: bpy.types.Context) -> dict[str, Any]:
    return {name: getattr(context.scene.kinetiq, name) for name in floor_properties()}


def refine_settings(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    sampled: "SampledAction",
    values: Values,
    given: bool = False,
) -> PipelineSettings:
    """For an action on its own rig. With `given`, its contacts are used as they are."""
    from ..kinetiq_blender.blender.scene.ground import level_ground, mesh_ground

    ground = None
    if values.get("floor") == "MESH":
        ground = mesh_ground(context, armature, sampled, values["ground"])
    elif values.get("floor") == "HEIGHT":
        ground = level_ground(sampled, values["floor_height"])
    unused = {"floor_height", *(() if values.get("use_range") else ("frame_start", "frame_end"))}
    joints = _selected_joints(armature, sampled) if values.get("only_selected") else None
    values = {name: value for name, value in values.items() if name not in unused}
    return pipeline_settings(values, ground, sampled.first_frame, joints, given, keep_length=True)


def draw_floor(layout: bpy.types.UILayout, context: bpy.types.Context, holder: Any) -> None:
    layout.prop(holder, "floor")
    if holder.floor == "HEIGHT":
        layout.prop(holder, "floor_height")
    elif holder.floor == "MESH":
        layout.prop_search(holder, "ground", context.scene, "objects")
    layout.prop(holder, "footing")


def draw_scope(layout: bpy.types.UILayout, holder: Any) -> None:
    column = layout.column(heading="Only")
    column.prop(holder, "only_selected")
    column.prop(holder, "use_range")
    if holder.use_range:
        frames = column.column(align=True)
        frames.prop(holder, "frame_start")
        frames.prop(holder, "frame_end")


def chosen_parts(
    armature: bpy.types.Object, sampled: "SampledAction", holder: Any
) -> tuple[str, tuple[str, ...] | None]:
    """The parts that the engine knows by name, and the joints that are selected or that named controls move."""
    from ..kinetiq_blender.rigs.body_parts import PARTS, split_names

    if holder.only_selected:
        return "", _selected_joints(armature, sampled)
    names, known = split_names(holder.parts), {*PARTS, *sampled.clip.skeleton.names}
    controls = [name for name in names if name in armature.pose.bones and name not in known]
    return ", ".join(name for name in names if name not in controls), sampled.joints_of(controls) if controls else None


def _selected_joints(armature: bpy.types.Object, sampled: "SampledAction") -> tuple[str, ...]:
    # Blender 5 moved selection from the bone to the pose bone.
    bones = [
        bone.name for bone in armature.pose.bones if getattr(bone, "select", None) or getattr(bone.bone, "select", None)
    ]
    if not (joints := sampled.joints_of(bones)):
        raise KinetiqError("No bone of the body is selected. Select some in Pose Mode, or turn off Selected Bones.")
    return tuple(joints)
