"""What a step says of the arms, trunk or head, as a pose to lay over the body.

An instruction to an arm is made up of a way, a height and a motion, any of which may be left to its kind of action.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinetiq_blender.plan.phases import Phase
from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES

from .arms import outstretched, raised_to
from .guides import MIME, is_particular
from .poses import NOWHERE, Beat, Vector, WrittenPose, named_side, other_side, towards, written_poses

_MIME = (*MIME, "move_arm", "touch")
_OWN = r"(?:(?:his|her|their|its|the|your|own|an?|either|each|both) )*"
_ARM_WORD = re.compile(r"\b(arm|hand|fist|wrist|forearm|palm)(s?)\b")
# A hand on the body: "rubs his own left", and then the place.
_ON = (
    rf"\b(?:{{}}) {_OWN}(?P<side>left |right |other |opposite )?(?:upper |lower |top of {_OWN}|back of {_OWN})?"
    r"(?:{})(?P<plural>s?)\b(?![ -](?:height|level|high))"
)
_RUBBING = (
    r"(?:rub|scratch|pat|wash|wip|massag|strok|brush|scrub|tap|dust|beat|pound|thump|adjust|button|straighten)\w*"
)
_TOUCHING = (
    rf"{_RUBBING}|(?:touch|hold|clutch|grab|grasp|grip|cover|slap|feel|tip)\w*|(?:roll|zip)\w* up|put\w* on|tak\w* off"
)
_NEAR = r"on|onto|against|into|to|towards?|for|in|behind|near|by|over(?! \w+ (?:head|shoulder))|across(?= \w+ face)"
_ACTING = re.compile(r"\b(left|right) hand|\bwith (?:\w+ )?(left|right)\b")
_SUDDEN = re.compile(r"thrust|blast|\bshoot|\bsnap|fling|\bthrow|sudden|\bjerk|swat|slam")
_AND_BACK = re.compile(r"\b(and|then) (\w+ ){0,2}(lower|drop|down)")
_LEVEL = r"[ -](height|level|high)"
_HEIGHTS = {
    "overhead": rf"(above|over) {_OWN}heads?|overhead|in(to)? the air|\bsky|ceiling|straight up|high (in|up)|upward",
    "head": rf"(head|eye|face){_LEVEL}|(front of|before|by|around) {_OWN}(face|eyes|head)|above .*shoulder|ward and up",
    "chest": rf"(shoulder|chest){_LEVEL}|horizontal$|parallel|front of {_OWN}chest|shelf|\bwall|window|mirror",
    "waist": rf"(waist|hip|stomach){_LEVEL}|table|counter\b(?![ -]clock)|desk|bench|drawer|\bsink\b|surface",
    "knee": rf"knee{_LEVEL}|\blow\b|(reach|bend|lean)\w* (down|over)",
    "floor": r"floor|ground",
}
# Degrees outward from straight ahead.
_WAYS = {
    90: rf"(?<!side )(to|on|out from|out of) {_OWN}sides?\b|sideways|\bwide\b|spread|apart|outward|lateral|t[ -]?pose",
    -55: r"across|opposite",
    155: r"behind (him|her|them)|backward",
    0: r"in ?front|forward|ahead",
}
_ASIDE = re.compile(rf"\b(?:to|towards?|on|from|at) {_OWN}(left|right)\b(?! (?:hand|arm|shoulder))")


class _Motion(NamedTuple):
    """With no way or height named, it is done at these."""

    words: str
    beat: Beat
    height: str = "chest"
    is_bent: bool = True


_TO_AND_FRO = r"back(wards?)? and fo|forwards? and back|to and fro|in and out"
_UP_AND_DOWN = r"up and down|down and up|\bpump|bounc|(rais|lift)\w* and low"
_SIDE_TO_SIDE = r"side to side|(left|right) (and|to) (left|right)|\bsway"
_MOTIONS = (
    _Motion(r"trembl|\bshak|shiver|wiggl|\bwag|jiggl|quiver", Beat(3.4, both_ways=True, wrist=(0.045, 0.02, 0))),
    _Motion(r"circ|clockwise|\bspin|rotat", Beat(1, both_ways=True, wrist=(0, 0.12, 0), late_wrist=(0.12, 0, 0))),
    _Motion(_UP_AND_DOWN, Beat(0.8, both_ways=True, wrist=(0, 0.3, 0)), is_bent=False),
    _Motion(_SIDE_TO_SIDE, Beat(0.8, both_ways=True, in_turn=True, wrist=(0.22, 0, 0))),
    _Motion(r"\bsw[iu]ng|\bmov.* (by|at) \w+ sides", Beat(0.75, both_ways=True, wrist=(0, 0, 0.42)), "hanging", False),
    _Motion(_TO_AND_FRO, Beat(1, both_ways=True, wrist=(0.06, 0, 0.15))),
)
_RUB = Beat(1.6, both_ways=True, wrist=(0.04, 0, 0), late_wrist=(0, 0.035, 0))
_WIPE = Beat(1.2, both_ways=True, wrist=(0.15, 0, 0), late_wrist=(0, 0.03, 0.05), turn={"chest": (0, -4, 0)})
_WORK = Beat(0.9, both_ways=True, in_turn=True, wrist=(0.06, 0.02, 0), late_wrist=(0, 0.05, 0.05))
_LOOSE = Beat(0.6, both_ways=True, in_turn=True, wrist=(0.12, 0.05, 0), late_wrist=(0, 0.15, 0.06))
_RECOIL = Beat(2.2, sudden=True, wrist=(0, 0.035, -0.06), turn={"chest": (-5, 0, 0)})
_LOOSING = Beat(0.7, sudden=True, wrist=(0.06, 0, -0.14))


class _Kind(NamedTuple):
    """What an action does unless told otherwise. If it is told nothing, so many free `draws` come first."""

    height: str
    draws: int
    is_brief: bool = False
    stoops: bool = False
    beat: Beat | None = None


_REACH = _Kind("chest", 2, is_brief=True, stoops=True)
_KINDS = {
    "raise_arm": _Kind("overhead", 2),
    "hold": _Kind("chest", 0),
    "point": _Kind("chest", 2, is_brief=True),
    "move_arm": _Kind("chest", 2, beat=_LOOSE),
    "stretch": _Kind("overhead", 2, is_brief=True),
    "reach": _REACH,
    "touch": _REACH,
    "push": _REACH,
    "pull": _REACH,
    "pick_up": _REACH._replace(height="waist", draws=3),
    "put_down": _REACH._replace(height="waist"),
    "wipe": _Kind("waist", 1, stoops=True, beat=_WIPE),
    "handle": _Kind("waist", 2, stoops=True, beat=_WORK),
    "play": _Kind("chest", 2, beat=_WORK),
    "gesture": _Kind("chest", 3, beat=_LOOSE),
}
# For a reach to each height: degrees that the hips, spine and chest bend by, and metres that the hips move by.
_STOOPS: dict[str, tuple[Vector, Vector]] = {
    "floor": ((44, 22, 14), (0, -0.44, -0.17)),
    "knee": ((36, 16, 9), (0, -0.15, -0.13)),
    "waist": ((9, 7, 4), (0, -0.01, -0.03)),
    "chest": ((3, 3, 1), NOWHERE),
    "head": ((2, 1, -2), NOWHERE),
    "overhead": ((1, -2, -5), NOWHERE),
}
_TWIST_SHARES, _WIDEST_REACH_DEG = (0.12, 0.18, 0.2), 75
_OUTSTRETCHED = {
    "arms_up": (None, "overhead"),
    "arms_out": (90, "chest"),
    "arms_forward": (0, "chest"),
    "point": (0, "chest"),
}
_MOVABLE = ("hold_object", "hold_tray", "carry", "hands_together", "hands_up", "guard", "wave", "clap", "block")


@lru_cache(maxsize=256)
def pose_for(step: Step) -> WrittenPose | None:
    """With its sides settled. A step whose words name a written action has only the pose that the plan gives it."""
    text = step.text.lower()
    if is_particular(step) and not step.pose:
        return None
    pose = _by_words(step, text) or _on_the_body(step, text)
    if not pose and step.pose and step.pose not in _OUTSTRETCHED:
        pose = _sided(_at_its_height(step.pose, step, text), step)
    pose = pose or _instructed(step, text) or _of_its_kind(step, text)
    if pose and step.action == "shoot" and step.pose.startswith(("aim", "hold_rifle")):
        return replace(pose, beat=_LOOSING if step.pose == "aim_bow" else _RECOIL)
    if pose and pose.draws and (step.seconds or (step.count and step.action in ("nod", "shake_head"))):
        return replace(pose, draws=0)
    return pose


def is_written(step: Step) -> bool:
    """Its pose is taken with no draw: it is exact, or too small for the model's draws to show."""
    return bool((pose := pose_for(step)) and not pose.draws and (not step.pose or step.action in _KINDS))


def details(phase: Phase) -> Iterator[Step]:
    """What the words of a phase say in passing of the legs, trunk or head, each as a layer."""
    steps = (phase.step, *phase.others, *phase.layers)
    if phase.step.start_posture == phase.step.end_posture == "standing" and not is_particular(phase.step):
        for pose in (each for each in written_poses().values() if phase.step.action in each.over):
            if found := re.search(pose.words, ". ".join(each.text.lower() for each in steps)):
                yield Step(found[0], "idle", timing="during", lasting=True)


def swings_arms(step: Step) -> bool:
    """As a gait does."""
    is_plain = not re.search("circ|around|side to side|head", step.text.lower())
    return (
        step.action == "move_arm"
        and step.timing != "after"
        and is_plain
        and bool(re.search(r"\b(sw[iu]ng|pump)", step.text.lower()))
    )


def _first(table: Mapping, text: str):  # noqa: ANN202
    return next((key for key, words in table.items() if re.search(words, text)), None)


def _sided(pose: WrittenPose, step: Step) -> WrittenPose:
    named = named_side(step) * (pose.named != "none")
    sides = (named,) if pose.arm else (towards(step), step.side) * (pose.named != "none")
    side = next((each for each in sides if each in SIDES), "")
    side = other_side(side) if side and pose.named == "other" else side or pose.side
    other = None if pose.one_handed and named in SIDES else pose.other
    beat = replace(pose.beat, in_turn=True) if pose.beat and named == "alternate" else pose.beat
    return replace(
        pose, side=side, other=other, both=named in ("both", "alternate") or (pose.both and not named), beat=beat
    )


def _by_words(step: Step, text: str) -> WrittenPose | None:
    for pose in (each for each in written_poses().values() if each.words and (not step.pose or step.action == "hold")):
        is_detail = pose.over and step.action == "idle" and step.timing == "during"
        is_its_kind = step.action in pose.actions or ("mime" in pose.actions and step.action in _MIME)
        if (is_detail or is_its_kind) and re.search(pose.words, text):
            return _sided(pose, step)
    return None


def _on_the_body(step: Step, text: str) -> WrittenPose | None:
    """A hand that touches or rubs a part of the body."""
    rubs = bool(re.search(rf"\b{_RUBBING}|circ", text))
    if step.action not in (*_KINDS, "other", "lower_arm"):
        return None
    # A pose of the plan's that has its own place stands, and so does any other unless a verb says what is touched.
    if step.pose and written_poses()[step.pose].place and not rubs:
        return None
    is_a_hand = _ARM_WORD.search(text) or step.action in ("touch", "wipe", "reach")
    before = f"{_TOUCHING}|{_NEAR}" if is_a_hand and step.pose in ("", *_OUTSTRETCHED) else _TOUCHING
    for pose in (each for each in written_poses().values() if each.place):
        found = re.search(_ON.format(before, pose.place), text)
        # "Holds the arms out" and "in the right arm" name no place.
        if not found or (
            pose.other
            and (
                found["plural"]
                or re.match(r" (out|up|st|ext|in |abo|to |for)", text[found.end() :])
                or not re.match(_TOUCHING, found[0])
            )
        ):
            continue
        rest, is_across = text.replace(found[0], ""), bool(pose.other) or pose.place == "shoulder"
        acting = next((each[1] or each[2] for each in _ACTING.finditer(rest)), "")
        touched = next((each for each in SIDES if found["side"] == f"{each} "), "")
        side = acting or (other_side(touched) if touched and is_across else touched) or named_side(step)
        is_both = not (acting or touched) and bool(
            found["plural"] or side == "both" or re.search(r"\b(hands|arms)\b", rest)
        )
        is_brief = step.action not in ("hold", "raise_arm", "lower_arm", "move_arm") and not step.lasting
        return replace(
            pose, side=side if side in SIDES else "right", both=is_both, brief=is_brief, beat=_RUB if rubs else None
        )
    return None


def _at_its_height(name: str, step: Step, text: str) -> WrittenPose:
    """A torch that is held above the head, or a clap there."""
    pose, height = written_poses()[name], _first(_HEIGHTS, text) or step.height
    if name == "hands_together" and step.track.endswith("_arm"):
        return replace(pose, named="none")
    is_usual = height in ("chest", "head") and name in ("guard", "wave", "block", "hands_up")
    if name not in _MOVABLE or height not in ("overhead", "head", "chest") or is_usual:
        return pose
    arm, other = (each and raised_to(each, height) for each in (pose.arm, pose.other))
    return replace(pose, arm=arm, other=other, draws=0, caption="")


def _of_its_kind(step: Step, text: str) -> WrittenPose | None:
    poses, way = written_poses(), step.direction_deg
    is_aside = bool(towards(step)) or step.side in SIDES
    if step.action == "look":
        vertical = {"overhead": "look_up", "floor": "look_down", "knee": "look_down", "waist": "look_down"}
        is_behind = abs(way or 0) > 160 or re.search(r"over (\w+ ){1,2}shoulder", text)
        is_both = "left" in text and "right" in text
        name = vertical.get(step.height) or (
            "look_behind" if is_behind else "look_side" if is_aside and not is_both else "look"
        )
        said = next(iter(re.findall("left|right", text)), "")
        return _sided(replace(poses[name], side=said or "right"), step)
    if step.action == "lean" and not step.pose:
        name = (
            "sway"
            if step.lasting and not is_aside and way is None
            else "lean_side"
            if is_aside
            else "lean_back"
            if way
            else "lean_forward"
        )
        return replace(_sided(poses[name], step), draws=2 * (way is None and not is_aside), ease=8)
    if step.action == "bend" and ((is_aside and not step.side) or abs(way or 0) > 160):
        return replace(_sided(poses["lean_side" if is_aside else "lean_back"], step), brief=True, ease=8)
    if step.action == "lower_arm":
        return _sided(poses["arms_down"], step)
    name = next((name for name, each in poses.items() if step.action in each.actions and not each.words), "")
    return _sided(_at_its_height(name, step, text), step) if name and not step.pose else None


def _way(step: Step, text: str) -> tuple[float | None, str]:
    """Degrees outward, and the side that they are measured to if that is the same for both arms."""
    if aside := _ASIDE.findall(text):
        return 45 if re.search("forward|diagonal", text) else 90, aside[-1]
    way, stated = _first(_WAYS, text), step.direction_deg
    if way is None and stated is None and step.action == "raise_arm" and re.search(r"\bout\b|extend|outstretch", text):
        return (0 if step.side in SIDES else 90), ""
    if way is not None or stated is None or re.search("side to side", text):
        return way, ""
    return min(abs(stated), 155), towards(step)


def _instructed(step: Step, text: str) -> WrittenPose | None:
    limb = _ARM_WORD.search(text)
    action = "move_arm" if limb and step.action in ("other", "exercise") else "hold" if step.pose else step.action
    if action not in _KINDS or (step.pose and step.pose not in _OUTSTRETCHED) or (action == "stretch" and not limb):
        return None
    kind, (way, aside) = _KINDS[action], _way(step, text)
    height = step.height or _first(_HEIGHTS, text)
    motion = next((each for each in _MOTIONS if re.search(each.words, text)), None)
    motion = None if kind is _REACH or action in ("pick_up", "put_down", "stretch") else motion
    is_told = way is not None or bool(height or motion)
    if step.pose:
        way, aside = (90, "") if step.pose == "arms_out" and way != 0 else (way, aside)
        way, height = _OUTSTRETCHED[step.pose][0] if way is None else way, height or _OUTSTRETCHED[step.pose][1]
    elif not is_told and (action == "hold" or step.action in ("other", "exercise")):
        return None
    elif action == "pick_up" and not is_told and re.search(r"pick\w* .*up|pickup", text):
        height = "floor"
    elif action == "raise_arm" and (step.size or 1) < 1:
        height, is_told = height or "chest", True
    beat = motion.beat if motion else kind.beat if not is_told or kind.stoops or action == "play" else None
    if motion and kind.beat is _WIPE and motion.height == "hanging":
        motion, beat = None, _WIPE
    usual = motion.height if motion and action in ("move_arm", "gesture") else kind.height
    height = height or (
        "chest" if way is not None and usual in ("overhead", "hanging") and (way or not motion) else usual
    )
    is_bent = bool(
        re.search(
            r"ben[td]\w* (\w+ ){0,3}(elbow|arm)|(elbow|arm)s? (\w+ )?bent|(front of|before|by) \w+ (face|chest|head)",
            text,
        )
    ) or (bool(beat) and (not motion or motion.is_bent) and way != 90)

    named = named_side(step)
    is_both = named in ("both", "alternate") or (
        not named and bool(limb[2] if limb else step.pose and step.pose != "point")
    )
    is_both |= not named and not limb and action in ("handle", "play", "push")
    side = named if named in SIDES else aside or "right"
    outward = min(way or 0, _WIDEST_REACH_DEG) if kind.stoops else way or 0
    mirror = 1 if aside in ("", side) else -1
    arms = [
        outstretched(max(each * outward, -60), height, is_bent)
        for each in (mirror, -mirror if aside else 1)[: 1 + is_both]
    ]
    bends, hips = _STOOPS[height] if kind.stoops else ((0, -1, -2) if height == "overhead" else NOWHERE, NOWHERE)
    # The trunk turns and bends towards a reach, and otherwise only gives a little to one arm.
    yaw = mirror * outward * (1 if kind.stoops else 0.5 * bool(aside)) * (not is_both or bool(aside)) - 14 * (
        not is_both
    )
    lean = np.radians(mirror * outward * (not is_both or bool(aside)))
    turn = {
        role: (bend * np.cos(lean), -share * yaw, bend * np.sin(lean))
        for role, bend, share in zip(("hips", "spine", "chest"), bends, _TWIST_SHARES, strict=True)
    }
    is_low = height in ("floor", "knee") and action == "pick_up" and not aside
    return WrittenPose(
        *arms,
        both=is_both,
        side=side,
        steady=1.0 if kind.stoops or action == "point" else 0.7,
        turn=turn,
        hips=hips,
        beat=replace(beat, in_turn=True) if beat and named == "alternate" else beat,
        brief=kind.is_brief or step.pose == "point" or bool(_AND_BACK.search(text)),
        ease=3 if _SUDDEN.search(text) else 8.5 if kind.stoops or height in ("head", "overhead") else 7,
        draws=kind.draws * ((not is_told or is_low) and not step.pose),
        within=0.25 if is_told or not beat else 0.33,
    )
