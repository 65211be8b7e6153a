"""Style files for tests: real ones in form, whose content is random."""

import numpy as np
from kinetiq_backend.generator.lora import Factors, to_bytes
from kinetiq_backend.generator.weights import BUNDLED, read_weights

from kinetiq_blender.styles.header import fingerprint

CHANGED = "motion_out.weight"


def write_style(folder, name, seed=0, model=BUNDLED, base=None, description="Made up for a test"):
    """It visibly changes the takes of `model`. `base` overrides the model that it claims to fit."""
    rows, columns = read_weights(model).parameters[CHANGED].shape
    random = np.random.default_rng(seed)
    factors = Factors(0.05 * random.standard_normal((rows, 2)), 0.03 * random.standard_normal((2, columns)))
    path = folder / f"{name}.safetensors"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(to_bytes({CHANGED: factors}, name, description, base or fingerprint(model), {}))
    return path
