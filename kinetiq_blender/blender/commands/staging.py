"""A generation among the scene's objects."""

from collections.abc import Sequence
from dataclasses import replace

import bpy

from ...constraints.request import GenerationRequest, Prompt
from ...errors import KinetiqError
from ...jobs.pool import Runner
from ...jobs.steps import Steps
from ...plan.types import Plan, Step
from ...protocol.local_backend import Link, Local, Remote
from ...scene.names import Scores, matches
from ...scene.scenery import Scenery
from ...staging.director import SceneCue
from ..metadata.generation_settings import IN_SCENE, GenerationSettings
from ..scene.cues import CueScope, cue_object
from ..scene.scenery import read_scenery
from . import tasks

_ACTIONS = {"sit_on": "sit_down", "lie_on": "lie_down", "pick_up": "pick_up"}
# The objects of these mark a place or are carried, so they are in nobody's way.
_NO_OBSTACLES = ("TARGET", "WAYPOINT", "PATH", "HOLD")


def read_setting(
    context: bpy.types.Context, scope: CueScope, settings: GenerationSettings
) -> Steps[tuple[Scenery | None, tuple[SceneCue, ...]]]:
    """The objects, unless there is only a floor, and the cues that name them. The playhead is on the first frame."""
    asked, span, cues = [cue for cue in settings.cues if cue.kind in IN_SCENE], scope.frames, []
    if not (settings.use_scene or asked):
        return None, ()
    scenery = yield from read_scenery(context, [scope.armature], scope.to_engine)
    scenery = scenery.without([cue.source for cue in settings.cues if cue.kind in _NO_OBSTACLES])
    for cue in asked:
        if cue_object(scope, cue).name not in scenery.names:
            raise KinetiqError(f"{cue.label} is hidden, has no faces, or belongs to the character. Choose another.")
        if cue.first not in span:
            raise KinetiqError(
                f"{cue.label} is on frame {cue.first}, and the new motion has frames {span[0]} to {span[-1]}. "
                "Move it, or make the motion longer."
            )
        relation = cue.kind.lower()
        action = _ACTIONS.get(relation, "other")
        text = "sits down" if relation == "sit_on" else relation.replace("_", " ")
        step = Step(text, action, side=cue.hand.lower(), object=cue.source, relation=relation)
        cues.append(SceneCue(step, cue.first - span.start, min(max(cue.last, cue.first), span[-1]) - span.start))
    return (None, ()) if scenery.is_floor.all() and not cues else (scenery, tuple(cues))


def read_plans(link: Link, backend: Local | Remote, prompts: Sequence[Prompt]) -> Steps[list[Plan | None]]:
    """None for a prompt with no words, and from a backend that has no plans."""
    texts = list(dict.fromkeys(each.text for each in prompts if each.text and not each.plan))
    read: dict[str, Plan] = dict(zip(texts, (yield from link.plans(backend, texts)) if texts else (), strict=False))
    return [each.plan or read.get(each.text) for each in prompts]


def scores_for(link: Link, backend: Local | Remote, plans: Sequence[Plan | None], scenery: Scenery) -> Steps[Scores]:
    scores = Scores()
    for step in (step for plan in plans if plan for step in plan.steps if scenery.objects):
        for phrase in filter(None, (step.object * bool(step.relation), step.prop * (step.interaction == "hand_over"))):
            matches(phrase, scenery.names, scores)
    for phrase, names in scores.wanted.items():
        scores.learn(phrase, names, (yield from link.similarity(backend, phrase, names)))
    return scores


def in_scene(
    link: Link,
    backend: Local | Remote,
    request: GenerationRequest,
    scenery: Scenery,
    cues: Sequence[SceneCue],
    fit: bool,
    run: Runner,
) -> Steps[GenerationRequest]:
    """The backend reads the prompts, and compares the words that no name has. It touches none of Blender's data."""
    plans = yield from read_plans(link, backend, request.prompts)
    scores = yield from scores_for(link, backend, plans, scenery)
    staged = yield from run("Finding the way", tasks.in_scene, request, scenery, plans, scores, cues, fit)
    if all(plan or not each.text for plan, each in zip(plans, request.prompts, strict=True)) or not (
        staged.staging and staged.staging.moves
    ):
        return staged
    return replace(staged, prompts=tuple(replace(each, plan=None) for each in staged.prompts))  # it follows no plan
