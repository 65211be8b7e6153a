"""The mannequin with hair, as a VRM whose hair is spring bones."""

from functools import cache

from benchmarks.weight.cast import LINKS, with_chains
from kinetiq_blender.formats.gltf.document import parse
from kinetiq_blender.formats.gltf.rig import read_rig
from kinetiq_blender.formats.gltf.writer import rig_of

HAIRY = cache(lambda: with_chains("Hair"))


def vrm(version, stiffness=1.0, gravity=0.0, centre=None, ball=None):
    """`ball` is a collider's place in the world at rest, and its radius. The hips carry it."""
    document = parse(rig_of(HAIRY()).document.to_glb(), None)
    rig = read_rig(document)
    nodes = dict(zip(rig.skeleton.names, rig.bones, strict=True))
    hair, hips = [nodes[f"Hair{link}"] for link in range(LINKS)], rig.world[nodes["Hips"]]
    balls = [((hips[:3, :3].T @ (ball[0] - hips[:3, 3])).tolist(), ball[1])] if ball else []
    values = {"gravityPower": gravity, "dragForce": 0.4, "hitRadius": 0.02}
    group = {"colliderGroups": [0]} | ({"center": nodes[centre]} if centre else {})
    if version == 1:
        extension = {
            "colliders": [{"node": nodes["Hips"], "shape": {"sphere": {"offset": at, "radius": r}}} for at, r in balls],
            "colliderGroups": [{"colliders": list(range(len(balls)))}],
            "springs": [group | {"joints": [values | {"node": node, "stiffness": stiffness} for node in hair]}],
        }
        document.json["extensions"] = {"VRMC_springBone": extension}
    else:
        spheres = [{"offset": {"x": x, "y": y, "z": -z}, "radius": radius} for (x, y, z), radius in balls]
        down = {"gravityDir": {"x": 0, "y": -1, "z": 0}}
        extension = {
            "boneGroups": [{"center": -1} | group | values | down | {"stiffiness": stiffness, "bones": hair[:1]}],
            "colliderGroups": [{"node": nodes["Hips"], "colliders": spheres}],
        }
        document.json["extensions"] = {"VRM": {"secondaryAnimation": extension}}
    return document.to_glb()
