"""How ONNX Runtime is set up for both networks."""

import os

import onnxruntime

# Beyond this the matrices are too small to share out, and Blender needs cores too.
MAX_THREADS = 4
ERRORS_ONLY = 3

onnxruntime.disable_telemetry_events()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def session_options(threads: int | None = None) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or min(usable_cores(), MAX_THREADS)
    options.log_severity_level = ERRORS_ONLY
    # Spinning threads would compete with refinement, which runs straight after.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options
