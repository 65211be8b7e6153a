"""MMCP's messages. The page sends and fetches them."""

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.constraints import limits
from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.settings import GENDER_EXPRESSION, STYLE_WEIGHT, RequestSettings
from kinetiq_blender.plan.serialize import from_json
from kinetiq_blender.protocol.messages import first_model
from kinetiq_blender.protocol.request import in_model_space, request_for
from kinetiq_blender.styles.spelling import describe
from kinetiq_blender.styles.styling import Styling

from .host import Json
from .settings import fields


def backend(capabilities: Json) -> Json:
    model = first_model(capabilities)
    return {
        "model": model.id,
        "seconds": (limits.MIN_SECONDS, min(model.max_seconds, limits.MAX_SECONDS)),
        "styles": [{"name": name, "help": description} for name, description in model.styles.items()],
        "weights": STYLE_WEIGHT.slider,
        "genderField": fields([GENDER_EXPRESSION])[0],
        "gender": model.gender,
        "plans": model.plans,
    }


def request(
    capabilities: Json, prompts: list[str], plans: list[Json], values: Json, styles: dict[str, float], gender: float
) -> Json:
    """The request's body, and a name for its clips. The prompts share one styling, so one request makes them all.

    `plans` are the corrected ones.
    """
    model, styling, settings = (
        first_model(capabilities),
        Styling(tuple(styles.items()), gender),
        vars(RequestSettings.of(values)),
    )
    corrected = {plan.prompt: plan for plan in map(from_json, plans)}
    shares = limits.timed_prompts(prompts, settings.pop("seconds"), model.fps)
    timed = tuple(Prompt(text, frames, plan=corrected.get(text)) for text, frames in shares)
    asked = GenerationRequest(mannequin().skeleton, model.fps, timed, styling=styling, **settings)
    name = ", then ".join(prompts) + (f" ({describe(styling)})" if styling else "")
    return {"body": request_for(model, in_model_space(model, asked)), "name": name, "takes": asked.takes}
