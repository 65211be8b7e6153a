"""What a Python needs in order to train styles for Blender, whose own has no torch."""

import os
from pathlib import Path

OLDEST = (3, 11)
TORCH = "torch==2.13.0"
# Each module, with what pip is asked for.
LIBRARIES = {
    "numpy": "numpy>=1.24",
    "onnxruntime": "onnxruntime>=1.20",
    "safetensors": "safetensors>=0.5",
    "tokenizers": "tokenizers>=1,<2",
    "tqdm": "tqdm>=4.60",
}


def python_in(environment: Path) -> Path:
    """The program of a virtual environment."""
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
