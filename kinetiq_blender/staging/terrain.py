"""The ground that a take walks on, out of its scene's meshes."""

import numpy as np

from ..constraints.staging import Seat, Staging
from ..motion.arrays import UP
from ..motion.clip import Clip
from ..motion.kinematics import joint_path, world_positions
from ..motion.resample import crop
from ..motion.surface import Body
from ..refine.ground import Ground
from ..rigs.stance import pair
from ..scene.floors import floor_faces, floors_along
from ..scene.scenery import Scenery
from .proportions import Proportions, proportions_of

_LEVEL_M = 0.003
_REACH = 1.1  # of the hips' height


def floor_at_end(scenery: Scenery, clip: Clip, body: Proportions) -> float:
    """The height of what a clip ends with its lower foot on. It is 0 if that hangs, or if the body lies."""
    places = world_positions(crop(clip, clip.frames - 1, clip.frames))[0]
    ankles, knees = (places[pair(clip.skeleton, part)] for part in ("Foot", "LowerLeg"))
    lower = int(ankles[:, 1].argmin())
    floor = float(scenery.heights(ankles[lower] + body.ankle * UP))
    is_on = ankles[lower, 1] - floor < body.ankle + body.toes and knees[lower, 1] - ankles[lower, 1] > body.shin / 2
    return floor if is_on and abs(floor) > _LEVEL_M * body.scale else 0.0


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
