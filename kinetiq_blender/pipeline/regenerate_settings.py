"""The edit that asks the generator for new motion for some parts of the body."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..constraints.limits import MAX_SEED, check_prompt
from ..edit.declaration import Edited, EditSettings, parts_setting
from ..settings import setting

if TYPE_CHECKING:
    from ..constraints.request import GenerationRequest
    from ..edit.scope import EditScope
    from ..motion.clip import Clip
    from ..motion.surface import Body


@dataclass(frozen=True)
class RegenerateSettings(EditSettings):
    """Generate new motion for some parts of the body from a prompt, and keep all the others"""

    label, operator, suffix, main = "Regenerate Parts", "regenerate_parts", "new parts", "prompt"
    keeps_feet = fades = False
    prompt: str = setting("", "Prompt", "What the parts do, such as 'waves with the right hand'")
    parts: str = parts_setting("arms")
    seed: int = setting(0, "Seed", "Another seed gives another take", "", (0, MAX_SEED))
    # The host hands in its backend, which gives a take and its warnings.
    generate: "Callable[[GenerationRequest], tuple[Clip, Sequence[str]]] | None" = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_prompt(self.prompt)

    def apply(self, clip: "Clip", body: "Body | None", scope: "EditScope") -> Edited:
        from .regenerate import Regeneration

        assert self.generate
        regeneration = Regeneration(clip, body, self, scope)
        take, warnings = self.generate(regeneration.request)
        edited, notes = regeneration.with_take(take)
        return edited, (*warnings, *notes)
