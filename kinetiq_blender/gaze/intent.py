"""Where a take's plan, prompts, styles and cues leave the head free to look ahead."""

import re
from typing import NamedTuple

import numpy as np

from ..constraints.model_space import timeline
from ..constraints.request import GenerationRequest
from ..constraints.spans import spans_of
from ..constraints.types import JointTarget, KeyPoses, frames_of
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.signals import widen
from ..plan.types import Step

_WALKING = ("walk", "run", "skip", "turn", "stop")
# Any other action may have its reasons to look down: at what it handles, or where it lands.
_LEVEL = (
    *_WALKING,
    "step", "idle", "hold", "jump", "jumping_jack", "sit_down", "stand_up", "crouch", "squat", "lunge", "lift_leg",
    "tap_foot", "twist", "wave", "clap", "point", "raise_arm", "lower_arm", "move_arm", "gesture", "punch", "kick",
    "block", "dodge", "swing", "stab", "shoot", "cast", "throw", "catch", "push", "pull",
)  # fmt: skip
_POSES_OF_THE_HEAD = (
    "look_up", "look_down", "look_side", "hunched", "lean_forward", "lean_back", "lean_side", "hands_on_head",
    "hands_behind_head", "hands_on_face", "hands_on_knees", "hand_on_chin", "phone", "drink", "shade_eyes", "salute",
    "aim_rifle", "aim_pistol", "aim_bow",
)  # fmt: skip
_LOW = ("floor", "knee")
# A mood lasts through a prompt, while what the eyes are on belongs to one step.
_MOOD = re.compile(
    r"\b(?:sad|unhapp|depress|deject|downcast|gloom|glum|miser|mourn|grie|despair|defeat|disappoint|mop(?:e|ing)|sulk"
    r"|cr(?:y|ie)|sob|weep|a?sham|guilt|embarrass|shy|timid|tired|exhaust|wear[yi]|sleep|drows|drunk|tips|dizz|daze"
    r"|zombie|old\b|elder|hunch|slouch|slump|droop|stoop|trudg|injur|wound|hurt|pain|sick)"
)
_ATTENTION = re.compile(
    r"\b(?:look|glanc|gaz|star(?:e|ing)|watch|peer|peek|search|scan|inspect|examin|check|read(?:s|ing)?\b|text|phone"
    r"|think|thought|ponder|pray|bow|head\b|neck|chin\b|eye|face\b|forehead|hair|nose|mouth|ears?\b|teeth|floor|ground"
    r"|downwards?|careful|cautious|balanc|beam|tightrope|obstacle|over\b|stair|ball|golf|putt|chop|dig|like\b|as if)"
)
_NEAR_A_CUE_S = 0.6


class Freedom(NamedTuple):
    """Weights (frames,): how far the head may be lifted, and how far turned to where the character is going."""

    to_lift: Array
    to_steer: Array


def freedom_of(clip: Clip, request: GenerationRequest | None, style_weight: float = 0.0) -> Freedom:
    """With a request, the clip is on its whole timeline. Frames of which no step tells are free."""
    lift, steer = np.ones((2, clip.frames))
    spans = spans_of(clip)
    for step, start, stop, _ in spans:
        lift[start:stop] *= not _has_its_own_gaze(step)
        is_still_walking = step.action in _WALKING or step.timing != "after" or step.track != "body"
        steer[start:stop] *= is_still_walking
    steer *= lift
    lift *= not (request is None and any(_MOOD.search(span.step.text.lower()) for span in spans))
    lift *= max(0.0, 1 - style_weight)
    if not request:
        return Freedom(lift, steer)
    start = request.lead
    for prompt in request.prompts:
        own, text = slice(start, start := start + prompt.frames), prompt.text.lower()
        styled = sum(abs(weight) for _, weight in request.styling_of(prompt).styles)
        lift[own] *= max(0.0, 1 - styled) * (not _MOOD.search(text))
        if _ATTENTION.search(text) and not any(span.start < own.stop and own.start < span.stop for span in spans):
            lift[own] = steer[own] = 0.0
    free = ~widen(frames_of(timeline(request), clip.frames, KeyPoses | JointTarget), round(_NEAR_A_CUE_S * clip.fps))
    return Freedom(lift * free, steer * free)


def _has_its_own_gaze(step: Step) -> bool:
    text = step.text.lower()
    is_said = step.track == "head" or "head" in step.without or step.pose in _POSES_OF_THE_HEAD or step.height in _LOW
    return is_said or step.action not in _LEVEL or bool(_MOOD.search(text) or _ATTENTION.search(text))
