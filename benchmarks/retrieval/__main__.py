"""Retrieval precision and FID of takes made from the test split's labels, beside real motion."""

import argparse
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from kinetiq_backend.generator.features import encode, mirrored_features
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.prompt.text_encoder import TextEncoder
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.training.captions.labels import Label, label_of
from kinetiq_backend.training.data.corpus import read_clips, read_index, select

from kinetiq_blender.motion.arrays import Array

from ..judging import SHARED
from ..table import print_table
from .evaluator import LEAST_FRAMES, Labelled, trained_evaluator
from .scores import frechet_distance, retrieval_precision

TAKES = 256


def labelled(corpus: Path, split: str, encoder: TextEncoder) -> list[Labelled]:
    """The clips that show one thing, and their mirror images."""
    numbers: dict[Label, int] = {}
    vector = cache(lambda prompt: encoder.encode(prompt).mean(axis=0))
    clips = []
    for entry, clip in read_clips(corpus, select(read_index(corpus), split)):
        label = label_of(entry)
        if label.says and not label.mixed and clip.frames >= LEAST_FRAMES:
            features = encode(clip)
            for each, motion in ((label, features), (label.mirrored(), mirrored_features(features))):
                prompts = [f"a person {phrase}" for phrase in each.says]
                number = numbers.setdefault(each, len(numbers))
                clips.append(Labelled(motion, number, prompts, np.array([vector(prompt) for prompt in prompts])))
    return clips


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, nargs="+", default=[None], help="weights in place of the bundled ones")
    args, encoder, random = parser.parse_args(), TextEncoder(), np.random.default_rng(0)
    evaluator = trained_evaluator(labelled(SHARED / "corpus", "train", encoder))
    test = labelled(SHARED / "corpus", "test", encoder)
    clips = [test[number % len(test)] for number in random.permutation(max(len(test), TAKES))[:TAKES]]
    windows, wordings = zip(*(clip.draw(random) for clip in clips), strict=True)
    texts = evaluator.texts([clip.vectors[wording] for clip, wording in zip(clips, wordings, strict=True)]).numpy()
    real, labels = evaluator.motions(windows).numpy(), np.array([clip.label for clip in clips])

    def row(name: str, motion: Sequence[Array]) -> tuple[object, ...]:
        vectors = evaluator.motions(motion).numpy()
        precision = (f"{100 * share:.0f}%" for share in retrieval_precision(vectors, texts, labels))
        return name, *precision, f"{frechet_distance(vectors, real):.3f}"

    rows = [row("real: other windows of the same clips", [clip.draw(random)[0] for clip in clips])]
    for model in args.model:
        generator, asked = Generator(model), enumerate(zip(clips, wordings, windows, strict=True))
        requests = (Request((Segment(clip.prompts[n], len(window)),), seed) for seed, (clip, n, window) in asked)
        rows.append(
            row(model.stem if model else "generated", [encode(generator.generate(each)[0]) for each in requests])
        )
    print_table(f"{TAKES} windows of the test split", ("motion", "top 1", "top 2", "top 3", "FID"), rows)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
