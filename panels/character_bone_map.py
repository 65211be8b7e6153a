"""The Bone Map panel. Its fields store nothing: they are views of the map saved with the active armature."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, IntVectorProperty, PointerProperty, StringProperty

from ..kinetiq_blender.blender.rig.armature import find_armature, is_editable
from ..kinetiq_blender.blender.rig.bone_map import has_own_map, save_map, saved_map
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.rigs.roles import ARM, FINGERS, LEG, LIMBS, REQUIRED_ROLES, SIDES, SPINE, role_label, sided
from .settings import format_version
from .sidebar import ArmaturePanel
from .widgets import draw_paragraph

if TYPE_CHECKING:
    from ..kinetiq_blender.rigs.bone_map import BoneMap

TABLES = (
    ("bones", "Bones", "The bone that plays each role"),
    ("fk", "FK", "The control to key in place of each bone"),
    ("ik", "IK", "The targets of hands and feet, and the poles of elbows and knees"),
    ("adjustments", "Pose", "Corrections to the T-pose in which this rig is matched with others"),
)
HINTS = {
    "fk": "Rigify, and controls behind Copy constraints, need no entry.",
    "ik": "Rigify, and targets of IK constraints, need no entry.",
    "adjustments": "Degrees about X, Y and Z. The figure in the viewport should stand in a T-pose.",
}
PARTS = {
    "Body": {"Trunk": SPINE}
    | {f"{side.title()} {limb}": sided(side, parts) for limb, parts in (("Arm", ARM), ("Leg", LEG)) for side in SIDES},
    "Fingers": {f"{side.title()} Hand": sided(side, sum(FINGERS, ())) for side in SIDES},
}
IK_LABELS = {role: label for limb in LIMBS for role, label in zip(limb[1:], ("Pole", "Target"), strict=True)}
LABEL_SHARE = 0.4
NO_TURN = (0, 0, 0)
HALF_TURN_DEG = 180


def _entry(table: str, role: str, default: Any) -> Any:
    with suppress(KinetiqError):  # the panel says what is wrong with the map
        if (armature := find_armature(bpy.context)) and (bone_map := saved_map(armature)):
            return getattr(bone_map, table).get(role, default)
    return default


def _enter(table: str, role: str, value: Any) -> None:
    """An empty value removes the entry."""
    from ..kinetiq_blender.rigs.bone_map import BoneMap

    if armature := find_armature(bpy.context):
        bone_map = saved_map(armature) or BoneMap()
        entries = {key: entry for key, entry in {**getattr(bone_map, table), role: value}.items() if entry}
        save_map(armature, replace(bone_map, **{table: entries}))


def _name_field(table: str, description: str, role: str) -> Any:
    return StringProperty(
        name=role_label(role).title(),
        description=description,
        get=lambda _: _entry(table, role, ""),
        set=lambda _, name: _enter(table, role, name),
        options=set(),
    )


def _turn_field(role: str) -> Any:
    return IntVectorProperty(
        name=role_label(role).title(),
        description="Degrees by which to turn the role and all it carries: about left, then up, then forward",
        subtype="XYZ",
        min=-HALF_TURN_DEG,
        max=HALF_TURN_DEG,
        get=lambda _: [round(angle) for angle in _entry("adjustments", role, NO_TURN)],
        set=lambda _, degrees: _enter("adjustments", role, tuple(degrees) if any(degrees) else None),
        options=set(),
    )


class KINETIQ_PG_bone_map(bpy.types.PropertyGroup):
    __annotations__ = {
        "version": format_version(),
        "table": EnumProperty(name="Show", items=TABLES, options=set()),
        "part": EnumProperty(name="Part", items=[(part, part, "") for part in PARTS], options=set()),
    } | {
        f"{table}_{role}": _turn_field(role) if table == "adjustments" else _name_field(table, description, role)
        for table, _, description in TABLES
        for groups in PARTS.values()
        for roles in groups.values()
        for role in roles
    }


class KINETIQ_PT_bone_map(ArmaturePanel, bpy.types.Panel):
    bl_label = "Bone Map"
    bl_parent_id = "KINETIQ_PT_character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature, view = self.layout, find_armature(context), context.scene.kinetiq_bone_map_view
        assert armature is not None
        row = layout.row(align=True)
        row.operator("kinetiq.detect_bone_map", icon="VIEWZOOM")
        row.operator("kinetiq.import_bone_map", text="", icon="IMPORT")
        row.operator("kinetiq.export_bone_map", text="", icon="EXPORT")
        row.operator("kinetiq.clear_bone_map", text="", icon="X")
        try:
            bone_map = saved_map(armature)
        except KinetiqError as error:
            draw_paragraph(layout, context, str(error), "ERROR")
            return
        if bone_map is None:
            draw_paragraph(layout, context, "Bones are found automatically. Detect them to see or correct the map.")
            return
        if not has_own_map(armature):
            draw_paragraph(layout, context, "This is the studio's map. A change gives this rig its own.", "COMMUNITY")
        layout.row().prop(view, "table", expand=True)
        if view.table != "ik":
            layout.row().prop(view, "part", expand=True)
        if hint := HINTS.get(view.table):
            draw_paragraph(layout, context, hint)
        for title, roles in PARTS["Body" if view.table == "ik" else view.part].items():
            if shown := [role for role in roles if view.table != "ik" or role in IK_LABELS]:
                column = layout.column(align=True)
                column.enabled = is_editable(armature)
                column.label(text=title)
                _draw_rows(column, view, armature, bone_map, shown)


def _draw_rows(
    column: bpy.types.UILayout, view: Any, armature: bpy.types.Object, bone_map: "BoneMap", roles: list[str]
) -> None:
    uses = Counter(bone_map.bones.values())
    for role in roles:
        split = column.split(factor=LABEL_SHARE, align=True)
        split.active = view.table == "bones" or role in bone_map.bones
        words = role_label(role).removeprefix("left ").removeprefix("right ").title()
        label = IK_LABELS[role] if view.table == "ik" else words
        if view.table == "adjustments":
            split.label(text=label)
            split.row(align=True).prop(view, f"adjustments_{role}", text="")
            continue
        name = getattr(bone_map, view.table).get(role)
        is_wrong_role = view.table == "bones" and (uses[name] > 1 if name else role in REQUIRED_ROLES)
        split.alert = is_wrong_role or (name is not None and name not in armature.data.bones)
        split.label(text=label, icon="ERROR" if split.alert else "NONE")
        split.prop_search(view, f"{view.table}_{role}", armature.data, "bones", text="")


classes = (KINETIQ_PG_bone_map, KINETIQ_PT_bone_map)


def register() -> None:
    # On the scene, since edits to the window manager's properties make no undo step.
    bpy.types.Scene.kinetiq_bone_map_view = PointerProperty(type=KINETIQ_PG_bone_map)


def unregister() -> None:
    del bpy.types.Scene.kinetiq_bone_map_view
