"""What one character's part in the stage comes to, before the solve and after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ..body.parts import HEAD, LIMB_OF, PARTS, TRUNK, joint_parts
from ..body.prepared import Prepared
from ..motion import quat
from ..motion.arrays import Array, length
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..motion.signals import bridge, inside, runs, widen
from ..refine.ground_query import SKIMMING_M, GroundQuery
from ..refine.limbs import Extremity, Foot, figure_for
from ..refine.loop_seam import is_cycle
from ..refine.passes.floor import lift_arms
from ..refine.scope import scope_of
from ..refine.settings import PenetrationSettings, RefineSettings
from ..rigs.placement import ground_track
from ..solve.two_bone_ik import reach, turn
from .collision import IS_ARM, IS_LEG
from .descriptors import Grounding, PosedSurface, grounding_of, intended, own_contacts, relations_of
from .goals.character import CharacterGoals, SolveInput
from .metrics import penetration, tolerances
from .patches import ROUGH
from .reduced_rig import ReducedRig
from .time_warp import FASTEST_HZ, Samples

EASE_OUT_S = 0.6
RELEASE_S = 0.15
BURIED_M = 0.04
# A limb's correction is kept if it leaves no more than this share of the penetration, and moves no joint
# further than this many times its depth.
_WORTHWHILE, _MOST_MOVE = 0.6, 4.0
# A knee or an elbow that is folded tight is no reason to change a clip. The head counts as a limb.
_GROUPS = np.where(np.arange(len(PARTS)) == HEAD, LIMB_OF.max() + 1, LIMB_OF)
_BETWEEN_LIMBS = _GROUPS[:, None] != _GROUPS


@dataclass(frozen=True, eq=False)
class SurfaceInput:
    """A clip whose contacts say what is planted. Of the settings, the ground, scope and penetration count.

    `source` has the clip's frames. `still` flags frames that stay as they are, and `pinned` gives for some of the
    rig's joints the frames on which they do.
    """

    clip: Clip
    character: Prepared
    settings: RefineSettings
    source: PosedSurface | None = None
    still: Array | None = None
    pinned: Mapping[int, Array] = field(default_factory=dict)


class SurfaceProblem:
    """What a job comes to over the whole clip: which frames need work, which joints may give, and what is held."""

    def __init__(self, job: SurfaceInput) -> None:
        clip, self.job = job.clip, job
        self.pose, self.scope = world_pose(clip), scope_of(clip, job.settings)
        self.figure = figure = figure_for(clip, job.character.body, self.pose)
        self.puppet = ReducedRig(figure, self.pose, clip.fps)
        self.settings = job.settings.penetration or PenetrationSettings()
        self.is_cycle = clip.frames > 3 and self.scope.weights.min() == 1 and is_cycle(figure, clip)

        self.depths = depths = self._depths(self.pose)
        self.deep = deep = (depths > tolerances(self.settings.tolerance_m)) & _BETWEEN_LIMBS
        self.is_buried = depths[:, IS_ARM[:, None] | IS_ARM].max(axis=1) > BURIED_M
        self.needed = widen(deep.any(axis=(1, 2)) | (job.source is not None), round(EASE_OUT_S * clip.fps))
        self.needed &= self.scope.weights > 0

        chosen = self.scope.joints.copy()
        for extremity in self.scope.limbs(figure):
            chosen[extremity.limb.joints] = True
        self.chosen = chosen[self.puppet.joints]
        self._groups = _GROUPS[joint_parts(figure.skeleton)[self.puppet.joints]]
        for role, joint in self.puppet.clip.skeleton.roles.items():
            if role.endswith("Shoulder"):
                self._groups[joint] = _GROUPS[PARTS.index(role.replace("Shoulder", "UpperArm"))]
        self.still, self.held = self._restraints()

    def can_move(self, frames: Array) -> bool:
        return bool(self.puppet.gives(self._chosen_on(frames) & ~self.still[frames].all(axis=0)))

    def _chosen_on(self, frames: Array) -> Array:
        """Legs give only if they are in each other or in the trunk. With no source, an arm gives only if it is in."""
        deep = self.deep[frames].any(axis=0)
        deep = deep | deep.T
        is_in = np.where(IS_LEG, deep[:, ~IS_ARM].any(axis=1), deep.any(axis=1) | (self.job.source is not None))
        is_in[TRUNK] = True
        return self.chosen & (np.bincount(_GROUPS, is_in) > 0)[self._groups]

    def _depths(self, pose: Pose) -> Array:
        """With a source every frame is solved, so a rough look will do."""
        performance = PosedSurface(self.job.character, pose)
        return penetration(performance, self.job.clip.fps, ROUGH if self.job.source else 1).on_every_frame()

    def _restraints(self) -> tuple[Array, dict[Extremity, Array]]:
        """Flags (frames, main joints) for what may not turn, and the frames on which each hand or foot stays put."""
        job, carriers, nowhere = self.job, self.puppet.carriers, np.zeros(self.job.clip.frames, bool)
        tree, contacts = self.puppet.clip.skeleton, job.clip.contacts
        still = np.repeat((~self.needed | (nowhere if job.still is None else job.still))[:, None], len(tree), axis=1)
        pinned = np.zeros_like(still)
        for joint, flags in job.pinned.items():
            pinned[:, carriers[joint]] |= flags
        held = {}
        for each in self.figure.extremities:
            upper, end = carriers[[each.limb.upper, each.limb.end]]
            held[each] = each.stance(contacts, job.clip.frames) | pinned[:, end]
            pinned[:, end] = contacts.get(each.knee_role, nowhere) if isinstance(each, Foot) else False
            pinned[:, tree.parents[upper]] |= held[each]
        for joint in range(len(tree)):
            still[:, [joint, *tree.ancestors(joint)]] |= pinned[:, [joint]]
        return still, held

    def actor(self, frames: Array, samples: Samples, plans: Sequence["SurfaceProblem"]) -> CharacterGoals:
        """For a run of the clip's frames."""
        job, at = self.job, frames[samples.chosen]
        puppet = ReducedRig(self.figure, Pose(*(part[at] for part in self.pose)), FASTEST_HZ)
        held = {int(puppet.carriers[each.limb.end]): samples.any_of(flags[frames]) for each, flags in self.held.items()}
        restraints = self._chosen_on(frames), samples.any_of(self.still[frames]), held
        brief = partial(
            SolveInput, job.character, self.settings, job.settings.ground, *restraints, self.is_buried[frames].any()
        )
        if job.source is None:
            return CharacterGoals(puppet, brief(own_contacts(PosedSurface(job.character, puppet.pose))))

        source = job.source.at(at)
        facing = quat.from_heading(_heading(job.character, puppet.pose) - _heading(*source))
        others = {number: plan.job.source for number, plan in enumerate(plans) if plan is not self}
        partners = {number: relations_of(source, other.at(at), facing) for number, other in others.items() if other}
        heights, weights, resting = (each[at] for each in self._grounding)
        # A loop that travels starts again somewhere else, where a hand cannot be resting on the same spot.
        grounding = Grounding(heights, weights, resting * (np.diff(at, prepend=-1) >= 0)[:, None])
        return CharacterGoals(
            puppet, brief(relations_of(source, None, facing, self._intended[at]), grounding, partners)
        )

    @cached_property
    def _grounding(self) -> Grounding:
        assert self.job.source
        return grounding_of(self.job.source, self.job.clip.fps)

    @cached_property
    def _intended(self) -> Array:
        assert self.job.source
        return intended(self.job.source, self.job.clip.fps)

    def applied(self, turns: Array) -> Clip:
        """The clip with its turns, and with what was planted put back exactly."""
        clip = self.job.clip
        free = np.transpose([inside(~flags, RELEASE_S * clip.fps) for flags in self.still.T])
        turns = turns * (free * self.scope.weights[:, None])[..., None]
        if not turns.any():
            return clip
        pose = self.puppet.turned(turns)
        for extremity, planted in self.held.items():
            limb, end = extremity.limb, extremity.limb.end
            if planted.any() and turns[:, self.puppet.carriers[limb.upper]].any():
                spin = quat.to_rotvec(quat.multiply(self.pose.rotations[:, end], quat.inverse(pose.rotations[:, end])))
                back = np.hstack([self.pose.positions[:, end] - pose.positions[:, end], spin])
                back = bridge(back, planted | self.still[:, self.puppet.carriers[limb.upper]], RELEASE_S * clip.fps)
                reach(pose, limb, pose.positions[:, end] + back[:, :3])
                turn(pose, limb.end_joints, end, quat.from_rotvec(back[:, 3:]))
        self._lift_arms(pose, free * self.scope.weights[:, None] * turns.any(axis=(0, 2)))
        return with_pose(clip, pose)

    def _lift_arms(self, pose: Pose, free: Array) -> None:
        """Between two of the solver's samples, a long prop can dip into a floor that it was clear of."""
        stage = GroundQuery(self.figure, self.job.clip.fps, self.job.settings.ground)
        shares = free[:, self.puppet.carriers]
        for hand in self.figure.hands:
            shares[:, hand.limb.joints] *= inside(~self.held[hand], RELEASE_S * stage.fps)[:, None]
        for probes, joint in self.figure.arm_parts:
            shares[:, joint] *= stage.clearance(probes, self.pose).min() > -SKIMMING_M * self.figure.size
        lift_arms(stage, pose, shares)

    def worthwhile(self, turns: Array) -> Array:
        """The turns, less those of a limb over a stretch in which they mend too little.

        What cannot be mended is thus left as it is, however often the pass is run.
        """
        pose = world_pose(self.applied(turns))
        after, moves = (
            self._depths(pose),
            length(pose.positions - self.pose.positions)[:, self.puppet.joints] / self.figure.size,
        )
        excess = np.maximum(np.array([self.depths, after]) - self.settings.tolerance_m / 2, 0.0) * _BETWEEN_LIMBS
        by_part = excess.sum(axis=2) + excess.sum(axis=3)
        kept = np.zeros(turns.shape[:2], bool)
        for start, stop in runs(self.needed):
            was, now = (np.bincount(_GROUPS, each) for each in by_part[:, start:stop].sum(axis=1))
            mended = (now <= _WORTHWHILE * was) & (was > 0)
            deepest = self.depths[start:stop].max(axis=0)
            for group in np.flatnonzero(mended):
                depth = np.maximum(deepest, deepest.T)[group == _GROUPS].max()
                mended[group] = moves[start:stop, self._groups == group].max(initial=0.0) < _MOST_MOVE * depth
            mended[_GROUPS[TRUNK]] = mended[_GROUPS[IS_ARM]].any() or mended[_GROUPS[HEAD]]
            kept[start:stop] = mended[self._groups]
        return turns * kept[..., None]


def _heading(character: Prepared, pose: Pose) -> float:
    return float(ground_track(character.skeleton, pose)[1][0])
