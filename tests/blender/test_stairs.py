"""Generating on stairs, through the operators, measured on the mesh that Blender evaluates."""

import json

import bpy
import numpy as np
import pytest
from support.scenes import census, skin_points

from benchmarks.scenes import furniture
from benchmarks.scenes.footing import feet_of, footing
from benchmarks.scenes.furniture import Piece
from benchmarks.scenes.sets import TO_Z_UP, add_piece

CLIMB = {"text": "climbs three stairs", "action": "stairs_up", "count": 3, "object": "stairs", "relation": "climb"}
ONTO = {"text": "steps onto the crate", "action": "step", "object": "the crate", "relation": "step_onto"}


def plan(step):
    return json.dumps({"version": 1, "prompt": "acts", "steps": [step]})


def generate(step, **options):
    bpy.ops.kinetiq.generate(plan=plan(step), **options)


def points_of(rig):
    return np.array(skin_points(rig.children[0])) @ TO_Z_UP


def footing_of(rig, feet, pieces):
    points = []
    for frame in range(1, round(rig.animation_data.action.frame_range[1]) + 1):
        bpy.context.scene.frame_set(frame)
        points.append(points_of(rig)[np.concatenate(feet)])
    figures = footing(pieces, np.split(np.array(points), [len(feet[0])], axis=1), bpy.context.scene.render.fps)
    assert figures.gap < 0.015 and figures.depth < 0.015, figures
    return figures


def test_three_stairs_are_climbed_and_extend_carries_on_from_there(extension, mannequin_rig):
    feet, stairs = feet_of(points_of(mannequin_rig)), furniture.stairs(5, 0.17, 0.3)
    pieces = [Piece("Cube", [each], (0.3, 0, 1.1), 0.4) for each in stairs] + [Piece("Floor", furniture.floor())]
    for piece in pieces:
        add_piece(piece)
    generate(CLIMB, skeleton_only=True)
    assert footing_of(mannequin_rig, feet, pieces).floors[-1] == pytest.approx(0.51)
    bpy.ops.kinetiq.extend(plan=plan(CLIMB | {"count": 2}), seconds=3, skeleton_only=True)
    assert footing_of(mannequin_rig, feet, pieces).floors[-1] == pytest.approx(0.85)


def test_a_crate_is_stepped_onto_unless_it_is_too_tall(extension, mannequin_rig):
    feet, crate = feet_of(points_of(mannequin_rig)), Piece("Crate", furniture.crate(0.4), (0, 0, 1.2))
    owner = add_piece(crate)
    owner.scale.z, before = 2.5, census()
    with pytest.raises(RuntimeError, match=r"step onto 'Crate' is 1\.00 m high"):
        generate(ONTO)
    assert census() == before and not mannequin_rig.animation_data
    owner.scale.z = 1
    generate(ONTO)
    assert footing_of(mannequin_rig, feet, [crate, Piece("Floor", furniture.floor())]).floors[-2:] == pytest.approx(
        [0.4] * 2
    )
