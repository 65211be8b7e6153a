"""What the animator can tell the refinement passes, as Blender properties and as the engine's settings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..kinetiq_blender.defaults import KEEP_CONTACTS
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.refine.settings import (
    ContactSettings,
    DriftSettings,
    FloorSettings,
    Footing,
    LimitSettings,
    LockSettings,
    PenetrationSettings,
    RefineSettings,
    SmoothSettings,
)

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction
    from ..kinetiq_blender.refine.ground import Ground

Choices = Mapping[str, Any]

CM_PER_M = 100

# For each group of RefineSettings, its class and its operator properties: field, label, description, unit, soft range.
TUNING: dict[str, tuple[type, dict[str, tuple[str, str, str, str, float, float]]]] = {
    "smooth": (
        SmoothSettings,
        {
            "cutoff": ("cutoff_hz", "Cutoff (Hz)", "Shaking that is quicker than this is removed", "NONE", 1, 15),
            "snap": ("snap", "Keep Snap", "Share that is kept of sharp moves, such as a punch", "NONE", 0, 1),
        },
    ),
    "limits": (
        LimitSettings,
        {"slack": ("slack_deg", "Joint Slack (°)", "Widens every joint's range, as for a cartoon", "NONE", 0, 90)},
    ),
    "floor": (
        FloorSettings,
        {
            "floor_ease": (
                "ease_s",
                "Floor Ease",
                "Quicker errors of height are left to the legs",
                "TIME_ABSOLUTE",
                0.05,
                2,
            )
        },
    ),
    "drift": (
        DriftSettings,
        {
            "drift_ease": (
                "ease_s",
                "Drift Ease",
                "Sliding that lasts longer is taken out of the travel",
                "TIME_ABSOLUTE",
                0.05,
                2,
            )
        },
    ),
    "lock": (
        LockSettings,
        {
            "fade": ("fade_s", "Lock Fade", "Time over which a lock takes hold and lets go", "TIME_ABSOLUTE", 0.05, 1),
            "clearance": ("clearance_m", "Foot Clearance", "Least height of a swinging foot", "LENGTH", 0, 0.1),
        },
    ),
    "penetration": (
        PenetrationSettings,
        {
            "overlap": ("tolerance_m", "Allowed Overlap", "A limb that is no deeper inside is left", "LENGTH", 0, 0.05),
            "skin_gap": ("clearance_m", "Skin Gap", "How far outside a limb is brought", "LENGTH", 0, 0.02),
        },
    ),
    "contacts": (
        ContactSettings,
        {
            "contact_height": ("height_m", "Contact Height", "A planted foot is lower than this", "LENGTH", 0.005, 0.2),
            "contact_speed": ("speed_m_s", "Contact Speed", "A planted foot is slower than this", "VELOCITY", 0.05, 2),
        },
    ),
}
_SWITCHES = {
    "floor_height": ("floor", "HEIGHT"),
    "ground": ("floor", "MESH"),
    "frame_start": ("use_range", True),
    "frame_end": ("use_range", True),
}


def tuning_properties(*groups: str) -> dict[str, Any]:
    return {
        name: FloatProperty(
            name=label,
            description=text,
            default=getattr(TUNING[group][0](), field),
            unit=unit,
            soft_min=low,
            soft_max=high,
        )
        for group in groups
        for name, (field, label, text, unit, low, high) in TUNING[group][1].items()
    }


def floor_properties(**options: Any) -> dict[str, Any]:
    floors = (
        ("AUTO", "Automatic", "The level on which the character stands"),
        ("HEIGHT", "At a Height", "A level floor at a height in the world"),
        ("MESH", "Ground Mesh", "The top of a mesh, with its slopes and steps"),
    )
    footings = (
        ("AUTO", "Automatic", "Recognise it from the motion"),
        (Footing.FLOOR.name, "On the Floor", "Planted feet stay where they are"),
        (Footing.IN_PLACE.name, "In Place", "Planted feet move as on a treadmill"),
        (Footing.NONE.name, "No Floor", "Falling, flying or swimming: feet and height are left alone"),
    )
    return {
        "floor": EnumProperty(name="Floor", items=floors, **options),
        "floor_height": FloatProperty(
            name="Height", description="The floor's Z in the world", unit="LENGTH", **options
        ),
        "ground": StringProperty(name="Ground", description="The mesh that the character walks on", **options),
        "footing": EnumProperty(name="Footing", items=footings, **options),
    }


def scope_properties(**options: Any) -> dict[str, Any]:
    return {
        "use_range": BoolProperty(name="Frame Range", description="Change only a range of frames", **options),
        "frame_start": IntProperty(name="Start", description="First frame that may change", default=1, **options),
        "frame_end": IntProperty(name="End", description="Last frame that may change", default=250, **options),
        "only_selected": BoolProperty(name="Selected Bones", description="Change only the selected bones", **options),
    }


def body_properties(**options: Any) -> dict[str, Any]:
    return {
        "skeleton_only": BoolProperty(
            name="Skeleton Only",
            description="Ignore the meshes: quicker, but limbs may pass through the body and contacts may be lost",
            **options,
        ),
        "keep_contacts": FloatProperty(
            name="Keep Contacts",
            description="Where both cannot be had, 0 keeps the pose and 1 keeps what touches in touch",
            default=KEEP_CONTACTS,
            soft_min=0,
            soft_max=1,
            subtype="FACTOR",
            **options,
        ),
    }


def body_choices(operator: bpy.types.Operator, context: bpy.types.Context) -> dict[str, Any]:
    """Of `body_properties`."""
    _fill_from_sidebar(operator, context, body_properties())
    return {name: getattr(operator, name) for name in body_properties()}


def plant_feet_property() -> Any:
    return BoolProperty(name="Plant Feet", description="Take out the sliding that this edit causes", default=True)


def turn_on_switches(operator: bpy.types.Operator, switches: Mapping[str, tuple[str, Any]]) -> None:
    """A script that gives a value has no need to give, as well, the switch that makes it count."""
    given = operator.properties.is_property_set
    for name, (switch, position) in switches.items():
        if not given(switch) and given(name):
            setattr(operator, switch, position)


def read_choices(operator: bpy.types.Operator, context: bpy.types.Context) -> dict[str, Any]:
    """The operator's properties. Those that its caller left out are set from the sidebar, if it has them."""
    names = type(operator).__annotations__
    turn_on_switches(operator, {name: switch for name, switch in _SWITCHES.items() if name in names})
    shared = (*floor_properties(), *scope_properties(), *body_properties())
    _fill_from_sidebar(operator, context, [name for name in shared if name in names])
    return {name: getattr(operator, name) for name in names}


def _fill_from_sidebar(operator: bpy.types.Operator, context: bpy.types.Context, names: Iterable[str]) -> None:
    for name in names:
        if not operator.properties.is_property_set(name):
            setattr(operator, name, getattr(context.scene.kinetiq, name))  # where the redo panel shows it


def sidebar_floor(context: bpy.types.Context) -> dict[str, Any]:
    return {name: getattr(context.scene.kinetiq, name) for name in floor_properties()}


def refine_settings(
    context: bpy.types.Context, armature: bpy.types.Object, take: "SampledAction", choices: Choices
) -> RefineSettings:
    """With every pass turned on, and the defaults for what is not among the choices."""
    groups = {
        group: settings(**{row[0]: choices[name] for name, row in rows.items() if name in choices})
        for group, (settings, rows) in TUNING.items()
    }
    if choices.get("skeleton_only"):
        groups["penetration"] = None
    elif "keep_contacts" in choices:
        groups["penetration"] = replace(groups["penetration"], keep_contacts=choices["keep_contacts"])
    frames = (choices["frame_start"], choices["frame_end"]) if choices.get("use_range") else None
    return RefineSettings(
        **groups,
        ground=_ground(context, armature, take, choices),
        footing=Footing.__members__.get(choices.get("footing", "AUTO")),
        frames=frames and (frames[0] - take.first_frame, frames[1] - take.first_frame),
        joints=_selected_joints(armature, take) if choices.get("only_selected") else None,
    )


def draw_floor(layout: bpy.types.UILayout, context: bpy.types.Context, holder: Any) -> None:
    layout.prop(holder, "floor")
    if holder.floor == "HEIGHT":
        layout.prop(holder, "floor_height")
    elif holder.floor == "MESH":
        layout.prop_search(holder, "ground", context.scene, "objects")
    layout.prop(holder, "footing")


def draw_body(layout: bpy.types.UILayout, holder: Any) -> None:
    layout.prop(holder, "skeleton_only")
    row = layout.row()
    row.active = not holder.skeleton_only
    row.prop(holder, "keep_contacts")


def draw_scope(layout: bpy.types.UILayout, holder: Any) -> None:
    column = layout.column(heading="Only")
    column.prop(holder, "only_selected")
    column.prop(holder, "use_range")
    if holder.use_range:
        frames = column.column(align=True)
        frames.prop(holder, "frame_start")
        frames.prop(holder, "frame_end")


def _ground(
    context: bpy.types.Context, armature: bpy.types.Object, take: "SampledAction", choices: Choices
) -> "Ground":
    from ..kinetiq_blender.blender.scene.ground import level_ground, mesh_ground
    from ..kinetiq_blender.refine.ground import Ground

    if choices.get("floor") == "MESH":
        return mesh_ground(context, armature, take, choices["ground"])
    return level_ground(take, choices["floor_height"]) if choices.get("floor") == "HEIGHT" else Ground()


def _selected_joints(armature: bpy.types.Object, take: "SampledAction") -> tuple[str, ...]:
    # Blender 5 moved selection from the bone to the pose bone.
    bones = [
        bone.name for bone in armature.pose.bones if getattr(bone, "select", None) or getattr(bone.bone, "select", None)
    ]
    if not (joints := take.joints_of(bones)):
        raise KinetiqError("No bone of the body is selected. Select some in Pose Mode, or turn off Selected Bones.")
    return tuple(joints)
