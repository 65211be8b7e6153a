"""What an edit may change, and the scene in which it does so."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose
from ..motion.scene_object import SceneObject
from ..motion.signals import inside
from ..motion.surface import Body
from ..refine.ground import Ground
from ..refine.ground_mode import ground_mode_for
from ..refine.ground_query import FLOATING_M, GroundQuery
from ..refine.metrics import SHORTEST_FRAMES, detect_contacts
from ..refine.rest import query_for
from ..refine.scope import Scope
from ..refine.settings import Footing, RefineSettings
from ..rigs.body_parts import joints_named, split_names
from ..rigs.reparent import Reparented
from ..rigs.t_pose import Adjustments
from .declaration import EditSettings
from .pose_distance import ends_as_it_began

_FAR_BELOW_M = 100.0


@dataclass(frozen=True, eq=False)
class EditScope(Scope):
    """`first` and `last` are the range's frames, counted from 0. `objects` are on the clip's frames.

    `passes` has the ground, the footing and the settings for contacts. `pinned` has, for each joint that a cue places,
    flags for the frames on which it does. `adjustments` are those of the bone map.
    """

    first: int
    last: int
    objects: Mapping[str, SceneObject]
    passes: RefineSettings
    pinned: Mapping[int, Array] = field(default_factory=dict)
    adjustments: Adjustments = field(default_factory=dict)

    def contacts(self, clip: Clip, body: Body | None) -> Mapping[str, Array]:
        return clip.contacts or detect_contacts(clip, body, self.passes)

    def is_loop(self, clip: Clip) -> bool:
        """Whether the range is the whole of a cycle."""
        if self.weights.min() < 1 or clip.frames < SHORTEST_FRAMES or not self.passes.ground.is_level:
            return False
        return ends_as_it_began(clip)

    def query_for(self, clip: Clip, body: Body | None) -> tuple[Clip, GroundQuery, Pose]:
        """As `rest.query_for`, on the clip's own floor. One that falls or swims through the ground has it far below."""
        standing, query, pose = query_for(clip, body, self.passes.ground)
        if query.ground.is_level and clip.frames >= SHORTEST_FRAMES:
            footing, level, _ = ground_mode_for(query, pose, self.passes)
            if footing is Footing.NONE:
                lowest = query.above_ground(pose.positions[:, query.figure.body_joints]).min()
                level = lowest - _FAR_BELOW_M if lowest < -FLOATING_M * query.figure.size else 0.0
            query = replace(query, ground=Ground(query.ground.height_m + level))
        return standing, query, pose

    def blend(self, before: Clip, after: Clip, every_joint: bool = False) -> Clip:
        """On the anatomical tree, so that a foot that is parented to the root stays on its leg."""
        if self.is_whole:
            return after
        tree = Reparented(before.skeleton)
        scope = Scope(self.weights, self.joints[tree.joints])
        return tree.restore(scope.blend(tree.apply(before), tree.apply(after), every_joint))


def scope_of_edit(
    clip: Clip, edit: EditSettings, objects: Mapping[str, SceneObject], passes: RefineSettings
) -> EditScope:
    start, end = edit.first_frame, edit.first_frame + clip.frames - 1
    first = 0 if edit.frame_start is None else max(edit.frame_start, start) - start
    last = clip.frames - 1 if edit.frame_end is None else min(edit.frame_end, end) - start
    if last < first:
        raise KinetiqError(f"The frame range holds none of the motion's frames. Choose one within {start} to {end}.")
    frames = np.arange(clip.frames)
    is_in, edges = (frames >= first) & (frames <= last), (first > 0) + (last < clip.frames - 1)
    if clip.loop and edit.fades and edges == 1 and last > first:  # it must be gone by the seam, or the loop would open
        is_in[[0, -1]], edges = False, 2
    weights = inside(is_in, min(edit.ease_s * clip.fps, (last - first) // max(edges, 1)))
    if missing := [name for name in edit.object_names if name not in objects]:
        raise KinetiqError(f"There is no object called '{missing[0]}'. Name one of the scene.")
    named = {name: objects[name].during(clip) for name in edit.object_names}
    return EditScope(weights, _joints(clip, edit), first, last, named, passes)


def _joints(clip: Clip, edit: EditSettings) -> Array:
    """An edit with no parts has them all, and so has one whose parts are left at a default of none."""
    text, declared = getattr(edit, "parts", ""), edit.own().get("parts")
    if edit.selected is None and not text and not (declared and declared.default):
        return np.ones(len(clip.skeleton), bool)
    joints = joints_named(clip.skeleton, split_names(text)) | np.isin(clip.skeleton.names, edit.selected or ())
    if not joints.any():
        cause = f"This rig has no bones for '{text}'" if split_names(text) else "No bones are chosen"
        raise KinetiqError(f"{cause}, so there is nothing to change. Name parts that it has, such as arms or spine.")
    return joints
