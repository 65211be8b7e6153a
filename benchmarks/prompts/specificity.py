"""How often each prompt's test passes real motion drawn at random: `python -m benchmarks.prompts.specificity`.

Windows are drawn without regard to their labels, so some do show the action, and a rate is an upper bound on the
test's false passes. A plain walk, the corpus's commonest action, scores highest for that reason.
"""

import argparse
from pathlib import Path

import numpy as np
from kinetiq_backend.generator.skeleton import FPS
from kinetiq_backend.training.data.corpus import read_clips, read_index, select

from kinetiq_blender.errors import KinetiqError

from ..judging import SHARED
from .case import Case
from .motion import Motion
from .sets.short import CASES

CORPUS = SHARED / "corpus"
CLIPS = 400
WINDOWS = 200
SEED = 0
HIGHEST_RATE = 0.5


def pass_rate(case: Case, motions: list[Motion], random: np.random.Generator) -> float:
    """Over windows of the case's length, each from a different recording."""
    frames = round(case.seconds * FPS)
    long_enough = [motion for motion in motions if len(motion) >= frames]
    passed = []
    for index in random.permutation(len(long_enough))[:WINDOWS]:
        motion = long_enough[index]
        start = random.integers(len(motion) - frames + 1)
        passed.append(not case.criterion(motion[start : start + frames]))
    return float(np.mean(passed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    corpus = parser.parse_args().corpus
    random = np.random.default_rng(SEED)
    try:
        entries = select(read_index(corpus), "train")
        drawn = [entries[index] for index in random.permutation(len(entries))[:CLIPS]]
        motions = list({entry.id: Motion.of(clip) for entry, clip in read_clips(corpus, drawn)}.values())
    except KinetiqError as error:
        raise SystemExit(str(error)) from error
    rates = [pass_rate(case, motions, random) for case in CASES]
    for number, (case, rate) in enumerate(zip(CASES, rates, strict=True), 1):
        print(f"{number:3}  {case.name:18}{rate:6.1%}")
    print(f"Mean {np.mean(rates):.1%}, highest {max(rates):.1%} (target: each under {HIGHEST_RATE:.0%})")
    if max(rates) >= HIGHEST_RATE:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
