"""A hand that touches or rubs a part of the body. poses.toml has the words for each `place`."""

import re
from dataclasses import replace

from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES

from .instructions import KINDS, OUTSTRETCHED
from .poses import ARM_WORD, OWN, Beat, WrittenPose, named_side, other_side, written_poses

_RUBBING = r"(?:rub|scratch|pat|wash|wip|massag|strok|brush|scrub|tap|dust|adjust|button|straighten)\w*"
_TOUCHING = (
    rf"{_RUBBING}|(?:touch|hold|clutch|grab|grasp|grip|cover|slap|feel|tip)\w*|(?:roll|zip|put|tak)\w* (?:up|on|off)"
)
_NEAR = r"on|onto|against|into|to|towards?|for|in|behind|near|by|over(?! \w+ (?:head|shoulder))|across(?= \w+ face)"
# What comes between such a word and the place, and what must not follow the place.
_WHOSE = rf" {OWN}(?P<side>left |right |other |opposite )?(?:upper |lower |(?:top|back) of {OWN})?"
_NOT_A_LEVEL = r"(?P<plural>s?)\b(?![ -](?:height|level|high))"
# "Holds the arms out" names no place.
_NOT_HELD_OUT = r"\b(?P<plural>)(?! (?:out|up|st|ext|in |abo|to |for))"
_ACTING = re.compile(r"\b(left|right) hand|\bwith (?:\w+ )?(left|right)\b")
_RUB = Beat(1.6, both_ways=True, wrist=(0.04, 0, 0), late_wrist=(0, 0.035, 0))


def touched(step: Step) -> WrittenPose | None:
    """A pose of the plan's that is on the body already stands, unless the hand is to rub there."""
    text = step.text.lower()
    rubs = bool(re.search(rf"\b{_RUBBING}|circ", text))
    if step.action not in (*KINDS, "other", "lower_arm") or (
        step.pose and written_poses()[step.pose].place and not rubs
    ):
        return None
    goes_there = (ARM_WORD.search(text) or step.action in ("touch", "wipe", "reach")) and step.pose in (
        "",
        *OUTSTRETCHED,
    )
    for pose in (each for each in written_poses().values() if each.place):
        before = f"{_TOUCHING}|{_NEAR}" if goes_there and not pose.other else _TOUCHING
        after = _NOT_HELD_OUT if pose.other else _NOT_A_LEVEL
        if found := re.search(rf"\b(?:{before}){_WHOSE}(?:{pose.place}){after}", text):
            is_brief = step.action not in ("hold", "raise_arm", "lower_arm", "move_arm") and not step.lasting
            return replace(_by_its_hand(pose, step, found), brief=is_brief, beat=_RUB if rubs else None)
    return None


def _by_its_hand(pose: WrittenPose, step: Step, found: re.Match[str]) -> WrittenPose:
    """An arm or a shoulder is touched by the other side's hand."""
    rest, part = found.string.replace(found[0], ""), (found["side"] or "").strip()
    acting = next((each[1] or each[2] for each in _ACTING.finditer(rest)), "")
    if not acting and part in SIDES:
        acting = other_side(part) if pose.named == "other" else part
    named = acting or named_side(step)
    is_both = not acting and bool(found["plural"] or named == "both" or re.search(r"\b(hands|arms)\b", rest))
    return replace(pose, side=named if named in SIDES else "right", both=is_both and not pose.other)
