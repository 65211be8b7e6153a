"""The limits of the queue. The command line states them without loading the server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QueueSettings:
    """`name` starts each job's id, so that a proxy can tell which server has the job."""

    name: str = ""
    max_unfinished: int = 32
    max_run_s: float = 600.0
    keep_s: float = 300.0  # the least that MMCP allows
    max_kept_bytes: int = 128 * 2**20
    max_silence_s: float = 30.0  # a job that nobody asks about for longer gives way to others
