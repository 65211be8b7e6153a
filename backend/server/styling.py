"""A request's styles, and its clip to restyle."""

import numpy as np

from kinetiq_blender.constraints.types import FARTHEST_M, unit_rotations
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.protocol.messages import GENDER, ORIGINAL, STYLE_PREFIX, Json, quoted, unpacked
from kinetiq_blender.styles.catalogue import Catalogue
from kinetiq_blender.styles.styling import Styling

from . import schema
from .capabilities import model_options
from .errors import ProtocolError


def read_styling(given: Json, styles: Catalogue) -> Styling:
    """As MMCP says: a name that is not declared, or a value of another type or out of range, is refused."""
    declared = {option["name"]: option for option in model_options(styles)}
    for name, value in given.items():
        if name not in declared:
            remedy = f"Choose from {', '.join(declared)}." if declared else "It has none: leave them out."
            reason = styles.unusable.get(name.removeprefix(STYLE_PREFIX))
            message = reason or f"This model has no option '{quoted(name)}'. {remedy}"
            raise ProtocolError("invalid_options", message, available_options=list(declared))
        lowest, highest = declared[name]["minimum"], declared[name]["maximum"]
        if type(value) not in (int, float) or not lowest <= value <= highest:
            raise ProtocolError("invalid_options", f"Give the option '{name}' a number from {lowest:g} to {highest:g}.")
    weights = ((name.removeprefix(STYLE_PREFIX), value) for name, value in given.items() if name != GENDER)
    return Styling(tuple(weights), given.get(GENDER, 0.0))


def read_original(message: schema.Original, skeleton: Skeleton, fps: float, frames: int) -> Clip:
    try:
        rotations = unpacked(message.rotations, (frames, len(skeleton), 4))
        root = unpacked(message.root_positions, (frames, 3))
    except ValueError:
        raise KinetiqError(
            f"{ORIGINAL} cannot be read. Send base64 of float32 values for {frames} frames of {len(skeleton)} joints."
        ) from None
    if not all((np.abs(values) <= FARTHEST_M).all() for values in (rotations, root)):
        raise KinetiqError(f"A value of {ORIGINAL} is not a number, or is beyond {FARTHEST_M:g}. Correct it.")
    return Clip(skeleton, fps, unit_rotations(rotations, ORIGINAL), root)
