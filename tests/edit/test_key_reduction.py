import numpy as np
import pytest

from kinetiq_blender.edit.key_reduction import Track, reduce_keys

TIMES = np.linspace(0, 4, 121)[:, None]
TRACKS = [Track(np.sin(TIMES * (3, 5)), 0.5), Track(np.abs(TIMES - 1.5), 1.0), Track(0 * TIMES + 2, 1.0)]


def summed_error(keys):
    """As along a chain of bones, where the errors add up."""
    misses = [
        track.lever_m * np.abs(each.sample(len(TIMES)) - track.values) for each, track in zip(keys, TRACKS, strict=True)
    ]
    return float(np.hstack(misses).sum(axis=1).max())


@pytest.mark.parametrize("error_m", [1e-9, 1e-3, 0.02])
def test_the_error_is_kept_and_reported(error_m):
    reduction = reduce_keys(TRACKS, error_m, summed_error)
    assert summed_error(reduction.keys) == reduction.error_m <= error_m


def test_a_looser_error_needs_fewer_keys_and_a_still_track_only_one():
    tight, loose = ([len(keys.frames) for keys in reduce_keys(TRACKS, e, summed_error).keys] for e in (1e-3, 0.02))
    assert loose[0] < tight[0] < len(TIMES) / 2 and loose[1] < tight[1] and loose[2] == 1
