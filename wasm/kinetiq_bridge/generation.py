"""MMCP's messages. The page sends and fetches them."""

from kinetiq_blender.body.mannequin import mannequin
from kinetiq_blender.direct.direction import Direction, Prompt
from kinetiq_blender.protocol import limits
from kinetiq_blender.protocol.directions import directed_request
from kinetiq_blender.protocol.messages import first_model, understood

from .host import Json

STYLES = "kinetiq_styles"


def backend(capabilities: Json) -> Json:
    model = first_model(capabilities)
    with understood("list of styles"):
        listed = capabilities.get(STYLES) or ()
        styles = [{"name": str(each["name"]), "help": str(each.get("description") or "")} for each in listed]
    seconds = (limits.MIN_SECONDS, min(model.max_seconds, limits.MAX_SECONDS))
    return {"model": model.id, "seconds": seconds, "styles": styles}


def request(capabilities: Json, prompts: list[str], seconds: float, seed: int, styles: dict[str, float]) -> Json:
    model = first_model(capabilities)
    timed = tuple(Prompt(*each) for each in limits.timed_prompts(prompts, seconds, model.fps))
    body = directed_request(model, Direction(mannequin().skeleton, model.fps, timed, seed=seed))
    if styles:
        body["options"]["model_options"] = {"styles": styles}
    return body
