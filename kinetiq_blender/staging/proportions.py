"""The sizes of a character that decide where it can stand, sit and reach."""

from dataclasses import dataclass

import numpy as np

from ..body.mannequin.fitting import fitted_mannequin
from ..body.parts import FEET, HEAD, PARTS, TRUNK, vertex_parts
from ..body.sampling import included_vertices
from ..motion import quat
from ..motion.arrays import length
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..refine.limbs import STANDARD_LEG_M, check_legs
from ..rigs.stance import ankle_height, middle, pair, upright
from ..scene.walk_map import Walker

_THIGHS = [PARTS.index(f"{side}UpperLeg") for side in ("left", "right")]
# Of a leg: a step that is taken in one's stride, and the highest. Short legs take any stair that suits their body.
_EASY_STEP, _HIGHEST_STEP = 0.35, 0.62
_STAIR = 0.15  # of the height


@dataclass(frozen=True)
class Proportions:
    """Heights are above the soles. `back`, `front`, `face`, `toes` and `half_width` are from the pelvis to the skin.

    `seat` is how far it is under the hip joints of a seated body. `arm` is from the shoulder to the wrist.
    """

    thigh: float
    shin: float
    ankle: float
    shoulder: float
    height: float
    arm: float
    shoulder_width: float
    half_width: float
    hip_width: float
    back: float
    front: float
    face: float
    toes: float
    seat: float

    @property
    def hip(self) -> float:
        return self.thigh + self.shin + self.ankle

    @property
    def scale(self) -> float:
        """Steps and speeds go with the legs."""
        return (self.thigh + self.shin) / STANDARD_LEG_M

    @property
    def walker(self) -> Walker:
        radius = max(self.half_width, self.shoulder_width / 2 + 0.08 * self.arm)
        step = max(_EASY_STEP * (self.thigh + self.shin), _STAIR * self.height)
        return Walker(radius, self.height, min(step, self.highest_step))

    @property
    def highest_step(self) -> float:
        return _HIGHEST_STEP * self.hip

    @property
    def mid_foot(self) -> float:
        """How far the middle of a foot is ahead of its ankle."""
        return self.toes / 3


def proportions_of(skeleton: Skeleton, body: Body | None) -> Proportions:
    """A character with no mesh is as thick as the mannequin."""
    check_legs(skeleton)
    ankle, turn, pelvis = ankle_height(skeleton, body), upright(skeleton), middle(skeleton, "UpperLeg")
    if body is None or not (vertex_parts(skeleton, body)[included_vertices(body)] == TRUNK).any():
        body = fitted_mannequin(skeleton)

    def bone(upper: str, lower: str) -> float:
        ends = pair(skeleton, upper), pair(skeleton, lower)
        return float(length(skeleton.rest[ends[0]] - skeleton.rest[ends[1]]).mean()) if all(ends) else 0.0

    thigh, shin, forearm = bone("UpperLeg", "LowerLeg"), bone("LowerLeg", "Foot"), bone("LowerArm", "Hand")
    hip, leg, upper_arm = thigh + shin + ankle, thigh + shin, bone("UpperArm", "LowerArm")
    shoulders = quat.rotate(turn, skeleton.rest[pair(skeleton, "UpperArm") or pair(skeleton, "UpperLeg")] - pelvis)
    parts = np.where(included_vertices(body), vertex_parts(skeleton, body), -1)
    x, y, z = quat.rotate(turn, body.vertices - pelvis).T

    def furthest(values: np.ndarray, chosen: np.ndarray, least: float) -> float:
        """But for a tail, a buckle or a stray vertex."""
        return max(float(np.percentile(values[chosen], 96)) if chosen.any() else 0.0, least * leg)

    trunk = np.isin(parts, (TRUNK, *_THIGHS))
    at_hips = trunk & (np.abs(y) < 0.25 * max(leg, shoulders[:, 1].mean()))
    return Proportions(
        thigh,
        shin,
        ankle,
        shoulder=hip + float(shoulders[:, 1].mean()),
        height=hip + float(y[np.isin(parts, (TRUNK, HEAD))].max()),
        arm=upper_arm + (forearm or upper_arm),
        shoulder_width=float(np.ptp(shoulders[:, 0])),
        half_width=furthest(np.abs(x), trunk, 0.2),
        hip_width=2 * furthest(np.abs(x), at_hips, 0.15),
        back=furthest(-z, at_hips, 0.1),
        front=furthest(z, trunk, 0.1),
        face=furthest(z, parts == HEAD, 0.1),
        toes=furthest(z, np.isin(parts, FEET), 0.15),
        seat=furthest(-z, np.isin(parts, _THIGHS), 0.09),
    )
