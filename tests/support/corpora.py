"""A small corpus in the real format."""

import json

import numpy as np
from kinetiq_backend.generator.skeleton import SKELETON

from kinetiq_blender.motion import quat


def write_corpus(folder, clips):
    """`clips` pairs a Clip on the model's skeleton with what its index line holds beyond the defaults."""
    folder.mkdir(exist_ok=True)
    ids = [f"clip_{number}" for number in range(len(clips))]
    root = np.concatenate([clip.root for clip, _ in clips]).T * 2000
    degrees = np.degrees(quat.to_rotvec(np.concatenate([clip.rotations for clip, _ in clips])))
    np.savez(
        folder / "motion.npz",
        names=SKELETON.names,
        humanoid=SKELETON.names,
        parents=SKELETON.parents,
        offsets=SKELETON.offsets,
        tpose_root=SKELETON.rest[0],
        clips=ids,
        starts=np.cumsum([0, *(clip.frames for clip, _ in clips)]),
        root=np.diff(np.rint(root), prepend=0).astype(np.int32),
        rot=np.diff(np.rint(degrees.transpose(1, 2, 0) * 10), prepend=0).astype(np.int16),
    )
    defaults = {"file": "motion.npz", "description": "walk", "captions": [{"text": "walk"}], "split": "train"}
    defaults |= {"tags": [], "flags": [], "pop_frames": []}
    lines = [json.dumps(defaults | {"id": name} | fields) for name, (_, fields) in zip(ids, clips, strict=True)]
    (folder / "index.jsonl").write_text("\n".join(lines) + "\n")
    return folder
