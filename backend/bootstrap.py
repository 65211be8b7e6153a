"""Starts a child process of Blender's straight from the extension's folder.

    python -I bootstrap.py -- [LIBRARY_FOLDER...] MODULE

Nothing is installed in that Python: the libraries are folders of the zip.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = {"kinetiq_blender": ROOT / "kinetiq_blender", "kinetiq_backend": ROOT / "backend"}


def main() -> None:
    sys.path[:0] = sys.argv[sys.argv.index("--") + 1 : -1]
    for name, folder in PACKAGES.items():
        spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
        if spec is None or spec.loader is None:
            raise ImportError(f"{folder} is not a package")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    importlib.import_module("kinetiq_blender.jobs.worker").main()


if __name__ == "__main__":
    main()
