"""What carries a body on each frame: the ground, something that the scene gives, or something that is not shown."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..motion import quat
from ..motion.arrays import LEVEL, Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose
from ..motion.signals import blur, hysteresis, inside, runs, to_frames, widen, without_short
from ..motion.surface import Body
from ..refine.contact_points import ContactPoints
from ..refine.contacts import GRAVITY_M_S2, find_stances
from ..refine.ground_mode import GroundMode, ground_mode_for
from ..refine.ground_query import FLOATING_M, GroundQuery
from ..refine.metrics import SHORTEST_FRAMES
from ..refine.rest import query_for
from ..refine.settings import Footing, RefineSettings
from .intent import Intent
from .mass import Masses, masses_of

TRUNK = "hips"
_TOUCHING_M, _PLANTED_M = 0.006, 0.009
_STANCE_EDGE_S = 0.07
_RESTING_M, _RESTING_S = 0.05, 0.15
_STILL_M_S, _STILL_S = 0.2, 0.12
_NOISE_S = 0.03
_LEAST_FALL = 0.08  # of gravity
_LEVEL_SOLE_COSINE = np.cos(np.radians(15))
_SEATED_THIGH_COSINE = np.cos(np.radians(55))
_SEATED_BEHIND_M, _SEATED_S = 0.24, 0.2


@dataclass(frozen=True, eq=False)
class Supported:
    """A clip on a standing rest pose, with its masses and all that may carry it."""

    clip: Clip
    query: GroundQuery
    pose: Pose
    masses: Masses
    mode: GroundMode
    intent: Intent
    settings: RefineSettings

    @classmethod
    def of(cls, clip: Clip, body: Body | None, settings: RefineSettings, intent: Intent) -> "Supported":
        standing, query, pose = query_for(clip, body, settings.ground)
        is_short = clip.frames < SHORTEST_FRAMES
        mode = GroundMode(Footing.NONE, 0.0, np.zeros(3)) if is_short else ground_mode_for(query, pose, settings)
        return cls(standing, query, pose, masses_of(standing.skeleton, body), mode, intent, settings)

    @property
    def has_floor(self) -> bool:
        return self.mode.footing is not Footing.NONE

    @cached_property
    def centre(self) -> Array:
        return self.masses.centre(self.pose)

    @cached_property
    def parts(self) -> dict[str, ContactPoints]:
        return self.query.figure.supports | {TRUNK: self.query.figure.torso}

    @cached_property
    def heights(self) -> dict[str, Array]:
        """How far each part is above the floor. For one that keeps well clear, it is a lower bound."""
        return {role: self.query.clearance(each, self.pose) - self.mode.level for role, each in self.parts.items()}

    @cached_property
    def on_ground(self) -> dict[str, Array]:
        figure, fps, feet = self.query.figure, self.clip.fps, self._stances()
        touching = {role: height < _TOUCHING_M * figure.size for role, height in self.heights.items()}
        for role, height in self.heights.items():
            if role not in feet:
                touching[role] |= without_short(height < _RESTING_M * figure.leg_scale, _RESTING_S * fps)
                continue
            if self.settings.is_generated and figure.has_skin:  # its soles have been put on the ground
                touching[role] |= feet[role] & (height < _PLANTED_M * figure.size)
                continue
            # A stance may hover a little throughout, and its first and last moments are often in the air.
            touching[role] |= inside(feet[role], _STANCE_EDGE_S * fps) == 1
            for start, stop in runs(feet[role]):
                touching[role][start:stop] |= height[start:stop] < height[start:stop].min() + _TOUCHING_M * figure.size
        return touching

    @cached_property
    def still(self) -> dict[str, Array]:
        """Where a hand, a foot or the hips stay put, and the body does not fall: they may be on something unseen."""
        figure, fps = self.query.figure, self.clip.fps
        joints = {each.role: each.limb.end for each in figure.extremities} | {TRUNK: figure.pelvis}
        paths = self.pose.positions[:, list(joints.values())]
        velocities = blur(np.gradient(paths, axis=0).reshape(len(paths), -1), _NOISE_S * fps).reshape(paths.shape)
        slow = length(velocities * fps - self.mode.belt) < _STILL_M_S * figure.leg_scale
        fall = -np.gradient(np.gradient(self.centre[:, 1])) * fps**2 / GRAVITY_M_S2 / figure.leg_scale
        for flags in slow.T:
            for start, stop in runs(flags):
                flags[start:stop] = stop - start >= _STILL_S * fps and fall[start:stop].mean() < _LEAST_FALL
        # Blurring has taken the first and last frames off each rest.
        steps = length(np.diff(paths, axis=0) * fps - self.mode.belt) < _STILL_M_S * figure.leg_scale
        return {role: hysteresis(a, a | to_frames(b)) for role, a, b in zip(joints, slow.T, steps.T, strict=True)}

    @cached_property
    def bearing(self) -> dict[str, Array]:
        """Where each part takes weight: on the ground, on what is given, or as a still foot that is low or level."""
        figure, bearing = self.query.figure, dict(self.on_ground)
        for foot in figure.feet:
            is_level = quat.rotate(self.pose.rotations[:, foot.limb.end], figure.up)[:, 1] > _LEVEL_SOLE_COSINE
            is_low = self.heights[foot.role] < FLOATING_M * figure.leg_scale
            bearing[foot.role] = bearing[foot.role] | (self.still[foot.role] & (is_level | is_low))
        return bearing | {role: flags | bearing.get(role, False) for role, flags in self.intent.supports.items()}

    @cached_property
    def airborne(self) -> Array:
        return ~np.any([*self.bearing.values(), *self.still.values()], axis=0)

    @cached_property
    def seated(self) -> Array:
        """Thighs are raised and the hips rest far behind the feet, for as long as the thighs stay raised."""
        figure, positions = self.query.figure, self.pose.positions
        hips, knees, ankles = (
            positions[:, [getattr(foot.limb, part) for foot in figure.feet]] for part in ("upper", "middle", "end")
        )
        raised = ((hips - knees)[..., 1] < _SEATED_THIGH_COSINE * length(hips - knees)).all(axis=1)
        behind = length((hips - ankles).mean(axis=1) * LEVEL) > _SEATED_BEHIND_M * figure.leg_scale
        resting = without_short(raised & behind & self.still[TRUNK], _SEATED_S * self.clip.fps)
        for start, stop in runs(raised):
            raised[start:stop] = resting[start:stop].any()
        return widen(raised, round(_SEATED_S * self.clip.fps))

    def _stances(self) -> dict[str, Array]:
        clip, feet = self.clip, self.query.figure.feet
        if clip.contacts:
            return {foot.role: foot.stance(clip.contacts, clip.frames) for foot in feet}
        floor = np.arange(clip.frames)[:, None, None] / clip.fps * self.mode.belt + (0.0, self.mode.level, 0.0)
        pose = Pose(self.pose.rotations, self.pose.positions - floor)
        stances = find_stances(self.query, pose, {}, self.settings.contacts)
        return {foot.role: stances[foot.role] for foot in feet}
