"""What a step asks for that no check can see. Most such steps go wrong, so silence would mislead."""

import re

from kinetiq_blender.plan.phases import GESTURES
from kinetiq_blender.plan.types import Plan, Step

from .poses import is_written, swings_arms

_MIME = ("handle", "move_arm", "other", "gesture", "stretch", "touch", "wipe", "exercise", "sport", "play")
_ARMS = (
    *GESTURES, "punch", "swing", "stab", "throw", "catch", "block", "reach", "push", "pull", "pick_up", "put_down",
    "shoot", "cast", "crawl", "climb", "jumping_jack", "handstand", "push_up",
)  # fmt: skip
_LEGS = ("kick", "lift_leg", "tap_foot", "balance", "lunge", "jump", "kneel", "squat", "crawl", "crouch", "stand_up")
# A longer step has details that its action, side and figures do not hold.
_MOST_WORDS = 8
# The words for a part of the body, and the actions whose checks look at it.
_PARTS = {
    r"arms?|hands?": _ARMS,
    r"knees?|legs?|feet|foot|shoes?": _LEGS,
    r"hips?|torso|upper body": ("twist", "lean", "bend", "bow"),
    r"elbows?|wrists?|shoulders?|fingers?|thumbs?|toes": (),
}


def unchecked(plan: Plan) -> list[str]:
    """Warnings, for the steps that have none from reading already."""
    named = {each.words for each in plan.not_understood}
    return [warning for step in plan.steps if step.text not in named and (warning := _warning(step))]


def _warning(step: Step) -> str:
    if is_written(step) or swings_arms(step):
        return ""
    if step.action in _MIME and not step.pose:
        return f"'{step.text}' cannot be checked, and the model often gets such actions wrong. Look at the take."
    for words, actions in _PARTS.items():
        is_seen = step.action in actions or (step.pose and (actions is not _LEGS or step.pose == "hands_on_knees"))
        if not is_seen and (part := re.search(rf"\b({words})\b", step.text, re.IGNORECASE)):
            return f"What '{step.text}' says of the {part[0].lower()} cannot be checked. Look at the take."
    if len(step.text.split()) > _MOST_WORDS:
        return f"'{step.text}' says more than can be checked, and the model follows short steps best. Look at the take."
    return ""
