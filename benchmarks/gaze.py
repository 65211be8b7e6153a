"""Look At on every sample character and on Rigify, measured as Blender plays it. Name some to run only those."""

import os
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from kinetiq_backend.cli.characters import read_humanoid

from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.motion.resample import crop

from .blender_rigs import CHARACTERS, FPS, build_rigify, example
from .judging import kinetiq, quietly, require_shared
from .table import at_most, print_table, report

ROOT = Path(__file__).resolve().parents[1]
FRAMES = 3 * FPS
PLAYED = range(1, FRAMES + 1, 3)
TARGETS = 3
EYES = {"rocketbox_male04_biped": ("Bip01 LEye", "Bip01 REye"), "rigify": ("ORG-eye.L", "ORG-eye.R")}
# Blender gives this one an action pose as its rest. This is where its head bone faces in the file's bind pose.
FACING_IN_THE_BONE = {"gdquest_mannequiny": (0.0, -0.002, 1.0)}
ROLES = ("head", "leftUpperLeg", "rightUpperLeg", "leftFoot", "rightFoot")
RIGIFY = dict(zip(ROLES, ("DEF-spine.006", "DEF-thigh.L", "DEF-thigh.R", "DEF-foot.L", "DEF-foot.R"), strict=True))
UP = np.array([0.0, 0.0, 1.0])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Played:
    """Where a rig's bones are on the PLAYED frames, and which way each faces."""

    def __init__(self, rig: bpy.types.Object, bones: dict[str, str], name: str) -> None:
        eyes = EYES.get(name, ())
        names, scene, world = [*bones.values(), *eyes], bpy.context.scene, np.array(rig.matrix_world)
        rest, posed = world @ np.array([rig.data.bones[each].matrix_local for each in names]), []
        for frame in PLAYED:
            scene.frame_set(frame)
            posed.append([rig.matrix_world @ rig.pose.bones[each].matrix for each in names])
        moves, self.places = np.array(posed) @ np.linalg.inv(rest), np.array(posed)[..., :3, 3]
        forward = np.cross(rest[1, :3, 3] - rest[2, :3, 3], UP)
        if name in FACING_IN_THE_BONE:
            forward = rest[0, :3, :3] @ FACING_IN_THE_BONE[name]
        sights = unit(moves[..., :3, :3] @ forward)
        self.height = float(rest[0, 2, 3] - rest[3, 2, 3])
        self.ahead = unit(np.cross(self.places[:, 1] - self.places[:, 2], UP))
        self.feet = self.places[:, 3:5]
        if eyes:
            self.eyes, self.sights = self.places[:, -2:], sights[:, -2:]
        else:
            self.eyes, self.sights = (moves[:, :1] @ (*_middle_of_face(rig, names[0]), 1.0))[..., :3], sights[:, :1]

    def degrees_off(self, points: np.ndarray) -> float:
        return float(np.degrees(np.arccos((self.sights * unit(points[:, None] - self.eyes)).sum(-1).min().clip(max=1))))


def _middle_of_face(rig: bpy.types.Object, head: str) -> np.ndarray:
    """The median of the vertices that the head bone, or one below it, mostly moves."""
    bones = {head, *(bone.name for bone in rig.data.bones[head].children_recursive)}
    rig.data.pose_position, points = "REST", []
    graph = bpy.context.evaluated_depsgraph_get()
    for mesh in (each.evaluated_get(graph) for each in bpy.context.scene.objects if each.find_armature() == rig):
        groups = {group.index for group in mesh.vertex_groups if group.name in bones}
        own = (v for v in mesh.data.vertices if sum(g.weight for g in v.groups if g.group in groups) > 0.5)
        points += [mesh.matrix_world @ vertex.co for vertex in own]
    middle = np.median(points, axis=0) if points else np.array(rig.matrix_world @ rig.pose.bones[head].head)
    rig.data.pose_position = "POSE"
    return middle


def target_path(walk: Played, random: np.random.Generator) -> np.ndarray:
    """It drifts between two bearings from the pelvis, to 80 degrees aside, 35 down and 30 up, at 1.5 to 3 heights."""
    start, end = random.uniform((-80, -35, 1.5), (80, 30, 3), (2, 3))
    yaw, pitch, far = np.linspace(start, end, len(PLAYED)).T[..., None]
    yaw, pitch, ahead = np.radians(yaw), np.radians(pitch), unit(walk.ahead.mean(axis=0))
    level = np.cos(yaw) * ahead + np.sin(yaw) * np.cross(UP, ahead)
    return walk.places[:, 0] + far * walk.height * (np.cos(pitch) * level + np.sin(pitch) * UP)


def in_blender(name: str, bones: dict[str, str], random: np.random.Generator) -> tuple[float, float]:
    """The worst error in degrees, and the furthest that a foot moved in centimetres."""
    rig = max((each for each in bpy.data.objects if each.type == "ARMATURE"), key=lambda each: len(each.data.bones))
    scene = bpy.context.scene
    bpy.context.view_layer.objects.active, scene.render.fps, scene.render.fps_base = rig, FPS, 1.0
    rig.animation_data_clear()
    scene.frame_set(1)
    animate(bpy.context, rig, crop(example("05"), 0, FRAMES), "Walk", raw=True)
    walk, action, worst = Played(rig, bones, name), rig.animation_data.action, []
    for _ in range(TARGETS):
        points, target = target_path(walk, random), bpy.data.objects.new("Target", None)
        scene.collection.objects.link(target)
        for frame, target.location in zip(PLAYED, points, strict=True):
            target.keyframe_insert("location", frame=frame)
        rig.animation_data.action = action
        bpy.ops.kinetiq.look_at(target=target.name)
        looking = Played(rig, bones, name)
        worst.append((looking.degrees_off(points), 100 * np.linalg.norm(looking.feet - walk.feet, axis=-1).max()))
    return tuple(np.max(worst, axis=0))


def on_the_command_line(path: Path, bones: dict[str, str], random: np.random.Generator, folder: Path) -> float:
    """The worst error in degrees, for a fixed place ahead of a generated walk."""
    x, y, z = read_humanoid(path).skeleton.rest.max(axis=0)[1] * random.uniform((-3, 0, 4), (3, 2, 6))
    out, z = folder / "looking.glb", -z if path.suffix == ".vrm" else z
    options = "--character", path, "--seconds", FRAMES / FPS, "--skeleton-only", f"--look-at={x},{y},{z}"
    kinetiq("generate", "a person walks forward", *options, "-o", out)
    rig = load(out)
    return Played(rig, bones, path.stem).degrees_off(np.array([[x, -z, y]]))


def load(path: Path) -> bpy.types.Object:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = FPS
    (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf)(filepath=str(path))
    return max((each for each in bpy.data.objects if each.type == "ARMATURE"), key=lambda each: len(each.data.bones))


def enable_extension(folder: Path) -> None:
    (folder / "kinetiq").symlink_to(ROOT, target_is_directory=True)
    bpy.context.preferences.extensions.repos.new(name="Bench", module="bench", custom_directory=str(folder))
    bpy.ops.preferences.addon_enable(module="bl_ext.bench.kinetiq")


def measure(names: list[str], folder: Path) -> int:
    enable_extension(folder)
    paths = [path for path in sorted(CHARACTERS.rglob("*")) if path.suffix in (".glb", ".gltf", ".vrm", ".fbx")]
    random, rows = np.random.default_rng(16), list[tuple]()
    with quietly():
        for path in (path for path in paths if not names or any(name in path.name for name in names)):
            skeleton = read_humanoid(path).skeleton
            bones = {role: skeleton.names[skeleton.roles[role]] for role in ROLES}
            load(path)
            rows.append(
                (path.stem, *in_blender(path.stem, bones, random), on_the_command_line(path, bones, random, folder))
            )
        if not names or "rigify" in names:
            bpy.ops.wm.read_homefile(use_empty=True)
            build_rigify()
            rows.append(("rigify", *in_blender("rigify", RIGIFY, random), None))
    if not rows:
        raise SystemExit(f"No sample character is named like {', '.join(names)}")
    print_table("Look At", ("character", "Blender, degrees", "feet, cm", "command line, degrees"), rows)
    _, edited, feet, generated = zip(*rows, strict=True)
    results = [
        at_most(
            "Gaze off a reachable target",
            np.max([each for each in edited + generated if each is not None]),
            5,
            "degrees",
        )
    ]
    return report("Gaze", [*results, at_most("Feet moved", max(feet), 0.2, "cm")])


if __name__ == "__main__":
    require_shared()
    with tempfile.TemporaryDirectory() as scratch:
        status = measure(sys.argv[1:], Path(scratch))
    sys.stdout.flush()
    os._exit(status)  # the panels of a generated Rigify rig keep Python from exiting
