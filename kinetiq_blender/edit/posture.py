"""Changes of posture: lean, arm space and stance width."""

import numpy as np

from ..motion import quat
from ..motion.arrays import cross
from ..motion.clip import Clip
from ..motion.kinematics import with_pose
from ..motion.surface import Body
from ..refine.rest import on_own_rest, query_for
from ..rigs.roles import SPINE
from ..solve.two_bone_ik import turn
from .declaration import Edited
from .direction_settings import LeanSettings
from .scope import EditScope


def lean(clip: Clip, body: Body | None, settings: LeanSettings, scope: EditScope) -> Edited:
    standing, query, pose = query_for(clip, body, scope.passes.ground)
    figure, roles = query.figure, clip.skeleton.roles
    tilt = np.radians(settings.forward * cross(figure.up, figure.forward) - settings.left * figure.forward)
    tilt = quat.rotate(pose.rotations[:, figure.pelvis], tilt) * scope.weights[:, None]
    joints = [roles[role] for role in SPINE[:4] if role in roles]
    for joint in joints:
        turn(pose, figure.anatomy.carried(joint), joint, quat.from_rotvec(tilt / len(joints)))
    return on_own_rest(with_pose(standing, pose), standing, clip), ()
