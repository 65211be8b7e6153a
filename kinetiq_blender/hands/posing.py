"""Fingers for a generated take, and a shape for a range of any motion."""

from collections.abc import Sequence

import numpy as np

from ..constraints.spans import spans_of
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import with_pose, world_pose
from ..motion.surface import Body
from ..rigs.roles import SIDES
from .hand import THUMB, Hand, hands_of, with_fingers
from .life import life
from .shapes import shape_of
from .timeline import angles_along, staggered, timelines
from .wrists import turn_wrist


def with_hands(
    clip: Clip, body: Body | None, sides: Sequence[str] = SIDES, loop: bool = False, weights: Array | None = None
) -> Clip:
    """A take with the shapes and wrists that its steps call for. With no steps, the hands are relaxed.

    With `weights` for its frames, only the fingers are posed, and only so far.
    """
    hands, spans = hands_of(clip.skeleton, body), spans_of(clip)
    if not hands:
        return clip
    pose = world_pose(clip)
    found = timelines(hands, pose, clip.fps, spans)
    chosen = [hand for side, hand in hands.items() if side in sides]
    if weights is None and any((found[hand.side].spans >= 0).any() for hand in chosen):
        for hand in chosen:
            other = next((each for each in hands.values() if each is not hand), None)
            turn_wrist(pose, hand, other, found[hand.side], spans, clip.fps)
        clip = with_pose(clip, pose)
    for hand in (each for each in chosen if each.digits):
        angles, room = angles_along(hand, found[hand.side].shapes, clip.fps, loop)
        seed = " ".join([hand.side, *(span.step.text for span in spans)])
        angles += room[:, None, None] * life(clip.frames, clip.fps, seed, loop)
        clip = with_fingers(clip, hand, angles, None if weights is None else staggered(weights))
    return clip


def with_shape(
    clip: Clip, body: Body | None, shape: str, sides: Sequence[str], weights: Array
) -> tuple[Clip, list[str]]:
    """Only the fingers change, and only on frames that have a weight. Also gives notes."""
    hands, notes = hands_of(clip.skeleton, body), list[str]()
    for side in sides:
        notes += _lacking(hands.get(side), side, shape)
        if hand := hands.get(side):
            angles = np.broadcast_to(shape_of(hand, shape), (clip.frames, 5, 4))
            clip = with_fingers(clip, hand, angles, staggered(weights))
    return clip, notes


def _lacking(hand: Hand | None, side: str, shape: str) -> list[str]:
    name, remedy = shape.replace("_", " "), "If it has the bones, set them in the bone map."
    if hand is None or not hand.digits:
        return [f"The {side} hand has no finger bones, so it cannot take the shape '{name}'. {remedy}"]
    if shape in ("thumbs_up", "pinch") and THUMB not in hand.digits:
        return [f"The {side} hand has no thumb, so only its fingers take the shape '{name}'. {remedy}"]
    if shape in ("point", "trigger") and len(set(hand.digits) - {THUMB}) < 2:
        return [f"The {side} hand has no index finger of its own, so the whole hand takes the shape '{name}'."]
    return []
