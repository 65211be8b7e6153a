"""AnimationClips, read and played by Unity's rules in its own left-handed space, with none of the writers' code.

The table of muscles is the product's; a test holds it to the published one.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from kinetiq_blender.formats import unity

TABLE = {row["role"]: row for row in json.loads(Path(unity.__file__).with_name("muscles.json").read_bytes())["bones"]}
MIRROR = np.array([-1.0, 1.0, 1.0])


def read(data):
    """Unity's tags are its own, so they are taken off before the YAML is parsed."""
    text = data.decode()
    assert re.match(r"%YAML 1\.1\r?\n%TAG !u! tag:unity3d\.com,2011:\r?\n--- !u!74 &7400000", text)
    return yaml.load(text.split("\n", 3)[3], yaml.CSafeLoader)["AnimationClip"]


def frame_times(clip):
    return (
        np.arange(round(clip["m_AnimationClipSettings"]["m_StopTime"] * clip["m_SampleRate"]) + 1)
        / clip["m_SampleRate"]
    )


def evaluate(curve, times):
    """(frames, components), by cubics from each key's slope out to the next one's slope in."""

    def column(name):
        fields = [key[name] for key in curve["m_Curve"]]
        return np.array([list(each.values()) if isinstance(each, dict) else [each] for each in fields], float)

    knots, values, arriving, leaving = column("time")[:, 0], column("value"), column("inSlope"), column("outSlope")
    if len(knots) == 1:
        return np.repeat(values, len(times), axis=0)
    times = np.clip(times, knots[0], knots[-1])
    at = np.minimum(np.searchsorted(knots, times, side="right"), len(knots) - 1) - 1
    span = (knots[at + 1] - knots[at])[:, None]
    basis = CubicHermiteSpline([0, 1], np.eye(4)[:2], np.eye(4)[2:])((times - knots[at]) / span[:, 0])
    return np.einsum("fk,kfc->fc", basis, [values[at], values[at + 1], leaving[at] * span, arriving[at + 1] * span])


def play_generic(clip, times, rest=()):
    """World positions (frames, 3) by path, mirrored into the engine's space.

    `rest` gives the local position, rotation and scale, by path, of what the clip does not key.
    """
    local = {path: list(transform) for path, transform in dict(rest).items()}
    for slot, kind in enumerate(("m_PositionCurves", "m_RotationCurves", "m_ScaleCurves")):
        for each in clip[kind]:
            assert not rest or each["path"] in local
            local.setdefault(each["path"] or "", [(0, 0, 0), (0, 0, 0, 1), (1, 1, 1)])[slot] = evaluate(
                each["curve"], times
            )
    world = {}
    for path, (position, rotation, scale) in sorted(local.items()):
        matrix = np.tile(np.eye(4), (len(times), 1, 1))
        matrix[:, :3, :3] = Rotation.from_quat(rotation).as_matrix() * np.array(scale)[..., None, :]
        matrix[:, :3, 3] = position
        world[path] = world.get(path.rpartition("/")[0], np.eye(4)) @ matrix
    return {path: matrix[:, :3, 3] * MIRROR for path, matrix in world.items()}


class Played(NamedTuple):
    """`positions` (frames, joints, 3) are in the engine's space. `goals` are those that the pose implies."""

    positions: np.ndarray
    goals: dict
    curves: dict


def play_humanoid(clip, avatar, times):
    """On a character in a T-pose. Twist is not shared out along limbs, as that moves no joint."""
    assert all(each["classID"] == 95 and not each["path"] for each in clip["m_FloatCurves"])
    curves = {each["attribute"]: evaluate(each["curve"], times)[:, 0] for each in clip["m_FloatCurves"]}
    skeleton = avatar.skeleton
    heads, tails = skeleton.rest * MIRROR, avatar.tails * MIRROR
    roles = sorted(skeleton.roles, key=skeleton.roles.get)
    turns, places, posts = [Rotation.identity(len(times))], [np.zeros((len(times), 3))], [None]
    for joint, role in list(enumerate(roles))[1:]:
        row, parent = TABLE[role], skeleton.parents[joint]
        along = (0, -1, 0) if role.endswith("Foot") else tails[joint] - heads[joint]
        post = Rotation.align_vectors([along, row["z"] * MIRROR], [(1, 0, 0), (0, 0, 1)], [np.inf, 1])[0]
        pre = Rotation.from_rotvec(-MIRROR * row["neutral"], degrees=True) * post
        degrees = np.zeros((len(times), 3))
        for axis, muscle in enumerate(row["muscles"]):
            if muscle:
                _, name, sign, least, most = muscle
                value = curves.get(name, np.zeros(len(times)))
                degrees[:, axis] = sign * value * np.where(value > 0, most, -least)
        swing, twist = (Rotation.from_rotvec(degrees * axes, degrees=True) for axes in ((0, 1, 1), (1, 0, 0)))
        turns.append(turns[parent] * pre * swing * twist * post.inv())
        places.append(places[parent] + turns[parent].apply(heads[joint] - heads[parent]))
        posts.append(post)

    masses = [TABLE[role]["mass"] for role in roles]
    scale = np.average(heads + tails, axis=0, weights=masses)[1] / 2
    middles = [place + turn.apply(span / 2) for place, turn, span in zip(places, turns, tails - heads, strict=True)]
    centre, at = np.average(middles, axis=0, weights=masses), dict(zip(roles, places, strict=True))
    right = at["rightUpperArm"] + at["rightUpperLeg"] - at["leftUpperArm"] - at["leftUpperLeg"]
    up = at["rightUpperArm"] + at["leftUpperArm"] - at["rightUpperLeg"] - at["leftUpperLeg"]
    frames = [Rotation.align_vectors(pair, np.eye(3)[1::-1], [np.inf, 1])[0] for pair in zip(up, right, strict=True)]
    to_body = Rotation.concatenate(frames).inv()
    root, goals = stored_goal(curves, "Root"), {}
    for goal in ("LeftFoot", "RightFoot", "LeftHand", "RightHand"):
        joint = roles.index(goal[0].lower() + goal[1:])
        turn = turns[joint] * posts[joint]
        sole = places[joint] + turn.apply((heads[joint, 1] if "Foot" in goal else 0, 0, 0))
        goals[goal] = to_body.apply(sole - centre) / scale, to_body * turn
    positions = [root[0] * scale + (root[1] * to_body).apply(place - centre) for place in places]
    return Played(np.stack(positions, axis=1) * MIRROR, goals, curves)


def stored_goal(curves, name):
    place, turn = (
        np.stack([curves[f"{name}{part}.{axis}"] for axis in axes], axis=1)
        for part, axes in (("T", "xyz"), ("Q", "xyzw"))
    )
    return place, Rotation.from_quat(turn)
