"""An action's F-curves, the same way with slots (Blender 4.4 and later) and without."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...jobs.steps import Steps
from ...motion.arrays import Array

HAS_SLOTS = bpy.app.version >= (4, 4)
TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
OBJECT_TRANSFORMS = (*TRANSFORMS, "delta_location", "delta_rotation_quaternion", "delta_rotation_euler", "delta_scale")
ON_A_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)')
"""An F-curve's path, as the bone's escaped name and the rest."""
_AT_REST = dict(zip(TRANSFORMS, ((0, 0, 0), (1, 0, 0, 0), (0, 0, 0), (0, 0, 1, 0), (1, 1, 1)), strict=True))


class Channel(NamedTuple):
    """Keys for one property: `values` is (keys, components), at the action's frames `frames`."""

    path: str
    group: str
    frames: Array
    values: Array


class FCurves:
    """The curves with which an action animates one object, or one mesh's shape keys."""

    def __init__(self, action: bpy.types.Action, slot_handle: int = 0) -> None:
        self.action = action
        self.slot: Any = (
            next((slot for slot in action.slots if slot.handle == slot_handle), None) if HAS_SLOTS else None
        )

    @classmethod
    def new(cls, name: str, owner: bpy.types.ID) -> "FCurves":
        action = bpy.data.actions.new(name)
        if not HAS_SLOTS:
            action.id_root = owner.id_type
            return cls(action)
        # Blender finds a slot by its name when the user switches actions, so reuse the name it last saw.
        last_used = owner.animation_data.last_slot_identifier[len("OB") :] if owner.animation_data else ""
        slot = action.slots.new(owner.id_type, last_used or owner.name)
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(slot)
        return cls(action, slot.handle)

    @classmethod
    def used_by(cls, user: Any) -> "FCurves | None":
        """The curves that an object's animation data, or an NLA strip, plays."""
        if not user or not user.action:
            return None
        return cls(user.action, user.action_slot_handle if HAS_SLOTS else 0)

    @classmethod
    def of(cls, action: bpy.types.Action, owner: bpy.types.ID) -> "FCurves":
        """The curves that the owner would play if it were given this action."""
        data = owner.animation_data
        if not HAS_SLOTS or (data and data.action == action and data.action_slot):
            return cls(action, data.action_slot_handle if HAS_SLOTS else 0)
        wanted = (data.last_slot_identifier if data else "", owner.id_type[:2] + owner.name)

        slots = [slot for slot in action.slots if slot.target_id_type in {owner.id_type, "UNSPECIFIED"}]
        choices = (cls(action, slot.handle) for slot in slots)
        return max(choices, key=lambda each: (each.moves_bones(), each.slot.identifier in wanted), default=cls(action))

    def copy(self, name: str) -> "FCurves":
        action = self.action.copy()
        action.name = name
        return FCurves(action, self.slot.handle if self.slot else 0)

    def assign_to(self, user: Any) -> None:
        user.action = self.action
        if self.slot:
            user.action_slot = self.slot

    def all(self) -> list[bpy.types.FCurve]:
        holder = self._holder()
        return list(holder.fcurves) if holder else []

    def by_path(self) -> dict[str, dict[int, bpy.types.FCurve]]:
        """Each property's curves, by component."""
        grouped: dict[str, dict[int, bpy.types.FCurve]] = {}
        for curve in self.all():
            grouped.setdefault(curve.data_path, {})[curve.array_index] = curve
        return grouped

    def cover(self, first: float, last: float, always: bool = False) -> None:
        """Give the action this range. It becomes a manual one only if the keys would give another."""
        if always or tuple(self.action.frame_range) != (first, last):
            self.action.use_frame_range, self.action.frame_range = True, (first, last)

    def moves_bones(self) -> bool:
        holder = self._holder()
        return bool(holder) and any(curve.data_path.startswith("pose.bones") for curve in holder.fcurves)

    def remove(self, curve: bpy.types.FCurve) -> None:
        self._holder().fcurves.remove(curve)

    def add(self, channels: Iterable[Channel], first_index: int = 0) -> Steps[None]:
        """Key properties that have no curves yet. The action must be scratch data."""
        holder = self._holder()
        groups = dict(holder.groups.items())
        for path, group, frames, values in channels:
            if group and group not in groups:
                groups[group] = holder.groups.new(group)
            points = np.empty((values.shape[1], len(frames), 2), np.float32)
            points[..., 0], points[..., 1] = frames, values.T
            for index, keys in enumerate(points, first_index):
                curve = holder.fcurves.new(path, index=index)
                if group:
                    curve.group = groups[group]
                append_keys(curve, keys)
            yield None

    def _holder(self) -> Any:
        """What owns the curves and their groups. None for a slot that has nothing in it."""
        if not HAS_SLOTS:
            return self.action
        bags = (strip.channelbag(self.slot) for layer in self.action.layers for strip in layer.strips)
        return next(bags, None) if self.slot else None


def rest_value(path: str) -> tuple[int, ...] | None:
    """For the path of a bone's transform; None for any other."""
    return _AT_REST.get(path.rpartition("].")[2]) if path.startswith("pose.bones") else None


def is_transform(path: str) -> bool:
    return path in OBJECT_TRANSFORMS or rest_value(path) is not None


def group_of(path: str) -> str:
    """The group in which Blender puts a property's curves, or an empty name."""
    if match := ON_A_BONE.match(path):
        return bpy.utils.unescape_identifier(match[1])
    return "Object Transforms" if path in OBJECT_TRANSFORMS else ""


def append_keys(curve: bpy.types.FCurve, keys: Array) -> None:
    """Give an empty curve its keys (count, 2)."""
    points = curve.keyframe_points
    points.add(len(keys))
    points.foreach_set("co", keys.reshape(-1))
    points.handles_recalc()
