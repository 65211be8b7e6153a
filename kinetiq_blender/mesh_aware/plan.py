"""What one character's part in the stage comes to, before the solve and after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..body.parts import FEET, LIMB_OF, PARTS, TRUNK
from ..body.prepared import Prepared
from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
from ..refine.curves import bridge, widen
from ..refine.cycles import is_cycle
from ..refine.figure import Foot, figure_for
from ..refine.scope import scope_of
from ..refine.settings import PenetrationSettings, RefineSettings
from ..retarget.placement import ground_track
from ..solve.limb import reach, turn
from .actor import Actor, Brief
from .descriptors import Performance, footing_of, own_contacts, relations_of
from .faults import penetration
from .puppet import Puppet

EASE_OUT_S = 0.6
RELEASE_S = 0.15
_IS_LEG = np.isin(LIMB_OF, LIMB_OF[list(FEET)])


@dataclass(frozen=True, eq=False)
class Job:
    """A clip whose contacts say what is planted. Of the settings, the ground, scope and penetration count.

    `source` has the clip's frames. `still` flags frames that stay as they are, and `pinned` gives for some of the
    rig's joints the frames on which they do.
    """

    clip: Clip
    character: Prepared
    settings: RefineSettings
    source: Performance | None = None
    still: Array | None = None
    pinned: Mapping[int, Array] = field(default_factory=dict)


class Plan:
    """What a job comes to over the whole clip: which frames need work, which joints may give, and what is held."""

    def __init__(self, job: Job) -> None:
        clip, self.job = job.clip, job
        self.pose, self.scope = world_pose(clip), scope_of(clip, job.settings)
        self.figure = figure = figure_for(clip, job.character.body, self.pose)
        self.puppet = Puppet(figure, self.pose, clip.fps)
        self.settings = job.settings.penetration or PenetrationSettings()
        self.is_cycle = clip.frames > 3 and self.scope.weights.min() == 1 and is_cycle(figure, clip)

        depths = penetration(Performance(job.character, self.pose), clip.fps, 4 if job.source else 1).on_every_frame()
        deep = depths > self.settings.tolerance_m
        self.in_legs = deep[:, _IS_LEG][:, :, _IS_LEG | (np.arange(len(PARTS)) == TRUNK)].any(axis=(1, 2))
        self.needed = widen(deep.any(axis=(1, 2)) | (job.source is not None), round(EASE_OUT_S * clip.fps))
        self.needed &= self.scope.weights > 0
        self.still = ~self.needed if job.still is None else ~self.needed | job.still

        self.chosen = self.scope.joints.copy()
        for extremity in self.scope.limbs(figure):
            self.chosen[extremity.limb.joints] = True
        nowhere = np.zeros(clip.frames, bool)
        self.planted = {
            each: clip.contacts.get(each.role, nowhere)
            | (isinstance(each, Foot) & clip.contacts.get(f"{each.side}Toes", nowhere))
            for each in figure.extremities
        }

    def actor(self, at: Array, every: int, plans: Sequence["Plan"]) -> Actor:
        job, figure, fps = self.job, self.figure, self.job.clip.fps / every
        puppet = Puppet(figure, Pose(*(part[at] for part in self.pose)), fps)
        chosen, carriers = self.chosen[puppet.joints], puppet.carriers
        still = np.repeat(widen(self.still, every // 2)[at, None], len(chosen), axis=1)
        for foot in figure.feet:
            leg = np.unique(carriers[foot.limb.joints])
            chosen[leg] &= self.in_legs[at].any()
            still[:, leg] |= job.clip.contacts.get(foot.knee_role, np.zeros(len(self.still), bool))[at, None]
        held = {int(carriers[each.limb.end]): flags[at] for each, flags in self.planted.items() if flags[at].any()}
        for joint, flags in job.pinned.items():
            held[int(carriers[joint])] = held.get(int(carriers[joint]), False) | widen(flags, every // 2)[at]
        insistence = (self.settings.keep_contacts / PenetrationSettings().keep_contacts) ** 3
        brief = Brief(job.character, chosen, still, held, job.settings.ground, self.settings, insistence)
        if job.source is None:
            return Actor(puppet, replace(brief, own=own_contacts(Performance(job.character, puppet.pose))))
        source = job.source.at(at)
        headings = [
            ground_track(each.skeleton, pose)[1][0]
            for each, pose in ((figure, puppet.pose), (source.character, source.pose))
        ]
        facing = quat.from_heading(headings[0] - headings[1])
        partners = {
            number: relations_of(source, plan.job.source.at(at), fps, facing)
            for number, plan in enumerate(plans)
            if plan is not self and plan.job.source
        }
        own = relations_of(source, None, fps, facing)
        return Actor(puppet, replace(brief, own=own, footing=footing_of(source, fps), partners=partners))

    def applied(self, turns: Array) -> Clip:
        """The clip with its turns, and with what was planted put back exactly."""
        clip = self.job.clip
        turns = turns * (~self.still * self.scope.weights)[:, None, None]
        if not turns.any():
            return clip
        pose = self.puppet.turned(turns)
        for extremity, planted in self.planted.items():
            limb, end = extremity.limb, extremity.limb.end
            if planted.any() and turns[:, self.puppet.carriers[limb.upper]].any():
                spin = quat.to_rotvec(quat.multiply(self.pose.rotations[:, end], quat.inverse(pose.rotations[:, end])))
                back = np.hstack([self.pose.positions[:, end] - pose.positions[:, end], spin])
                back = bridge(back, planted | self.still, RELEASE_S * clip.fps)
                reach(pose, limb, pose.positions[:, end] + back[:, :3])
                turn(pose, limb.end_joints, end, quat.from_rotvec(back[:, 3:]))
        return with_pose(clip, pose)
