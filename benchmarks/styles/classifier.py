"""Tells manners apart in two seconds of motion. It learns from real clips only, and knows nothing of the adapters."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from kinetiq_backend.generator.features import ROOT, joint_positions, mirrored_features
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from torch import nn

from kinetiq_blender.motion.arrays import Array, length

WINDOW_FRAMES, STRIDE = 60, 10
HIDDEN, DROPOUT, STEPS, WINDOWS_A_CLASS = 128, 0.3, 600, 32
_CARRIED = [joint for joint, name in enumerate(SKELETON.names) if not name.endswith(("LowerLeg", "Foot", "Toes"))]


def posture(window: Array) -> Array:
    """The height of the hips, where every joint is from there, and how far trunk and arms move.

    It sees the stance, but not the steps or the pace: no clip of a fight is a walk, so they would give away the action.
    """
    joints = joint_positions(window)
    about = joints - joints[:, :1]
    return np.concatenate(
        [about.mean(axis=0).ravel(), about[:, _CARRIED].std(axis=0).ravel(), [joints[:, 0, 1].mean()]]
    )


def whole_body(window: Array) -> Array:
    """Where each joint is, how far and how fast it moves, and the pace."""
    joints = joint_positions(window)
    speeds = FPS * length(np.diff(joints, axis=0)).mean(axis=0)
    parts = joints.mean(axis=0), joints.std(axis=0), speeds, np.abs(window[:, ROOT]).mean(axis=0)
    return np.concatenate([part.ravel() for part in parts])


class Classifier:
    """`clips` holds each class's features. Classes count equally, and each clip is also seen mirrored."""

    def __init__(self, clips: Mapping[str, Sequence[Array]], describe: Callable[[Array], Array] = posture) -> None:
        torch.manual_seed(0)
        self.classes, self._describe, windows = list(clips), describe, list[torch.Tensor]()
        for own in clips.values():
            long = [each for each in own if len(each) >= WINDOW_FRAMES]
            windows.append(torch.cat([self._windows(each) for each in (*long, *map(mirrored_features, long))]))
        every = torch.cat(windows)
        self._mean, self._spread = every.mean(dim=0), every.std(dim=0) + 0.01
        self._network = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(every.shape[1], HIDDEN), nn.GELU(), nn.Linear(HIDDEN, len(clips))
        )
        optimiser = torch.optim.AdamW(self._network.parameters(), 3e-3, weight_decay=0.1)
        truth = torch.arange(len(clips)).repeat_interleave(WINDOWS_A_CLASS)
        for _ in range(STEPS):
            batch = torch.cat([own[torch.randint(len(own), (WINDOWS_A_CLASS,))] for own in windows])
            optimiser.zero_grad()
            nn.functional.cross_entropy(self._network((batch - self._mean) / self._spread), truth).backward()
            optimiser.step()
        self._network.eval()

    def scores(self, features: Array) -> dict[str, float]:
        """Each class's probability, averaged over the clip's windows."""
        with torch.no_grad():
            logits = self._network((self._windows(features) - self._mean) / self._spread)
        return dict(zip(self.classes, logits.softmax(dim=1).mean(dim=0).tolist(), strict=True))

    def verdict(self, features: Array) -> str:
        scores = self.scores(features)
        return max(scores, key=scores.__getitem__)

    def _windows(self, features: Array) -> torch.Tensor:
        starts = range(0, len(features) - WINDOW_FRAMES + 1, STRIDE)
        return torch.tensor(np.array([self._describe(features[at : at + WINDOW_FRAMES]) for at in starts], np.float32))


def held_out_accuracy(clips: Mapping[str, Sequence[Array]]) -> float:
    """The mean over classes, on the last quarter of each real clip, of a classifier that saw only the rest."""
    cuts = {name: [(each, max(WINDOW_FRAMES, len(each) * 3 // 4)) for each in own] for name, own in clips.items()}
    classifier = Classifier({name: [each[:cut] for each, cut in own] for name, own in cuts.items()})

    def accuracy(name: str) -> float:
        starts = ((each, at) for each, cut in cuts[name] for at in range(cut, len(each) - WINDOW_FRAMES + 1, STRIDE))
        return float(np.mean([classifier.verdict(each[at : at + WINDOW_FRAMES]) == name for each, at in starts]))

    return float(np.mean([accuracy(name) for name in clips]))
