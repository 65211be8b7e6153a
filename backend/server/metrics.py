"""What the server counts, for Prometheus. No label holds anything that a client sent."""

import sys
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

_BUCKETS_S = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0)

disable_created_metrics()


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        self.responses = Counter("kinetiq_http_responses", "HTTP responses.", ["status"], registry=own)
        self.jobs = Counter("kinetiq_jobs", "Jobs that have ended.", ["outcome"], registry=own)
        self.waits = Histogram("kinetiq_job_wait_seconds", "Time in the queue.", buckets=_BUCKETS_S, registry=own)
        self.runs = Histogram("kinetiq_job_run_seconds", "Time spent on a job.", buckets=_BUCKETS_S, registry=own)
        self.unfinished = Gauge("kinetiq_queue_jobs", "Jobs that wait or run.", registry=own)
        self.capacity = Gauge("kinetiq_queue_capacity", "The most jobs that may wait or run.", registry=own)
        self.kept_bytes = Gauge("kinetiq_results_bytes", "Size of the results that are kept.", registry=own)
        for outcome in ("done", "failed", "cancelled", "abandoned"):
            self.jobs.labels(outcome)
        if sys.platform == "linux":
            ProcessCollector(registry=own)  # it reads /proc
        else:
            Gauge("process_start_time_seconds", "Unix time of the start.", registry=own).set_to_current_time()
            Gauge("process_cpu_seconds_total", "CPU time used.", registry=own).set_function(time.process_time)
