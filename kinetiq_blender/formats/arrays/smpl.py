"""Motion from the parameters of SMPL, SMPL-H or SMPL-X, on an average skeleton and with no body model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import UP, Array, cross, dot, length
from ...motion.clip import Clip
from ...motion.kinematics import world_positions
from ...motion.skeleton import Skeleton
from ..conventions import direction, figure_height, find_up, in_other_space, to_y_up
from ..options import AmbiguousError, Conventions, Origin, ReadOptions, Taken, given_or
from ..reading import Reading, check_size
from ..timing import find_rate, without_gaps
from .known import BODY_JOINTS, MODELS, PART_JOINTS, known_skeleton
from .placing import floor_corrected, placed
from .values import Stated, finite

_KNEES = [3, 4]  # among the joints of the part "body"
_CROOKED = 0.25  # mean error of a rotation's two vectors, beyond which the numbers are something else
_BENT_BACKWARDS = np.radians(-2)
_MOST_RADIANS = 4 * np.pi
_FASTEST_M_S, _FARTHEST_M = 15.0, 60.0
_SIX_NUMBERS: dict[str, Callable[[Array], Array]] = {
    "two columns": lambda six: six,
    "two interleaved columns": lambda six: np.concatenate([six[..., ::2], six[..., 1::2]], axis=-1),
}


@dataclass(frozen=True, eq=False)
class Parameters:
    """One person's. `turns` has (frames, joints, 3, 6 or 9) for "root", "body" and any of the model's other parts.

    `travel` (frames, 3) is the model's translation, or with `is_pelvis` the position of that joint.
    `numbers` are those of the frames in the video. The usual rate and axis are those of the kind of file.
    """

    model: str
    turns: Mapping[str, Array]
    travel: Array | None = None
    is_pelvis: bool = False
    numbers: Array | None = None
    stated: Stated = field(default_factory=Stated)
    usual_fps: float = 30.0
    usual_up: str = "y"
    notes: tuple[str, ...] = ()


def read_parameters(parameters: Parameters, options: ReadOptions) -> Reading:
    model, travel, stated = MODELS[parameters.model], parameters.travel, parameters.stated
    parts = model.parts if parameters.turns.keys() & set(model.parts) else ()
    skeleton, frames = known_skeleton(model.body, parts), len(parameters.turns["body"])
    check_size(frames, len(skeleton))
    rotations, layout = _rotations(parameters.turns, ("root", "body", *parts), skeleton)
    rate, rate_notes = find_rate(options.fps, stated.fps, parameters.usual_fps)
    notes = (f"Took it for {parameters.model} parameters{layout}.", *parameters.notes, *rate_notes)
    unit, root = given_or(options.unit_m, 1.0), np.zeros((frames, 3))
    if travel is not None:
        root = finite(travel[:, None], skeleton.names)[:, 0] * unit.value
        if options.unit_m is None:
            _check_metres(root, rate.value)
        root += 0.0 if parameters.is_pelvis else np.array(model.pelvis)
    clip = Clip(skeleton, rate.value, rotations, root)
    if parameters.numbers is not None:
        clip, gap_notes = without_gaps(clip, parameters.numbers)
        notes += gap_notes
    body = Clip(known_skeleton(model.body), clip.fps, clip.rotations[:, :BODY_JOINTS], clip.root)
    positions = world_positions(body)
    if stated.up and not options.up:
        up = Taken(stated.up, Origin.STATED)
    else:
        height = figure_height(skeleton.parents, skeleton.offsets)
        up = find_up(positions, skeleton.roles, height, parameters.usual_up, options.up)
    clip = in_other_space(clip, to_y_up(up.value), quat.identity(), 1.0)
    lowest = (positions @ direction(up.value)).min(axis=1)
    if travel is None:
        # With nothing to say how high the hips are, the lowest joint keeps to the floor, so that a squat goes down.
        clip = replace(clip, root=clip.root - np.outer(lowest, UP))
        notes += ("It has no translation, so the figure stays on the spot.",)
    elif up.value != "-y" and not stated.up:
        clip, floor_notes = floor_corrected(clip, lowest)
        notes += floor_notes
    return placed(clip, Conventions(unit, up, rate), notes)


def has_knees(axis_angles: Array) -> bool:
    """Whether (frames, joints, 3), root first, bends the knees as hinges that go backwards."""
    with np.errstate(all="ignore"):
        knees = np.nan_to_num(axis_angles[:, 1:][:, _KNEES].astype(float))
        bend, sideways = knees[..., 0].mean(axis=0), np.abs(knees[..., 1:]).mean(axis=0).max(axis=-1)
        return bool(((bend > sideways) & (bend < np.pi)).all())


def _check_metres(root: Array, fps: float) -> None:
    speed = np.median(length(np.diff(root, axis=0))) * fps if len(root) > 1 else 0.0
    distance = np.median(np.abs(root), axis=0).max()
    if speed > _FASTEST_M_S or distance > _FARTHEST_M:
        raise AmbiguousError(
            f"In metres, the figure would be {distance:.0f} m from the origin and move at {speed:.0f} m/s. "
            "Set the unit of its translations.",
            "unit_m",
            ("mm", "cm", "m") if distance > 10 * _FARTHEST_M else ("cm", "mm", "m"),
        )


def _rotations(turns: Mapping[str, Array], parts: tuple[str, ...], skeleton: Skeleton) -> tuple[Array, str]:
    """Quaternions for all joints, and words on the layout where it had to be told from the numbers."""
    rotations, start, checked = quat.identity(len(turns["body"]), len(skeleton)), 0, {}
    for part in parts:
        if part in turns:
            checked[start] = finite(turns[part], skeleton.names[start:])
        start += PART_JOINTS[part]
    layout = _six_number_layout(checked[1]) if checked[1].shape[-1] == 6 else ""
    for start, values in checked.items():
        rotations[:, start : start + values.shape[1]] = _quaternions(values, layout or "two columns")
    return rotations, f" with six-number rotations ({layout} each)" if layout else ""


def _quaternions(values: Array, layout: str) -> Array:
    if values.shape[-1] == 3:
        if np.quantile(length(values), 0.9) > _MOST_RADIANS:
            raise KinetiqError("Its rotations are too large for radians. If they are degrees, convert them.")
        return quat.from_rotvec(values)
    if values.shape[-1] == 6:
        if layout == "two rows":
            return quat.inverse(quat.from_six(values))
        return quat.from_six(_SIX_NUMBERS[layout](values))
    if (
        _crookedness(values[..., :6]) + length(cross(values[..., :3], values[..., 3:6]) - values[..., 6:]).mean()
        > _CROOKED
    ):
        raise KinetiqError("Its matrices are not rotations. Check how they were saved.")
    return quat.from_matrix(values.reshape(*values.shape[:2], 3, 3))


def _six_number_layout(body: Array) -> str:
    """The three in use are told apart by which gives true rotations, and knees that bend the right way."""
    layout = min(_SIX_NUMBERS, key=lambda name: _crookedness(_SIX_NUMBERS[name](body)))
    if _crookedness(_SIX_NUMBERS[layout](body)) > _CROOKED:
        raise KinetiqError("Its values are not six-number rotations. If they are normalised features, undo that first.")
    backwards = quat.to_rotvec(quat.from_six(body[:, _KNEES]))[..., 0].mean() < _BENT_BACKWARDS
    return "two rows" if layout == "two columns" and backwards else layout


def _crookedness(six: Array) -> float:
    first, second = six[..., :3], six[..., 3:]
    return float((np.abs(length(first) - 1) + np.abs(length(second) - 1) + np.abs(dot(first, second))).mean())
