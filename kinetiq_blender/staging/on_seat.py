"""The part of a take in which the character is on one seat."""

from typing import NamedTuple

from ..constraints.staging import Contact, Seat
from ..motion.kinematics import Pose
from ..refine.limbs import Figure
from ..scene.scenery import Scenery
from .proportions import Proportions
from .skin import Skin


class OnSeat(NamedTuple):
    """The pose runs from the contact's start to its stop, and fitting changes it in place."""

    figure: Figure
    size: Proportions
    skin: Skin
    scenery: Scenery
    pose: Pose
    contact: Contact
    seat: Seat
    fps: float
