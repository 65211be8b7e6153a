"""A clip as HumanML3D's joint positions."""

import io

import numpy as np

from ...motion.clip import Clip
from ...motion.kinematics import world_positions
from ...motion.resample import resample
from ...retarget.pipeline import RetargetSettings, retarget
from .known import HUMANML3D_FPS, known_skeleton


def write_motion(clip: Clip) -> bytes:
    """(frames, 22, 3) float32 at 20 fps. A clip on any other skeleton is first carried over to HumanML3D's."""
    skeleton = known_skeleton("smpl22")
    if clip.skeleton.names != skeleton.names:
        clip, _ = retarget(clip, skeleton, settings=RetargetSettings(fps=HUMANML3D_FPS, raw=True))
    file = io.BytesIO()
    np.save(file, world_positions(resample(clip, HUMANML3D_FPS)).astype(np.float32))
    return file.getvalue()
