"""Blender's FBX reader: what its importer makes of a file, handed to the engine as a plain scene.

Where that importer cannot read a file, as with ASCII before Blender 4.5, the bundled ufbx does. So it does for jobs
that are started from the interface; see `source.on_file`.
"""

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...errors import KinetiqError
from ...formats.conventions import direction
from ...formats.fbx.child import parser_in_child
from ...formats.fbx.reader import reader_with
from ...formats.fbx.scene import CREATOR, FbxAnimStack, Mesh, Node, Scene, Skin, Track
from ...formats.gltf.nodes import decompose
from ...formats.reading import Reader
from ...motion import quat
from ...motion.arrays import Array
from ...motion.surface import Body
from ..action.fcurves import FCurves
from ..action.read import whole_frames
from ..rig.bones import Bones, read_bones
from ..rig.skinned_mesh import read_body
from ..scene.temp_scene import open_stage
from ..scene.timeline import scene_fps
from ..scene.transforms import compose, invert
from ..scene.units import world_to_file
from ..session.backend import BOOTSTRAP, python_command
from ..session.libraries import has_library
from .importing import Imported, ImporterError, imported_fbx

_HEAD_BYTES = 1 << 18
_AXES = ("CoordAxis", "UpAxis", "FrontAxis")
_M_PER_CM = 0.01


def _read(method: str, data: bytes, *arguments: Any) -> Any:
    try:
        with imported_fbx(bpy.context, data) as imported:
            scene = _scene_of(bpy.context, imported, data[:_HEAD_BYTES])
            return getattr(reader_with(lambda _: scene), method)(data, *arguments)
    except ImporterError as refusal:
        if not (command := ufbx_command()):
            raise KinetiqError(str(refusal)) from refusal
    return getattr(reader_with(parser_in_child(command)), method)(data, *arguments)


READER = Reader(partial(_read, "motion"), partial(_read, "character"), partial(_read, "actions"))


def ufbx_command() -> list[str] | None:
    script = BOOTSTRAP.with_name("fbx") / "dump.py"
    command = [str(script) if word == str(BOOTSTRAP) else word for word in python_command()]
    return command if script.is_file() and has_library("ufbx") else None


def _scene_of(context: bpy.types.Context, imported: Imported, head: bytes) -> Scene:
    """Back in the file's own unit and axes, so that these are reported and overridden as in every other host."""
    blocks = imported.blocks
    rigs = [block for block in blocks if isinstance(block, bpy.types.Object) and block.type == "ARMATURE"]
    if not (rigs := [rig for rig in rigs if rig.data.bones]):
        raise ImporterError("It has no skeleton. Export it with its bones.")
    armature = max(rigs, key=lambda rig: (bool(FCurves.used_by(rig.animation_data)), len(rig.data.bones)))
    context.view_layer.update()
    unit_m, axes = _M_PER_CM * (_setting(head, "UnitScaleFactor") or 1.0), _axes(head)
    to_stored = compose(np.array([direction(axis) for axis in axes]).T / unit_m, np.zeros(3))
    to_stored = to_stored @ world_to_file(context.scene)
    bones = read_bones(armature)
    holder = to_stored @ np.array(armature.matrix_world)
    rest = decompose(_locals(bones, holder, bones.rest))
    nodes = [
        Node(name, parent, rest.translation[node], rest.rotation[node], rest.scale[node], is_bone=node > 0)
        for node, (name, parent) in enumerate(zip((armature.name, *bones.names), (-1, *bones.parents + 1), strict=True))
    ]
    body = read_body(context, armature, bones)
    actions = [block for block in blocks if isinstance(block, bpy.types.Action)]
    takes = [
        FbxAnimStack(
            name,
            range(len(nodes)),
            partial(_tracks, context, armature, bones, to_stored, imported.frame_step, curves, play_carriers),
        )
        for name, curves, play_carriers in _takes(armature, actions)
    ]
    notes = [f"It holds several armatures; took '{armature.name}'."] if len(rigs) > 1 else []
    animated = (each for each in blocks if isinstance(each, bpy.types.Object) and FCurves.used_by(each.animation_data))
    if others := [each.name for each in animated if each not in rigs and armature not in each.children_recursive]:
        notes.append(f"Left out the animation of {len(others)} objects that move no bone, such as {others[0]}.")
    scene = Scene(nodes, [_mesh(body, bones)] if body else [], (), takes, unit_m, axes, scene_fps(context.scene), notes)
    return replace(scene, creator=CREATOR) if re.search(rb"Creator.{1,8}" + CREATOR.encode(), head, re.S) else scene


def _setting(head: bytes, name: str) -> float | None:
    """A number among the file's global settings, which the importer applies but does not tell."""
    key = name.encode()
    binary = b"S" + struct.pack("<I", len(key)) + key
    if found := re.search(re.escape(binary) + rb"(?:S.\0\0\0\w*){2,3}?([ID])(.{8})", head, re.S):
        return struct.unpack_from("<i" if found[1] == b"I" else "<d", found[2])[0]
    found = re.search(b'"' + key + rb'"(?:\s*,\s*"[^"]*")+\s*,\s*(-?\d+(?:\.\d*)?(?:e[-+]?\d+)?)', head, re.I)
    return float(found[1]) if found else None


def _axes(head: bytes) -> tuple[str, ...]:
    numbers = [_setting(head, name) for name in _AXES]
    if set(numbers) != {0, 1, 2}:
        return "+x", "+y", "+z"
    signs = ("-" if _setting(head, f"{name}Sign") == -1 else "+" for name in _AXES)
    return tuple(sign + "xyz"[int(number or 0)] for sign, number in zip(signs, numbers, strict=True))


def _locals(bones: Bones, holder: Array, poses: Array) -> Array:
    """Matrices (..., 1 + bones, 4, 4) of the object, and of each bone relative to its parent."""
    parents = np.where((bones.parents < 0)[:, None, None], np.eye(4), poses[..., bones.parents, :, :])
    return np.concatenate([holder[..., None, :, :], invert(parents) @ poses], axis=-3)


def _mesh(body: Body, bones: Bones) -> Mesh:
    vertices, columns = np.nonzero(body.weights)
    binds = invert(bones.rest).swapaxes(1, 2)
    skin = Skin(
        np.arange(len(bones)) + 1, binds, vertices, body.joints[vertices, columns], body.weights[vertices, columns]
    )
    return Mesh(0, body.vertices, body.triangles, skin=skin)


def _takes(
    armature: bpy.types.Object, actions: Sequence[bpy.types.Action]
) -> Sequence[tuple[str, FCurves, Callable[[], None]]]:
    """The one that plays comes first. Blender's add-on names an action "object|take", or "object|take|layer"."""
    assigned = armature.animation_data and armature.animation_data.action
    takes = []
    for action in sorted(actions, key=lambda each: each != assigned):
        curves = FCurves.of(action, armature)
        if curves.moves_bones() or action == assigned:
            take = re.sub(r"\.\d{3}$", "", action.name)
            take = take.removeprefix(re.sub(r"\.\d{3}$", "", armature.name) + "|").removeprefix(f"{armature.name}|")
            name = re.sub(r"\|[^|]*(Layer ?\d*|BaseAnimation)$", "", take)
            takes.append((name, curves, partial(_play_carriers, armature, actions, action, take)))
    return takes


def _play_carriers(
    armature: bpy.types.Object, actions: Sequence[bpy.types.Action], action: bpy.types.Action, take: str
) -> None:
    """The objects above the armature have their part in each take, in actions or slots of their own."""
    carrier = armature
    while carrier := carrier.parent:
        if data := carrier.animation_data:
            slot = getattr(action, "slots", {}).get(f"OB{carrier.name}")
            own = next((each for each in actions if each.name.startswith(f"{carrier.name}|{take}")), None)
            if slot or own:
                (FCurves(action, slot.handle) if slot else FCurves.of(own, carrier)).assign_to(data)


def _tracks(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    bones: Bones,
    to_stored: Array,
    step: float,
    curves: FCurves,
    play_carriers: Callable[[], None],
) -> list[Track]:
    play_carriers()
    first, last = curves.action.frame_range
    frames = first + step * np.array(whole_frames(armature, 0, (last - first) / step))
    with open_stage(context.scene) as stage:
        samples = stage.play(stage.add_playing(armature, curves), frames)
    keys = decompose(_locals(bones, to_stored @ samples.worlds, samples.poses))
    keys, times = keys._replace(rotation=quat.unroll(keys.rotation)), np.arange(len(frames)) / scene_fps(context.scene)
    return [
        Track(node, path, times, values[:, node])
        for path, values in keys._asdict().items()
        for node in range(1 + len(bones))
    ]
