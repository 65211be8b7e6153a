"""CMU's two-person captures: the distances, heights and times that the staging uses, and the measures on real pairs.

The captures have no meshes, so each performer is given the mannequin's, fitted to the skeleton.
"""

import numpy as np
from kinetiq_backend.training.data.corpus import read_index, read_recorded

from kinetiq_blender.body.mannequin.fitting import fitted_mannequin
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.surface import skin

from ..judging import SHARED
from ..table import print_table
from .measures import Mesh, crossing, gap, longest_s

# Each pair of subjects, the trial, and the hand of each that meets the other's.
TAKES = {
    "shake": [(18, 1, "right", "right"), (18, 2, "right", "right")],
    "five": [(20, 11, "right", "right")],
    "give": [(22, 13, "left", "right")],
    "walk": [(22, 8, "right", "left"), (20, 4, "", ""), (20, 6, "", "")],
    "talk": [(18, 8, "", ""), (18, 10, "", "")],
    "dance": [(60, 1, "", ""), (60, 2, "", "")],
}
_STRIDE, _MOST_FRAMES = 2, 150


def main() -> None:
    entries, rows = {each.id: each for each in read_index(SHARED / "corpus")}, []
    for name, (subject, trial, *sides) in ((name, take) for name, takes in TAKES.items() for take in takes):
        own = (entries[f"cmu_{number}_{trial:02}"] for number in (subject, subject + 1))
        clips = [read_recorded(SHARED / "corpus" / each.file, [each])[0] for each in own]
        rows.append((name, f"{subject}_{trial:02}", *habits(clips, sides, name == "dance"), *measured(clips, sides)))
    header = "", "take", "apart, arms", "wrists, arms", "held, s", "least gap, cm", "within 2 cm, s", "cross, cm"
    print_table("Captured pairs", header, rows)


def habits(clips: list[Clip], sides: list[str], closest: bool) -> tuple[float, float, float]:
    """As the hands meet; with none, the median distance, or for dancers that of the closest tenth of the frames."""
    roles, places = clips[0].skeleton.roles, [world_pose(each).positions for each in clips]
    arm = np.linalg.norm(
        np.diff(clips[0].skeleton.rest[[roles[f"left{each}"] for each in ("UpperArm", "LowerArm", "Hand")]], axis=0),
        axis=1,
    ).sum()
    apart = np.linalg.norm((places[0] - places[1])[:, roles["hips"], ::2], axis=1) / arm
    if not sides[0]:
        return float(np.percentile(apart, 10 if closest else 50)), np.nan, np.nan
    wrists, shoulders = (
        np.array([own[:, roles[side + part]] for own, side in zip(places, sides, strict=True)])
        for part in ("Hand", "UpperArm")
    )
    gaps = np.linalg.norm(wrists[0] - wrists[1], axis=1)
    held = np.flatnonzero(gaps < gaps.min() + 0.08)
    return float(apart[held[0]]), float(np.median((wrists - shoulders)[:, held, 1]) / arm), len(held) / clips[0].fps


def measured(clips: list[Clip], sides: list[str]) -> tuple[float, float, float]:
    skeleton = clips[0].skeleton
    body, poses, gaps, depth = fitted_mannequin(skeleton), [world_pose(each) for each in clips], [], 0.0
    owners = body.joints[np.arange(len(body.joints)), body.weights.argmax(axis=1)]
    hands = [
        np.isin(owners, skeleton.subtree(skeleton.roles[f"{side}Hand"]))[body.triangles].all(axis=1)
        for side in sides
        if side
    ]
    for frame in range(0, min(clips[0].frames, _MOST_FRAMES), _STRIDE):
        meshes = [Mesh(skin(body, skeleton, each.at(slice(frame, frame + 1)))[0], body.triangles) for each in poses]
        gaps.append(gap(meshes[0].only(hands[0]), meshes[1].only(hands[1])) if hands else np.nan)
        depth = max(depth, crossing(*meshes))
    return 100 * min(gaps), longest_s(gaps, 0.02, _STRIDE / clips[0].fps), 100 * depth
