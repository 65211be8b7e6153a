"""An edit as an NLA layer that Combine blends over the original: influence 0 plays the original, and 1 the edit."""

from collections.abc import Iterator
from contextlib import ExitStack

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.steps import Steps, complete
from ...motion import quat
from ...motion.arrays import Array, length, unit
from ...motion.clip import Clip
from ...motion.curves import Kind, of_kind
from ..scene.temp_data import discard, draft, hold
from .assign import worn_by
from .channels import channel, nearest_equivalent
from .edited_copy import revised_copy
from .fcurves import Channel, FCurves, group_of, rest_value
from .flatten import value_of
from .layers import add_layer, mark_layer, repeat_until
from .nla import all_strips, push_down, unmuted_curves
from .original import check_unchanged, curves_of
from .read import SampledAction
from .splice import cycle_of, set_cycle, values_at
from .stored_holds import show_holds, store, stored

_UNCHANGED, _NO_TURN = 1e-6, 1e-3
_SHAPES = "A layer holds no shape keys, so they keep their old timing. Retime without Add as Layer to move them too."


def check_layerable(armature: bpy.types.Object) -> None:
    """A layer goes on top of the whole stack, which must therefore be what plays."""
    if not (data := armature.animation_data):
        return
    if data.use_tweak_mode:
        raise KinetiqError("No layer can be added in Tweak Mode. Press Tab in the NLA editor to leave it.")
    if solo := next((track for track in data.nla_tracks if track.is_solo), None):
        raise KinetiqError(f"The solo track '{solo.name}' would hide a new layer. Turn off its star in the NLA editor.")
    if not data.use_nla and any(all_strips(data)):
        raise KinetiqError("The NLA stack is turned off, and would hide a new layer. Turn it on in the NLA editor.")


def write_layer(
    context: bpy.types.Context, armature: bpy.types.Object, sampled: SampledAction, clip: Clip, name: str, label: str
) -> Steps[tuple[bpy.types.Action, list[str]]]:
    """Push down what was sampled, and add a track, `label`, that makes it play as the clip. Gives warnings too."""
    with ExitStack() as scratch:
        edited, warnings = yield from revised_copy(context, armature, sampled, clip, ".Kinetiq Edit", with_shapes=False)
        scratch.callback(discard, hold(edited.action))
        original = yield from curves_of(armature, sampled, scratch)
        frames = sampled.first_frame + np.arange(max(clip.frames, sampled.clip.frames))
        changes, holds = list[Channel](), list[Channel]()
        for change, held in _differences(armature, original, edited, frames, sampled.clip.frames, clip.frames):
            changes, holds = changes + change, holds + held
            yield None
        if not changes:
            raise KinetiqError("Nothing changes, so there is no layer to add.")
        layer = FCurves.new(name, armature)
        with draft(layer.action):
            yield from layer.add(changes)
            layer.cover(frames[0], frames[-1])
            layer.action.use_cyclic = original.action.use_cyclic
            repeats = clip.frames == sampled.clip.frames and any(map(_cycles, unmuted_curves(armature)))
            for curve in layer.all() if repeats else ():
                set_cycle(curve, None)
            last = int(frames[clip.frames - 1]) if clip.frames < sampled.clip.frames else None
            mark_layer(layer.action, last, repeats)
            store(layer.action, stored(edited.action))
            check_unchanged(context, armature, sampled)
            check_layerable(armature)
    _stack(armature, layer, holds, label, context.scene.frame_end if repeats else None)
    show_holds(context.scene, armature, layer.action)
    morphs = of_kind(sampled.clip.curves, Kind.MORPH).items()
    is_retimed = any(not np.array_equal(clip.curves.get(key, old).values, old.values) for key, old in morphs)
    return layer.action, warnings + [_SHAPES] * is_retimed


def _cycles(curves: FCurves) -> bool:
    return any(map(cycle_of, curves.all()))


def _stack(armature: bpy.types.Object, layer: FCurves, holds: list[Channel], label: str, until: int | None) -> None:
    """Clothes that play the character's action get the same layers. Cycles modifiers go on `until` that frame."""
    base = FCurves.new(f"{layer.action.name} unkeyed", armature) if holds else None
    if base:
        complete(base.add(holds))
        mark_layer(base.action)
    for owner in (armature, *(each for each in worn_by(armature) if each.animation_data)):
        if (active := FCurves.used_by(owner.animation_data)) and active.all():
            pushed = push_down(owner)
            if until and _cycles(active):
                repeat_until(pushed, until)
        if base:
            add_layer(owner, base, "Unkeyed Pose", "REPLACE")
        strip = add_layer(owner, layer, label, "COMBINE")
        if until:
            repeat_until(strip, until)


def _differences(
    armature: bpy.types.Object, original: FCurves, edited: FCurves, frames: Array, old_count: int, new_count: int
) -> Iterator[tuple[list[Channel], list[Channel]]]:
    """For each property, its keys in the layer if it changes, and a key that holds it if the original has none.

    Blender takes an unkeyed property under a strip to be at its default, and leaves it posed once that is muted.
    """
    old_curves = original.by_path()
    for path, curves in edited.by_path().items():
        if (now := value_of(armature, path)) is None:
            continue
        keyed = {index: curve for index, curve in old_curves.get(path, {}).items() if not curve.mute}
        old = _played(keyed, now, np.minimum(frames, frames[old_count - 1]))
        new = _played(curves, now, np.minimum(frames, frames[new_count - 1]))
        if np.abs(new - old).max() < _UNCHANGED:
            yield [], []
            continue
        change = channel(path, group_of(path), frames, _combining(armature, path, old, new))
        yield [change], [channel(path, group_of(path), frames, old)] * (len(keyed) < len(now))


def _played(curves: dict[int, bpy.types.FCurve], now: Array, frames: Array) -> Array:
    values = np.tile(now.astype(float), (len(frames), 1))
    for index, curve in curves.items():
        if index < len(now) and not curve.mute:
            values[:, index] = values_at(curve, frames)
    return values


def _combining(armature: bpy.types.Object, path: str, old: Array, new: Array) -> Array:
    """The values with which Combine turns old into new: it multiplies quaternions and scales, and adds the rest."""
    holder, _, attribute = path.rpartition(".")
    if attribute.endswith("rotation_quaternion"):
        old, new = (unit(np.roll(each, -1, axis=1)) for each in (old, new))
        turn = quat.multiply(quat.inverse(old), new)
        return np.roll(turn * np.where(turn[:, 3:] < 0, -1, 1), 1, axis=1)
    if attribute in ("scale", "delta_scale"):
        return np.divide(new, old, out=np.ones_like(new), where=(old != 0) & (old * new >= 0))
    if attribute == "rotation_axis_angle":
        new = _weighted_axes(new, old)
    elif attribute == "rotation_euler":
        mode = (armature.path_resolve(holder) if holder else armature).rotation_mode
        new = new if mode in ("QUATERNION", "AXIS_ANGLE") else nearest_equivalent(new, old, mode)
    return _default_of(armature, path, old.shape[1]) + new - old


def _weighted_axes(new: Array, old: Array) -> Array:
    """Blender blends an axis apart from its angle, then normalises it. Its length lets the larger turn count more."""
    new = nearest_equivalent(np.c_[new[:, 0], unit(new[:, 1:])], np.c_[old[:, 0], unit(old[:, 1:])], "AXIS_ANGLE")
    weights = length(old[:, 1:]) * (np.abs(new[:, 0]) + _NO_TURN) / (np.abs(old[:, 0]) + _NO_TURN)
    return np.c_[new[:, 0], new[:, 1:] * np.maximum(weights, _NO_TURN)[:, None]]


def _default_of(armature: bpy.types.Object, path: str, size: int) -> Array:
    """What Combine takes for no change in a property that it adds."""
    if rest_value(path) or path.endswith("rotation_axis_angle"):
        return np.zeros(size)
    if path.endswith('"]'):
        holder, _, name = path.removesuffix('"]').rpartition('["')
        owner = armature.path_resolve(holder) if holder else armature
        default = owner.id_properties_ui(bpy.utils.unescape_identifier(name)).as_dict().get("default", 0)
    else:
        holder, _, name = path.rpartition(".")
        declared = (armature.path_resolve(holder) if holder else armature).bl_rna.properties[name]
        default = declared.default_array[:] if getattr(declared, "is_array", False) else declared.default
    return np.resize(np.array(default, float), size)
