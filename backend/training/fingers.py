"""Rebuild the model of fingers' small movements from a corpus's clips that have fingers."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.hands.hand import Hand, hands_of
from kinetiq_blender.hands.life import MODEL
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, cross, dot
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.rigs.roles import ROLES

from ..generator.skeleton import FPS
from .data.corpus import INDEX, by_file, read_index, read_recorded

WINDOW_FRAMES, COMPONENTS, BANDS = 120, 5, 10
# A hand that moves less than the first holds one pose, and one that moves more than the second is changing its shape.
SMALL_RAD = np.radians([0.5, 15])


def clips_with_fingers(corpus: Path) -> Iterator[Clip]:
    entries = read_index(corpus)
    rows = map(json.loads, filter(str.strip, (corpus / INDEX).read_text(encoding="utf-8-sig").splitlines()))
    wanted = {row["id"] for row in rows if row.get("fingers")}
    for group in by_file([entry for entry in entries if entry.id in wanted]):
        clips = read_recorded(corpus / group[0].file, group)
        own = clips[0].skeleton
        mapped = replace(own, roles={name: at for at, name in enumerate(own.names) if name in ROLES} | dict(own.roles))
        yield from (replace(clip, skeleton=mapped) for clip in clips)


def angles_of(clip: Clip, hand: Hand) -> Array:
    """(frames, 20) each joint's turn from rest about the axes on which a pose bends it."""
    bones, angles = hand.bones, np.zeros((clip.frames, 5, 4))
    turns = quat.rotate(bones.straight, quat.to_rotvec(clip.rotations[:, bones.joints]))
    is_first = bones.links == 0
    bends = cross(hand.along, np.where(is_first[:, None], hand.palm, bones.pads))
    angles[:, bones.digits, bones.links + 1] = dot(turns, bends)
    angles[:, bones.digits[is_first], 0] = turns[:, is_first] @ cross(hand.along, hand.across)
    return angles.reshape(clip.frames, -1)


def calm_windows(clips: list[Clip]) -> Array:
    """(windows, frames, 20) about each window's mean."""
    found = []
    for clip in clips:
        for hand in hands_of(clip.skeleton, None).values():
            angles = angles_of(clip, hand)
            for start in range(0, clip.frames - WINDOW_FRAMES + 1, WINDOW_FRAMES // 2):
                window = angles[start : start + WINDOW_FRAMES]
                window = window - window.mean(axis=0)
                found += [window] if SMALL_RAD[0] < np.abs(window).max() < SMALL_RAD[1] else []
    if not found:
        raise KinetiqError("No clip of this corpus has fingers that move. Name one that has.")
    return np.array(found)


def fitted(windows: Array) -> tuple[dict[str, list], float]:
    """The model, and the share of the windows' variance that its components hold."""
    variances, ways = np.linalg.eigh(np.cov(windows.reshape(-1, windows.shape[-1]).T))
    components = ways[:, ::-1][:, :COMPONENTS].T
    components = components * np.sign(components.sum(axis=1, keepdims=True))
    scores = windows @ components.T
    power = (np.abs(np.fft.rfft(scores * np.hanning(WINDOW_FRAMES)[:, None], axis=1)) ** 2).mean(axis=0)[1:]
    amplitudes = np.sqrt(2 * scores.var(axis=(0, 1)) * power[:BANDS] / power.sum(axis=0))
    model = {
        "hz": (np.arange(1, BANDS + 1) * FPS / WINDOW_FRAMES).tolist(),
        "amplitudes_deg": np.degrees(amplitudes).T.round(2).tolist(),
        "components": components.round(3).tolist(),
    }
    return model, float(variances[-COMPONENTS:].sum() / variances.sum())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m kinetiq_backend.training.fingers", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus's folder")
    parser.add_argument("-o", "--output", type=Path, default=MODEL, help="the model (default: the bundled one)")
    args = parser.parse_args()
    try:
        windows = calm_windows(clips := list(clips_with_fingers(args.corpus)))
    except KinetiqError as error:
        parser.error(str(error))
    model, share = fitted(windows)
    args.output.write_text(json.dumps(model) + "\n", encoding="utf-8")
    print(
        f"{len(windows)} calm windows in {len(clips)} clips; {COMPONENTS} components hold {share:.0%} of their variance"
    )


if __name__ == "__main__":
    main()
