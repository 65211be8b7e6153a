"""Rigs with a second pair of legs, and rigs whose names say nothing."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.files import stepping
from support.rigs import added, at, doubled_legs, figure
from support.scenes import heads

from kinetiq_blender.blender.commands.retarget import animate
from kinetiq_blender.blender.rig.bone_map import saved_map
from kinetiq_blender.blender.rig.build import add_character
from kinetiq_blender.blender.rig.read import read_rig
from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.rigs.roles import LEG, SIDES, sided

pytestmark = pytest.mark.usefixtures("extension")

LEGS = [role for side in SIDES for role in sided(side, LEG)]


@pytest.mark.parametrize("link", ["none", "copied", "copied from controls"])
def test_skin_on_a_second_pair_of_legs_steps(link):
    rig, body = doubled_legs(figure()), mannequin().body
    copies = np.array([rig.names.index(name + "Copy" if name in LEGS else name) for name in rig.names])
    armature, _ = add_character(
        bpy.context, Character(replace(rig, roles={}), replace(body, joints=copies[body.joints]))
    )
    for name in LEGS if link != "none" else ():
        constraint = armature.pose.bones[name + "Copy"].constraints.new("COPY_ROTATION")
        constraint.target, constraint.subtarget = armature, name
        constraint.owner_space = constraint.target_space = "LOCAL"
        armature.data.bones[name].use_deform = link == "copied"
    animate(bpy.context, armature, stepping(), "Walk")
    own, skinned = (heads(armature, range(1, 25), [name + suffix for name in LEGS]) for suffix in ("", "Copy"))
    assert skinned == pytest.approx(own, abs=1e-3)
    assert np.ptp(skinned[:, 2, 1] - skinned[:, 6, 1]) > 0.3


def test_the_skin_picks_the_head_whether_or_not_the_meshes_are_wanted():
    rig = added(figure(), "collar", "neck", at(figure(), "neck") + np.array([0, 0.06, -0.1]))
    blind = replace(rig, names=[f"b{joint}" for joint in range(len(rig))], roles={})
    armature, _ = add_character(bpy.context, Character(blind, mannequin().body))
    skeletons = [read_rig(bpy.context, armature, with_body=wanted).skeleton for wanted in (True, False)]
    bpy.ops.kinetiq.detect_bone_map()
    found = {saved_map(armature).bones["head"], *(each.names[each.roles["head"]] for each in skeletons)}
    assert found == {blind.names[rig.roles["head"]]}
