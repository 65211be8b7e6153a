"""The recordings of every action in the data files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import local_rotations, world_pose

from ...generator.features import ROOT, decode, encode, track_of
from ...generator.key_poses.inbetween import FRAMES, take_of
from ...generator.key_poses.library import Action, Key, actions
from ...generator.key_poses.rig import JOINT
from ...generator.skeleton import FPS, SKELETON
from ..captions.body import Body
from ..captions.labels import Label
from ..data.augment import SHORT_FRAMES, mirror
from ..data.corpus import read_clips, read_index
from ..data.recordings import Recording
from .game_clips import corrected_take

CLIP_TAKES, GAIT_TAKES = 3, 20
# An action that is drawn more often gets more takes, shared among its sets of keys.
TAKES_PER_WEIGHT, FEWEST_TAKES = 6, 4
# So many takes of a gesture get the legs and hips of someone who was captured standing, within these limits.
IDLE_SHARE, IDLE_DRIFT_M, IDLE_TURN_RAD, IDLE_UPRIGHTNESS = 0.6, 0.15, 0.3, 0.98
_GESTURE_CONTROLS = {"t", "chest", "head", "lh", "rh", "lh_aim", "rh_aim", "le", "re"}
# The gaits that an upper body is laid over: how often, and the words for each.
GAITS = {
    "walk forward": (8, "{walks|walks forward|walks forward|advances|moves forward|patrols}"),
    "run forward": (4, "{runs|runs forward|jogs}"),
    "walk backward": (2, "{walks backwards|backs away|retreats}"),
    "walk left": (1.5, "{strafes|sidesteps|walks sideways} {to the |}left"),
    "walk right": (1.5, "{strafes|sidesteps|walks sideways} {to the |}right"),
    "crouch_walk forward": (1.5, "{walks crouched|sneaks forward in a crouch|moves forward crouching}"),
    "run left": (0.7, "{runs sideways|strafes at a run} to the left"),
    "run right": (0.7, "{runs sideways|strafes at a run} to the right"),
}
MOST_TURN_RAD, MOST_STEP_RAD = 0.6, 1.1
# The chest and head take this share of the pose's turn, and keep the rest of the gait's sway.
STEADINESS = 0.6
_UPPER_BODY = [joint for joint in range(len(SKELETON)) if JOINT["chest"] in (joint, *SKELETON.ancestors(joint))]


def posed_recordings(corpora: Sequence[Path], captured: Sequence[Recording], seed: int) -> list[Recording]:
    """`captured` lend their gaits and their standing. Game clips that the corpora lack are left out."""
    random, gaits, clips = np.random.default_rng(seed), _gaits(captured), _game_clips(corpora)
    idles, recordings = _idles(captured), []
    for action in actions():
        count = max(FEWEST_TAKES, round(TAKES_PER_WEIGHT * action.weight / max(len(action.ways), 1)))
        takes = [take_of(action, keys, random) for keys in action.ways for _ in range(count)]
        takes = [(clip, at) for clip, at in takes if not flips(clip)]
        held = [clip for clip, _ in takes]
        if idles and all(map(_is_gesture, action.ways)):
            takes = [
                (_over_idle(clip, idles[random.integers(len(idles))]) if random.random() < IDLE_SHARE else clip, at)
                for clip, at in takes
            ]
        found = [clips[name] for name in action.clips if name in clips]
        takes += [corrected_take(action, clip, random) for clip in found for _ in range(CLIP_TAKES)]
        recordings += [
            Recording(encode(clip), label_of(action), action.name, action.weight, action=at) for clip, at in takes
        ]
        if action.during and gaits and held:
            recordings += _during_gaits(action, held, gaits, random)
    return recordings


def label_of(action: Action) -> Label:
    return Label(action.says, action.names, hand=action.hand)


def flips(clip: Clip) -> bool:
    """An elbow that chance brings near its singular pose can swing round in a frame."""
    return bool(quat.angle(quat.multiply(quat.inverse(clip.rotations[:-1]), clip.rotations[1:])).max() > MOST_STEP_RAD)


def _game_clips(corpora: Sequence[Path]) -> dict[str, Clip]:
    """Their snaps are the animator's, and no faults of capture."""
    wanted, clips = {name for action in actions() for name in action.clips}, dict[str, Clip]()
    for corpus in corpora:
        entries = [each for each in read_index(corpus) if each.description in wanted and each.split == "train"]
        whole = [replace(entry, pop_frames=()) for entry in entries]
        clips |= {entry.description: clip for entry, clip in read_clips(corpus, whole)}
    return clips


def _idles(captured: Sequence[Recording]) -> list[Clip]:
    """Quiet, upright standing that is as long as a take."""
    idles = []
    for recording in captured:
        is_neutral = recording.label.plain or any(word in recording.keywords for word in ("breathe", "neutral"))
        if not is_neutral or len(recording.features) < FRAMES:
            continue
        body = Body(recording.features[:FRAMES], recording.keywords)
        stays = (
            np.ptp(body.track.positions, axis=0).max() < IDLE_DRIFT_M and np.ptp(body.track.headings) < IDLE_TURN_RAD
        )
        if stays and body.uprightness.min() > IDLE_UPRIGHTNESS and (body.activity == "standing").all():
            idles += [decode(each.features[:FRAMES]) for each in (recording, mirror(recording))]
    return idles


def _is_gesture(keys: Sequence[Key]) -> bool:
    """It is done standing, and moves nothing below the spine."""
    return all(key.get("pose", "stand") == "stand" and key.keys() - {"pose"} <= _GESTURE_CONTROLS for key in keys)


def _over_idle(take: Clip, idle: Clip) -> Clip:
    """The take from the spine up, swaying as the captured chest did."""
    turns, upper = world_pose(idle).rotations, [JOINT["spine"], *_UPPER_BODY]
    sway = quat.multiply(turns[:, JOINT["chest"]], quat.inverse(turns[0, JOINT["chest"]]))
    turns[:, upper] = quat.multiply(sway[:, None], world_pose(take).rotations[:, upper])
    return replace(idle, rotations=quat.unroll(local_rotations(SKELETON, turns)))


def _gaits(captured: Sequence[Recording]) -> dict[str, list[Recording]]:
    """Recordings of one gait, straight ahead, that is unstyled or crouched."""
    gaits: dict[str, list[Recording]] = {}
    for recording in captured:
        is_crouched = recording.label.says[:1] == ("walks crouched",)
        turns = abs(recording.features[:FRAMES, ROOT][:, 2].sum()) / FPS > MOST_TURN_RAD
        if len(recording.features) < SHORT_FRAMES or turns or not (recording.label.plain or is_crouched):
            continue
        for each in (recording, mirror(recording)):
            activities = Body(each.features[:FRAMES], each.keywords).activity
            gait, *others = {str(activity).removeprefix("crouch_") for activity in activities}
            if not others and (gait := "crouch_" * is_crouched + gait) in GAITS:
                gaits.setdefault(gait, []).append(each)
    return gaits


def _during_gaits(
    action: Action, takes: Sequence[Clip], gaits: Mapping[str, Sequence[Recording]], random: np.random.Generator
) -> Iterator[Recording]:
    shares = np.array([GAITS[gait][0] for gait in gaits])
    for gait in random.choice(list(gaits), GAIT_TAKES, p=shares / shares.sum()):
        host, take = gaits[gait][random.integers(len(gaits[gait]))], takes[random.integers(len(takes))]
        label = Label(tuple(f"{GAITS[gait][1]} {words}" for words in action.during), hand=action.hand)
        features = encode(_with_upper_body(host, take))
        yield Recording(features, label, f"{action.name} during a gait", action.weight, action=range(0))


def _with_upper_body(host: Recording, take: Clip) -> Clip:
    """That of the take's last frame."""
    clip, headings = decode(host.features[:FRAMES]), track_of(host.features[:FRAMES]).headings
    turns, chest = world_pose(clip).rotations, JOINT["chest"]
    held = quat.multiply(quat.from_heading(headings)[:, None], world_pose(take).rotations[-1, _UPPER_BODY])
    level = quat.multiply(quat.from_heading(-headings), turns[:, chest])
    usual = quat.multiply(quat.from_heading(headings), quat.from_rotvec(quat.to_rotvec(level).mean(axis=0)))
    sway = quat.slerp(quat.multiply(turns[:, chest], quat.inverse(usual)), quat.identity(clip.frames), STEADINESS)
    # The chest keeps some of the gait's lean, and the arms and head are held level against it.
    stooped = quat.slerp(held[:, 0], usual, 0.4)
    turns[:, _UPPER_BODY] = quat.multiply(sway[:, None], held)
    turns[:, chest] = quat.multiply(sway, stooped)
    return replace(clip, rotations=quat.unroll(local_rotations(SKELETON, turns)))
