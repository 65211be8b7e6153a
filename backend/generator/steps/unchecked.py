"""What a step asks for that nothing makes true, and no check can see. Most such steps go wrong."""

import re

from kinetiq_blender.plan.terms import GESTURES
from kinetiq_blender.plan.types import Plan, Step

from .amend import changes_stride
from .choice import pose_for, swings_arms
from .guides import is_particular
from .poses import written_poses

_MIME = ("handle", "other", "gesture", "exercise", "sport", "play")
_ARMS = (
    *GESTURES, "punch", "swing", "stab", "throw", "catch", "block", "reach", "push", "pull", "pick_up", "put_down",
    "shoot", "cast", "crawl", "climb", "jumping_jack", "handstand", "push_up", "wipe",
)  # fmt: skip
_LEGS = (
    "kick", "lift_leg", "tap_foot", "balance", "lunge", "jump", "kneel", "squat", "crawl", "crouch", "stand_up", "step",
    "land",
)  # fmt: skip
# The words for a part of the body, and the actions whose checks look at it.
_PARTS = {
    r"arms?|hands?": _ARMS,
    r"knees?|legs?|feet|foot": _LEGS,
    r"hips?|torso|upper body": ("twist", "lean", "bend", "bow"),
    r"elbows?|wrists?|shoulders?": (),
}


def is_made_true(step: Step) -> bool:
    """Key poses or a written pose show it, whatever the model knows of its words."""
    pose = pose_for(step)
    return is_particular(step) or swings_arms(step) or bool(pose and (not pose.draws or pose.words or step.pose))


def doubts(plan: Plan) -> list[str]:
    """The plan's own warnings, less those for words that need no teaching, and then one for each unchecked step."""
    shown = {step.text for step in plan.steps if is_made_true(step)}
    unread = [each for each in plan.not_understood if not (each.reason == "untaught" and each.words in shown)]
    steps = (step for step in plan.steps if step.text not in {each.words for each in unread})
    return [*(each.message for each in unread), *filter(None, map(_warning, steps))]


def _warning(step: Step) -> str:
    if is_made_true(step):
        return ""
    if step.action in _MIME:
        return f"'{step.text}' cannot be checked, and the model often gets such actions wrong. Look at the take."
    text = step.text.lower()
    for pose in (each for each in written_poses().values() if step.action in each.over):
        text = re.sub(pose.words, "", text)
    for words, actions in _PARTS.items():
        is_seen = step.action in actions or (actions is _LEGS and changes_stride(step))
        if not is_seen and (part := re.search(rf"\b({words})\b", text)):
            return f"What '{step.text}' says of the {part[0]} cannot be checked. Look at the take."
    return ""
