"""A KeyframeSequence, played by Roblox's rule with none of the writer's code: part = parent * C0 * pose * C1⁻¹.

Roblox's characters face -Z and are measured in studs, from the middle of a root part whose soles are at y = -3.
"""

from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

STUD_M = 0.28
_UNTURNED = (1, 0, 0, 0, 1, 0, 0, 0, 1)
_SPINE = (-1, 0, 0, 0, 0, 1, 0, 1, 0)


class Motor(NamedTuple):
    parent: str
    c0: np.ndarray
    c1: np.ndarray
    size: tuple


def cframe(*values):
    matrix = np.eye(4)
    matrix[:3, 3], matrix[:3, :3] = values[:3], np.reshape(values[3:], (3, 3))
    return matrix


def _motor(parent, c0, c1, size, turn=_UNTURNED):
    return Motor(parent, cframe(*c0, *turn), cframe(*c1, *turn), size)


R6 = {
    "Torso": _motor("HumanoidRootPart", (0, 0, 0), (0, 0, 0), (2, 2, 1), _SPINE),
    "Head": _motor("Torso", (0, 1, 0), (0, -0.5, 0), (1, 1, 1), _SPINE),
}
R15 = {
    "LowerTorso": _motor("HumanoidRootPart", (0, -0.65, 0), (0, 0.15, 0), (2, 0.4, 1)),
    "UpperTorso": _motor("LowerTorso", (0, 0.55, 0), (0, -0.45, 0), (2, 1.6, 1)),
    "Head": _motor("UpperTorso", (0, 0.8, 0), (0, -0.5, 0), (1, 1, 1)),
}
for side, x in (("Left", -1), ("Right", 1)):
    outward = (0, 0, x, 0, 1, 0, -x, 0, 0)
    R6[f"{side} Arm"] = _motor("Torso", (x, 0.5, 0), (-x / 2, 0.5, 0), (1, 2, 1), outward)
    R6[f"{side} Leg"] = _motor("Torso", (x, -1, 0), (x / 2, 1, 0), (1, 2, 1), outward)
    R15[f"{side}UpperArm"] = _motor("UpperTorso", (1.25 * x, 0.55, 0), (-x / 4, 0.45, 0), (1, 1.4, 1))
    R15[f"{side}LowerArm"] = _motor(f"{side}UpperArm", (0, -0.2, 0), (0, 0.25, 0), (1, 1.2, 1))
    R15[f"{side}Hand"] = _motor(f"{side}LowerArm", (0, -0.55, 0), (0, 0.15, 0), (1, 0.3, 1))
    R15[f"{side}UpperLeg"] = _motor("LowerTorso", (x / 2, -0.2, 0), (0, 0.5, 0), (1, 1.5, 1))
    R15[f"{side}LowerLeg"] = _motor(f"{side}UpperLeg", (0, -0.3, 0), (0, 0.25, 0), (1, 1.5, 1))
    R15[f"{side}Foot"] = _motor(f"{side}LowerLeg", (0, -0.75, 0), (0, 0.05, 0), (1, 0.3, 1))
RIGS = {"r6": R6, "r15": R15}


class Sequence(NamedTuple):
    """`poses` are (keyframes, 4, 4) for each part, and `parents` the pose that each is nested in."""

    properties: dict
    times: np.ndarray
    poses: dict
    parents: dict


def read(data):
    root = ElementTree.fromstring(data)
    referents = [item.get("referent") for item in root.iter("Item")]
    assert (root.tag, root.get("version")) == ("roblox", "4") and len(set(referents)) == len(referents)
    (sequence,) = root.findall("Item[@class='KeyframeSequence']")

    def properties(item):
        return {each.get("name"): each for each in item.find("Properties")}

    times, poses, parents = [], {}, {}
    for keyframe in sequence.findall("Item[@class='Keyframe']"):
        times.append(float(properties(keyframe)["Time"].text))
        pending = [(None, item) for item in keyframe.findall("Item[@class='Pose']")]
        for parent, item in pending:
            own = properties(item)
            name, fields = own["Name"].text, ("X", "Y", "Z", *(f"R{i}{j}" for i in range(3) for j in range(3)))
            assert own["Weight"].text == "1" and own["EasingStyle"].text == "0"
            poses.setdefault(name, []).append(cframe(*(float(own["CFrame"].findtext(field)) for field in fields)))
            parents[name] = parent
            pending += [(name, child) for child in item.findall("Item[@class='Pose']")]
    texts = {name: each.text for name, each in properties(sequence).items()}
    return Sequence(texts, np.array(times), {name: np.array(each) for name, each in poses.items()}, parents)


def corners(rig, sequence=None):
    """For each part, its corners (keyframes, 8, 3) in the engine's space; at rest if there is no sequence."""
    cube = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    parts, result = {"HumanoidRootPart": np.eye(4)}, {}
    for name, motor in rig.items():
        assert sequence is None or sequence.parents[name] == motor.parent
        pose = np.eye(4)[None] if sequence is None else sequence.poses[name]
        parts[name] = parts[motor.parent] @ motor.c0 @ pose @ np.linalg.inv(motor.c1)
        studs = (np.c_[cube * motor.size, np.ones(8)] @ parts[name].swapaxes(1, 2))[..., :3]
        result[name] = (studs + np.array([0, 3, 0])) * (-1, 1, -1) * STUD_M
    return result
