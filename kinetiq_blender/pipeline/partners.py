"""The stages that make the takes of two characters meet."""

from collections.abc import Sequence

import numpy as np

from ..constraints.model_space import start_of
from ..constraints.root_path import steer
from ..constraints.types import GroundPath
from ..motion.arrays import cross, dot
from ..motion.clip import Clip
from ..motion.kinematics import world_pose
from ..partners.performer import Performer
from ..partners.run import perform
from ..rigs.placement import ground_track, place, placement
from .actor import Actor

_SWAY_M = 0.1  # a path much shorter than this has no direction


def on_path(actor: Actor) -> Actor:
    """The model only roughly follows a guide, and a body must be where its partner or its seat is."""
    assert actor.request and actor.staging
    paths, (x, z, _) = [each for each in actor.staging.guides if isinstance(each, GroundPath)], start_of(actor.request)
    clip, _ = steer(actor.clip, paths, np.array([x, 0.0, z]), np.zeros(actor.clip.frames, bool), np.inf)
    return actor.playing(clip)


def turned_onto(clip: Clip, path: GroundPath) -> Clip:
    """The clip turned about its start, to where it best follows the path.

    A take is placed by the heading of its first frame, which refining changes by some degrees. A few metres on, that
    is a step into the partner.
    """
    points, (x, z, heading) = ground_track(clip.skeleton, world_pose(clip))[0], placement(clip)
    own, wanted = points[path.frames] - points[0], path.places - points[0]
    turn = np.arctan2(cross(own, wanted)[:, 1].mean(), dot(own, wanted).mean() + _SWAY_M**2)
    return place(clip, (x, z, heading + float(turn)))


def met(shot: Sequence[Actor], separates: bool, uses_meshes: bool) -> list[Actor]:
    """The shot has both characters, or the one that is not kept."""
    pair, pairing = dict[int, Performer](), shot[0].pairing
    assert pairing
    for actor in shot:
        assert actor.pairing and actor.staging and actor.request
        clip, paths = actor.clip, [each for each in actor.staging.guides if isinstance(each, GroundPath)]
        if paths and not actor.request.is_constrained:
            clip = turned_onto(clip, paths[0])
        number, seated = actor.pairing.number, actor.staging.supported(actor.clip.frames)
        pair[number] = Performer(
            pairing.names[number], clip, actor.body if uses_meshes else None, False, actor.pinned, seated
        )
    if kept := pairing.kept:
        pair[1 - pairing.number] = Performer(
            pairing.names[1 - pairing.number], kept.clip, kept.body if uses_meshes else None, True
        )
    perform((pair[0], pair[1]), pairing.meetings, separates)
    done = (each for _, each in sorted(pair.items()) if not each.is_kept)
    return [actor.playing(each.clip, *dict.fromkeys(each.notes)) for actor, each in zip(shot, done, strict=True)]
