"""Run `kinetiq generate` many times in one process, and keep what it says beside each take.

This is a script that imports nothing of the benchmarks, so that the Python of any release can run it.
Standard input is JSON: `threads`, and `runs`, each with its `arguments` and the file for what it `said`.
"""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any
from unittest.mock import patch

from kinetiq_backend.cli import main as kinetiq
from kinetiq_backend.generator import runtime
from kinetiq_backend.generator.generator import Generator


def main() -> None:
    order = json.load(sys.stdin)
    runtime.MAX_THREADS = order["threads"] or runtime.MAX_THREADS
    load, loaded = Generator.__init__, dict[str, dict[str, Any]]()

    def load_once(generator: Generator, *args: Any, **kwargs: Any) -> None:
        key = repr((args, kwargs))
        if key not in loaded:
            load(generator, *args, **kwargs)
            loaded[key] = vars(generator)
        generator.__dict__ = loaded[key]

    with patch.object(Generator, "__init__", load_once):
        for run in order["runs"]:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as said:
                kinetiq(["generate", *run["arguments"]])
            Path(run["said"]).write_text(said.getvalue(), encoding="utf-8")


if __name__ == "__main__":
    main()
