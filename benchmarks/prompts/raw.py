"""How much the model's raw takes of the short prompts slide, and whether they are copies."""

import argparse
from pathlib import Path

import numpy as np
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.generator.skeleton import FPS

from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions

from ..judging import SHARED
from ..table import at_least, at_most, report
from .novelty import distances_to_training
from .sets.short import CASES

NEAR_FLOOR_M = 0.10  # the judge's, for a skeleton


def slide_cm_s(clip: Clip) -> float:
    """The judge's measure: the speed of the slowest joint near the floor, over the frames that have one."""
    joints = world_positions(clip)
    near = (joints[1:, :, 1] < NEAR_FLOOR_M) & (joints[:-1, :, 1] < NEAR_FLOOR_M)
    slowest = np.where(near, length(np.diff(joints[..., ::2], axis=0)), np.inf).min(axis=1)[near.any(axis=1)]
    return 100 * clip.fps * float(slowest.mean()) if len(slowest) else np.inf


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="weights to measure in place of the bundled ones")
    parser.add_argument("--takes", type=int, default=3)
    args = parser.parse_args()
    generator, takes = Generator(args.model), list[Clip]()
    for seed, case in enumerate(CASES):
        takes += generator.generate(Request((Segment(case.prompt, round(case.seconds * FPS)),), seed, args.takes))
    results = [
        at_most("median slide before refinement", float(np.median([slide_cm_s(take) for take in takes])), 8, "cm/s"),
    ]
    if (SHARED / "corpus").is_dir():
        generated, real = (100 * float(np.median(each)) for each in distances_to_training(SHARED / "corpus", takes))
        name = f"distance to the training data (test split: {real:.1f} cm)"
        results.append(at_least(name, generated, round(real / 2, 2), "cm"))
    return report(f"{len(takes)} takes of {len(CASES)} prompts", results)


if __name__ == "__main__":
    raise SystemExit(main())
