"""Takes as a studio might deliver them, and a small corpus in the layout of the public one."""

import json
from dataclasses import replace

import numpy as np
from kinetiq_backend.generator.skeleton import SKELETON
from kinetiq_backend.training.data.corpus import packed
from support.files import stepping

from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.motion import quat


def capture(seed, frames=60, skeleton=SKELETON, shift=(0, 0, 0)):
    """A walk with gestures that no other seed has."""
    clip, random = stepping(skeleton, frames), np.random.default_rng(seed)
    arms = [skeleton.roles[side + part] for side in ("left", "right") for part in ("UpperArm", "LowerArm")]
    phases, rates = random.uniform(0, 6, (4, 3)), random.uniform(0.05, 0.2, (4, 3))
    rotations = clip.rotations.copy()
    gestures = quat.from_rotvec(0.4 * np.sin(phases + rates * np.arange(frames)[:, None, None]))
    rotations[:, arms] = quat.multiply(rotations[:, arms], gestures)
    return replace(clip, rotations=rotations, root=clip.root + shift)


def deliver(folder, files):
    """`files` holds a clip, the seed of a capture, or text, for each path."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        else:
            write_motion(path, capture(content) if isinstance(content, int) else content)
    return folder


def rows_of(corpus):
    return [json.loads(line) for line in (corpus / "index.jsonl").read_text().splitlines()]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def write_corpus(folder, clips):
    """`clips` pairs a Clip on the model's skeleton with what its index line holds beyond the defaults."""
    folder.mkdir(exist_ok=True)
    ids = [f"clip_{number}" for number in range(len(clips))]
    (folder / "motion.npz").write_bytes(packed({name: clip for name, (clip, _) in zip(ids, clips, strict=True)}))
    defaults = {"file": "motion.npz", "description": "walk", "captions": [{"text": "walk"}], "split": "train"}
    defaults |= {"source": "cmu", "tags": [], "flags": [], "pop_frames": []}
    lines = [json.dumps(defaults | {"id": name} | fields) for name, (_, fields) in zip(ids, clips, strict=True)]
    (folder / "index.jsonl").write_text("\n".join(lines) + "\n")
    return folder
