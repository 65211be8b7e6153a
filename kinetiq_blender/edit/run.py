"""One edit, with its feet kept planted and a loop kept closed."""

from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.clip import Clip
from ..motion.curves import Kind, of_kind
from ..motion.resample import crop
from ..motion.surface import Body
from ..refine.loop_seam import is_cycle, with_context
from ..rigs.placement import placement
from ..rigs.reparent import Reparented, from_places, places_of
from .clean_up import keep_planted
from .declaration import Edited, EditSettings
from .scope import EditScope


def run_edit(clip: Clip, body: Body | None, edit: EditSettings, scope: EditScope) -> Edited:
    if not _wraps(clip, body, edit, scope):
        return _planted(clip, body, edit, scope)
    long, start = with_context(clip)
    edited, notes = _planted(long, body, edit, replace(scope, weights=np.ones(long.frames), last=long.frames - 1))
    before, after = (crop(each, start, start + clip.frames) for each in (long, edited))
    held = of_kind(after.curves, Kind.HELD)
    return replace(_changed_alike(clip, before, after), curves={**clip.curves, **held}), notes


def _wraps(clip: Clip, body: Body | None, edit: EditSettings, scope: EditScope) -> bool:
    if not (edit.wraps_loops and scope.is_loop(clip)):
        return False
    return not edit.needs_closed_loop or is_cycle(scope.query_for(clip, body)[1].figure, clip)


def _planted(clip: Clip, body: Body | None, edit: EditSettings, scope: EditScope) -> Edited:
    edited, notes = edit.apply(clip, body, scope)
    edited, held = keep_planted(clip, edited, body, scope) if edit.keeps_feet else (edited, ())
    return edited, (*notes, *held)


def _changed_alike(cycle: Clip, before: Clip, after: Clip) -> Clip:
    """The cycle with the change from `before` to `after`. What that leaves of a seam is spread over all its frames."""
    tree, share = Reparented(cycle.skeleton), np.linspace(0, 1, cycle.frames)[:, None, None]
    lap = quat.from_heading(placement(cycle, -1).heading - placement(cycle).heading)
    cycle, before, after = map(tree.apply, (cycle, before, after))
    turns, moves = quat.multiply(quat.inverse(before.rotations), after.rotations), places_of(after) - places_of(before)
    turns = quat.multiply(
        turns, quat.from_rotvec(share * quat.to_rotvec(quat.multiply(quat.inverse(turns[-1]), turns[0])))
    )
    moves += share * (np.vstack([quat.rotate(lap, moves[0, :1]), moves[0, 1:]]) - moves[-1])
    return tree.restore(from_places(cycle, quat.multiply(cycle.rotations, turns), places_of(cycle) + moves))
