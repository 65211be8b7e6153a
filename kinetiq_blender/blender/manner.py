"""The styling that an action was made in."""

import bpy

from ..errors import KinetiqError
from ..styles.styling import NEUTRAL, Styling
from .recipe import Recipe


def styling_at(action: bpy.types.Action | None, frame: int, fps: float) -> Styling:
    """A refined action has its original's, and the frames that a revision left alone have those of its source."""
    seen = set()
    while action and action not in seen:
        seen.add(action)
        origin = action.kinetiq.origin
        try:
            recipe = Recipe.from_json(origin.recipe)
        except KinetiqError:
            action = action.kinetiq.original
            continue
        is_new = recipe.first_frame <= frame <= (frame if recipe.last_frame is None else recipe.last_frame)
        if is_new or not origin.source:
            end_s, at_s = 0.0, (frame + 0.5 - recipe.first_frame) / fps
            for place, (_, seconds) in enumerate(recipe.prompts):
                if at_s < (end_s := end_s + seconds):
                    return recipe.styling_of(place)
            return recipe.styling_of(len(recipe.prompts) - 1)
        action = origin.source
    return NEUTRAL
