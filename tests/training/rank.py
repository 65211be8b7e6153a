"""One process of `kinetiq train` under torchrun, which leaves what it saw in rank-N.pt.

Only the leader is given real paths. Rank 1 is told to stop during its third step, and the run then goes on.
"""

import os
import signal
import sys
from pathlib import Path

import torch
from kinetiq_backend.cli import main
from kinetiq_backend.training.data.batches import Batches
from kinetiq_backend.training.trainer import Trainer

RANK = int(os.environ["RANK"])
draw, run, seen = Batches.draw, Trainer.run, {"batches": []}


def watched_draw(batches, size, validation=False):
    batch = draw(batches, size, validation)
    seen["batches"] += [batch.features] * (not validation)
    if RANK == 1 and len(seen["batches"]) == 3:
        signal.raise_signal(signal.SIGTERM)
    return batch


def run_twice(trainer, schedule, report):
    seen["first_step"] = trainer.progress.steps
    try:
        run(trainer, type(schedule)(10**6, None, schedule.batch), report)
    except KeyboardInterrupt:
        seen["stopped_at"] = trainer.progress.steps
    run(trainer, type(schedule)(None, (trainer.progress.seconds + 0.2) / 60, schedule.batch), report)
    torch.save(seen | {"last_step": trainer.progress.steps, "network": trainer.network.state_dict()}, f"rank-{RANK}.pt")


if __name__ == "__main__":  # the trainer's worker processes import this file
    Batches.draw, Trainer.run = watched_draw, run_twice
    status = main(["train", "absent", "-o", "absent/out.safetensors", "--device", "cpu"] if RANK else sys.argv[1:])
    threads = [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]
    assert not any("gloo" in name for name in threads), "threads that outlive the group can abort the exit"
    sys.exit(status)
