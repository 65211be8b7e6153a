"""The mannequin's measurements, in metres: where its joints are, and the pieces of its middle and its left side."""

from typing import NamedTuple

import numpy as np

from ...motion import quat
from ...motion.arrays import LEFT, Array, length
from ...rigs.roles import ARM, FINGERS, LEG, SPINE, sided
from .shapes import Section, Shape, ball, loft

Point = tuple[float, float, float]
SHELL, JOINT = 0, 1


class Part(NamedTuple):
    """A rigid piece follows one role. A supple one follows a chain, and bends over `blend_m` at each joint.

    Around the tail of each of `sockets`, it follows that bone instead. `material` may be one for each triangle.
    """

    shape: Shape
    material: int | Array
    roles: tuple[str, ...]
    blend_m: float = 0.0
    sockets: tuple[str, ...] = ()


class Digit(NamedTuple):
    """A straight finger: where it starts and ends, and its radius at both."""

    base: Point
    tip: Point
    radii: tuple[float, float]

    @property
    def points(self) -> tuple[Point, ...]:
        return tuple(tuple(np.add(self.base, share * np.subtract(self.tip, self.base))) for share in _KNUCKLES)


_KNUCKLES = (0.0, 0.44, 0.73, 1.0)
# A dark band at each knuckle shows how a finger is bent. Both are in shares of its length.
_BAND, _RINGS = 0.035, (0.0, 0.33, 0.405, 0.475, 0.55, 0.695, 0.765, 0.9)
_ARM_Y, _ARM_Z, _LEG_X = 1.425, -0.02, 0.092
_SHOULDER, _ELBOW, _WRIST = ((x, _ARM_Y, _ARM_Z) for x in (0.186, 0.470, 0.722))
_HIP, _KNEE, _ANKLE = (_LEG_X, 0.915, 0.0), (_LEG_X, 0.495, 0.0), (_LEG_X, 0.078, -0.02)
_BALL_OF_FOOT = (_LEG_X, 0.019, 0.112)

# The head of each bone in a chain, then the tail of the last.
CHAINS: dict[tuple[str, ...], tuple[Point, ...]] = {
    SPINE: (
        (0.0, 0.960, 0.0),
        (0.0, 1.060, -0.005),
        (0.0, 1.170, -0.010),
        (0.0, 1.300, -0.018),
        (0.0, 1.485, -0.025),
        (0.0, 1.580, -0.010),
        (0.0, 1.750, -0.010),
    ),
    sided("left", ARM): ((0.030, 1.435, _ARM_Z), _SHOULDER, _ELBOW, _WRIST, (0.818, _ARM_Y, _ARM_Z)),
    sided("left", LEG): (_HIP, _KNEE, _ANKLE, _BALL_OF_FOOT, (_LEG_X, 0.019, 0.182)),
}
DIGITS = (
    Digit((0.748, 1.419, -0.004), (0.828, 1.403, 0.062), (0.0155, 0.0095)),
    Digit((0.816, _ARM_Y, 0.010), (0.900, _ARM_Y, 0.017), (0.0102, 0.0080)),
    Digit((0.819, _ARM_Y, -0.010), (0.910, _ARM_Y, -0.009), (0.0104, 0.0082)),
    Digit((0.816, _ARM_Y, -0.030), (0.901, _ARM_Y, -0.034), (0.0100, 0.0078)),
    Digit((0.810, _ARM_Y, -0.049), (0.878, _ARM_Y, -0.057), (0.0090, 0.0072)),
)


def middle_parts() -> list[Part]:
    waist = [(1.00, 0.122, -0.078, 0.078), (1.09, 0.108, -0.067, 0.080), (1.18, 0.116, -0.078, 0.088)]
    neck = [(1.45, 0.058, -0.080, 0.026), (1.52, 0.046, -0.066, 0.028), (1.60, 0.047, -0.052, 0.038)]
    return [
        Part(_pelvis(), SHELL, ("hips",)),
        Part(loft("y", _centred(waist), 20, caps=(0.03, 0.035), steps=3, squareness=2.2), JOINT, SPINE[:3], 0.1),
        Part(_chest(), SHELL, ("chest", "upperChest"), 0.2, ("leftShoulder", "rightShoulder")),
        Part(loft("y", _centred(neck), 14, caps=(0.01, 0.02), steps=3), JOINT, SPINE[3:], 0.06),
        *(Part(shape, SHELL, ("head",)) for shape in _head()),
        *(Part(shape, JOINT, ("head",)) for shape in _face()),
    ]


def left_parts() -> list[Part]:
    return [*_arm(), *_hand(), *_leg(), *_foot()]


def _centred(rows: list[tuple[float, float, float, float]]) -> list[Section]:
    """Upright sections on the middle line, from rows of height, half width, back and front."""
    return [(y, -half, half, back, front) for y, half, back, front in rows]


def _pelvis() -> Shape:
    rows = [
        (0.850, 0.030, -0.055, 0.040),
        (0.885, 0.075, -0.092, 0.066),
        (0.930, 0.135, -0.106, 0.082),
        (0.975, 0.155, -0.104, 0.090),
        (1.020, 0.143, -0.090, 0.090),
        (1.056, 0.125, -0.077, 0.087),
    ]
    shape = loft("y", _centred(rows), 24, caps=(0.012, 0.012), squareness=2.3)
    return shape.swollen((0.07, 0.93, -0.10), (0.05, 0.055, 0.05), (0, -0.004, -0.016))


def _chest() -> Shape:
    rows = [
        (1.128, 0.117, -0.079, 0.089),
        (1.200, 0.131, -0.092, 0.102),
        (1.275, 0.149, -0.112, 0.106),
        (1.345, 0.160, -0.120, 0.096),
        (1.410, 0.166, -0.114, 0.070),
        (1.456, 0.152, -0.099, 0.044),
        (1.490, 0.076, -0.084, 0.016),
    ]
    shape = loft("y", _centred(rows), 28, caps=(0.012, 0.016), steps=3, squareness=2.4)
    shape = shape.swollen((0.078, 1.340, 0.095), (0.062, 0.06, 0.05), (0, -0.004, 0.014))  # pectorals
    shape = shape.swollen((0.08, 1.36, -0.115), (0.045, 0.065, 0.04), (0, 0, -0.009))  # shoulder blades
    return shape.swollen((0.0, 1.125, 0.09), (0.075, 0.07, 0.07), (0, 0.019, 0.002))  # the arch of the ribs


def _head() -> list[Shape]:
    rows = [
        (1.534, 0.032, 0.022, 0.084),
        (1.558, 0.057, -0.028, 0.090),
        (1.592, 0.068, -0.064, 0.093),
        (1.630, 0.072, -0.091, 0.093),
        (1.668, 0.076, -0.101, 0.094),
        (1.702, 0.072, -0.095, 0.086),
    ]
    skull = loft("y", _centred(rows), 28, caps=(0.010, 0.048), steps=3, squareness=2.15)
    skull = skull.swollen((0.032, 1.638, 0.085), (0.021, 0.014, 0.03), (0, 0, -0.010))  # eye hollows
    skull = skull.swollen((0.028, 1.660, 0.088), (0.03, 0.01, 0.03), (0, 0, 0.003))  # brow
    nose = [(1.597, 0.014, 0.080, 0.111), (1.620, 0.010, 0.078, 0.105), (1.650, 0.008, 0.076, 0.094)]
    ear = [(1.606, 0.060, 0.072, -0.014, 0.002), (1.634, 0.064, 0.081, -0.027, 0.002)]
    left_ear = loft("y", ear, 8, caps=(0.008, 0.016))
    return [skull, loft("y", _centred(nose), 8, caps=(0.006, 0.012), steps=1), left_ear, left_ear.mirrored()]


def _face() -> list[Shape]:
    """Dark eyes and a mouth, which show from afar which way the head is turned."""
    eye = ball((0, 0, 0), 1.0, "z", 10)
    turned = quat.rotate(quat.from_heading(0.3), eye.vertices * (0.0135, 0.0095, 0.006))
    eye = eye._replace(vertices=np.add(turned, (0.032, 1.639, 0.077)))
    lips = [(x, 1.5705 + lift, 1.5745 + lift, z - 0.006, z) for x, lift, z in ((0, 0, 0.094), (0.02, 0.002, 0.0905))]
    mouth = loft("x", [(-lips[1][0], *lips[1][1:]), *lips], 4, caps=(0.003, 0.003))
    return [eye, eye.mirrored(), mouth]


def _along_arm(rows: list[Section]) -> list[Section]:
    """From rows of x, then extents below, above, behind and before the line of the arm."""
    return [(x, _ARM_Y - under, _ARM_Y + over, _ARM_Z - back, _ARM_Z + front) for x, under, over, back, front in rows]


def _arm() -> list[Part]:
    upper = [
        (0.204, 0.043, 0.054, 0.052, 0.052),
        (0.260, 0.044, 0.052, 0.051, 0.050),
        (0.325, 0.044, 0.042, 0.047, 0.048),
        (0.390, 0.039, 0.037, 0.040, 0.043),
        (0.446, 0.033, 0.033, 0.035, 0.033),
    ]
    lower = [
        (0.494, 0.033, 0.034, 0.035, 0.034),
        (0.540, 0.037, 0.039, 0.040, 0.042),
        (0.620, 0.028, 0.029, 0.033, 0.034),
        (0.704, 0.019, 0.020, 0.026, 0.026),
    ]
    return [
        Part(ball(_SHOULDER, 0.051, "x"), JOINT, ("leftUpperArm",)),
        Part(loft("x", _along_arm(upper), 16, caps=(0.014, 0.008)), SHELL, ("leftUpperArm",)),
        Part(ball(_ELBOW, 0.034, "x", 14), JOINT, ("leftLowerArm",)),
        Part(loft("x", _along_arm(lower), 16, caps=(0.008, 0.006)), SHELL, ("leftLowerArm",)),
        Part(ball(_WRIST, 0.022, "x", 12), JOINT, ("leftHand",)),
    ]


def _hand() -> list[Part]:
    palm = [
        (0.738, 0.017, 0.015, 0.027, 0.027),
        (0.772, 0.018, 0.016, 0.039, 0.040),
        (0.810, 0.012, 0.013, 0.040, 0.042),
    ]
    parts = [Part(loft("x", _along_arm(palm), 16, caps=(0.007, 0.011), squareness=2.8), SHELL, ("leftHand",))]
    for roles, digit in zip(FINGERS, DIGITS, strict=True):
        span = np.subtract(digit.tip, digit.base)
        radii = np.interp(_RINGS, (0, 1), digit.radii)
        sections = [(x, -r, r, -r, r) for x, r in zip(np.multiply(_RINGS, length(span)), radii, strict=True)]
        finger = loft("x", sections, 8, caps=(digit.radii[0], 0.1 * float(length(span))), steps=1)
        middles = finger.vertices[finger.triangles, 0].mean(axis=1) / length(span)
        materials = np.where(np.abs(middles[:, None] - _KNUCKLES[1:3]).min(axis=1) < _BAND, JOINT, SHELL)
        finger = finger._replace(vertices=quat.rotate(quat.between(LEFT, span), finger.vertices) + digit.base)
        parts.append(Part(finger, materials, sided("left", roles), 0.012))
    return parts


def _down_leg(rows: list[Section]) -> list[Section]:
    """From rows of height, the extents inside and outside the line of the leg, then back and front."""
    return [(y, _LEG_X - inner, _LEG_X + outer, back, front) for y, inner, outer, back, front in rows]


def _leg() -> list[Part]:
    thigh = [
        (0.528, 0.047, 0.046, -0.046, 0.049),
        (0.590, 0.055, 0.053, -0.054, 0.062),
        (0.690, 0.066, 0.069, -0.070, 0.079),
        (0.790, 0.076, 0.078, -0.081, 0.084),
        (0.868, 0.068, 0.074, -0.076, 0.074),
    ]
    shin = [
        (0.102, 0.029, 0.029, -0.052, 0.013),
        (0.180, 0.031, 0.032, -0.056, 0.015),
        (0.280, 0.046, 0.047, -0.074, 0.027),
        (0.370, 0.055, 0.057, -0.080, 0.040),
        (0.462, 0.044, 0.045, -0.049, 0.045),
    ]
    upper = loft("y", _down_leg(thigh), 20, caps=(0.010, 0.024))
    upper = upper.swollen((0.17, 0.885, 0.0), (0.09, 0.09, 0.2), (0, 0.036, 0))  # it rises to meet the hip
    return [
        Part(ball(_HIP, 0.069, "y"), JOINT, ("leftUpperLeg",)),
        Part(upper, SHELL, ("leftUpperLeg",)),
        Part(ball(_KNEE, 0.047, "y"), JOINT, ("leftLowerLeg",)),
        Part(loft("y", _down_leg(shin), 16, caps=(0.008, 0.010)), SHELL, ("leftLowerLeg",)),
        Part(ball(_ANKLE, 0.032, "y", 12), JOINT, ("leftFoot",)),
    ]


def _foot() -> list[Part]:
    """Only the foot and the toes reach the floor, and both are rigid, so that a planted sole stays flat."""
    foot = [
        (-0.054, 0.030, 0.030, 0.064),
        (-0.015, 0.036, 0.037, 0.078),
        (0.030, 0.038, 0.042, 0.073),
        (0.072, 0.044, 0.046, 0.052),
        (0.104, 0.047, 0.047, 0.039),
    ]
    toes = [(0.121, 0.047, 0.047, 0.035), (0.158, 0.045, 0.038, 0.028)]
    hinge = [(0.100, 0.042, 0.042, 0.034), (0.128, 0.042, 0.042, 0.031)]
    return [
        Part(_on_sole(foot, (0.022, 0.005)), SHELL, ("leftFoot",)),
        Part(_on_sole(hinge, (0.006, 0.006), sole=0.003), JOINT, ("leftFoot", "leftToes"), 0.02),
        Part(_on_sole(toes, (0.005, 0.026)), SHELL, ("leftToes",)),
    ]


def _on_sole(rows: list[tuple[float, float, float, float]], caps: tuple[float, float], sole: float = 0.0) -> Shape:
    """From rows of z, inner and outer extent, and height. It is lofted deeper than the floor, then planed flat."""
    sections = [(z, _LEG_X - inner, _LEG_X + outer, -0.3 * top, top) for z, inner, outer, top in rows]
    shape = loft("z", sections, 18, caps=caps, squareness=2.5)
    return shape._replace(vertices=np.maximum(shape.vertices, (-np.inf, sole, -np.inf)))
