"""A clip as HumanML3D's joint positions, or as SMPL parameters."""

import io

import numpy as np

from ...motion import quat
from ...motion.clip import Clip
from ...motion.kinematics import world_positions
from ...motion.resample import resample
from ...motion.skeleton import Skeleton
from ...pipeline.run import retarget
from ...pipeline.settings import PipelineSettings
from ..conventions import in_other_space, to_y_up
from .known import HUMANML3D_FPS, MODELS, known_skeleton

_SAME_BONE_M = 1e-3
_BETAS = {"SMPL": 10, "SMPL-H": 16, "SMPL-X": 16}


def write_motion(clip: Clip) -> bytes:
    """(frames, 22, 3) float32 at 20 fps. A clip on any other skeleton is first carried over to HumanML3D's."""
    skeleton = known_skeleton("smpl22")
    if clip.skeleton.names[: len(skeleton)] != skeleton.names:
        clip, _ = retarget(clip, skeleton, settings=PipelineSettings(fps=HUMANML3D_FPS, raw=True))
    file = io.BytesIO()
    np.save(file, world_positions(resample(clip, HUMANML3D_FPS))[:, : len(skeleton)].astype(np.float32))
    return file.getvalue()


def write_smpl(clip: Clip) -> bytes:
    """A .npz as in AMASS, Z up. A clip that is on none of the family's skeletons is first carried over to SMPL's."""
    if (name := model_of(clip)) is None:
        name, (clip, _) = "SMPL", retarget(clip, _skeleton("SMPL"), settings=PipelineSettings(raw=True))
    clip = in_other_space(clip, quat.inverse(to_y_up("z")), quat.identity(), 1.0)
    poses = np.zeros((clip.frames, len(_skeleton(name)), 3))
    poses[:, : len(clip.skeleton)] = quat.to_rotvec(clip.rotations)
    file = io.BytesIO()
    np.savez_compressed(
        file,
        poses=poses.reshape(clip.frames, -1),
        trans=clip.root - MODELS[name].pelvis,
        betas=np.zeros(_BETAS[name]),
        gender="neutral",
        surface_model_type=name.replace("-", "").lower(),
        mocap_framerate=float(clip.fps),
        mocap_frame_rate=float(clip.fps),
        up_axis="z",
    )
    return file.getvalue()


def model_of(clip: Clip) -> str | None:
    """The member of the SMPL family whose parameters hold the clip as it is, fingers and all."""
    return next((name for name in MODELS if _is_on(clip, _skeleton(name))), None)


def _skeleton(model: str) -> Skeleton:
    return known_skeleton(MODELS[model].body, MODELS[model].parts)


def _is_on(clip: Clip, skeleton: Skeleton) -> bool:
    """Whether its joints are the skeleton's, or the first of them, so that its rotations can be written as they are."""
    joints = len(clip.skeleton)
    return (
        (clip.skeleton.names, clip.skeleton.parents) == (skeleton.names[:joints], skeleton.parents[:joints])
        and np.allclose(clip.skeleton.offsets[1:], skeleton.offsets[1:joints], atol=_SAME_BONE_M)
        and (clip.translations is None or np.abs(clip.translations).max() < _SAME_BONE_M)
    )
