"""How well a reader agrees with labelled sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...generator.prompt.labels import Span, Tagged
from ...generator.prompt.reader import PlanReader
from .notation import parse, plain


@dataclass(frozen=True)
class Accuracy:
    """Shares. A step is found if one that was read has most of its words, and no more that are not its own.

    `actions` is of all labelled steps, and `labels_...` of all their other labels.
    """

    steps_found: float
    actions: float
    labels_precision: float
    labels_recall: float
    all_actions_in_order: float
    whole_sentences: float


def accuracy(reader: PlanReader, sentences: Sequence[str]) -> Accuracy:
    tally = Counter[str]()
    for line in sentences:
        wanted, read = parse(line), reader.tag(plain(line))
        for span in wanted.spans:
            match = next((each for each in read.spans if _overlap(each, span) > 0.5), None)
            tally.update(steps=1, found=match is not None, wanted=len(_details(span)))
            if match:
                tally.update(actions=_action(match) == _action(span), right=len(_details(match) & _details(span)))
        tally.update(given=sum(len(_details(span)) for span in read.spans))
        tally.update(in_order=list(map(_action, read.spans)) == list(map(_action, wanted.spans)))
        tally.update(whole=summary(read) == summary(wanted))
    return Accuracy(
        tally["found"] / tally["steps"],
        tally["actions"] / tally["steps"],
        tally["right"] / max(tally["given"], 1),
        tally["right"] / tally["wanted"],
        tally["in_order"] / len(sentences),
        tally["whole"] / len(sentences),
    )


def summary(tagged: Tagged) -> list[tuple[str, ...]]:
    return [(_action(span), *sorted(_details(span))) for span in tagged.spans]


def _overlap(one: Span, other: Span) -> float:
    return len({*one.words} & {*other.words}) / len({*one.words, *other.words})


def _action(span: Span) -> str:
    """An elliptic step takes the action of the one before."""
    return span.labels.get("elliptic", span.labels["action"])


def _details(span: Span) -> set[str]:
    return {label for name, label in span.labels.items() if name not in ("action", "elliptic")}
