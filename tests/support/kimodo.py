"""A stand-in for the kimodo package, held to its documented interface. It plays a given motion back."""

import sys
from types import SimpleNamespace

import numpy as np
from support.strides import strides

from kinetiq_blender.formats.arrays.known import known_skeleton
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import place

SOMA30, SOMA77 = known_skeleton("soma30"), known_skeleton("soma77")
POSE_FIELDS = {"frame_indices": (), "local_joints_rot": (30, 3), "root_positions": (3,)}
FIELDS = {
    "root2d": {"frame_indices": (), "smooth_root_2d": (2,)},
    "fullbody": POSE_FIELDS,
    "end-effector": POSE_FIELDS,
}


def load_constraints_lst(path_or_data, skeleton):
    assert skeleton.bone_order_names == list(SOMA30.names)
    for entry in path_or_data:
        for name, shape in FIELDS[entry["type"]].items():
            assert np.shape(entry[name]) == (len(entry["frame_indices"]), *shape)
        assert set(entry.get("joint_names", ())) <= {"LeftHand", "RightHand", "LeftFoot", "RightFoot", "Hips"}
    return path_or_data


class Model:
    """`recorded` holds local_rot_mats, root_positions and foot_contacts for 30 joints. By default it is a walk."""

    fps = 30

    def __init__(self, recorded=None, joints=77):
        if recorded is None:
            walk = place(crop(transfer(strides(11), SOMA30), 0, 300), (0, 0, 0))
            flags = np.arange(300)[:, None] % 30 < (10, 14, 18, 22)
            recorded = quat.to_matrix(walk.rotations), walk.root, flags
        self.recorded, self.calls, self.seeds = recorded, [], []
        self.skeleton = SimpleNamespace(bone_order_names=list(SOMA30.names))
        self.output_skeleton = SimpleNamespace(bone_order_names=list((SOMA77 if joints == 77 else SOMA30).names))

    def __call__(
        self,
        *,
        prompts,
        num_frames,
        num_denoising_steps,
        constraint_lst=(),
        cfg_type=None,
        cfg_weight=(2.0, 2.0),
        num_samples=None,
        post_processing=False,
        return_numpy=False,
        progress_bar=iter,
    ):
        assert (type(prompts), type(num_frames), num_samples, return_numpy) == (str, int, 1, True)
        assert num_frames <= 300
        assert all(0 <= frame < num_frames for entry in constraint_lst for frame in entry["frame_indices"])
        self.calls.append(
            SimpleNamespace(
                prompt=prompts, frames=num_frames, steps=num_denoising_steps, weights=cfg_weight, entries=constraint_lst
            )
        )
        for _ in progress_bar(range(num_denoising_steps)):
            pass
        matrices, root, flags = (each[:num_frames] for each in self.recorded)
        names = self.output_skeleton.bone_order_names
        output = np.tile(np.eye(3, dtype=np.float32), (num_frames, len(names), 1, 1))
        output[:, [names.index(name) for name in SOMA30.names]] = matrices
        flags = flags[:, [0, 1, 1, 2, 3, 3]] if len(names) == 77 else flags
        return {"local_rot_mats": output[None], "root_positions": root[None], "foot_contacts": flags[None]}


def install(monkeypatch, model):
    modules = {
        "kimodo": SimpleNamespace(load_model=lambda modelname=None, device=None: model),
        "kimodo.constraints": SimpleNamespace(load_constraints_lst=load_constraints_lst),
        "kimodo.tools": SimpleNamespace(seed_everything=model.seeds.append),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setenv("TEXT_ENCODER_MODE", "local")
