"""What the server counts, in Prometheus's text format. No label holds anything that a client sent."""

import mmap
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BOUNDS_S = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, inf)


class Histogram:
    def __init__(self) -> None:
        self._counts, self._sum = dict.fromkeys(_BOUNDS_S, 0), 0.0

    def observe(self, seconds: float) -> None:
        self._sum += seconds
        for bound in _BOUNDS_S:
            self._counts[bound] += seconds <= bound

    @property
    def samples(self) -> dict[str, float]:
        buckets = {f'_bucket{{le="{"+Inf" if bound == inf else bound}"}}': n for bound, n in self._counts.items()}
        return buckets | {"_sum": self._sum, "_count": self._counts[inf]}


class Metrics:
    """To be used from one thread, the server's event loop."""

    def __init__(self) -> None:
        self.responses = Counter[int]()
        self.jobs = dict.fromkeys(("done", "failed", "cancelled", "abandoned"), 0)
        self.waits, self.runs = Histogram(), Histogram()
        self._started = time.time()

    def text(self, unfinished: int, capacity: int, kept_bytes: int) -> str:
        responses = {f'{{status="{status}"}}': count for status, count in sorted(self.responses.items())}
        jobs = {f'{{outcome="{outcome}"}}': count for outcome, count in self.jobs.items()}
        lines = [
            *_family("kinetiq_http_responses_total", "counter", "HTTP responses.", responses),
            *_family("kinetiq_jobs_total", "counter", "Jobs that have ended.", jobs),
            *_family("kinetiq_job_wait_seconds", "histogram", "Time in the queue.", self.waits.samples),
            *_family("kinetiq_job_run_seconds", "histogram", "Time spent on a job.", self.runs.samples),
            *_family("kinetiq_queue_jobs", "gauge", "Jobs that wait or run.", {"": unfinished}),
            *_family("kinetiq_queue_capacity", "gauge", "The most jobs that may wait or run.", {"": capacity}),
            *_family("kinetiq_results_bytes", "gauge", "Size of the results that are kept.", {"": kept_bytes}),
            *_family("process_start_time_seconds", "gauge", "Unix time of the start.", {"": self._started}),
            *_family("process_cpu_seconds_total", "counter", "Processor time used.", {"": time.process_time()}),
        ]
        with suppress(OSError):  # only Linux has it
            resident = int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
            lines += _family("process_resident_memory_bytes", "gauge", "Resident memory.", {"": resident})
        return "\n".join(lines) + "\n"


def _family(name: str, kind: str, meaning: str, samples: Mapping[str, float]) -> Iterator[str]:
    """A sample's key is what follows the name: a suffix, labels, or both."""
    yield f"# HELP {name} {meaning}"
    yield f"# TYPE {name} {kind}"
    yield from (f"{name}{key} {value}" for key, value in samples.items())
