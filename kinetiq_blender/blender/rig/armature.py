"""Finding the armature to work on, and whether it can be worked on."""

import bpy

from ...errors import KinetiqError
from .bound_meshes import deforming_armature


def find_armature(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active armature, or the one that the active object is moved by, is a cue for, or carries."""
    active = context.view_layer.objects.active
    if not active or active.type == "ARMATURE":
        return active
    if active.type == "MESH" and (skinned_to := deforming_armature(active)):
        return skinned_to
    if directed := _directed_by(context.scene, active):
        return directed
    ancestor = active.parent
    while ancestor and ancestor.type != "ARMATURE":
        ancestor = ancestor.parent
    if ancestor:
        return ancestor
    below = [child for child in active.children_recursive if child.type == "ARMATURE"] if active.type == "EMPTY" else []
    return below[0] if len(below) == 1 else None


def _directed_by(scene: bpy.types.Scene, handle: bpy.types.Object) -> bpy.types.Object | None:
    cues = scene.kinetiq.cues if hasattr(scene, "kinetiq") else ()
    characters = (cue.character for cue in cues if cue.object == handle and cue.character)
    return next((each for each in characters if scene.objects.get(each.name) == each), None)


def active_armature(context: bpy.types.Context) -> bpy.types.Object:
    if armature := find_armature(context):
        return armature
    active = context.view_layer.objects.active
    if active and active.instance_collection:
        raise KinetiqError(
            f"'{active.name}' is a collection instance. Use Object > Library Override > Make, then select its armature."
        )
    if selected := next((each for each in context.view_layer.objects.selected if each.type == "ARMATURE"), None):
        raise KinetiqError(f"'{selected.name}' is selected, but is not the active object. Click it, and try again.")
    raise KinetiqError("No armature is selected. Select your character, or press Add Mannequin.")


def selected_beside(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.Object]:
    """The selected objects that are no part of the character."""
    return [each for each in context.selected_objects if armature not in (each, each.find_armature())]


def selected_partner(context: bpy.types.Context, armature: bpy.types.Object | None) -> bpy.types.Object | None:
    """The other of two characters that are selected, each by its armature or by a mesh."""
    selected = {
        deforming_armature(each) if each.type == "MESH" else each for each in context.view_layer.objects.selected
    }
    if not armature or armature not in selected:
        return None
    own = armature, armature.parent, *armature.children
    others = [each for each in selected if each and each.type == "ARMATURE" and each not in own]
    return others[0] if len(others) == 1 else None


def check_mode(context: bpy.types.Context, armature: bpy.types.Object | None = None) -> None:
    if context.mode.startswith("EDIT") or (armature and armature.data.is_editmode):
        raise KinetiqError("Kinetiq cannot work in Edit Mode. Press Tab to leave it, and try again.")


def check_readable(context: bpy.types.Context, armature: bpy.types.Object) -> None:
    import numpy as np  # the panels use this module, and must not load it

    check_mode(context, armature)
    if armature.data.pose_position == "REST":
        raise KinetiqError(
            f"'{armature.name}' is shown in Rest Position, where no action plays. "
            "Choose Pose Position in its Armature properties."
        )
    context.view_layer.update()
    world = np.array(armature.matrix_world)
    if not np.isfinite(world).all() or np.linalg.matrix_rank(world[:3, :3]) < 3:
        raise KinetiqError(
            f"'{armature.name}' has a scale of zero, or a transform that is not a number. Repair it in the Item tab."
        )


def is_editable(armature: bpy.types.Object) -> bool:
    return not (armature.library or (armature.override_library and armature.override_library.is_system_override))


def check_editable(armature: bpy.types.Object) -> None:
    if not is_editable(armature):
        raise KinetiqError(
            f"'{armature.name}' is linked from another file and cannot be changed. "
            "Use Object > Library Override > Make on it, and try again."
        )


def check_writable(context: bpy.types.Context, armature: bpy.types.Object) -> None:
    check_editable(armature)
    check_readable(context, armature)


def still_there(context: bpy.types.Context, session_uid: int) -> bpy.types.Object:
    """While a job waits, the animator may rename or delete the rig, or press undo."""
    armature = next((each for each in context.scene.objects if each.session_uid == session_uid), None)
    if armature is None:
        raise KinetiqError("The character is no longer in this scene. Select one and try again.")
    return armature
