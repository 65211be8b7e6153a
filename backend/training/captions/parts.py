"""What the arms, the trunk, the head and the legs each do in a window. Lengths are metres on the model's skeleton."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import FORWARD, Array, length, unit
from kinetiq_blender.rigs.roles import SIDES

from ...generator.features import ROTATIONS
from ...generator.skeleton import SKELETON
from .body import Body

HELD_SHARE = 0.85
VISIT_FRAMES = 10
ACTIVITY_SHARE = 0.85
_OUTWARD = np.array([1, -1])[:, None]


@dataclass(frozen=True)
class Detail:
    """`kind` names wordings in parts.toml. It `lasts` through the window, or else begins within it."""

    kind: str
    side: str = ""
    lasts: bool = True


class Parts:
    def __init__(self, body: Body) -> None:
        self._body = body

    def activity(self, frames: slice) -> str:
        """The gait or posture that fills the window, if one does."""
        names, counts = np.unique(self._body.activity[frames], return_counts=True)
        return str(names[counts.argmax()]) if counts.max() >= ACTIVITY_SHARE * counts.sum() else ""

    def details(self, frames: slice) -> tuple[Detail, ...]:
        found = list(self._of_a_gait(frames)) if self.activity(frames) == "walk forward" else []
        for (kind, side), flags in self._states.items():
            shown = flags[frames]
            if shown.mean() >= HELD_SHARE:
                found.append(Detail(kind, side))
            elif shown.sum() >= VISIT_FRAMES and not shown[:VISIT_FRAMES].any():
                found.append(Detail(kind, side, lasts=False))
        # Where both hands do a thing, to name one would be to say that the other does not.
        both = {each.kind.removesuffix("_both") for each in found if each.kind.endswith("_both")}
        return tuple(each for each in found if each.kind not in both)

    @cached_property
    def _states(self) -> dict[tuple[str, str], Array]:
        states: dict[tuple[str, str], Array] = {}
        for kind, (left, right) in self._hand_places().items():
            states |= {
                (kind, "left"): left & ~right,
                (kind, "right"): right & ~left,
                (f"{kind}_both", ""): left & right,
            }
        body, gaze, chest = self._body, self._forward("head"), self._forward("chest")
        trunk, apart = unit(body.at("neck") - body.at("hips")), body.at("leftFoot") - body.at("rightFoot")
        upright = np.isin(body.posture, ("standing", "between"))
        states = {key: flags & (body.uprightness > 0.8) for key, flags in states.items()}
        states["lean_forward", ""] = upright & (trunk[:, 2] > 0.42)
        states["lean_back", ""] = upright & (trunk[:, 2] < -0.3)
        states["look_up", ""] = upright & (gaze[:, 1] > 0.5)
        states["look_down", ""] = upright & (gaze[:, 1] < -0.6) & (trunk[:, 2] < 0.3)
        states["feet_apart", ""] = upright & (apart[:, 0] > 0.55)
        states["knees_bent", ""] = (body.posture == "between") & (body.at("hips")[:, 1] < 0.76)
        for side, sign in zip(SIDES, (1, -1), strict=True):
            states["lean_side", side] = upright & (sign * trunk[:, 0] > 0.28)
            states["look_side", side] = upright & (sign * gaze[:, 0] > 0.7)
            states["twist", side] = upright & (sign * chest[:, 0] > 0.4) & (body.speed < 0.2)
        return states

    def _hand_places(self) -> dict[str, Array]:
        """Flags (2, frames) for the left wrist and the right."""
        body = self._body
        hands, shoulders = (np.array([body.at(side + part) for side in SIDES]) for part in ("Hand", "UpperArm"))
        arm, to_head, to_hips = hands - shoulders, hands - body.at("head"), hands - body.at("hips")
        out, up, ahead = arm[..., 0] * _OUTWARD, arm[..., 1], arm[..., 2]
        near_head = length(to_head - (0, 0.05, 0.03)) < 0.23
        return {
            "overhead": (up > 0.35) & ~near_head,
            "at_face": near_head & (to_head[..., 1] < 0.1) & (to_head[..., 2] > 0.08),
            "at_head": near_head & (to_head[..., 1] >= 0.1),
            "at_chest": (out < 0) & (abs(up + 0.15) < 0.1) & (ahead > 0.1) & (ahead < 0.26) & ~near_head,
            "out": (out > 0.42) & (abs(up) < 0.22),
            "ahead": (ahead > 0.42) & (abs(up) < 0.2),
            "at_waist": (ahead > 0.24) & (abs(up + 0.31) < 0.08) & (out < 0.2),
            "behind": (to_hips[..., 2] < -0.14) & (to_hips[..., 0] * _OUTWARD < 0.15) & (up < -0.2),
        }

    def _of_a_gait(self, frames: slice) -> Iterator[Detail]:
        body = self._body
        swings = [np.ptp(body.at(f"{side}Hand")[frames, 2]) for side in SIDES]
        stride = np.abs(body.at("leftFoot") - body.at("rightFoot"))[frames, 2].max()
        found = {
            "wide_swing": min(swings) > 0.62,
            "no_swing": max(swings) < 0.14 and body.heights("Hand")[:, frames].max() < 1,
            "high_knees": body.heights("LowerLeg")[:, frames].max(axis=1).min() > 0.75,
            "long_steps": stride > 0.8,
            "short_steps": stride < 0.38,
        }
        return (Detail(kind) for kind, is_found in found.items() if is_found)

    def _forward(self, role: str) -> Array:
        six = self._body.features[:, ROTATIONS].reshape(len(self._body.features), -1, 6)
        return quat.rotate(quat.from_six(six[:, SKELETON.roles[role]].astype(float)), FORWARD)
