"""New motion for some parts of the body, of which only the chosen joints are taken.

For new legs, the model is told what the kept hips and feet do. The upper body follows its prompt better when it is
generated freely, and is then turned to face the body's way and brought into step with its legs.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..constraints.request import GenerationRequest, Prompt
from ..constraints.types import Constraint, GroundPath, JointTarget
from ..edit.clean_up import keep_planted, place_ends
from ..edit.declaration import Edited
from ..edit.mirror import mirror
from ..edit.phase_match import warp_into_step
from ..edit.scope import EditScope
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import UP, Array, length, unit
from ..motion.clip import Clip
from ..motion.curves import Kind, of_kind
from ..motion.kinematics import Pose, joint_path, with_pose, world_pose
from ..motion.resample import crop, sample
from ..motion.signals import gaussian, smoothstep
from ..motion.surface import Body
from ..refine.ground import Ground
from ..refine.ground_mode import ground_mode_for
from ..refine.metrics import SHORTEST_FRAMES
from ..refine.rest import on_own_rest
from ..rigs.body_parts import PARTS, joints_of_roles
from ..rigs.placement import ground_track, placement, shifted
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.roles import ROLES, SIDES, SPINE
from ..solve.two_bone_ik import turn
from .regenerate_settings import RegenerateSettings
from .run import finish
from .settings import PipelineSettings

_HEADING_S = 0.4
# A trunk that is tilted further than this from the take's carries the new parts with it, as when it lies.
_TILTED = np.radians([25, 70])
_AIMED = (SPINE[1:4], SPINE[4:], ("leftUpperArm",), ("rightUpperArm",))
_STILL_RAD = 1e-3
_BUSIER = 1.4
_FITS_M = 0.05
_NEEDS_HIPS = "The new legs do not fit the hips, which stay as they were. Choose the lower body to let them move too."


class Regeneration:
    """`request` goes to a backend, and its take to `with_take`."""

    def __init__(self, clip: Clip, body: Body | None, settings: RegenerateSettings, scope: EditScope) -> None:
        self._clip, self._body, self._scope = clip, body, scope
        self._standing, self._query, pose = scope.query_for(clip, body)
        figure = self._figure = self._query.figure
        self._chosen = scope.joints & joints_of_roles(figure.skeleton, ROLES)
        if not self._chosen.any():
            raise KinetiqError("The model moves only the body's own bones. Choose parts such as arms, legs or spine.")
        self._new_feet = [foot for foot in figure.feet if self._chosen[[foot.limb.upper, foot.limb.middle]].any()]
        self._moves_hips = bool(self._chosen[figure.pelvis])
        self._is_lower = self._moves_hips or bool(self._new_feet)
        # The model knows steps that travel, on a floor at zero.
        floor = scope.passes.ground.height_m
        query = replace(self._query, ground=Ground(floor))
        mode = ground_mode_for(query, pose, scope.passes) if clip.frames >= SHORTEST_FRAMES else None
        belt, level = (mode.belt, mode.level) if mode else (np.zeros(3), 0.0)
        self._offsets = np.arange(clip.frames)[:, None] / clip.fps * belt + (floor + level) * UP
        self.request = self._request(replace(shifted(self._standing, -self._offsets), curves={}), settings)

    def _request(self, shown: Clip, settings: RegenerateSettings) -> GenerationRequest:
        """Legs must join the kept motion step for step. The upper body is faded in, and so is free from the start."""
        start, stop = self._scope.first, self._scope.last + 1
        joins = self._is_lower
        return GenerationRequest(
            shown.skeleton,
            shown.fps,
            (Prompt(settings.prompt, stop - start),),
            tuple(self._kept(crop(shown, start, stop))) if self._is_lower else (),
            before=crop(shown, 0, start) if joins and start else None,
            after=crop(shown, stop, shown.frames) if joins and stop < shown.frames else None,
            start=placement(shown, start),
            loop=self._scope.is_loop(self._clip),
            seed=settings.seed,
            body=self._body,
            adjustments=self._scope.adjustments if self._standing is self._clip else {},
        )

    def _kept(self, shown: Clip) -> Iterator[Constraint]:
        """What the hips and the feet that stay are doing."""
        skeleton, pose, frames = shown.skeleton, world_pose(shown), np.arange(shown.frames)
        kept = [foot.limb.end for foot in self._figure.feet if foot not in self._new_feet]
        if kept or not self._moves_hips:
            points, headings = ground_track(skeleton, pose)
            yield GroundPath(frames, points[:, ::2], headings)
        for joint in kept if self._moves_hips else (*kept, self._figure.pelvis):
            yield JointTarget(skeleton.names[joint], frames, pose.positions[:, joint], pose.rotations[:, joint])

    def with_take(self, take: Clip) -> Edited:
        scope, standing, request = self._scope, self._standing, self.request
        new, _ = finish(request, take, PipelineSettings(skeleton_only=True, keep_length=True))
        if not self._is_lower:
            new = self._on_chosen_side(new)
            at = warp_into_step(crop(standing, scope.first, scope.last + 1), new)
            new = sample(new, np.pad(at, (scope.first, standing.frames - 1 - scope.last), mode="edge"))
        new = shifted(new, self._offsets)
        pose = world_pose(self._grafted(new))
        if self._is_lower:
            self._place_feet(pose, new)
            scope = replace(scope, weights=1.0 * (scope.weights > 0))
        else:
            self._aim(pose, world_pose(new))
        result = on_own_rest(scope.blend(standing, with_pose(standing, pose), every_joint=True), standing, self._clip)
        if self._is_lower:
            gap = length(joint_path(result, self._figure.pelvis) - joint_path(new, self._figure.pelvis)).max()
            return replace(result, contacts={}), [_NEEDS_HIPS] * bool(gap > _FITS_M * self._figure.leg_scale)
        return keep_planted(self._clip, result, self._body, scope, free=self._chosen)

    def _on_chosen_side(self, new: Clip) -> Clip:
        """A prompt such as "drinks" leaves the hand to the model. If it took the other one, the take is mirrored."""
        skeleton, pose = new.skeleton, world_pose(new)
        sides = [side for side in SIDES if not (self._chosen & ~joints_of_roles(skeleton, PARTS[f"{side} arm"])).any()]
        if not sides or len(self._figure.hands) < 2:
            return new
        work = {}
        for hand in self._figure.hands:
            reach = unit(pose.positions[:, hand.limb.end] - pose.positions[:, hand.limb.upper])
            work[hand.side == sides[0]] = length(reach + UP).mean()  # away from hanging
        return mirror(new) if work[False] > _BUSIER * work[True] else new

    def _grafted(self, new: Clip) -> Clip:
        """The old clip with the chosen joints moving against their parents as in the new. Still fingers are no news."""
        tree, chosen = Reparented(new.skeleton), self._chosen.copy()
        fingers = joints_of_roles(new.skeleton, PARTS["fingers"])
        if fingers.any() and quat.angle(new.rotations[:, fingers]).max() < _STILL_RAD:
            chosen[fingers] = False
        chosen[self._figure.anatomy.grounded] = self._moves_hips and len(self._new_feet) == 2
        old, new, chosen = tree.apply(self._standing), tree.apply(new), chosen[tree.joints]
        # A scaled bone's length is in its children's translations.
        placed = chosen & ((np.array(tree.skeleton.parents) < 0) | (not of_kind(old.curves, Kind.SCALE)))
        rotations = np.where(chosen[:, None], new.rotations, old.rotations)
        return tree.restore(from_places(old, rotations, np.where(placed[:, None], places_of(new), places_of(old))))

    def _place_feet(self, pose: Pose, new: Clip) -> None:
        """New feet go where the take has them, and kept ones stay where they were."""
        figure, was, made = self._figure, world_pose(self._standing), world_pose(new)
        for foot in figure.feet:
            if foot in self._new_feet or self._moves_hips:
                source, goal = (new, made) if foot in self._new_feet else (self._standing, was)
                stances = {foot.role: foot.stance(self._scope.contacts(source, self._body), new.frames)}
                place_ends(self._query, pose, goal, goal, [foot], stances, self._scope)

    def _aim(self, pose: Pose, made: Pose) -> None:
        """Turn the new parts to point as in the take, from the way that the body faces, however it twists."""
        figure, roles = self._figure, self._figure.skeleton.roles
        headings = ground_track(figure.skeleton, pose)[1] - ground_track(figure.skeleton, made)[1]
        facing = quat.from_heading(gaussian(headings, _HEADING_S * self._clip.fps))
        for chain in _AIMED:
            if joints := [roles[role] for role in chain if role in roles and self._chosen[roles[role]]]:
                wanted = quat.multiply(facing, made.rotations[:, joints[-1]])
                error = quat.multiply(wanted, quat.inverse(pose.rotations[:, joints[-1]]))
                step: Array = quat.to_rotvec(error) * (1 - smoothstep(quat.angle(error), *_TILTED))[:, None]
                for joint in joints:
                    turn(pose, figure.anatomy.carried(joint), joint, quat.from_rotvec(step / len(joints)))
