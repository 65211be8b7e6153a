"""Plays FBX files with ufbx alone: `python ufbx_player.py SECONDS FILE...` prints what it sees as JSON.

It is a process of its own because the binding frees objects that are still in use, unless all are kept.
"""

import gc
import json
import os
import sys

import ufbx

KEPT = []


def kept(value):
    KEPT.append(value)
    return value


def played(path, seconds):
    axis = ufbx.CoordinateAxis
    y_up = ufbx.CoordinateAxes(axis.POSITIVE_X, axis.POSITIVE_Y, axis.POSITIVE_Z)
    scene = kept(ufbx.load_file(path, strict=True, target_axes=y_up, target_unit_meters=1.0))
    (stack,) = kept(list(scene.anim_stacks))
    posed = kept(scene.evaluate(stack.anim, seconds, evaluate_skinning=True))
    rest = kept(list(scene.nodes))[1:]
    return {
        "warnings": [warning.description for warning in kept(list(scene.metadata.warnings))],
        "action": stack.name,
        "fps": scene.settings.frames_per_second,
        "seconds": stack.time_end - stack.time_begin,
        "unit_m": scene.settings.unit_meters,
        "tops": [node.name for node in rest if node.parent.is_root and not node.mesh],
        "scales": [node.local_transform.scale for node in rest],
        "rest": {node.name: node.local_transform[:2] for node in rest},
        "joints": {node.name: node.node_to_world[3] for node in kept(list(posed.nodes))},
        "vertices": [
            point
            for mesh in kept(list(posed.meshes))
            if len(mesh.skin_deformers)
            for point in kept(memoryview(mesh.skinned_position.values)).tolist()
        ],
    }


if __name__ == "__main__":
    gc.disable()
    print(json.dumps([played(path, float(sys.argv[1])) for path in sys.argv[2:]]), flush=True)
    os._exit(0)
