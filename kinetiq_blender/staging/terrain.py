"""The ground that a take walks on, out of its scene's meshes."""

import numpy as np

from ..constraints.staging import Seat, Staging
from ..motion.clip import Clip
from ..motion.kinematics import joint_path
from ..motion.surface import Body
from ..refine.ground import Ground
from ..scene.floors import floor_faces, floors_along
from .proportions import proportions_of

_LEVEL_M = 0.003
_REACH = 1.1  # of the hips' height


def ground_in(staging: Staging, clip: Clip, body: Body | None) -> Ground | None:
    """None if the take, which is on a level floor, only passes over floor at that level. What it uses is no ground."""
    used = [(each.name,) if isinstance(each, Seat) else each.parts for each, *_ in staging.contacts]
    scenery = staging.scenery.without([name for names in used for name in names])
    if not scenery.is_furnished:
        return None
    size, path = proportions_of(clip.skeleton, body), joint_path(clip, clip.skeleton.roles["hips"])[:, ::2]
    scenery = scenery.above(path, _REACH * size.hip)
    step = size.highest_step if staging.climbs else size.walker.step
    floors = floors_along(scenery, path, staging.floor_m, step)
    if np.abs(floors).max() < _LEVEL_M * size.scale:
        return None
    corners = floor_faces(
        scenery, path, floors, _REACH * size.hip, max(size.walker.step, np.diff(floors).max(initial=0) * 1.1)
    )
    return Ground(0.0, corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3), is_floor_only=True)
