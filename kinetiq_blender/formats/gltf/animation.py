"""Between a document's keyed channels and clips."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...motion import quat
from ...motion.arrays import Array, unit
from ...motion.clip import Clip
from ...motion.kinematics import Pose, clip_from_world, world_pose
from ..reading import check_size
from .document import Document, Json
from .nodes import Transforms, mirror_signs, read_transforms
from .rig import Rig

_USUAL_RATES = (30, 24, 25, 60, 50, 48, 120, 100, 30000 / 1001, 24000 / 1001, 60000 / 1001)
_BAKED_RATES = (10, 250)  # evenly spaced keys outside this range are not a frame rate
_ON_FRAME = 0.02  # how far, in frames, a rounded key time may be from its frame
_UNCHANGED_M = 1e-5


class Channel(NamedTuple):
    """One property of one node. A cubic spline's values are (keys, 3, width): in-tangent, value, out-tangent."""

    node: int
    path: str
    times: Array
    values: Array
    interpolation: str = "LINEAR"

    def sample(self, at: Array) -> Array:
        """Values (len(at), width) at these seconds, held beyond the first and last key."""
        times, cubic = self.times, self.interpolation == "CUBICSPLINE"
        values = self.values[:, 1] if cubic else self.values
        rounding = 4 * np.finfo(np.float32).eps * np.maximum(np.abs(at), 1.0)  # lest a step land a frame late
        before = np.clip(np.searchsorted(times, at + rounding, side="right") - 1, 0, len(times) - 1)
        after = np.minimum(before + 1, len(times) - 1)
        span = (times[after] - times[before])[:, None]
        t = np.clip((at - times[before])[:, None] / np.where(span > 0, span, np.inf), 0.0, 1.0)
        start, end = values[before], values[after]
        if self.interpolation == "STEP":
            sampled = start
        elif cubic:
            slopes = (1 - t) * self.values[before, 2] - t * self.values[after, 0]
            sampled = start + t * t * (3 - 2 * t) * (end - start) + t * (1 - t) * span * slopes
        else:
            sampled = quat.slerp(start, end, t[:, 0]) if self.path == "rotation" else start + t * (end - start)
        return unit(sampled) if self.path == "rotation" else sampled


def read_channels(document: Document, index: int) -> list[Channel]:
    """The channels of an animation that move, turn or scale a node."""
    animation, channels = document.json["animations"][index], []
    for channel in animation["channels"]:
        target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
        if "node" not in target or target["path"] not in Transforms._fields:
            continue
        times, values = document.accessor(sampler["input"])[:, 0], document.accessor(sampler["output"])
        if not len(times) or not np.isfinite(times).all() or (np.diff(times) < 0).any():
            raise ValueError("its keys are not in order of time")
        interpolation = sampler.get("interpolation", "LINEAR")
        shape = (len(times), 3) if interpolation == "CUBICSPLINE" else (len(times),)
        values = values.astype(float).reshape(*shape, 4 if target["path"] == "rotation" else 3)
        channels.append(Channel(target["node"], target["path"], times, values, interpolation))
    return channels


def add_animation(document: Document, name: str, channels: Iterable[Channel]) -> int:
    inputs: dict[bytes, int] = {}
    samplers: list[Json] = []
    targets: list[Json] = []
    for channel in channels:
        key = channel.times.tobytes()
        if key not in inputs:
            inputs[key] = document.add_accessor(channel.times, bounds=True)
        output = document.add_accessor(channel.values.reshape(-1, channel.values.shape[-1]))
        targets.append({"sampler": len(samplers), "target": {"node": channel.node, "path": channel.path}})
        samplers.append({"input": inputs[key], "output": output, "interpolation": channel.interpolation})
    return document.add("animations", {"name": name, "samplers": samplers, "channels": targets})


def frame_rate(times: Array) -> float:
    """The rate whose frames these sorted, distinct key times fall on. glTF does not store one."""
    times, rates = times - times[0], list(_USUAL_RATES)
    if len(times) > 1:
        even = (len(times) - 1) / times[-1]
        if _BAKED_RATES[0] <= round(even) <= _BAKED_RATES[1] and _on_frames(times, even):
            rates = [*sorted([*rates, round(even)], key=lambda rate: abs(rate - even))[:1], round(even, 3)]
    return float(next((rate for rate in rates if _on_frames(times, rate)), rates[0]))


def _on_frames(times: Array, rate: float) -> bool:
    return bool(np.abs(times * rate - np.rint(times * rate)).max() < _ON_FRAME)


def clip_of(rig: Rig, channels: list[Channel]) -> Clip:
    """The bones' motion in the world, from the first key to the last. Nodes above the bones move them too."""
    keys = np.unique(np.concatenate([channel.times for channel in channels]))
    fps, chain = frame_rate(keys), rig.chain
    frames = round((keys[-1] - keys[0]) * fps) + 1
    check_size(frames, len(chain))
    at = keys[0] + np.arange(frames) / fps
    slots = {node: slot for slot, node in enumerate(chain)}
    unkeyed = read_transforms(rig.document.json["nodes"])
    local = Transforms(*(np.tile(values[chain], (frames, 1, 1)) for values in unkeyed))
    for channel in channels:
        if channel.node in slots:
            getattr(local, channel.path)[:, slots[channel.node]] = channel.sample(at)
    bones = [slots[node] for node in rig.bones]
    rest_axes = rig.tree.to_world(rig.rest.axes())[list(rig.bones)]
    axes = rig.tree.to_world(local._replace(scale=rig.rest.scale[chain]).axes(), chain)[:, bones]
    positions = rig.tree.to_world(local.matrices(), chain)[..., :3, 3][:, bones]
    return clip_from_world(rig.skeleton, fps, Pose(quat.from_matrix(axes @ rest_axes.swapaxes(1, 2)), positions))


def channels_of(rig: Rig, clip: Clip) -> list[Channel]:
    """Keys that play the clip: every bone's rotation, and the translation of those that leave their place."""
    pose, times = world_pose(clip), np.arange(clip.frames) / clip.fps
    rest_world, rest_axes = rig.tree.to_world(rig.rest.matrices()), rig.tree.to_world(rig.rest.axes())
    unkeyed = read_transforms(rig.document.json["nodes"])
    # The matrices and axes of each node that may be a bone's parent. Those that are not bones stand still.
    spaces = {-1: (np.eye(4), np.eye(3))} | {node: (rest_world[node], rest_axes[node]) for node in rig.chain}
    channels = []
    for joint, node in enumerate(rig.bones):
        parent, parent_axes = spaces[rig.tree.parents[node]]
        axes = quat.to_matrix(pose.rotations[:, joint]) @ rest_axes[node]
        rotation = quat.from_matrix(parent_axes.swapaxes(-1, -2) @ axes * mirror_signs(rig.rest.scale[node]))
        offset = pose.positions[:, joint] - parent[..., :3, 3]
        translation = (_inverse(parent[..., :3, :3]) @ offset[..., None])[..., 0]
        spaces[node] = (parent @ Transforms(translation, rotation, rig.rest.scale[node]).matrices(), axes)
        channels.append(Channel(node, "rotation", times, quat.unroll(rotation)))
        moved = parent[..., :3, :3] @ (translation - unkeyed.translation[node])[..., None]
        if joint == 0 or np.abs(moved).max() > _UNCHANGED_M:
            channels.append(Channel(node, "translation", times, translation))
    return channels


def _inverse(matrices: Array) -> Array:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:  # a bone scaled to nothing, to hide what it carries
        return np.linalg.pinv(matrices)
