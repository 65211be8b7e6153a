"""Everything that the model can be asked for, each in the one plain wording that it follows best."""

from collections.abc import Sequence
from dataclasses import dataclass

SUBJECT = "a person"
WALK = "walk_forward"
DEFAULT_SIDE = "right"


@dataclass(frozen=True)
class Clause:
    """One thing that a person does. `kind`, `turn` (how a gait bends) and `manner` are keys of a phrasebook.

    `times` is 1, 2, or more for "repeatedly". With `meanwhile` it goes on during the clause before it.
    """

    kind: str
    side: str = ""
    times: int = 1
    turn: str = ""
    turn_side: str = ""
    meanwhile: bool = False
    manner: str = ""


@dataclass(frozen=True)
class Wording:
    """A verb phrase with no side named, and one with the blank {side}. Either may be empty.

    `often` is for an action that is repeated. One that happens once takes about `seconds`, and may lead from the
    lasting kind `before` to `after`. A lasting posture has the hips at `hips_m`, and a turn is one of `degrees`.
    """

    plain: str = ""
    sided: str = ""
    often: str = ""
    seconds: float = 0.0
    before: str = ""
    after: str = ""
    hips_m: float | None = None
    degrees: float | None = None

    def on(self, side: str) -> str:
        if self.plain and not (side and self.sided):
            return self.plain
        return self.sided.replace("{side}", side or DEFAULT_SIDE)


@dataclass(frozen=True)
class Vocabulary:
    """`manners` are adverbials, each with the phrase for walking in that manner, if it has one of its own."""

    kinds: dict[str, Wording]
    turns: dict[str, Wording]
    manners: dict[str, str]

    def caption(self, clauses: Sequence[Clause]) -> str:
        later = (f"{'and' if each.meanwhile else 'and then'} {self._phrase(each)}" for each in clauses[1:])
        return " ".join((SUBJECT, self._phrase(clauses[0]), *later))

    def _phrase(self, clause: Clause) -> str:
        wording = self.kinds[clause.kind]
        if clause.kind == WALK and not clause.turn and self.manners.get(clause.manner):
            return self.manners[clause.manner]
        if clause.times > 2 and wording.often and not clause.side:
            parts = [wording.often]
        else:
            times = {1: "", 2: "twice"}.get(clause.times, "repeatedly") if wording.seconds else ""
            parts = [wording.on(clause.side), times]
        turn = self.turns[clause.turn].on(clause.turn_side) if clause.turn else ""
        return " ".join(filter(None, (*parts, turn, clause.manner)))
