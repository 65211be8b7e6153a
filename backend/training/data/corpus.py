"""Reading a motion corpus onto the model's skeleton."""

import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import local_rotations, world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.motion.signals import runs
from kinetiq_blender.motion.skeleton import Skeleton

from ...generator.features import ROTATION_OF_JOINT, TURNING_JOINTS
from ...generator.skeleton import FPS, SKELETON
from .posture import corrected

INDEX = "index.jsonl"
SPLITS = ("train", "val", "test")
# CMU's "baby styled walk". No model may learn it, so that training a new style can be measured on it.
HELD_OUT_SUBJECT = 133
# The origin of captions that were made from the motion. Training makes its own, for each window.
KINEMATICS = "kinematics"
UNUSABLE_FLAGS = {"bad_conversion", "source_says_bad", "calibration", "very_short", "in_place", "stylised"}
ROOT_STEPS_PER_M = 2000
ROTATION_STEPS_PER_DEGREE = 10
POP_MARGIN_FRAMES = 1
MAX_BRIDGE_FRAMES = 8
MAX_BRIDGE_TURN_A_FRAME = np.radians(40)
MAX_BRIDGE_ROOT_STEP_M = 0.15
T_POSE_FRAMES = 45
MIN_FRAMES = 15


@dataclass(frozen=True)
class Entry:
    """One line of a corpus's index. Ids differ within a corpus, but not between two.

    `source` names a public collection, and is empty for ingested motion, whose `description` is what its kinematics
    show. `gender` is the performer's or the character's.
    """

    id: str
    file: str
    description: str
    captions: tuple[str, ...]
    tags: frozenset[str] = frozenset()
    flags: frozenset[str] = frozenset()
    pop_frames: tuple[int, ...] = ()
    split: str = "train"
    subject: int | None = None
    source: str = ""
    gender: str | None = None
    partners: tuple[str, ...] = ()
    is_ingested: bool = False

    @property
    def is_held_out(self) -> bool:
        return (self.source, self.subject) == ("cmu", HELD_OUT_SUBJECT)


def read_index(folder: Path) -> list[Entry]:
    path = folder / INDEX
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise KinetiqError(f"{path} cannot be read. Name a corpus folder, which holds {INDEX} in UTF-8.") from error
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entries += [_entry(json.loads(line))] if line.strip() else []
        except KeyError as error:
            raise KinetiqError(f"Line {number} of {path} has no {error}. Add it, or remove the line.") from error
        except (ValueError, TypeError) as error:
            raise KinetiqError(f"Line {number} of {path} is no corpus entry ({error}). Repair or remove it.") from error
    return entries


def _entry(row: dict) -> Entry:
    texts = [caption["text"] for caption in row["captions"]]
    if not all(isinstance(text, str) for text in (row["id"], row["file"], row["description"], *texts)):
        raise TypeError("its id, file, description and captions must be text")
    if row["split"] not in SPLITS:
        raise ValueError(f"its split must be one of {', '.join(SPLITS)}")
    is_ingested = "take" in row
    return Entry(
        row["id"],
        row["file"],
        row["description"],
        tuple(caption["text"] for caption in row["captions"] if caption.get("origin") != KINEMATICS),
        frozenset(row.get("tags", ())),
        frozenset(row["flags"]),
        tuple(row.get("pop_frames", ())),
        row["split"],
        row.get("subject"),
        "" if is_ingested else str(row.get("source", "")),
        row.get("gender") or row.get("character_gender"),
        tuple(row.get("partners") or filter(None, [row.get("partner")])),
        is_ingested,
    )


def select(entries: Sequence[Entry], split: str) -> list[Entry]:
    """The usable entries of "train", "val" or "test". The held-out performer is in none of them."""
    return [
        entry
        for entry in entries
        if entry.split == split and not entry.is_held_out and not entry.flags & UNUSABLE_FLAGS
    ]


def by_file(entries: Sequence[Entry]) -> list[list[Entry]]:
    files: dict[str, list[Entry]] = {}
    for entry in entries:
        files.setdefault(entry.file, []).append(entry)
    return list(files.values())


def read_clips(folder: Path, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Clip]]:
    """Each entry's motion on SKELETON, in as many pieces as remain when capture faults are cut out."""
    return ((entry, clip) for entry, _, clip in read_pieces(folder, entries))


def read_pieces(folder: Path, entries: Sequence[Entry]) -> Iterator[tuple[Entry, int, Clip]]:
    """The same, each with the frame of its entry at which it starts."""
    for group in by_file(entries):
        path = folder / group[0].file
        try:
            recorded = read_recorded(path, group)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
            raise KinetiqError(f"The corpus file {path} is missing or damaged ({error}). Copy it again.") from error
        clips = [_onto_model(each) for each in recorded]
        # A studio's crouch or droop is its way of moving, and no habit of a capture system.
        for entry, clip in zip(group, clips if group[0].is_ingested else corrected(clips), strict=True):
            repaired, sound = bridge_pops(clip, entry.pop_frames)
            sound[: T_POSE_FRAMES * ("starts_in_tpose" in entry.flags)] = False
            sound[clip.frames - T_POSE_FRAMES * ("ends_in_tpose" in entry.flags) :] = False
            for start, stop in runs(sound):
                if stop - start >= MIN_FRAMES:
                    yield entry, start, crop(repaired, start, stop)


def read_recorded(path: Path, entries: Sequence[Entry]) -> list[Clip]:
    """The entries of one file, on the skeleton that they were recorded on."""
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    rest = arrays["offsets"].astype(float)
    rest[0] = arrays["tpose_root"]
    for joint, parent in enumerate(arrays["parents"][1:], 1):
        rest[joint] += rest[parent]
    roles = {str(role): joint for joint, role in enumerate(arrays["humanoid"]) if role}
    skeleton = Skeleton(tuple(arrays["names"]), tuple(arrays["parents"]), rest, roles)
    root = np.cumsum(arrays["root"], axis=-1).T / ROOT_STEPS_PER_M
    steps = np.cumsum(arrays["rot"], axis=-1).transpose(2, 0, 1)
    clips = []
    for entry in entries:
        number = list(arrays["clips"]).index(entry.id)
        frames = slice(*arrays["starts"][number : number + 2])
        rotations = quat.from_rotvec(np.radians(steps[frames] / ROTATION_STEPS_PER_DEGREE))
        clips.append(Clip(skeleton, FPS, rotations, root[frames]))
    return clips


def packed(clips: Mapping[str, Clip]) -> bytes:
    """The motion file of clips on SKELETON, by their ids."""
    root = np.concatenate([clip.root for clip in clips.values()]).T
    degrees = np.degrees(quat.to_rotvec(np.concatenate([clip.rotations for clip in clips.values()])))
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        names=SKELETON.names,
        humanoid=SKELETON.names,
        parents=SKELETON.parents,
        offsets=SKELETON.offsets,
        tpose_root=SKELETON.rest[0],
        clips=list(clips),
        starts=np.cumsum([0, *(clip.frames for clip in clips.values())]),
        root=np.diff(np.rint(root * ROOT_STEPS_PER_M), prepend=0).astype(np.int32),
        rot=np.diff(np.rint(degrees.transpose(1, 2, 0) * ROTATION_STEPS_PER_DEGREE), prepend=0).astype(np.int16),
    )
    return buffer.getvalue()


def _onto_model(clip: Clip) -> Clip:
    """Corpus skeletons all rest in one T-pose, so world rotations carry over as they are."""
    roles = dict(clip.skeleton.roles)
    roles["chest"] = roles.get("upperChest", roles["chest"])
    pose = world_pose(clip)
    turns = pose.rotations[:, [roles[SKELETON.names[joint]] for joint in TURNING_JOINTS]][:, ROTATION_OF_JOINT]
    rotations = quat.unroll(local_rotations(SKELETON, turns))
    scale = _leg_length(SKELETON) / _leg_length(clip.skeleton)
    # Rigs put the hips joint anywhere, so the point between the thighs is what is scaled.
    at_origin = world_positions(Clip(SKELETON, FPS, rotations, np.zeros((clip.frames, 3))))
    root = scale * _between_thighs(clip.skeleton, pose.positions) - _between_thighs(SKELETON, at_origin)
    root[:, 1] += (
        _between_thighs(SKELETON, SKELETON.rest)[1] - scale * _between_thighs(clip.skeleton, clip.skeleton.rest)[1]
    )
    return Clip(SKELETON, FPS, rotations, root)


def _between_thighs(skeleton: Skeleton, positions: Array) -> Array:
    return positions[..., [skeleton.roles["leftUpperLeg"], skeleton.roles["rightUpperLeg"]], :].mean(axis=-2)


def _leg_length(skeleton: Skeleton) -> float:
    joints = [skeleton.roles[role] for role in ("leftUpperLeg", "leftLowerLeg", "leftFoot")]
    return float(length(np.diff(skeleton.rest[joints], axis=0)).sum())


def bridge_pops(clip: Clip, pop_frames: Sequence[int]) -> tuple[Clip, Array]:
    """The clip with short capture faults interpolated over, and flags that are false where that cannot be done."""
    faulty = np.zeros(clip.frames, bool)
    for frame in pop_frames:
        faulty[max(0, frame - POP_MARGIN_FRAMES) : frame + POP_MARGIN_FRAMES + 1] = True
    rotations, root = clip.rotations.copy(), clip.root.copy()
    for start, stop in runs(faulty):
        before, steps = start - 1, stop - start + 1
        if before < 0 or stop == clip.frames or steps > MAX_BRIDGE_FRAMES:
            continue
        turn = quat.angle(quat.multiply(quat.inverse(rotations[before]), rotations[stop])).max()
        if (
            turn < steps * MAX_BRIDGE_TURN_A_FRAME
            and length(root[stop] - root[before]) < steps * MAX_BRIDGE_ROOT_STEP_M
        ):
            share = np.arange(1, steps)[:, None] / steps
            rotations[start:stop] = quat.slerp(rotations[before], rotations[stop], share)
            root[start:stop] = root[before] + share * (root[stop] - root[before])
            faulty[start:stop] = False
    return replace(clip, rotations=rotations, root=root), ~faulty
