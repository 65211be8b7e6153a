from dataclasses import replace

import numpy as np
from support.builds import BELLY, BELLY_M, CLAPPING, IN_FRONT, IN_THE_BELLY, ROLES, SLIM, depth_in_belly, gesture, stout
from support.soles import jittered

from kinetiq_blender.body.prepared import prepare
from kinetiq_blender.mesh_aware.descriptors import PosedSurface, relations_of
from kinetiq_blender.mesh_aware.goals.rows import Penalty, RowPoints, as_goal, rows_for
from kinetiq_blender.mesh_aware.reduced_rig import ReducedRig, turns_of
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import dot, length, unit
from kinetiq_blender.motion.kinematics import rest_clip, world_pose
from kinetiq_blender.pipeline.report import assess
from kinetiq_blender.refine.limbs import figure_for
from kinetiq_blender.solve.jacobians import Configuration, KinematicTree


def test_the_report_says_how_deep_when_and_where():
    clip = gesture(IN_THE_BELLY)
    found, depths = assess(clip, stout().body)["penetration"], depth_in_belly(clip)
    assert found.shows and abs(found.value - 100 * depths.max()) < 1.5
    worst = found.marks[0]
    assert worst.parts[1] == "trunk" and worst.parts[0].endswith(("Hand", "LowerArm"))
    assert worst.frame == found.worst_frames[0] and depths[worst.frame] > depths.max() - 0.01
    assert length(worst.position - BELLY) < BELLY_M
    marked = [frame for mark in found.marks for frame in range(mark.first, mark.last + 1)]
    assert set(np.flatnonzero(depths > 0.05)) <= set(marked) and depths[marked].min() > -0.04


def test_limbs_outside_the_body_are_not_reported():
    assert not assess(gesture(IN_FRONT), stout().body)["penetration"].marks


def test_what_overlaps_at_rest_is_not_reported():
    body = stout().body
    swollen = body.vertices.copy()
    swollen[len(SLIM.body.vertices) :] = BELLY + (swollen[len(SLIM.body.vertices) :] - BELLY) * (2.6, 2.0, 1.0)
    assert not assess(rest_clip(SLIM.skeleton, frames=5), replace(body, vertices=swollen))["penetration"].shows


def test_relations_are_few_and_fade_with_distance():
    source = PosedSurface(prepare(SLIM.skeleton, SLIM.body), world_pose(gesture(CLAPPING, seconds=4, fps=15)))
    weights = relations_of(source, None, quat.identity()).weights.reshape(len(source.pose.positions), -1)
    assert not weights[0].any() and 1 <= np.count_nonzero(weights[30]) <= 3
    assert np.abs(np.diff(weights, axis=0)).max() < 0.6 * weights.max()


def test_the_motion_to_vertex_jacobian_is_that_of_the_skinned_surface():
    random, clip = np.random.default_rng(0), jittered(gesture(IN_THE_BELLY, seconds=0.1), degrees=15)
    proxy, rig = (
        prepare(SLIM.skeleton, SLIM.body).proxy,
        ReducedRig(figure_for(clip, SLIM.body), world_pose(clip), 30),
    )
    tree = KinematicTree(rig.clip, rig.dofs(np.ones(len(ROLES), bool))[0])
    blended = np.flatnonzero(proxy.weights[:, 1] > 0.1)
    frames, (ones, others) = random.choice([0, 2, 3], 60), random.choice(blended, (2, 60))
    directions, per_metre = unit(random.normal(size=(60, 3))), Penalty(1 / rig.figure.size, 1.0)
    spans = as_goal(
        rows_for(rig, RowPoints(proxy, ones, frames), RowPoints(proxy, others, frames), directions, (0, 0), per_metre)
    ).goal

    def skinned(correction):
        points = proxy.take(np.r_[ones, others]).posed(rig.turned(turns_of(tree, correction)))[0]
        return spans.arranged(dot(points[frames, np.arange(60)] - points[frames, np.arange(60, 120)], directions))

    correction, step = random.normal(size=(clip.frames, len(tree.joints))), 1e-6
    columns = [skinned(correction + nudge) - skinned(correction - nudge) for nudge in step * np.eye(len(tree.joints))]
    config = Configuration(tree, correction)
    assert np.allclose(spans.residuals(config), skinned(correction))
    assert np.abs(spans.jacobian(config)).max() > 0.05
    assert np.allclose(spans.jacobian(config), np.stack(columns, axis=-1) / (2 * step), atol=1e-6)
