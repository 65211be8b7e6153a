"""A small Acclaim skeleton and motion, and where scipy puts its joints."""

import numpy as np
from scipy.spatial.transform import Rotation

CMU_M = 0.0254 / 0.45
# name: parent, direction, length, axis, channels
BONES = {
    "lhip": ("root", (0.6, -0.8, 0), 2.5, (0, 0, 0), ""),
    "lfemur": ("lhip", (0.28, -0.96, 0), 7.5, (0, 0, 20), "rx ry rz"),
    "ltibia": ("lfemur", (0, -1, 0), 7.5, (0, 0, 20), "rx"),
    "lfoot": ("ltibia", (0, -0.28, 0.96), 2.2, (-90, 0, 20), "rx rz"),
    "back": ("root", (0, 1, 0), 8.0, (0, 0, 0), "rz rx ry"),
    "larm": ("back", (1, 0, 0), 10.0, (180, -30, -90), "ry rz"),
    "lhand": ("larm", (1, 0, 0), 1.5, (0, 90, 90), "ry"),
}
ASF = (
    "# made for a test\n:version 1.10\n:name test\n:units\n  mass 1.0\n  length 0.45\n  angle deg\n"
    ":documentation\n  none\n:root\n  order TX TY TZ RX RY RZ\n  axis XYZ\n  position 0 0 0\n  orientation 0 0 0\n"
    ":bonedata\n"
    + "".join(
        f"  begin\n    id {at}\n    name {name}\n    direction {' '.join(map(str, direction))}\n    length {size}\n"
        f"    axis {' '.join(map(str, axis))} XYZ\n"
        + (f"    dof {dof}\n    limits" + " (-inf inf)\n" * len(dof.split()) if dof else "")
        + "  end\n"
        for at, (name, (_, direction, size, axis, dof)) in enumerate(BONES.items(), 1)
    )
    + ":hierarchy\n  begin\n    root lhip back\n    lhip lfemur\n    lfemur ltibia\n    ltibia lfoot\n"
    "    back larm\n    larm lhand\n  end\n"
)


def motion(frames=5, seed=0):
    """AMC text, and for each bone its joint's positions in metres."""
    random = np.random.default_rng(seed)
    lines, joints = [r"#!OML:ASF F:\VICON\performer.ASF", ":FULLY-SPECIFIED", ":DEGREES"], {}
    for frame in range(frames):
        place, angles = np.array([frame, 17.0, 2.0]), random.uniform(-20, 20, 3).round(4)
        lines += [str(frame + 1), "root " + " ".join(map(str, [*place, *angles]))]
        ends, turns = {"root": place}, {"root": Rotation.from_euler("xyz", angles, degrees=True)}
        for name, (parent, direction, size, axis, dof) in BONES.items():
            turn, axes = Rotation.identity(), Rotation.from_euler("xyz", axis, degrees=True)
            if dof:
                angles = random.uniform(-25, 25, len(dof.split())).round(4)
                lines.append(f"{name} " + " ".join(map(str, angles)))
                turn = Rotation.from_euler(dof.replace("r", "").replace(" ", ""), angles[None], degrees=True)[0]
            turns[name] = turns[parent] * axes * turn * axes.inv()
            ends[name] = ends[parent] + turns[name].apply(np.multiply(direction, size))
            joints.setdefault(name, []).append(ends[parent] * CMU_M)
    return "\n".join(lines) + "\n", joints
