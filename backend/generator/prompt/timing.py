"""Giving each step of a prompt its own stretch of time, and its plain caption."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinetiq_blender.motion.arrays import Array

from ..request import Segment
from ..skeleton import FPS
from .root_priors import Outline
from .vocabulary import Clause, Vocabulary

LEAST_STEP_S = 0.9
# What goes on for as long as it is asked to is worth this much time beside the actions that end by themselves.
LASTING_S = 2.2
# Coming out of a gait takes time before the next action can begin.
SETTLING_S = 0.9
# A turn or a change of posture is made once, in at most this time.
LONGEST_CHANGE_S = 6.0


def scripted(segment: Segment, clauses: Sequence[Clause], phrasebook: Vocabulary, timed: bool) -> list[Segment]:
    """With `timed`, constraints settle when things happen, so all of the prompt holds for all of the segment."""
    steps: list[list[Clause]] = []
    for clause in clauses:
        if clause.meanwhile and steps:
            steps[-1].append(clause)
        else:
            steps.append([clause])
    if timed or segment.frames < LEAST_STEP_S * FPS * len(steps):
        return [replace(segment, prompt=phrasebook.caption(clauses))]
    ends = np.rint(np.cumsum(_shares(steps, phrasebook, segment.frames / FPS)) * segment.frames).astype(int)
    script: list[Segment] = []
    for step, frames in zip(steps, np.diff(ends, prepend=0).tolist(), strict=True):
        if script and step[0].kind == "stop":  # the change of pace does the slowing down
            step = [Clause(phrasebook.kinds["stop"].after)]
        caption = phrasebook.caption(step)
        part = replace(segment, prompt=caption, frames=frames, outline=_outline(step[0], phrasebook))
        after = _afterwards(step[0], phrasebook)
        if after and frames > LONGEST_CHANGE_S * FPS:
            script.append(replace(part, frames=round((LONGEST_CHANGE_S - LEAST_STEP_S) * FPS)))
            caption, frames = phrasebook.caption([after]), frames - script[-1].frames
            part = replace(segment, prompt=caption, frames=frames, outline=_outline(after, phrasebook))
        script.append(part)
    return script


def _afterwards(clause: Clause, phrasebook: Vocabulary) -> Clause | None:
    """What goes on once a turn or a change of posture has been made."""
    if clause.turn and phrasebook.turns[clause.turn].degrees:
        return replace(clause, turn="", turn_side="")
    after = phrasebook.kinds[clause.kind].after
    return Clause(after) if after and clause.times == 1 else None


def _outline(clause: Clause, phrasebook: Vocabulary) -> Outline:
    if clause.times > 1:
        return Outline()
    wording = phrasebook.kinds[clause.kind]
    first, last = (
        phrasebook.kinds[kind].hips_m if kind else wording.hips_m for kind in (wording.before, wording.after)
    )
    if clause.turn:
        return Outline(phrasebook.turns[clause.turn].degrees, clause.turn_side)
    return Outline(wording.degrees, clause.side, first, last)


def _shares(steps: Sequence[Sequence[Clause]], phrasebook: Vocabulary, seconds: float) -> Array:
    """Spare time goes to the steps that last, if there are any."""
    needed = np.array([phrasebook.kinds[each.kind].seconds * each.times * (each.times <= 2) for each, *_ in steps])
    lasting = needed == 0
    needed[1:] += SETTLING_S * (lasting[:-1] & ~lasting[1:])
    if lasting.any():
        needed[lasting] = max(LASTING_S, (seconds - needed.sum()) / lasting.sum())
    return needed / needed.sum()
