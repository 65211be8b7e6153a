"""What a user sets for a generation, beside the prompt. `limits.py` checks the values, as the server does."""

from dataclasses import dataclass

from ..settings import Setting, Settings, setting
from ..styles.styling import MAX_WEIGHT
from .limits import DEFAULT_SECONDS, MAX_SECONDS, MAX_TAKES, MIN_SECONDS

STYLE_WEIGHT = Setting(
    1.0,
    "Weight",
    "How much of this style: 0 is none, 1 is as it was learned, and more exaggerates",
    slider=(0, MAX_WEIGHT),
)
GENDER_EXPRESSION = Setting(
    0.0, "Gender", "Gender expression, whatever the build: -1 is feminine, 0 neutral and 1 masculine", slider=(-1, 1)
)


@dataclass(frozen=True)
class RequestSettings(Settings):
    """`steps` and `guidance` of None are the model's own."""

    seconds: float = setting(DEFAULT_SECONDS, "Length", "The whole length", "s", slider=(MIN_SECONDS, MAX_SECONDS))
    seed: int = setting(0, "Seed", "Another seed gives another take")
    takes: int = setting(1, "Takes", "How many versions to make at once, to choose among", slider=(1, MAX_TAKES))
    steps: int | None = setting(None, "Sampling Steps", "Fewer are quicker and rougher", slider=(1, 50), kind=int)
    guidance: float | None = setting(
        None, "Prompt Strength", "Higher follows the prompt more closely, lower varies more", slider=(0, 8), kind=float
    )
    loop: bool = setting(False, "Loop", "End in the first pose, so that it repeats")
