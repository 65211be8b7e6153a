"""From an action and a styling to a restyled copy."""

import bpy

from ...constraints.limits import check_seed
from ...jobs.pool import Runner
from ...jobs.steps import Steps, shown_as
from ...motion.clip import Clip
from ...pipeline.actor import Actor
from ...pipeline.report import Report
from ...pipeline.restyle import check_length, check_styling, prepare_restyling
from ...pipeline.run import Result
from ...pipeline.settings import PipelineSettings
from ...protocol.local_backend import Local, Remote
from ...styles.styling import Styling
from ..action.assign import play
from ..action.edited_copy import revised_copy
from ..action.nla import playback
from ..action.original import check_unchanged, kept_original
from ..action.read import SampledAction
from ..metadata import generation, refinement
from ..metadata.generation_settings import GenerationSettings
from ..metadata.marks import store_marks
from ..metadata.weight import store_weight
from ..scene.temp_data import draft
from ..scene.timeline import scene_fps
from ..scene.transforms import invert
from ..session.backend import chosen_backend
from ..session.processes import link
from . import tasks


def check(context: bpy.types.Context, armature: bpy.types.Object, styling: Styling, seed: int) -> Local | Remote:
    """Raises for what can be known to be wrong before the action is read. Gives the backend to ask."""
    check_styling(styling)
    check_seed(seed)
    if stack := playback(armature):
        check_length((stack.last - stack.first) / scene_fps(context.scene))
    return chosen_backend(context)


def restyle(
    backend: Local | Remote,
    sampled: SampledAction,
    styling: Styling,
    seed: int,
    settings: PipelineSettings,
    run: Runner,
) -> Steps[Result]:
    """It touches none of Blender's data."""
    actor = Actor(
        sampled.clip, sampled.rig.body, adjustments=sampled.rig.adjustments, spread_twist=sampled.rig.keys_own_limbs
    )
    restyling = yield from run("Preparing", prepare_restyling, actor, styling, seed, settings)
    takes: list[Clip] = []
    for part in restyling.parts:
        share, span = len(takes) / len(restyling.parts), 1 / len(restyling.parts)
        takes += yield from shown_as("Restyling", share, link.generate(backend, part), span)
    return (yield from run("Refining", tasks.restyled_and_measured, restyling, takes, settings))


def write(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    sampled: SampledAction,
    clip: Clip,
    report: Report,
    settings: GenerationSettings,
    name: str,
) -> Steps[tuple[bpy.types.Action, list[str]]]:
    """Play the clip as a new action that remembers how it came about. Returns it, and any warnings."""
    curves, warnings = yield from revised_copy(context, armature, sampled, clip, name)
    with draft(action := curves.action):
        yield None
        if report.is_refined:
            refinement.store_quality(action, report.after, sampled.first_frame, {})
            store_marks(action, report.after, sampled.first_frame, sampled.rig, clip)
            store_weight(action, report.after, sampled.rig, invert(sampled.to_engine))
            refinement.store_contacts(action, clip, clip.contacts, sampled.first_frame)
        yield None
        check_unchanged(context, armature, sampled)
        generation.store(action, armature, settings, kept_original(armature, sampled), None, ())
    action.use_fake_user = True
    return action, warnings + play(armature, curves)
