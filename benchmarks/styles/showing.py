"""Whether a classifier of real clips recognises each style in takes of prompts that ask for none."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from kinetiq_backend.generator.features import encode
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request, Segment
from kinetiq_backend.training.captions.labels import label_of
from kinetiq_backend.training.data.corpus import read_clips
from kinetiq_backend.training.lora.shipped import shipped_styles, usable_entries

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.styles.styling import FEMININE, GENDER_ADAPTERS, MASCULINE, NEUTRAL, Styling

from ..judging import SHARED
from ..table import Result, at_least, print_table
from .classifier import Classifier, held_out_accuracy, whole_body

CORPUS = SHARED / "corpus"
PLAIN = "plain"
NEUTRAL_PROMPTS = (
    "a person walks forward",
    "someone walks across the room",
    "a person walks backwards",
    "a person walks in a circle",
    "a person walks and turns left",
    "a person walks and turns right",
    "a person walks forward and stops",
    "a person steps to the side",
    "a person turns around",
    "a person stands",
)
FRAMES, TAKES = 120, 2
WEIGHTS = (0.0, 0.33, 0.67, 1.0)
LEAST_RECOGNISED_PCT = 80


def styling_of(name: str, weight: float = 1.0) -> Styling:
    if name in GENDER_ADAPTERS:
        return Styling(gender=-weight if name == FEMININE else weight)
    return Styling(((name, weight),))


@cache
def real_clips() -> dict[str, list[Array]]:
    """The clips that each style was trained on, and the corpus's unstyled walking, running and standing."""
    entries = usable_entries(CORPUS)
    chosen = {name: list(chain(*style.groups(entries))) for name, style in shipped_styles().items()}
    styled = {entry for name, own in chosen.items() if name not in GENDER_ADAPTERS for entry in own}
    chosen[PLAIN] = [entry for entry in entries if label_of(entry).plain and entry not in styled]
    return {
        name: [encode(clip) for _, clip in read_clips(CORPUS, list(dict.fromkeys(own)))] for name, own in chosen.items()
    }


def manners() -> dict[str, list[Array]]:
    return {name: own for name, own in real_clips().items() if name not in GENDER_ADAPTERS}


@cache
def takes(generator: Generator, styling: Styling) -> list[Array]:
    requests = (
        Request((Segment(prompt, FRAMES, styling=styling),), seed, TAKES) for seed, prompt in enumerate(NEUTRAL_PROMPTS)
    )
    return [encode(clip) for request in requests for clip in generator.generate(request)]


def recognised_pct(classifier: Classifier, name: str, features: Sequence[Array]) -> float:
    return 100 * float(np.mean([classifier.verdict(each) == name for each in features]))


def measure(generator: Generator, names: Sequence[str], model: Path | None, is_quick: bool) -> list[Result]:
    genders = {name: real_clips()[name] for name in (FEMININE, MASCULINE)}
    weights = (0.0, 1.0) if is_quick else WEIGHTS
    results = _among(generator, "Styles", manners(), names, weights)
    results += _among(generator, "Gender", genders, names, weights)
    zero = takes.__wrapped__(generator, Styling(tuple((name, 0.0) for name in manners() if name != PLAIN), 0.0))
    same = sum(map(np.array_equal, zero, takes(Generator(model), NEUTRAL)))
    return [*results, at_least("takes at weight 0 that equal a fresh base model's", same, len(zero))]


def _among(
    generator: Generator,
    title: str,
    classes: Mapping[str, Sequence[Array]],
    names: Sequence[str],
    weights: Sequence[float],
) -> list[Result]:
    classifier, other, rows, results = Classifier(classes), Classifier(classes, whole_body), [], []
    for name in (name for name in names if name in classes):
        by_weight = [takes(generator, styling_of(name, weight) if weight else NEUTRAL) for weight in weights]
        scores = [float(np.mean([classifier.scores(each)[name] for each in own])) for own in by_weight]
        unstyled, styled = (recognised_pct(classifier, name, by_weight[at]) for at in (0, -1))
        rows.append((name, unstyled, styled, recognised_pct(other, name, by_weight[-1]), *scores))
        rises = [lower < higher for lower, higher in pairwise(scores)]
        results += [
            at_least(f"{name}: takes recognised", styled, LEAST_RECOGNISED_PCT, "%"),
            at_least(f"{name}: steps of weight that raise the score", sum(rises), len(rises)),
        ]
    header = ("", "unstyled %", "styled %", "by the whole body %", *(f"score at {weight:g}" for weight in weights))
    print_table(f"{title} (the classifier is right on {held_out_accuracy(classes):.0%} of real motion)", header, rows)
    return results
