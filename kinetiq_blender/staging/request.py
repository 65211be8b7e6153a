"""A request in its scene: each step that names an object becomes timed moves, with a path for the model to follow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..constraints import limits
from ..constraints.model_space import start_of
from ..constraints.request import GenerationRequest, Prompt
from ..constraints.staging import Staging
from ..constraints.types import GroundPath, KeyPoses
from ..errors import KinetiqError
from ..plan import timing
from ..plan.phases import Phase, phases
from ..plan.types import Plan, Step
from ..rigs.placement import Placement, placement
from ..rigs.stance import middle
from ..scene.names import Similarity
from ..scene.scenery import Scenery
from ..scene.walk_map import Disc
from .blocking import WALK, Blocking, Draft, Thing, eased
from .going import go_to, is_travel, roam
from .matching import thing_for
from .proportions import Proportions, proportions_of
from .schedule import MOST_LEISURE, Schedule, frames_for, least_seconds, natural_frames, prompt_for

RELATIONS: dict[str, Callable[[Blocking, Step, Thing], None]] = {"go_to": go_to}
"""Each adds the drafts that take the character to the thing, and do the step with it."""

_CHARACTER_RADIUS = 0.2  # of the height of its head
_SETTLE_S = 0.6
# What a body that is on something can do without getting off.
_STAYS = ("idle", "stop", "hold", "other", "gesture", "look", "nod", "shake_head", "wave", "point", "drink")


class SceneCue(NamedTuple):
    """The step's object is reached on frame `first`, and kept to `last`."""

    step: Step
    first: int
    last: int


def staged(
    request: GenerationRequest,
    scenery: Scenery,
    plans: Sequence[Plan | None],
    similarity: Similarity | None = None,
    cues: Sequence[SceneCue] = (),
    fit: bool = False,
) -> GenerationRequest:
    """`plans` are the prompts'. With `fit`, a prompt that names an object takes the time that it needs.

    The prompts stay as they are if none names an object, and nothing is in their way.
    """
    body = proportions_of(request.skeleton, request.body)
    start = placement(request.before, -1) if request.before else start_of(request)
    scenery = _around(scenery, start, body)
    if request.original or not scenery.objects:
        return request
    blocking = Blocking(scenery, body, start, _discs(scenery))
    director = _Director(blocking, request, similarity, fit and not (cues or request.after))
    lengths = [director.add(*part) for part in _parts(request.prompts, plans, cues)]
    matched = tuple(
        replace(plan, steps=tuple(director.matched.get(s, s) for s in plan.steps)) for plan in plans if plan
    )
    if not director.is_needed:
        return replace(request, staging=Staging(scenery, plans=matched, notes=tuple(director.notes)))
    if request.loop:
        raise KinetiqError("A loop cannot use the scene's objects. Turn looping off, or name no object.")
    if sum(lengths) > limits.MAX_SECONDS * request.fps:
        raise KinetiqError(
            f"Getting to '{director.last_name}' takes {sum(lengths) / request.fps:.0f} s in all, and the limit is "
            f"{limits.MAX_SECONDS:g} s. Start nearer to it, or split the shot."
        )
    schedule, skeleton = (
        Schedule(blocking.drafts, [each.frames for each in director.prompts], request.fps),
        request.skeleton,
    )
    guides = schedule.guides(skeleton, float((skeleton.rest[skeleton.roles["hips"]] - middle(skeleton, "UpperLeg"))[1]))
    given = tuple(each.frames for each in request.prompts) if cues else tuple(lengths)
    staging = Staging(
        scenery, schedule.moves, guides, schedule.contacts, given, matched, tuple(dict.fromkeys(blocking.notes))
    )
    return replace(request, prompts=tuple(director.prompts), staging=staging)


def _around(scenery: Scenery, start: Placement, body: Proportions) -> Scenery:
    """Without a solid that the character starts in, such as Blender's first cube. A room is no solid."""
    middle_of_body = np.array([[start.x, body.hip / 2, start.z]])
    near = scenery.within(middle_of_body[0], middle_of_body[0])
    inside = near.enclosing(middle_of_body)[1]
    sizes = np.ptp(near.boxes[inside], axis=1)[:, ::2].max(axis=1, initial=0)
    is_solid = (sizes < 1.5 * body.height) | (near.boxes[inside, 1, 1] < body.height)
    return scenery.without([near.objects[each].name for each in inside[is_solid]])


def _discs(scenery: Scenery) -> list[Disc]:
    heads = (each.positions for each in scenery.characters)
    return [Disc(head[:, ::2], _CHARACTER_RADIUS * max(float(head[0, 1]), 0.0)) for head in heads]


def _parts(
    prompts: Sequence[Prompt], plans: Sequence[Plan | None], cues: Sequence[SceneCue]
) -> Iterator[tuple[Prompt, Plan, SceneCue | None]]:
    """The prompts, cut at the end of each cue. What a prompt says comes before its first cue."""
    pending, since = sorted(cues, key=lambda cue: cue.first), 0
    for earlier, later in pairwise(pending):
        if later.first <= earlier.last:
            raise KinetiqError(f"The cues for '{earlier.step.object}' and '{later.step.object}' overlap. Move one.")
    for prompt, plan, stop in zip(prompts, plans, accumulate(each.frames for each in prompts), strict=True):
        plan = (
            plan if plan and plan.steps else Plan(prompt.text, (Step(prompt.text, lasting=True),) * bool(prompt.text))
        )
        while pending and pending[0].first < stop:
            cue = pending.pop(0)
            yield replace(prompt, frames=cue.last + 1 - since), plan, cue
            plan, since = Plan(""), cue.last + 1
        if since < stop:
            yield replace(prompt, frames=stop - since), plan, None
            since = stop


class _Director:
    """It takes the prompts in turn, and collects the segments that replace them."""

    def __init__(
        self, blocking: Blocking, request: GenerationRequest, similarity: Similarity | None, fit: bool
    ) -> None:
        self._blocking, self._fps, self._similarity, self._fit = blocking, request.fps, similarity, fit
        is_steered = any(isinstance(each, GroundPath | KeyPoses) for each in request.constraints)
        self._may_detour = not (is_steered or request.loop or request.after)
        self.prompts, self.notes, self.is_needed, self.last_name = list[Prompt](), list[str](), False, ""
        self.matched = dict[Step, Step]()

    def add(self, prompt: Prompt, plan: Plan, cue: SceneCue | None) -> int:
        """Returns the frames that it takes."""
        blocking, fps, done = self._blocking, self._fps, len(self._blocking.drafts)
        groups = [(each,) for each in plan.stances if each.relation] + plan.sequence + ([(cue.step,)] if cue else [])
        found = [self._matched(group) for group in groups]
        names = [thing.name for _, _, thing in found if thing]
        self.is_needed, self.last_name = self.is_needed or bool(names), "".join(names[-1:]) or self.last_name
        stances, blocking.gait, waits = tuple(each for each in plan.stances if not each.relation), WALK, []
        for is_directed, run in groupby(enumerate(found), key=lambda each: each[1][2] is not None):
            numbers, steps = zip(*run, strict=True)
            if not is_directed:
                free = replace(plan, steps=(*stances, *_in_turn([group for group, _, _ in steps])))
                self._free(free, None if names else prompt.frames / fps, numbers[-1] + 1 < len(found))
            for group, step, thing in steps if is_directed else ():
                waits = [(len(blocking.drafts), blocking.wait(limits.MIN_SECONDS))]
                self._directed(group, step, thing)
        if not groups:
            self._free(replace(plan, steps=stances), prompt.frames / fps, False)
        held = cue.last - cue.first if cue and cue.last - cue.first >= limits.MIN_SECONDS * fps else 0
        frames = self._timed(prompt, done, prompt.frames - held, waits[0] if cue and waits else None, bool(names))
        if held:
            blocking.add(blocking.wait(held / fps))
            self.prompts.append(prompt_for(blocking.drafts[-1], held, prompt))
        return frames + held

    def _timed(self, prompt: Prompt, done: int, frames: int, wait: tuple[int, Draft] | None, is_directed: bool) -> int:
        """Spare time is spent before a cue, and after anything else."""
        blocking, fps = self._blocking, self._fps
        lasts = any(each.lasts for each in blocking.drafts[done:])
        if self._fit and is_directed:
            frames = max(natural_frames(blocking.drafts[done:], fps) + round(_SETTLE_S * fps), frames * lasts)
        spare = frames - MOST_LEISURE * natural_frames(blocking.drafts[done:], fps)
        if not blocking.drafts[done:] or (spare > limits.MIN_SECONDS * fps and not lasts):
            blocking.drafts.insert(*(wait or (len(blocking.drafts), blocking.wait(limits.MIN_SECONDS))))
        drafts = blocking.drafts[done:]
        if self.is_needed and (least := sum(map(least_seconds, drafts))) > frames / fps + 1e-6:
            if self._fit:
                frames = natural_frames(drafts, fps)
            elif is_directed:
                needed = natural_frames(drafts, fps) / fps
                remedy = f"Allow {needed:.0f} s before its cue" if wait else f"Give the prompt about {needed:.0f} s"
                raise KinetiqError(
                    f"Getting to '{self.last_name}' takes at least {least:.1f} s, and there are {frames / fps:.1f} s. "
                    f"{remedy}."
                )
        shares = frames_for(drafts, frames, fps)
        self.prompts += [prompt_for(each, max(share, 1), prompt) for each, share in zip(drafts, shares, strict=True)]
        return frames

    def _matched(self, group: tuple[Step, ...]) -> tuple[tuple[Step, ...], Step, Thing | None]:
        """The steps with their objects' exact names, and the first that goes to one, with that."""
        said = len(self._blocking.notes)
        things = [thing_for(self._blocking, each, self._similarity) for each in group]
        self.notes += self._blocking.notes[said:]
        pairs = [(replace(s, object=t.name if t else ""), t) for s, t in zip(group, things, strict=True)]
        self.matched |= {given: each for given, (each, thing) in zip(group, pairs, strict=True) if thing}
        step, thing = next(((s, t) for s, t in pairs if t and s.relation in RELATIONS), (pairs[0][0], None))
        return tuple(each for each, _ in pairs), step, thing

    def _directed(self, group: tuple[Step, ...], step: Step, thing: Thing) -> None:
        blocking, done = self._blocking, len(self._blocking.drafts)
        blocking.gait = next((replace(each, direction_deg=None) for each in group if is_travel(each)), blocking.gait)
        RELATIONS[step.relation](blocking, step, thing)
        others = tuple(each for each in group if each is not step and not is_travel(each))
        blocking.drafts[done:] = [replace(each, steps=(*each.steps, *others)) for each in blocking.drafts[done:]]

    def _free(self, plan: Plan, seconds: float | None, leads_on: bool) -> None:
        """Steps that name no object. They share the `seconds`, or else take their natural time."""
        blocking, found = self._blocking, phases(plan, self._blocking.posture)
        natural, lasting = sum(each.seconds for each in found), sum(each.is_open_ended for each in found)
        spare = (seconds - natural) / max(lasting, 1) if seconds else 0.0
        for number, phase in enumerate(found):
            step, steps = phase.step, (phase.step, *phase.others, *phase.layers)
            time = max(phase.seconds + spare * phase.is_open_ended, limits.MIN_SECONDS)
            if blocking.staying and _stays(phase, blocking.posture):
                blocking.add(blocking.here(steps, time, lasts=phase.is_open_ended))
                continue
            if blocking.leaving:
                blocking.stand()
                if step.action == "stand_up":
                    continue
            if not is_travel(step):
                self._on_the_spot(steps, time, phase.is_open_ended)
            elif leads_on and number + 1 == len(found) and phase.is_open_ended and not timing.turn_degrees(step):
                blocking.gait = replace(step, direction_deg=None)  # it is the walk to the next object
            else:
                is_blocked = roam(blocking, step, time, step.to_standstill)
                self.is_needed |= is_blocked and self._may_detour
                blocking.drafts[-1:] = [replace(each, steps=(*each.steps, *steps[1:])) for each in blocking.drafts[-1:]]

    def _on_the_spot(self, steps: tuple[Step, ...], seconds: float, lasts: bool) -> None:
        """The model is left to it, and a turn is made as it is said."""
        blocking, step = self._blocking, steps[0]
        draft = Draft(steps, seconds, lasts=lasts)
        if step.action == "turn":
            angle = np.radians(timing.turn_degrees(step)) * (-1 if step.turn == "right" else 1)
            turned = blocking.heading + angle * eased(seconds)
            draft = replace(draft, points=np.tile(blocking.place, (len(turned), 1)), headings=turned)
        blocking.add(draft)


def _stays(phase: Phase, posture: str) -> bool:
    step = phase.step
    keeps_posture = {step.start_posture, step.end_posture} <= {"", posture}
    return keeps_posture and (step.action in _STAYS or (posture != "standing" and step.action not in timing.SPEEDS_M_S))


def _in_turn(groups: Sequence[tuple[Step, ...]]) -> Iterator[Step]:
    for lead, *others in groups:
        yield replace(lead, timing="after")
        yield from (replace(each, timing="during") for each in others)
