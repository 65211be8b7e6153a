"""How far a motion is from what its weight allows."""

import numpy as np

from ..refine.metrics import Artefact, Artefacts, worst_frames
from .balance import Balance
from .flight import fall_of, find_flights
from .support import Supported

# Capture is this far off, since its masses are not the character's. So less is neither shown nor changed in it.
UNSEEN_GRAVITY_ERROR, UNSEEN_SAG_M, UNSEEN_IMBALANCE_M = 0.25, 0.05, 0.06


def weight_artefacts(body: Supported, gravity: float) -> Artefacts:
    """Gravity error is a mean over the time in flight."""
    errors, outside, mean = np.zeros(1), np.zeros(1), 0.0
    if body.has_floor:
        errors, flights = np.zeros(body.clip.frames), find_flights(body)
        flights = [each for each in flights if len(each.inner) > 2]
        for each in flights:
            error = 100 * abs(fall_of(body.centre[each.inner, 1], body.clip.fps) / gravity - 1)
            errors[(each.first + each.last) // 2] = error
            mean += error * len(each.inner) / sum(len(other.inner) for other in flights)
        outside = 100 * np.maximum(Balance(body).outside, 0.0) / body.query.figure.size
    percent, cm = 100 * UNSEEN_GRAVITY_ERROR, 100 * UNSEEN_IMBALANCE_M
    return (
        Artefact("gravity", "Gravity error", "%", mean, percent, worst_frames(errors, percent)),
        Artefact("balance", "Loss of balance", "cm", float(outside.max()), cm, worst_frames(outside, cm)),
    )
