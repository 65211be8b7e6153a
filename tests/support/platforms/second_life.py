"""Second Life's two files, read and played by the viewer's rules, with none of the writers' code.

The viewer's axes are X forward, Y left, Z up. Results are turned into the engine's at the very end.
"""

import struct
from dataclasses import dataclass, field
from io import BytesIO

import numpy as np
from scipy.spatial.transform import Rotation

METRES_PER_INCH = 0.02540005
BVH_TO_VIEWER = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
ALIASES = {"hip": "mPelvis", "abdomen": "mTorso", "chest": "mChest", "neck": "mNeck", "head": "mHead"} | {
    side[0].lower() + alias: f"m{name}{side}"
    for side in ("Left", "Right")
    for alias, name in zip(
        ("Collar", "Shldr", "ForeArm", "Hand", "Thigh", "Shin", "Foot"),
        ("Collar", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"),
        strict=True,
    )
}


@dataclass
class Animation:
    """`rotations` and `positions` map a joint's name to its key times and values."""

    duration: float
    settings: dict = field(default_factory=dict)
    rotations: dict = field(default_factory=dict)
    positions: dict = field(default_factory=dict)


def read_anim(data):
    assert len(data) <= 250_000
    file = BytesIO(data)

    def take(layout):
        return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))

    def text():
        return b"".join(iter(lambda: take("c")[0], b"\0")).decode()

    def spread(codes, lower, upper):
        values = codes / 65535 * (upper - lower) + lower
        return np.where(np.abs(values) < (upper - lower) / 65535, 0, values)

    def keys(extent):
        codes = np.array([take("4H") for _ in range(*take("i"))], float).reshape(-1, 4)
        assert (np.diff(codes[:, 0]) > 0).all()
        return spread(codes[:, 0], 0, duration), spread(codes[:, 1:], -extent, extent)

    major, minor, priority, duration = take("HHif")
    assert (major, minor) == (1, 0) and 0 <= priority <= 6 and 0 < duration <= 60
    animation = Animation(duration, {"priority": priority, "emote": text(), "joint_priorities": set()})
    names = ("loop_in", "loop_out", "loop", "ease_in", "ease_out", "hand_pose", "joints")
    animation.settings |= zip(names, take("ffiffII"), strict=True)
    assert 0 < animation.settings["joints"] <= 216 and animation.settings["hand_pose"] < 14
    for _ in range(animation.settings["joints"]):
        name = text()
        animation.settings["joint_priorities"].add(*take("i"))
        times, xyz = keys(1)
        if len(times):
            animation.rotations[name] = times, np.c_[xyz, np.sqrt(np.maximum(1 - (xyz**2).sum(axis=1), 0))]
        times, xyz = keys(5)
        if len(times):
            animation.positions[name] = times, xyz
    assert take("i") == (0,) and not file.read()
    return animation


def read_bvh(data):
    """As the uploader reads it, line by line, but before it thins the keys."""
    lines = iter(data.decode("ascii").splitlines())
    assert "HIERARCHY" in next(lines)
    joints = []
    while "MOTION" not in (line := next(lines)):
        if "End Site" in line:
            next(lines), next(lines), next(lines)
        elif "}" not in line:
            keyword, name = line.split()[:2]
            assert keyword in ("ROOT", "JOINT") and "{" in next(lines) and "OFFSET" in next(lines)
            keyword, count, *channels = next(lines).split()
            assert keyword == "CHANNELS" and int(count) == len(channels) == (3 if joints else 6)
            joints.append((ALIASES.get(name, name), int(count), "".join(each[0] for each in channels[-3:])))
    assert joints[0][0] == "mPelvis" and len(joints) <= 216
    frames = int(next(lines).removeprefix("Frames:"))
    step = np.float32(next(lines).removeprefix("Frame Time:"))
    rows = np.array([next(lines).split() for _ in range(frames)], float)
    animation = Animation(float(np.float32(max(frames - 2, 1)) * step), {"reference": rows[0]})
    assert animation.duration <= 60
    times, frame = np.arange(frames - 1) * float(step), Rotation.from_matrix(BVH_TO_VIEWER)
    for name, count, order in joints:
        own, rows = rows[:, :count], rows[:, count:]
        turns = Rotation.from_euler(order, own[:, -3:], degrees=True)
        moved = sum(np.linalg.norm(turns.apply(axis) - turns[0].apply(axis), axis=1) for axis in np.eye(3)[:2])
        if count == 6:
            inches = turns[0].inv().apply(own[1:, :3] - own[0, :3])
            animation.positions[name] = times, np.clip(frame.apply(inches) * METRES_PER_INCH, -5, 5)
            turns = turns[0].inv() * turns
        if moved.max() > 0.001:
            animation.rotations[name] = times, (frame * turns[1:] * frame.inv()).as_quat()
    return animation


def play(animation, skeleton, times):
    """World positions (frames, joints, 3) on an avatar with this skeleton's proportions."""
    assert {*animation.rotations, *animation.positions} <= set(skeleton.names)

    def sample(key_times, values):
        return np.stack([np.interp(times, key_times, column) for column in values.T], axis=1)

    turns, places = [], []
    for name, parent, offset in zip(skeleton.names, skeleton.parents, skeleton.offsets @ BVH_TO_VIEWER.T, strict=True):
        turn, place = Rotation.identity(len(times)), np.tile(offset, (len(times), 1))
        if name in animation.rotations:
            key_times, keys = animation.rotations[name]
            flips = np.cumprod(np.r_[1, np.where((keys[1:] * keys[:-1]).sum(axis=1) < 0, -1, 1)])
            turn = Rotation.from_quat(sample(key_times, keys * flips[:, None]))
        if name in animation.positions:
            place = sample(*animation.positions[name]) + (offset if name == "mPelvis" else 0)
        turns.append(turn if parent < 0 else turns[parent] * turn)
        places.append(place if parent < 0 else places[parent] + turns[parent].apply(place))
    return np.stack(places, axis=1) @ BVH_TO_VIEWER
