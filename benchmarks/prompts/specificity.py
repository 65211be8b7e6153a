"""How often each prompt's test passes other motion: `python -m benchmarks.prompts.specificity`.

Motion is drawn without regard to what it shows, so some does show the action, and a rate is an upper bound on the
test's false passes. A plain walk, the commonest action, scores highest for that reason.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from kinetiq_backend.generator.skeleton import FPS
from kinetiq_backend.training.data.corpus import read_index, select

from ..judging import require_shared
from ..table import at_most, report
from . import sets
from .case import Case
from .motion import Motion
from .recordings import CORPUS, recorded
from .takes import Take

CLIPS = 400
OTHERS = 100
SEED = 0
HIGHEST_PERCENT = 50


def windows(motions: Sequence[Motion], seconds: float) -> list[Motion]:
    """Each from a different recording."""
    frames, random = round(seconds * FPS), np.random.default_rng(SEED)
    long_enough = [motion for motion in motions if len(motion) >= frames][:OTHERS]
    return [motion[random.integers(len(motion) - frames + 1) :][:frames] for motion in long_enough]


def percent_passed(case: Case, motions: Sequence[Motion]) -> float:
    return 100 * sum(not case.faults(motion) for motion in motions) / len(motions)


def on_recordings(cases: Sequence[Case]) -> list[float]:
    entries, random = select(read_index(CORPUS), "train"), np.random.default_rng(SEED)
    motions = list(recorded({entries[index].id for index in random.permutation(len(entries))[:CLIPS]}).values())
    shuffled = [motions[index] for index in random.permutation(len(motions))]
    by_length = {seconds: windows(shuffled, seconds) for seconds in {case.seconds for case in cases}}
    return [percent_passed(case, by_length[case.seconds]) for case in cases]


def on_takes(cases: Sequence[Case], folder: Path) -> list[float]:
    takes = [Take(cases[index], 0, folder) for index in np.random.default_rng(SEED).permutation(len(cases))]
    drawn = [take for take in takes if take.file.is_file()][:OTHERS]
    return [percent_passed(case, [t.motion for t in drawn if t.motion and t.case is not case]) for case in cases]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", type=Path, metavar="FOLDER", help="try other prompts' kept takes, not the corpus")
    parser.add_argument("--set", nargs="+", choices=sets.MODULES, default=list(sets.MODULES), dest="sets")
    args = parser.parse_args()
    require_shared()
    cases = [case for name in args.sets for case in sets.load(name)]
    rates = on_takes(cases, args.takes) if args.takes else on_recordings(cases)
    highest = at_most(
        f"other motion that a test passes, at most (mean: {np.mean(rates):.1f}%)", max(rates), HIGHEST_PERCENT, "%"
    )
    return report(f"{len(cases)} tests", [highest])


if __name__ == "__main__":
    raise SystemExit(main())
