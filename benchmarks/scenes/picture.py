"""The scene as an animated picture, rendered by Cycles, which needs no display."""

import tempfile
from pathlib import Path

import bpy
from mathutils import Vector
from PIL import Image

from ..judging import quietly

SIZE, EVERY = (640, 280), 4
EYE, LOOKS_AT = Vector((0.2, -11.5, 3.4)), Vector((0.6, -1.8, 1.05))
COLOURS = {"Floor": (0.75, 0.75, 0.73), "Stairs": (0.42, 0.47, 0.55), "Landing": (0.42, 0.47, 0.55)}
WOOD = (0.35, 0.18, 0.08)


def draw(path: Path, frames: int) -> None:
    scene = bpy.context.scene
    for owner in (each for each in scene.objects if each.type == "MESH" and not each.data.materials):
        material = bpy.data.materials.new(owner.name)
        material.diffuse_color, material.roughness = (*COLOURS.get(owner.name, WOOD), 1), 1
        owner.data.materials.append(material)
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, -0.3, 0))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 2.4, 0
    bpy.ops.object.camera_add(location=EYE, rotation=(LOOKS_AT - EYE).to_track_quat("-Z", "Y").to_euler())
    scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("Sky")
    scene.camera.data.lens, scene.world.color, scene.view_settings.view_transform = 42, (0.45, 0.45, 0.45), "Standard"
    scene.render.engine, (scene.render.resolution_x, scene.render.resolution_y) = "CYCLES", SIZE
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 4, 0, False
    scene.render.use_persistent_data, scene.render.dither_intensity, pictures = True, 0, []
    with tempfile.TemporaryDirectory() as folder, quietly():
        for frame in range(1, frames + 1, EVERY):
            scene.frame_set(frame)
            scene.render.filepath = f"{folder}/frame.png"
            bpy.ops.render.render(write_still=True)
            pictures.append(Image.open(scene.render.filepath).convert("RGB"))
    palette = pictures[len(pictures) // 2].quantize(96)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(path, save_all=True, append_images=others, duration=1000 * EVERY / scene.render.fps, loop=0)
