"""A changed clip as a changed copy of the action that it was read from."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

import bpy
import numpy as np

from ...jobs.steps import Progress, Steps, sliced
from ...motion import quat
from ...motion.arrays import Array, dot, length
from ...motion.clip import Clip
from ..metadata import refinement
from ..rig.bones import Basis
from ..rig.controls import Follow
from ..rig.read import Rig
from ..scene.temp_data import draft
from ..scene.transforms import invert
from ..session.processes import unchanged_action
from .assign import OBJECT_TRANSFORMS, TRANSFORMS, action_name, object_holds, play
from .bake_controls import astray, basis_against, carried, control_bones, rehearsal, rest_targets, solve
from .channels import bone_channels, bone_path, rotation_property, rotation_values
from .chunks import in_parts
from .fcurves import Channel, FCurves
from .read import SampledAction
from .splice import cycle_of, is_plain, patch, set_cycle, values_at
from .unkeyed import remember_unkeyed

_UNCHANGED = 2e-5
"""Radians, or a share of the character's height."""
_RESCALED = 5e-4
_NEW_PATH = 0.1
"""Hips that end up further than this share of the height from where they were have been given another path."""


@sliced
def write_take(
    context: bpy.types.Context, armature: bpy.types.Object, take: SampledAction, clip: Clip, name: str
) -> Steps[tuple[bpy.types.Action, list[str]]]:
    """Play a `revised_copy`, and keep the original. Returns it, and any warnings."""
    curves, warnings = yield from revised_copy(context, armature, take, clip, name)
    return curves.action, warnings + play(armature, curves)


def revised_copy(
    context: bpy.types.Context, armature: bpy.types.Object, take: SampledAction, clip: Clip, name: str
) -> Steps[tuple[FCurves, list[str]]]:
    """A copy of the take's action that has this clip in it and a blank record, and any warnings.

    With a clip of the same length, only the properties and frames that differ are keyed. Otherwise the body's
    curves are written anew from the take's first frame. Either way all other curves are carried over.
    """
    rig, source = take.rig, FCurves.of(unchanged_action(context, armature, take), armature)
    frames, placement = take.first_frame + np.arange(clip.frames), take.to_engine @ np.array(armature.matrix_world)
    holds = object_holds(armature, frames)
    change: Callable[[FCurves, Basis], Steps[None]]
    yield Progress("Keying")

    def write(basis: Basis) -> Steps[FCurves]:
        curves = source.copy(action_name(name))
        with draft(curves.action):
            refinement.forget(curves.action)
            yield Progress("Keying", 1.0)
            yield from change(curves, basis)
        return curves

    if _can_patch(take, clip):
        rig.check_names(armature)
        scales, known = _keyed_scales(source, armature, take), take.samples.poses
        placement, posed = take.to_engine @ take.samples.worlds, known[:, control_bones(rig)]
        moves = yield from rig.to_moves(clip, placement)
        new = yield from carried(rig, moves)
        old = yield from carried(rig, (yield from rig.to_moves(take.clip, placement)))
        targets = yield from in_parts(len(new), new.shape[1], lambda part: new[part] @ invert(old[part]) @ posed[part])
        change = partial(_patch_bones, take, replace((yield from basis_against(rig, posed, known)), scales=scales))
    else:
        scales, known, moves = None, rig.bones.rest[None], (yield from rig.to_moves(clip, placement))
        targets, change = (yield from rest_targets(rig, moves)), partial(_rewrite_body, rig, frames, holds)
    with rehearsal(context, armature, rig, frames, write) as rehearse:
        basis, poses = yield from solve(rig, targets, known, rehearse, scales)
    warnings = astray(rig, moves, poses)
    revised = yield from write(basis)
    with draft(revised.action):
        yield None
        unchanged_action(context, armature, take)
        remember_unkeyed(armature, source, revised)
    return revised, warnings


def _can_patch(take: SampledAction, clip: Clip) -> bool:
    """A new path replaces travel that was keyed on the object, as bones that cancel it would be no use in a game."""
    if clip.frames != take.clip.frames:
        return False
    object_moves = np.ptp(take.samples.worlds, axis=0).max() > _UNCHANGED
    return not (object_moves and length(clip.root - take.clip.root).max() > _NEW_PATH * take.rig.height)


def _keyed_scales(curves: FCurves, armature: bpy.types.Object, take: SampledAction) -> Array:
    """(frames, controls): the scale along the first control of each IK chain, and that which the others are given."""
    scales = np.ones((take.clip.frames, len(take.rig.controls)))
    scales[:, control_bones(take.rig) == take.rig.joints[0]] = take.rig.root_scale
    along = {curve.data_path: curve for curve in curves.all() if curve.array_index == 1}
    for column, control in enumerate(take.rig.controls):
        if control.follow is Follow.BEND:
            name = take.rig.bones.names[control.bone]
            curve = along.get(f"{bone_path(name)}.scale")
            scales[:, column] = values_at(curve, take.frames) if curve else armature.pose.bones[name].scale.y
    return scales


def _patch_bones(take: SampledAction, before: Basis, curves: FCurves, after: Basis) -> Steps[None]:
    rig = take.rig
    turns = quat.angle(quat.multiply(quat.inverse(before.rotations), after.rotations))
    shifts = length(after.locations - before.locations) * rig.share_of_height
    yield None
    existing = {(curve.data_path, curve.array_index): curve for curve in curves.all()}
    cycles = {key: modes for key, curve in existing.items() if (modes := cycle_of(curve))}
    for column, bone in enumerate(after.bones):
        name, mode = rig.bones.names[bone], rig.bones.rotation_modes[bone]
        for attribute, changed in (
            ("location", shifts[:, column] > _UNCHANGED),
            (rotation_property(mode), turns[:, column] > _UNCHANGED),
            ("scale", np.abs(after.scales - before.scales)[:, column] > _RESCALED),
        ):
            if not changed.any():
                continue
            yield None
            if attribute == "location":
                values = after.locations[:, column]
            elif attribute == "scale":
                values = np.repeat(after.scales[:, [column]], 3, axis=1)
            else:
                values = rotation_values(after.rotations[:, [column]], mode)[:, 0]
            path = f"{bone_path(name)}.{attribute}"
            components = [existing.get((path, index)) for index in range(values.shape[1])]
            if all(curve and is_plain(curve) for curve in components):
                if attribute.startswith("rotation") and turns[:, column].max() < np.pi / 2:
                    values = _spelled_like(values, components, take.frames, mode)
                for curve, component in zip(components, values.T, strict=True):
                    patch(curve, take.frames, component, changed)
            else:
                for curve in filter(None, components):
                    curves.remove(curve)
                yield from curves.add([Channel(path, name, take.frames, values)])
    # Past the action's end, a leg that was keyed anew must not freeze while the rest of the body repeats.
    for curve in curves.all() if cycles else ():
        key = curve.data_path, curve.array_index
        if not curve.modifiers and (key in cycles or key not in existing):
            set_cycle(curve, cycles.get(key))
            yield None


def _spelled_like(values: Array, components: list[bpy.types.FCurve], frames: Array, mode: str) -> Array:
    """Of the values that mean the same rotations, those nearest to the old curves, so that old and new keys join."""
    old = np.column_stack([values_at(curve, frames) for curve in components])
    if mode == "QUATERNION":
        return values * np.where(dot(values, old) < 0, -1.0, 1.0)[:, None]
    if mode == "AXIS_ANGLE":
        twins, angles = -values, np.array([True, False, False, False])
    else:
        twins, angles = np.where(np.arange(3) == "XYZ".index(mode[1]), -values, values) + np.pi, np.ones(3, bool)
    spellings = np.stack([values, twins])
    spellings += 2 * np.pi * np.round((old - spellings) / (2 * np.pi)) * angles
    return spellings[np.abs(spellings - old).sum(axis=-1).argmin(axis=0), np.arange(len(frames))]


def _rewrite_body(rig: Rig, frames: Array, holds: list[Channel], curves: FCurves, basis: Basis) -> Steps[None]:
    bones, roles = rig.bones, rig.skeleton.roles
    # The clip does not hold a control rig's face, nor the scale that shows or hides a prop.
    neck = rig.skeleton.rest[roles.get("neck", roles.get("head", roles["hips"])), 1] if "head" in roles else np.inf
    held = rig.held[bones.heads[rig.held] @ rig.upright[1, :3] + rig.upright[1, 3] <= neck]
    scaled = {f"{bone_path(bones.names[leaf])}.scale" for leaf in np.setdiff1d(np.arange(len(bones)), bones.parents)}
    body = np.union1d(held, basis.bones)
    replaced = {f"{bone_path(bones.names[bone])}.{attribute}" for bone in body for attribute in TRANSFORMS}
    for curve in curves.all():
        if curve.data_path in OBJECT_TRANSFORMS or (curve.data_path in replaced and curve.data_path not in scaled):
            curves.remove(curve)
            yield None
    channels = (channel for channel in bone_channels(bones, basis, held, frames) if channel.path not in scaled)
    yield from curves.add(chain(holds, channels))
    if curves.action.use_frame_range:
        curves.action.frame_range = frames[0], frames[-1]
