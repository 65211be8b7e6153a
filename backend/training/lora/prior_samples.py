"""A sample of all that the base model can do, which a style has to keep."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.plan.types import Plan
from kinetiq_blender.rigs.roles import SIDES

from ...generator.features import encode
from ...generator.generator import Generator
from ...generator.request import Request, Segment
from ..captions.phrasebook import WALK, Clause, Vocabulary
from ..captions.wording import wordings

FRAMES = 80
# A take here only shows the base model where to be asked, so a rough one will do.
STEPS = 4
LABELLED_KINDS, MANNERS = 50, 12
# What is asked for most, and has the arms free for a style.
COMMON = {WALK: 10, "standing": 10, "walk_backward": 3, "run_forward": 3, "walk_forward_slow": 3, "sitting": 2}
COMMON |= {"walk_side": 4, "turn_in_place": 3, "about_in_place": 3, "sit_down": 2}


@dataclass(frozen=True, eq=False)
class PriorSample:
    """Made when it is first needed."""

    clause: Clause
    caption: str
    seed: int
    generator: Generator

    @cached_property
    def features(self) -> Array:
        # A plan with no steps gives one draw of the network's own, with nothing laid over it.
        segment = Segment(self.caption, FRAMES, plan=Plan(self.caption))
        return encode(self.generator.generate(Request((segment,), self.seed, steps=STEPS))[0])


def _clauses(phrasebook: Vocabulary) -> list[Clause]:
    random, basic = Random(0), [kind for kind in wordings()["kinds"] if kind in phrasebook.kinds]
    labelled = [kind for kind in phrasebook.kinds if kind not in basic]
    kinds = [kind for kind, count in COMMON.items() for _ in range(count)]
    kinds += [*basic, *random.sample(labelled, min(LABELLED_KINDS, len(labelled)))]
    clauses = [Clause(kind, random.choice(SIDES) if phrasebook.kinds[kind].sided else "") for kind in kinds]
    for kind in (WALK, "run_forward"):
        clauses += [Clause(kind, turn=turn, turn_side=random.choice(SIDES)) for turn in phrasebook.turns]
    manners = random.sample(list(phrasebook.manners), min(MANNERS, len(phrasebook.manners)))
    return clauses + [Clause(WALK, manner=manner) for manner in manners]


def prior_samples_of(generator: Generator, phrasebook: Vocabulary) -> list[PriorSample]:
    return [
        PriorSample(each, phrasebook.caption([each]), seed, generator) for seed, each in enumerate(_clauses(phrasebook))
    ]
