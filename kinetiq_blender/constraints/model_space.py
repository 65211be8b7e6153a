"""Between the character's world and the model's, where a figure of one size starts at the origin, facing +Z."""

from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from math import ceil

import numpy as np

from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import LEVEL, UP, Array, length, unit
from ..motion.clip import Clip
from ..motion.kinematics import Pose, rest_clip, with_pose, world_pose
from ..motion.resample import crop, interpolate, sample
from ..motion.skeleton import Skeleton
from ..retarget.transfer import transfer
from ..rigs.anatomy import anatomy_of
from ..rigs.placement import Placement, ground_track, moved, placement
from ..rigs.stance import ankle_height, leg_length, middle, pair, pelvis_upright, rest_heading, upright
from ..rigs.t_pose import matching_pose
from .limits import MAX_SECONDS, MIN_SECONDS
from .request import GenerationRequest
from .types import Constraint, GroundPath, JointTarget, KeyPoses

# A joint that the model lacks, such as a finger, is stood in for by one this near, as a share of the leg's length.
_STAND_IN_REACH = 0.25
_ROUNDING = 1e-6


def timeline(request: GenerationRequest) -> tuple[Constraint, ...]:
    """The constraints over all that the model makes: the kept motion that it is shown, and the new frames between."""
    shifted = (replace(each, frames=each.frames + request.lead) for each in request.constraints)
    return (*shifted, *kept_poses(request))


def guided(request: GenerationRequest) -> tuple[Constraint, ...]:
    """All that the model is shown: a scene's guides, and then the timeline, which overrules them."""
    guides = request.staging.guides if request.staging else ()
    floor = request.staging.floor_m * UP if request.staging else 0.0
    on_level = (
        replace(each, positions=each.positions - floor)
        if isinstance(each, JointTarget) and each.positions is not None
        else each
        for each in timeline(request)
    )
    return (*(replace(each, frames=each.frames + request.lead) for each in guides), *on_level)


def kept_poses(request: GenerationRequest) -> tuple[KeyPoses, ...]:
    before, after, lead, tail = request.before, request.after, request.lead, request.tail
    at_start = [KeyPoses(np.arange(lead), crop(before, before.frames - lead, before.frames))] if before else []
    at_end = [KeyPoses(np.arange(tail) + lead + request.frames, crop(after, 0, tail))] if after else []
    return (*at_start, *at_end)


def start_of(request: GenerationRequest) -> Placement:
    """Where the timeline begins. What is asked of its first frame overrules `request.start`."""
    skeleton = request.skeleton
    if request.original:
        return placement(replace(request.original, skeleton=skeleton))
    x, z, heading = request.start or placement(rest_clip(skeleton))
    at_start = [each for each in timeline(request) if each.frames[0] == 0]
    for each in at_start:
        if isinstance(each, KeyPoses):
            return placement(replace(each.poses, skeleton=skeleton))
        if isinstance(each, GroundPath):
            (x, z), heading = each.points[0], heading if each.headings is None else each.headings[0]
        elif each.joint == skeleton.names[skeleton.roles["hips"]]:
            if each.positions is not None:
                x, _, z = each.positions[0]
            if each.rotations is not None and each.relative_to is None:
                heading = float(quat.heading(quat.multiply(each.rotations[0], quat.inverse(pelvis_upright(skeleton)))))
    return Placement(x, z, heading)


class ModelSpace:
    """`model` is the skeleton that a backend animates, which needs roles for all but a request with no constraints.

    Distances scale with the legs, as in retargeting.
    """

    def __init__(self, request: GenerationRequest, model: Skeleton) -> None:
        self._request, self._model, start = request, model, start_of(request)
        self._frames = request.lead + request.frames + request.tail
        self._origin, self._heading = np.array([start.x, 0.0, start.z]), start.heading
        self._floor = request.staging.floor_m if request.staging else 0.0

    @cached_property
    def _home(self) -> Array:
        return middle(self._model, "UpperLeg") * LEVEL

    @cached_property
    def _scale(self) -> float:
        return leg_length(self._request.skeleton) / leg_length(self._model)

    @cached_property
    def _turn(self) -> Array:
        """Transfer turns a clip from one rest pose's heading to the other's, and this is the rest of the way."""
        return quat.from_heading(self._heading - rest_heading(self._request.skeleton) + rest_heading(self._model))

    def for_model(self, fps: float) -> GenerationRequest:
        """The request in the model's terms, with the kept motion as key poses, and a styling on each prompt."""
        request = self._request
        *starts, _ = accumulate((prompt.frames for prompt in request.prompts), initial=request.lead)
        frames, ratio = self._timing(fps)
        bounds = [0, *(round(start * fps / request.fps) for start in starts[1:]), frames]
        spans = zip(request.prompts, pairwise(bounds), strict=True)
        prompts = tuple(
            replace(prompt, frames=stop - start, styling=request.styling_of(prompt))
            for prompt, (start, stop) in spans
            if stop > start
        )
        constraints = (self._constraint(_retimed(each, ratio)) for each in guided(request))
        settings = {name: getattr(request, name) for name in ("loop", "seed", "takes", "steps", "guidance")}
        if self._model.roles:
            settings["scale"] = request.scale * self._scale
        if request.original:
            retimed = replace(sample(request.original, np.arange(frames) / ratio), fps=fps)
            settings["original"] = self._poses(retimed)
        return GenerationRequest(self._model, fps, prompts, tuple(filter(None, constraints)), **settings)

    def timed(self, take: Clip) -> Clip:
        """A take over the whole timeline, on the character's frames."""
        frames, ratio = self._timing(take.fps)
        if take.frames != frames:
            raise KinetiqError(f"The backend sent {take.frames} frames, not {frames}. Try again, or use another.")
        take = sample(take, np.arange(self._frames) * ratio)
        return replace(take, fps=self._request.fps, loop=None)

    def on_character(self, take: Clip) -> Clip:
        """A take over the whole timeline, on the character, in its world and at its rate."""
        request, take = self._request, self.timed(take)
        points = ground_track(take.skeleton, world_pose(take))[0] - self._home
        places = self._origin + quat.rotate(quat.from_heading(self._heading), points) * self._scale
        return _carried(transfer(take, request.skeleton, request.body, request.adjustments), self._turn, places)

    def _timing(self, fps: float) -> tuple[int, float]:
        """How many frames the model makes, and how many of them pass in one of the character's.

        They cover the character's last frame. A loop is stretched, by less than a frame, to end just on it.
        """
        ratio, steps = fps / self._request.fps, max(self._frames - 1, 1)
        shortest = round(MIN_SECONDS * len(self._request.prompts) * fps)
        frames = max(2, round(self._frames * ratio), ceil(steps * ratio - _ROUNDING) + 1, shortest)
        frames = min(frames, round(MAX_SECONDS * fps))
        exact = (frames - 1) / steps
        return frames, exact if self._request.loop else min(ratio, exact)

    def _constraint(self, constraint: Constraint) -> Constraint | None:
        if isinstance(constraint, JointTarget):
            return self._target(constraint)
        if isinstance(constraint, GroundPath):
            headings = None if constraint.headings is None else constraint.headings - self._heading
            return GroundPath(constraint.frames, self._ground(constraint.places)[:, ::2], headings)
        return KeyPoses(constraint.frames, self._poses(constraint.poses))

    def _poses(self, poses: Clip) -> Clip:
        skeleton = self._request.skeleton
        poses = replace(poses, skeleton=skeleton)
        pose = world_pose(poses)
        # Transfer measures a source's floor without its skin.
        sole = ankle_height(skeleton) - ankle_height(skeleton, self._request.body)
        poses = with_pose(poses, Pose(pose.rotations, pose.positions + (sole - self._floor) * UP))
        given = transfer(poses, self._model, source_adjustments=self._request.adjustments)
        places = self._ground(ground_track(skeleton, pose)[0])
        return _carried(given, quat.inverse(self._turn), places)

    def _ground(self, points: Array) -> Array:
        return quat.rotate(quat.from_heading(-self._heading), points - self._origin) * LEVEL / self._scale + self._home

    def _target(self, target: JointTarget) -> JointTarget | None:
        """None where the model has no joint to stand for this one. The solver then meets the target alone."""
        body, model = anatomy_of(self._request.skeleton).skeleton, self._model
        roles = {joint: role for role, joint in body.roles.items() if role in model.roles}
        joint = body.names.index(target.joint)
        mapped = next(each for each in (joint, *body.ancestors(joint)) if each in roles)
        role, positions, rotations, above = roles[mapped], None, None, None
        is_near = length(body.rest[joint] - body.rest[mapped]) <= _STAND_IN_REACH * leg_length(body)
        if target.positions is not None and is_near:
            positions = self._ground(target.positions) + self._heights(target.positions[:, 1], role)[:, None] * UP
        if target.rotations is not None and joint == mapped:
            above = model.parents[model.roles[role]] if target.relative_to else -1
            rotations = self._rotations(target, body, role, above)
        if positions is None and rotations is None:
            return None
        relative_to = None if above is None or above < 0 else model.names[above]
        return JointTarget(model.names[model.roles[role]], target.frames, positions, rotations, relative_to)

    def _rotations(self, target: JointTarget, body: Skeleton, role: str, above: int) -> Array:
        """Both skeletons turn alike away from their matching poses."""
        assert target.rotations is not None
        own, models = matching_pose(body, None, self._request.adjustments), matching_pose(self._model)

        def to_model(joint: int, model_joint: int) -> Array:
            return quat.multiply(quat.inverse(own[joint]), models[model_joint])

        base = quat.from_heading(self._heading)
        if target.relative_to and above >= 0:
            base = to_model(body.names.index(target.relative_to), above)
        turned = quat.multiply(target.rotations, to_model(body.roles[role], self._model.roles[role]))
        return quat.multiply(quat.inverse(base), turned)

    def _heights(self, heights: Array, role: str) -> Array:
        """Above the hips, trunks and arms are not in the proportion of the legs."""
        own, models = _landmarks(self._request.skeleton), _landmarks(self._model)
        own += ankle_height(self._request.skeleton, self._request.body)
        models += ankle_height(self._model)
        if role == "hips" or "Leg" in role or role.endswith(("Foot", "Toes")):
            own, models = own[:2], models[:2]
        own, models = np.r_[0.0, own[: len(models)]], np.r_[0.0, models[: len(own)]]
        return np.interp(heights, np.maximum.accumulate(own), models) + np.maximum(heights - own[-1], 0) / self._scale


def _landmarks(skeleton: Skeleton) -> Array:
    """How far above the ankles the ankles, the hips, the shoulders and the raised hands are."""
    parts = [part for part in ("Foot", "UpperLeg", "UpperArm") if pair(skeleton, part)]
    points = np.array([middle(skeleton, part) for part in parts]) - middle(skeleton, "Foot")
    heights = quat.rotate(upright(skeleton), points)[:, 1]
    arm = [skeleton.roles.get(f"left{part}") for part in ("UpperArm", "LowerArm", "Hand")]
    if None in arm or "UpperArm" not in parts:
        return heights
    return np.r_[heights, heights[-1] + length(np.diff(skeleton.rest[np.array(arm)], axis=0)).sum()]


def _carried(clip: Clip, turn: Array, places: Array) -> Clip:
    """The clip turned, with its pelvis over `places` (frames, 3)."""
    pose = world_pose(clip)
    return with_pose(clip, moved(pose, turn, ground_track(clip.skeleton, pose)[0], places))


def _retimed(constraint: Constraint, ratio: float) -> Constraint:
    """At another rate. A run of consecutive frames stays one."""
    if ratio == 1:
        return constraint
    old, rows = constraint.frames, dict[int, float]()
    for run in np.split(np.arange(len(old)), np.flatnonzero(np.diff(old) > 1) + 1):
        frames = np.arange(round(old[run[0]] * ratio), round(old[run[-1]] * ratio) + 1)
        rows.update(zip(frames.tolist(), np.interp(frames / ratio, old[run], run), strict=True))
    frames, at = np.array(list(rows)), np.array(list(rows.values()))

    def between(values: Array) -> Array:
        return np.column_stack([np.interp(at, np.arange(len(old)), column) for column in values.T])

    if isinstance(constraint, KeyPoses):
        return KeyPoses(frames, sample(constraint.poses, at))
    if isinstance(constraint, GroundPath):
        headings = None if constraint.headings is None else interpolate(np.unwrap(constraint.headings), at)
        return GroundPath(frames, between(constraint.points), headings)
    positions, rotations = constraint.positions, constraint.rotations
    return replace(
        constraint,
        frames=frames,
        positions=None if positions is None else between(positions),
        rotations=None if rotations is None else unit(between(quat.unroll(rotations))),
    )
