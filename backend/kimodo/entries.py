"""Our constraints as the entries of a Kimodo constraint list. Poses are on its SOMA body."""

from collections.abc import Sequence

import numpy as np

from kinetiq_blender.constraints.types import Constraint, GroundPath, JointTarget, KeyPoses, frames_of
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.protocol.messages import Json

# Kimodo was taught with fewer than 20 frames of any kind of constraint but a path.
MOST_KEYS = 19
_LIMB_ENDS = ("LeftHand", "RightHand", "LeftFoot", "RightFoot")
_EFFECTORS = (*_LIMB_ENDS, "Hips")


def entries_for(constraints: Sequence[Constraint], frames: int, solved: Clip | None = None) -> list[Json]:
    """Kimodo reads a joint's target off a whole pose, so targets count only with a clip that is `solved` to meet them.

    It is undefined which of two values for one channel Kimodo takes, so each frame has one source: a key pose, else
    the solved clip, else a path.
    """
    rotations, roots, keyed = dict[int, Array](), dict[int, Array](), frames_of(constraints, frames, KeyPoses)
    for keys in (each for each in constraints if isinstance(each, KeyPoses)):
        rotations.update(zip(keys.frames.tolist(), keys.poses.rotations, strict=True))
        roots.update(zip(keys.frames.tolist(), keys.poses.root, strict=True))
    placed, whole = {name: np.zeros(frames, bool) for name in _EFFECTORS}, keyed.copy()
    for target in (each for each in constraints if isinstance(each, JointTarget)):
        if solved is not None:
            free = target.frames[~keyed[target.frames]]
            placed.get(target.joint, whole)[free] = True
            rotations.update(zip(free.tolist(), solved.rotations[free], strict=True))
            roots.update(zip(free.tolist(), solved.root[free], strict=True))

    def posed(kind: str, chosen: list[int]) -> Json:
        return {
            "type": kind,
            "frame_indices": chosen,
            "local_joints_rot": quat.to_rotvec(np.array([rotations[frame] for frame in chosen])).tolist(),
            "root_positions": [roots[frame].tolist() for frame in chosen],
        }

    bodies = _thinned(whole)
    entries = [posed("fullbody", bodies)] if bodies else []
    # A full body pins only positions. The turn of its hands and feet is told as Kimodo tells it between prompts.
    for name in _LIMB_ENDS:
        placed[name][bodies] = True
    ends = _thinned(np.any(list(placed.values()), axis=0))
    groups: dict[tuple[str, ...], list[int]] = {}
    for frame in ends:
        groups.setdefault(tuple(name for name in _EFFECTORS if placed[name][frame]), []).append(frame)
    entries += [posed("end-effector", chosen) | {"joint_names": list(names)} for names, chosen in groups.items()]

    taken = np.isin(np.arange(frames), bodies + ends)
    for path in (each for each in reversed(constraints) if isinstance(each, GroundPath)):
        if (rows := ~taken[path.frames]).any():
            entries.append(_path(path, rows))
            taken[path.frames] = True
    return entries


def _path(path: GroundPath, rows: Array) -> Json:
    entry = {
        "type": "root2d",
        "frame_indices": path.frames[rows].tolist(),
        "smooth_root_2d": path.points[rows].tolist(),
    }
    if path.headings is None:
        return entry
    return entry | {
        "global_root_heading": np.column_stack([np.cos(path.headings), np.sin(path.headings)])[rows].tolist()
    }


def _thinned(flags: Array) -> list[int]:
    """At most MOST_KEYS of the flagged frames. Those with the nearest neighbours go first, so lone keys stay."""
    frames = np.flatnonzero(flags)
    while len(frames) > MOST_KEYS:
        frames = np.delete(frames, 1 + np.argmin(frames[2:] - frames[:-2]))
    return frames.tolist()
