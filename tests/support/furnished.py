"""Scenes of the benchmark's furniture, and requests among them."""

from benchmarks.scenes.furniture import Piece
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.motion.scene_object import placed_object
from kinetiq_blender.plan.types import Plan, Step
from kinetiq_blender.scene.scenery import Scenery
from kinetiq_blender.staging.request import staged


def scenery_of(*pieces: Piece) -> Scenery:
    return Scenery(tuple(placed_object(each.name, 30.0, each.matrix[None], *each.mesh) for each in pieces))


def directed(relation, thing, text="moves", action="other", **fields):
    return Step(text, action, object=thing, relation=relation, **fields)


def stage(scenery, *steps, seconds=None, character=None, **options):
    """One prompt of these steps, which takes the time that it needs unless it is given some."""
    character, plan = character or mannequin(), Plan("acts", steps)
    prompt = Prompt(plan.prompt, round(30 * (seconds or 4)), plan=plan)
    request = GenerationRequest(character.skeleton, 30.0, (prompt,), body=character.body)
    return staged(request, scenery, [plan], fit=seconds is None, **options)
