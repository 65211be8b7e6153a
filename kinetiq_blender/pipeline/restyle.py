"""An existing motion in another style, with its timing and its path.

The model is shown the motion, and only what it changes is carried back to the character. So all that the model knows
nothing of stays as it was: fingers, faces, tails, props, the root bone, and the detail of the motion itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np

from ..body.mannequin.build import mannequin
from ..constraints.model_space import ModelSpace
from ..constraints.request import GenerationRequest, Prompt
from ..edit.pose_distance import ends_as_it_began
from ..errors import KinetiqError
from ..motion import quat
from ..motion.arrays import UP, Array
from ..motion.clip import Clip
from ..motion.kinematics import world_pose
from ..motion.resample import crop, sample
from ..motion.signals import gaussian, smoothstep
from ..motion.surface import Body
from ..refine.ground_mode import ground_mode_of
from ..refine.loop_seam import with_context
from ..refine.metrics import SHORTEST_FRAMES
from ..refine.rest import on_own_rest, on_standing_rest
from ..refine.run import run_passes
from ..retarget import twist
from ..retarget.transfer import transfer
from ..rigs.placement import ground_track, shifted
from ..rigs.prepare import with_roles
from ..rigs.reparent import Reparented, from_places, places_of
from ..rigs.stance import leg_length
from ..rigs.t_pose import Adjustments
from ..styles.styling import Styling
from .actor import Actor
from .run import Result, process
from .settings import PipelineSettings
from .transfer import onto_characters

MAX_SECONDS = 600.0
# A part is a request that any server takes, and that a host writes without a pause. Neighbours fade into each other.
_PART_S, _OVERLAP_S = 12.0, 1.0
_SHORTEST_S = 2.0
# Movement of the pelvis that is slower than this is the path, and quicker is sway.
_SWAY_S = 0.4
# The model knows only level ground. What stays above or below it for longer than a jump has a floor of its own.
_LONGEST_FLIGHT_S = 1.5
_ON_THE_FLOOR = 0.15  # of the leg's length


@dataclass(frozen=True, eq=False)
class Restyling:
    """`parts` go to a backend, and their takes to `restyled`.

    They start on the frames `starts` of what is shown to the model, in which the actor's clip starts on frame `lead`.
    That is 0 unless it is a cycle.
    """

    actor: Actor
    parts: tuple[GenerationRequest, ...]
    starts: tuple[int, ...]
    lead: int


def check_styling(styling: Styling) -> None:
    if not styling:
        raise KinetiqError("No style is chosen, so nothing would change. Choose a style, or set the gender.")


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise KinetiqError(f"The motion is {seconds:.0f} s long. Restyle at most {MAX_SECONDS:g} s at a time.")


def prepare_restyling(actor: Actor, styling: Styling, seed: int, settings: PipelineSettings) -> Restyling:
    """For a clip on its own rig."""
    check_styling(styling)
    check_length(actor.clip.seconds)
    (actor,) = onto_characters([actor], settings)
    clip, (shown, lead) = actor.clip, shown_to_model(actor.clip, actor.body, actor.adjustments)
    if shown.seconds < _SHORTEST_S:
        shown = sample(shown, np.arange(ceil(_SHORTEST_S * clip.fps) + 1, dtype=float))

    overlap = round(_OVERLAP_S * clip.fps)
    bounds = np.linspace(0, shown.frames - overlap, ceil(shown.seconds / _PART_S) + 1).round().astype(int).tolist()
    pieces = (crop(shown, start, stop + overlap) for start, stop in pairwise(bounds))
    parts = tuple(
        GenerationRequest(
            shown.skeleton, clip.fps, (Prompt("", piece.frames),), seed=seed, styling=styling, original=piece
        )
        for piece in pieces
    )
    return Restyling(actor, parts, tuple(bounds[:-1]), lead)


def shown_to_model(clip: Clip, body: Body | None = None, adjustments: Adjustments | None = None) -> tuple[Clip, int]:
    """The motion as the model knows motion: on a plain figure, on level ground, and travelling if it walks.

    A cycle plays on before and after itself. Also gives the frame on which the clip then starts, which is otherwise 0.
    """
    (clip, adjustments), repeats = _standing(clip, body, adjustments), False
    if clip.frames >= SHORTEST_FRAMES:
        belt = ground_mode_of(clip, body).belt
        repeats, clip = ends_as_it_began(clip), shifted(clip, -np.arange(clip.frames)[:, None] / clip.fps * belt)
    plain = transfer(clip, mannequin().skeleton, source_adjustments=adjustments)
    plain = replace(shifted(plain, -_floor_heights(plain)[:, None] * UP), contacts={}, loop=None)
    return with_context(plain) if repeats else (plain, 0)


def restyled(
    restyling: Restyling,
    takes: Sequence[Clip],
    settings: PipelineSettings,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """The clip, changed as the model changed each part in its take, and then refined."""
    actor, body = restyling.actor, restyling.actor.body
    clip, adjustments = _standing(actor.clip, body, actor.adjustments)
    reparented = Reparented(clip.skeleton)

    def on_character(shown: Clip) -> Clip:
        moved = transfer(shown, clip.skeleton, body, adjustments)
        return twist.spread_twist(moved) if actor.spread_twist else moved

    changes = []
    for part, take in zip(restyling.parts, map(with_roles, takes), strict=True):
        # The original goes to the model's skeleton and back too, so that what is lost on the way is no change.
        space = ModelSpace(part, take.skeleton)
        original = space.for_model(take.fps).original
        assert original
        before, after = (on_character(space.on_character(each)) for each in (original, take))
        changes.append(_change(reparented, before, after))
    change = _joined(changes, restyling.starts)
    if restyling.lead:
        change = _closed(change, restyling.lead, clip.frames)
    result = on_own_rest(_changed(reparented, clip, change[restyling.lead :][: clip.frames]), clip, actor.clip)
    if not settings.raw:  # the original tells when its feet are down more surely than the result does
        result = replace(result, contacts=run_passes(actor.clip, body, settings.refine)[0].contacts)
    settings = replace(settings, transfer=False, refine=replace(settings.refine, drift=None))  # which keeps the path
    return process([actor.playing(result)], settings, progress)[0]


def _standing(clip: Clip, body: Body | None, adjustments: Adjustments | None) -> tuple[Clip, Adjustments | None]:
    """A capture's rest pose may have no human shape. Adjustments are to the rest pose that they were made on."""
    standing = on_standing_rest(clip, body)
    return standing, adjustments if standing is clip else None


def _floor_heights(clip: Clip) -> Array:
    """(frames,) the height of what the figure is on: stairs, a ladder, water. It is 0 for the floor itself."""
    reach, near = ceil(_LONGEST_FLIGHT_S * clip.fps / 2), _ON_THE_FLOOR * leg_length(clip.skeleton)

    def around(values: Array) -> Array:
        return np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)

    lowest = world_pose(clip).positions[..., 1].min(axis=1)
    heights = gaussian(around(around(lowest).min(axis=1)).max(axis=1), _SWAY_S * clip.fps)
    return heights * smoothstep(np.abs(heights), near / 2, near)


def _change(reparented: Reparented, before: Clip, after: Clip) -> Array:
    """(frames, joints + 1, 3): each joint's turn about its own axes, and last the shift of the pelvis.

    The shift is in the way that the body faces, so that it is the same in each lap of a cycle that turns.
    """
    points, headings = ground_track(before.skeleton, world_pose(before))
    strayed = gaussian(ground_track(after.skeleton, world_pose(after))[0] - points, _SWAY_S * before.fps)
    before, after = reparented.apply(before), reparented.apply(after)
    turns = quat.to_rotvec(quat.multiply(quat.inverse(before.rotations), after.rotations))
    turns[:, np.setdiff1d(range(len(reparented.skeleton)), reparented.skeleton.subtree(0))] = 0.0  # root bones
    shift = quat.rotate(quat.from_heading(-headings), after.root - before.root - strayed)
    return np.concatenate([turns, shift[:, None]], axis=1)


def _changed(reparented: Reparented, clip: Clip, change: Array) -> Clip:
    anatomical, headings = reparented.apply(clip), ground_track(clip.skeleton, world_pose(clip))[1]
    places = places_of(anatomical)
    places[:, 0] += quat.rotate(quat.from_heading(headings), change[:, -1])
    rotations = quat.multiply(anatomical.rotations, quat.from_rotvec(change[:, :-1]))
    return reparented.restore(from_places(anatomical, rotations, places))


def _faded(first: Array, second: Array) -> Array:
    share = smoothstep(np.arange(len(first), dtype=float), 0, max(len(first) - 1, 1))[:, None, None]
    return first + share * (second - first)


def _joined(changes: Sequence[Array], starts: Sequence[int]) -> Array:
    whole = changes[0]
    for change, start in zip(changes[1:], starts[1:], strict=True):
        shared = len(whole) - start
        whole = np.concatenate([whole[:start], _faded(whole[start:], change[:shared]), change[shared:]])
    return whole


def _closed(change: Array, lead: int, frames: int) -> Array:
    """The end of the cycle fades into the end of the lap before it, and so runs on into its own start."""
    change, count = change.copy(), min(lead + 1, frames)
    end = slice(lead + frames - count, lead + frames)
    change[end] = _faded(change[end], change[lead + 1 - count : lead + 1])
    return change
