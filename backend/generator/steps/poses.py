"""The written poses of poses.toml, and which one a step takes."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES

# The words for what a hand does on the body: "his own left", and then the place.
_ON = r"(?:{})(?: (?:his|her|their|its|the|your|own|left|right|other|upper|lower))* (?:{})s?\b"
_TOUCHES = (
    r"(?:touch|rub|scratch|pat|wash|wip|massag|strok|hold|clutch|grab|cover|tap|brush|slap)\w*|on|onto|over|against|to"
)
_RUBS = re.compile(r"rub|scratch|\bpat|wash|wip|massag|strok|brush|circ", re.IGNORECASE)
_ACTING_HAND = re.compile(r"\b(left|right) hand|\b(hands)\b", re.IGNORECASE)

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Arm:
    wrist: Vector
    elbow: Vector
    fingers: Vector
    palm: Vector


@dataclass(frozen=True)
class Beat:
    hz: float
    both_ways: bool = False
    sudden: bool = False
    dropped: bool = False
    late_wrist: Vector = (0, 0, 0)
    wrist: Vector = (0, 0, 0)
    fingers: Vector = (0, 0, 0)
    turn: dict[str, Vector] = field(default_factory=dict)


@dataclass(frozen=True)
class WrittenPose:
    """The head of poses.toml explains the fields."""

    arm: Arm | None = None
    other: Arm | None = None
    both: bool = False
    side: str = "right"
    on: str = "chest"
    steady: float = 0.0
    turn: dict[str, Vector] = field(default_factory=dict)
    beat: Beat | None = None
    brief: bool = False
    aimed: bool = False
    caption: str = ""
    named: str = "arm"
    one_handed: bool = False
    actions: Sequence[str] = ()
    words: str = ""
    place: str = ""
    stand_in: bool = False
    draws: int = 2


RECOIL = Beat(2.2, sudden=True, wrist=(0, 0.035, -0.06), turn={"chest": (-5, 0, 0)})


@cache
def written_poses() -> dict[str, WrittenPose]:
    def read(entry: dict[str, Any]) -> WrittenPose:
        kinds = {"arm": Arm, "other": Arm, "beat": Beat}
        return WrittenPose(**entry | {key: kind(**entry[key]) for key, kind in kinds.items() if key in entry})

    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: read(entry) for name, entry in entries.items()}


def swings_arms(step: Step) -> bool:
    """As a gait does."""
    return (
        step.action == "move_arm"
        and step.timing != "after"
        and bool(re.search(r"\b(sw[iu]ng|pump)", step.text.lower()))
    )


def drives_back(step: Step) -> bool:
    """A hard blow or a push moves the feet."""
    is_hard = (step.size or 1) > 1 or bool(re.search("push|shov|stagger|knock|heavy", step.text.lower()))
    return step.action == "hit" and is_hard and step.end_posture == "standing" and not step.in_place


def is_written(step: Step) -> bool:
    """It is one of the small, exact gestures that the model's draws do not show, and no check could pick out."""
    pose = _pose_by_words(step)
    is_exact = bool(step.seconds) and step.action in ("block", "raise_arm", "point", "reach")
    is_exact |= bool(step.count) and step.action in ("nod", "shake_head", "tap_foot")
    is_exact |= step.action == "look" and pose_for(step) is not written_poses()["look"]
    return is_exact or step.action == "lower_arm" or (pose is not None and not pose.stand_in)


def _pose_by_words(step: Step) -> WrittenPose | None:
    text, poses = step.text.lower(), written_poses().values()
    rubs = bool(_RUBS.search(text))
    if step.action in ("touch", "wipe", "move_arm", "gesture", "handle") and (rubs or not step.pose):
        for pose in (each for each in poses if each.place and re.search(_ON.format(_TOUCHES, each.place), text)):
            hand = _ACTING_HAND.search(text)
            beat = Beat(1.6, both_ways=True, wrist=(0.04, 0, 0.02 * bool(pose.other)), late_wrist=(0, 0.035, 0))
            named = "arm" if hand and hand[1] else pose.named
            side = hand[1] if hand and hand[1] else "left" if pose.other and "right" in text else pose.side
            return replace(
                pose, side=side, both=bool(hand and hand[2]), brief=True, named=named, beat=beat if rubs else None
            )
    matching = (each for each in poses if step.action in each.actions and re.search(each.words, text))
    return None if step.pose else next(matching, None)


def pose_for(step: Step) -> WrittenPose | None:
    """The pose that a step names, or else one that can stand in for its action."""
    if pose := _pose_by_words(step):
        return pose
    name, way = step.pose or step.action, step.direction_deg
    is_aside = step.turn in SIDES or step.side in SIDES or 20 < abs(way or 0) < 160
    if name in ("arms_forward", "arms_out") and step.height == "overhead":
        name = "arms_up"
    elif name == "look" and step.height in ("overhead", "floor", "knee", "waist"):
        name = "look_up" if step.height == "overhead" else "look_down"
    elif name == "look" and (is_aside or way):
        name = "look_side"
    elif name == "lean" and (is_aside or not (step.lasting or step.count)):
        name = "lean_side" if is_aside else "lean_back" if way else "lean_forward"
    pose = written_poses().get("arms_down" if name == "lower_arm" else name)
    if pose and step.action == "shoot" and name.startswith("aim"):
        return replace(pose, beat=Beat(0.7, sudden=True, wrist=(0.06, 0, -0.14)) if name == "aim_bow" else RECOIL)
    if pose and pose.beat and name == "hit" and re.search("behind|in the back|rear", step.text):
        turn = {role: (-pitch, yaw, roll) for role, (pitch, yaw, roll) in pose.beat.turn.items()}
        return replace(pose, beat=replace(pose.beat, turn=turn))
    return pose


def named_side(step: Step) -> str:
    return step.track.removesuffix("_arm") if step.track.endswith("_arm") else step.side


def leading_side(step: Step, pose: WrittenPose) -> str:
    """The side that has the pose's `arm`, and that its trunk turns to."""
    towards = SIDES[step.direction_deg < 0] if step.direction_deg and abs(step.direction_deg) < 160 else step.turn
    choices = (named_side(step), towards * pose.aimed) if pose.arm else (towards, step.side)
    side = next((each for each in choices if each in SIDES), "")
    return SIDES[side == "left"] if side and pose.named == "other" else side or pose.side


def sign_of(side: str) -> int:
    """Of the x axis on that side."""
    return 1 if side == "left" else -1
