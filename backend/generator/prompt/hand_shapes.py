"""Hand shapes that a step's words call for, found by their likeness in meaning to a few examples of each."""

import re
import tomllib
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kinetiq_blender.motion.arrays import Array, unit
from kinetiq_blender.plan.hand_shapes import shapes_of
from kinetiq_blender.plan.terms import HAND_SHAPES
from kinetiq_blender.plan.types import Plan, Step

from .text_encoder import TextEncoder

EXAMPLES = Path(__file__).with_name("hand_shapes.toml")
# The cosine that the nearest example needs: where the action says little about the hands, and where it says more.
_LIKE, _SURELY_LIKE = 0.5, 0.68
_LOOSE = ("handle", "wipe", "gesture", "sport", "play", "exercise", "other")
_ARM_WORK = (
    "hold", "idle", "touch", "reach", "move_arm", "raise_arm", "wave", "push", "pull", "swing", "stab", "throw",
    "catch", "pick_up", "put_down", "drink", "punch", "point", "cast",
)  # fmt: skip
_NAMED = re.compile(
    r"\b(?:(?P<thumbs_up>thumbs?[ -]up)|(?P<fist>fists?)|(?P<open>open (?:hand|palm)s?|(?:hand|palm)s? (?:wide )?open"
    r"|(?:spread|splayed) fingers|fingers (?:spread|splayed))|(?P<flat>flat (?:hand|palm)s?|(?:hand|palm)s? flat)"
    r"|(?P<relaxed>(?:relaxed|limp|loose) hands?))\b",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"\b(?:fists|hands|palms|both|two|double)\b", re.IGNORECASE)


class ShapeReader:
    def __init__(self, encoder: TextEncoder) -> None:
        self._encoder = encoder
        self._examples = [
            (text, (each.get("hand", ""), each.get("other", "")))
            for each in tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))["shapes"]
            for text in each["examples"]
        ]

    def with_shapes(self, plan: Plan) -> Plan:
        """A step's fields are set only where its words say more than its action, its pose and its prop do."""
        return replace(plan, steps=tuple(map(self._shaped, plan.steps)))

    def _shaped(self, step: Step) -> Step:
        (acting, other), usual = self._read(step), shapes_of(step)
        if not acting or (acting, other) == usual or (acting == usual[0] and not other):
            return step
        if step.track.endswith("_arm") or not other:
            other = "relaxed" if usual[1] and step.action != "punch" and not step.pose else ""
        return replace(step, hand_shape=acting, other_hand_shape=other)

    def _read(self, step: Step) -> tuple[str, str]:
        if (named := _NAMED.search(step.text)) and named.lastgroup in HAND_SHAPES:
            return f"{named.lastgroup}", f"{named.lastgroup}" * bool(_PLURAL.search(step.text))
        if step.action not in (*_LOOSE, *_ARM_WORK) or step.pose not in ("", "hold_object", "carry"):
            return "", ""
        likeness = self._meanings @ _meaning(self._encoder.encode(step.text))
        is_like = likeness.max() >= (_LIKE if step.action in _LOOSE else _SURELY_LIKE)
        return self._examples[likeness.argmax()][1] if is_like else ("", "")

    @cached_property
    def _meanings(self) -> Array:
        return np.array([_meaning(each) for each in self._encoder.encode_for_training([t for t, _ in self._examples])])


def _meaning(tokens: Array) -> Array:
    """The encoder was trained to be read by the mean of its tokens."""
    return unit(tokens.mean(axis=0, dtype=np.float32))
