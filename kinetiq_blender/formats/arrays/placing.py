"""The last step for a figure from a file of arrays: onto the floor where the file has none, and into a Reading."""

from dataclasses import replace

import numpy as np

from ...body.character import Character
from ...motion.arrays import UP, Array
from ...motion.clip import Clip
from ...motion.kinematics import world_positions
from ...rigs.roles import FINGERS, SIDES
from ..conventions import up_notes
from ..options import Conventions
from ..reading import Reading

_STANCE_QUANTILE = 0.1
_START_S = 0.5
_NEAR_FLOOR_M = 0.05
_MOST_HOVER_M = 0.35  # SMPL's and SMPL-X's soles differ by 25 cm; a figure higher than this stands on something


def placed(clip: Clip, conventions: Conventions, notes: tuple[str, ...]) -> Reading:
    """A camera's space has no floor, and its origin is the camera."""
    notes += up_notes(conventions.up)
    if conventions.up.value == "-y":
        clip = _on_floor(replace(clip, root=clip.root - clip.root[0]))
    return Reading(clip, Character(clip.skeleton, name="Armature"), notes, conventions=conventions)


def _lowest_heights(clip: Clip) -> Array:
    """Of the body on each frame. The fingers are left out, since they are not the performer's."""
    fingers = {clip.skeleton.roles.get(side + part) for side in SIDES for finger in FINGERS for part in finger}
    return world_positions(clip)[:, [at for at in range(len(clip.skeleton)) if at not in fingers], 1].min(axis=1)


def _on_floor(clip: Clip) -> Clip:
    level = np.quantile(_lowest_heights(clip), _STANCE_QUANTILE)
    return replace(clip, root=clip.root - level * UP)


def floor_corrected(clip: Clip, lowest: Array) -> tuple[Clip, tuple[str, ...]]:
    """For a figure whose legs need not be as long as the performer's, or whose world need not have a floor.

    `lowest` is the height of its lowest joint on each frame.
    """
    start, level = lowest[: 1 + int(_START_S * clip.fps)].min(), np.quantile(lowest, _STANCE_QUANTILE)
    if min(abs(start), abs(level)) < _NEAR_FLOOR_M or start * level < 0 or level > _MOST_HOVER_M:
        return clip, ()
    note = f"{'Raised' if level < 0 else 'Lowered'} it by {100 * abs(level):.0f} cm, to stand on the floor."
    return replace(clip, root=clip.root - level * UP), (note,)
