"""Take out jitter and pops, and keep the snap of a punch.

Jitter is everywhere and small; a snap is brief and stands far above it. So what a least-jerk curve leaves out is
put back where it is much larger than is usual for its joint. In a joint with no noise, a pop may be a keyed accent.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...motion import quat
from ...motion.arrays import EPSILON, Array, length, unit
from ...motion.clip import Clip
from ...motion.kinematics import Pose
from ...motion.signals import accumulate, gaussian, smoothstep, widen
from ...rigs.reparent import from_places, places_of
from ..ground_query import GroundQuery
from ..settings import SmoothSettings
from ..sliding import is_clean

# Errors of position count as the turn that would cause them at the end of a bone this long.
_LEVER_M = 0.4
_KERNEL_CYCLES = 2.0
_SNAP_S = 0.05
_SNAP_OVER_JITTER = (3.0, 6.0)
_VISIBLE_JITTER = np.radians([0.06, 0.12])
_QUIETEST_JITTER = np.radians(0.15)
_STILL = 1e-6
_SHORTEST_NOISE_S = 0.5  # a shorter clip may be one quick move throughout
_NOISE_OVER_CUTOFF = 1.6
_BODY_NOISE_SHARE = (0.24, 0.3)
_JOINT_NOISE_SHARE = (0.45, 0.55)
_FAST_JOINT_RAD_S = (3.0, 5.0)
_SMALLEST_POP = np.radians(5)
_POP_OVER_USUAL = 5.0
_POP_OVER_NEXT = 5.0
_NOISY_JITTER = np.radians(0.4)  # in a joint that shakes this much throughout, a pop is more of the same
_HELD_RAD_S = np.radians(10)
_LONGEST_ACCENT_S = 0.5
_ACCENTS_OVER_POPS = 2
_POP_EASE_S = 0.07


def smooth(
    clip: Clip,
    pose: Pose,
    query: GroundQuery,
    settings: SmoothSettings,
    always: bool = False,
    keep_accents: bool = True,
) -> Clip:
    """The clip itself if it has neither pops nor, unless `always`, noise: more high frequencies than movement has."""
    channels = _Channels(clip, pose, query.figure.size)
    if not (given := channels.values).size:
        return clip
    steps = np.diff(given, axis=0)
    pops = _pops(steps)
    values = _without_pops(given, pops, clip.fps)
    detail = values - _least_jerk(values, settings.cutoff_hz / clip.fps)
    amplitude = gaussian(widen(length(detail), max(1, round(_SNAP_S * clip.fps))), _SNAP_S * clip.fps)
    jitter = np.maximum(np.median(amplitude, axis=0), EPSILON)
    usual = np.maximum(jitter, _QUIETEST_JITTER)
    shares, noise = np.ones(len(jitter)), np.zeros(len(jitter))
    if not always or pops.any():
        speeds = np.median(length(np.diff(values - detail, axis=0)), axis=0) * clip.fps
        overall, own = _noisiness(detail, jitter, speeds, settings.cutoff_hz / clip.fps)
        # The sharp landings of feet that are well planted are no noise.
        in_legs = np.isin(channels.joints, np.concatenate([foot.limb.joints for foot in query.figure.feet]))
        if own[in_legs].any() and is_clean(query, pose):
            own[in_legs] = 0.0
        noise = np.maximum(overall, own)
        shares = shares if always else noise
    accents = _accents(steps, pops, clip.fps) & (jitter * noise < _NOISY_JITTER) & (keep_accents and settings.snap > 0)
    if not (pops & ~accents).any() and not shares.any():
        return clip
    snap = settings.snap * smoothstep(amplitude / usual, *_SNAP_OVER_JITTER)
    if accents.any():
        values = values + settings.snap * (_without_pops(given, pops & ~accents, clip.fps) - values)
    return channels.clip_with(values - detail * ((1 - snap) * shares)[..., None])


def _noisiness(detail: Array, jitter: Array, speeds: Array, cutoff_per_frame: float) -> tuple[Array, Array]:
    """From 0 to 1, for the body and for each channel. Movement fades quickly above the cutoff, and noise does not.

    A joint that is fast all the time, as a sprinter's shin does, has overtones of its own up there, and tells nothing.
    """
    noise = detail - _least_jerk(detail, _NOISE_OVER_CUTOFF * cutoff_per_frame)
    shares = np.median(length(noise), axis=0) / np.maximum(np.median(length(detail), axis=0), EPSILON)
    weights = smoothstep(jitter, *_VISIBLE_JITTER) * (1 - smoothstep(speeds, *_FAST_JOINT_RAD_S))
    overall = np.array((shares @ weights) / max(weights.sum(), 1.0))
    return smoothstep(overall, *_BODY_NOISE_SHARE), weights * smoothstep(shares, *_JOINT_NOISE_SHARE)


def shakes(clip: Clip, pose: Pose, size: float, by_a_little: bool = False) -> bool:
    """Whether noise is spread through the clip. It must be enough to see in quiet moments, unless `by_a_little`."""
    if clip.frames < _SHORTEST_NOISE_S * clip.fps or not (values := _Channels(clip, pose, size).values).size:
        return False
    cutoff = SmoothSettings().cutoff_hz / clip.fps
    detail = values - _least_jerk(values, cutoff)
    speeds = np.median(length(np.diff(values - detail, axis=0)), axis=0) * clip.fps
    overall = _noisiness(detail, np.median(length(detail), axis=0), speeds, cutoff)[0]
    quiet = np.median(np.percentile(length(detail), 25, axis=0))
    return bool(overall > 1 / 2 and (by_a_little or quiet > _QUIETEST_JITTER))


def pop_sizes(clip: Clip, pose: Pose, size: float) -> Array:
    """(frames,) the largest jump into each frame, in radians, that is no part of a movement. Of the body alone."""
    channels, roles = _Channels(clip, pose, size), clip.skeleton.roles
    of_body = np.isin(channels.joints, [*roles.values(), *clip.skeleton.ancestors(roles["hips"])])
    steps = np.diff(channels.values[:, of_body], axis=0)
    return np.concatenate([[0.0], (length(steps) * _pops(steps)).max(axis=1, initial=0.0)])


class _Channels:
    """`values` (frames, channels, 4): world rotations, then moves, all in about radians, of what is animated.

    In the world, a head that is held steady over a shaking body stays steady, whatever is done to the body.
    """

    def __init__(self, clip: Clip, pose: Pose, size: float) -> None:
        self._clip, self._world, self._lever = clip, pose.rotations, _LEVER_M * size
        self._moves = places_of(clip)
        self._turning = np.flatnonzero(np.ptp(clip.rotations, axis=0).max(axis=-1) > _STILL)
        self._moving = np.flatnonzero(np.ptp(self._moves, axis=0).max(axis=-1) > _STILL * self._lever)
        self.joints = np.r_[self._turning, self._moving]
        moves = np.pad(self._moves[:, self._moving] / self._lever, ((0, 0), (0, 0), (0, 1)))
        self.values = np.concatenate([2 * quat.unroll(self._world[:, self._turning]), moves], axis=1)

    def clip_with(self, values: Array) -> Clip:
        clip, count = self._clip, len(self._turning)
        # A joint that is not animated turns with the nearest one above it that is. The last column is for roots.
        fixes = quat.identity(clip.frames, count + 1)
        fixes[:, :count] = quat.multiply(unit(values[:, :count]), quat.inverse(self._world[:, self._turning]))
        leaders = np.full(len(clip.skeleton) + 1, count)
        leaders[self._turning] = np.arange(count)
        for joints, parents in clip.skeleton.levels:
            leaders[joints] = np.where(leaders[joints] < count, leaders[joints], leaders[parents])
        parents = np.array(clip.skeleton.parents)[self._turning]
        above = np.where((parents >= 0)[:, None], self._world[:, parents], quat.identity())
        above = quat.multiply(fixes[:, leaders[parents]], above)

        rotations, moves = clip.rotations.copy(), self._moves.copy()
        rotations[:, self._turning] = quat.multiply(quat.inverse(above), unit(values[:, :count]))
        moves[:, self._moving] = values[:, count:, :3] * self._lever
        return from_places(clip, rotations, moves)


def _least_jerk(values: Array, cutoff_per_frame: float) -> Array:
    """The curve with the least squared error plus jerk: a filter that passes 1 / (1 + (f / cutoff)^6)."""
    radius = int(np.ceil(_KERNEL_CYCLES / cutoff_per_frame))
    taps = 2 * radius + 1
    kernel = np.fft.fftshift(np.fft.irfft(1 / (1 + (np.fft.rfftfreq(taps) / cutoff_per_frame) ** 6), taps))
    padded = np.pad(values, ((radius, radius), (0, 0), (0, 0)), mode="reflect", reflect_type="odd")
    return sliding_window_view(padded, taps, axis=0) @ kernel


def _pops(steps: Array) -> Array:
    """(steps, channels) true for a lone jump. One that is undone at once is a pop too; two in a row are a move."""
    sizes = length(steps)
    pops = sizes > _SMALLEST_POP
    at, channel = np.nonzero(pops)
    if len(steps) < 5:
        return pops & False
    around = np.abs(at[:, None] + (-3, -2, -1, 1, 2, 3))
    around = np.where(around < len(steps), around, 2 * (len(steps) - 1) - around)
    size, others = sizes[at, channel], (around, channel[:, None])
    onward = np.einsum("nki,ni->nk", steps[others][:, 2:4], steps[at, channel]).max(axis=1) / size
    pops[at, channel] = (size > _POP_OVER_USUAL * np.median(sizes[others], axis=1)) & (size > _POP_OVER_NEXT * onward)
    return pops


def _accents(steps: Array, pops: Array, fps: float) -> Array:
    """The pops that an animator may have keyed: out and back after two frames or more, or from or into a held pose."""
    accents, sizes = np.zeros_like(pops), np.pad(length(steps), ((1, 1), (0, 0)))
    for channel in np.flatnonzero(pops.any(axis=0)):
        at = np.flatnonzero(pops[:, channel])
        apart, undoes = np.abs(at[:, None] - at), steps[at, channel] @ steps[at, channel].T < 0
        held = np.minimum(sizes[at, channel], sizes[at + 2, channel]) * fps < _HELD_RAD_S
        returns = (undoes & (apart <= _LONGEST_ACCENT_S * fps)).any(axis=1)
        accents[at, channel] = (held | returns) & ~(undoes & (apart == 1)).any(axis=1)
    # Among other pops that are as large and as many, as a capture's swapped markers make, it is one more.
    sizes, others = sizes[1:-1], pops & ~accents
    if accents.any(axis=1).sum() <= _ACCENTS_OVER_POPS * others.any(axis=1).sum():
        accents &= sizes > _ACCENTS_OVER_POPS * sizes[others].max(initial=0.0)
    return accents


def _without_pops(values: Array, pops: Array, fps: float) -> Array:
    """A spike is cut out, and a jump to a new pose is spread over a moment."""
    steps = np.diff(values, axis=0)
    if not (hit := pops.any(axis=0)).any():
        return values
    jumps = accumulate((steps[:, hit] - _running_median(steps[:, hit])) * pops[:, hit, None])
    fixed = values.copy()
    fixed[:, hit] += gaussian(_running_median(jumps), _POP_EASE_S * fps) - jumps
    return fixed


def _running_median(values: Array) -> Array:
    padded = np.pad(values, ((2, 2), (0, 0), (0, 0)), mode="reflect")
    return np.median(sliding_window_view(padded, 5, axis=0), axis=-1)
