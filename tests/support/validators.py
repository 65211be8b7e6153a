"""Other people's readers of what Kinetiq writes. `.ci/install-validators` installs those that pip does not."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import rest_clip

FOLDER = Path(__file__).resolve().parents[2] / "build" / "validators"
MILLIMETRE = 1e-3

_UNMOVED = (("translation", (0, 0, 0)), ("rotation", (0, 0, 0, 1)), ("scale", (1, 1, 1)))
_VALIDATE = """
const [validator, ...paths] = process.argv.slice(1);
const check = (path) => require(validator).validateBytes(new Uint8Array(require("fs").readFileSync(path)));
const show = (reports) => console.log(JSON.stringify(reports.map((each) => each.issues.messages)));
Promise.all(paths.map(check)).then(show);
"""


def _output(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def gltf_errors(paths):
    """What Khronos's validator calls errors, after the name of the file."""
    validator = FOLDER / "node_modules" / "gltf-validator"
    if not validator.is_dir():
        pytest.skip("needs the glTF validator: run .ci/install-validators")
    reports = json.loads(_output("node", "-e", _VALIDATE, validator, *paths))
    issues = ((path, issue) for path, report in zip(paths, reports, strict=True) for issue in report)
    return [(path.name, issue["code"], issue.get("pointer")) for path, issue in issues if issue["severity"] == 0]


def played_by_ufbx(paths, seconds):
    """For each file, its facts and its joints and vertices at that time, in metres with Y up."""
    return json.loads(_output(sys.executable, Path(__file__).with_name("ufbx_player.py"), seconds, *paths))


def convert_with_assimp(path, converted, kind):
    assimp = shutil.which("assimp") or shutil.which("assimp", path=FOLDER)
    if not assimp:
        pytest.skip("needs assimp: run .ci/install-validators")
    _output(assimp, "export", path, converted, f"-f{kind}")


def played_by_assimp(path):
    """The times of the keys, and each node's position at them, in the file's own unit and axes."""
    dump = path.with_suffix(".assimp.gltf")
    convert_with_assimp(path, dump, "gltf2")
    scene = json.loads(dump.read_text(encoding="utf-8"))
    data = (path.parent / scene["buffers"][0]["uri"]).read_bytes()

    def floats(index, width):
        accessor = scene["accessors"][index]
        start = scene["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return np.frombuffer(data, "<f4", accessor["count"] * width, start).reshape(-1, width).astype(float)

    (animation,) = scene["animations"]
    times, keys, positions = max((floats(each["input"], 1) for each in animation["samplers"]), key=len)[:, 0], {}, {}
    for channel in animation["channels"]:
        node, kind = channel["target"]["node"], channel["target"]["path"]
        keys[node, kind] = floats(animation["samplers"][channel["sampler"]]["output"], 4 if kind == "rotation" else 3)

    def visit(index, parent):
        node = scene["nodes"][index]
        local = np.tile(np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T, (len(times), 1, 1))
        if "matrix" not in node or (index, "rotation") in keys:
            translation, rotation, scale = (keys.get((index, kind), [node.get(kind, rest)]) for kind, rest in _UNMOVED)
            local[:, :3, :3] = Rotation.from_quat(rotation).as_matrix() * np.array(scale)[:, None]
            local[:, :3, 3] = translation
        world = parent @ local
        positions[node["name"]] = world[:, :3, 3]
        for child in node.get("children", ()):
            visit(child, world)

    for top in scene["scenes"][0]["nodes"]:
        visit(top, np.eye(4))
    return times, positions


def farthest(points, others):
    """How far any point of either cloud is from the other cloud."""
    return max(KDTree(points).query(others)[0].max(), KDTree(others).query(points)[0].max())


def flailing(skeleton, frames=4, fps=30.0):
    """Every joint turns at random and leaves its place, so that no wrong axis, order or parent goes unseen."""
    random, shape = np.random.default_rng(0), (frames, len(skeleton), 3)
    clip = rest_clip(skeleton, fps, frames)
    rotations, translations = quat.from_rotvec(random.normal(0, 0.4, shape)), random.normal(0, 0.02, shape)
    translations[:, ::3] = 0.0
    return replace(
        clip, rotations=rotations, root=clip.root + random.normal(0, 1, (frames, 3)), translations=translations
    )
