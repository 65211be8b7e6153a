"""What may be asked of the generator. The add-on, the command line and the server all check with these."""

import unicodedata
from collections.abc import Sequence

from ..errors import KinetiqError

MIN_SECONDS = 0.5
MAX_SECONDS = 45.0
DEFAULT_SECONDS = 4.0
MAX_PROMPT_LENGTH = 1000
MAX_SEED = 2**31 - 1  # the largest integer that a Blender property holds
MAX_TAKES = 16
MAX_STEPS = 500
MAX_GUIDANCE = 20.0


def check_prompt(prompt: str) -> str:
    """The prompt in one normal form, so that text which looks the same moves the same."""
    if len(prompt) > MAX_PROMPT_LENGTH:
        raise KinetiqError(f"The prompt has {len(prompt)} characters. Shorten it to {MAX_PROMPT_LENGTH} or fewer.")
    words = unicodedata.normalize("NFKC", prompt).split()
    visible = ("".join(letter for letter in word if not unicodedata.category(letter).startswith("C")) for word in words)
    text = " ".join(word for word in visible if word)
    if not any(letter.isalpha() for letter in text):
        cause = "has no words" if text else "is empty"
        raise KinetiqError(f"The prompt {cause}. Describe the motion, such as 'a person walks forward'.")
    return text


def check_seconds(seconds: float, prompts: int = 1) -> float:
    """The whole length, which so many prompts share."""
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise KinetiqError(f"The length is {seconds:g} s. Choose one from {MIN_SECONDS:g} to {MAX_SECONDS:g} s.")
    if seconds < MIN_SECONDS * prompts:
        raise KinetiqError(f"{prompts} prompts do not fit in {seconds:g} s. Allow at least {MIN_SECONDS:g} s for each.")
    return seconds


def check_seed(seed: int) -> int:
    if not 0 <= seed <= MAX_SEED:
        raise KinetiqError(f"The seed is {seed}. Choose a whole number from 0 to {MAX_SEED}.")
    return seed


def check_takes(takes: int) -> int:
    if not 1 <= takes <= MAX_TAKES:
        raise KinetiqError(f"The number of takes is {takes}. Ask for 1 to {MAX_TAKES}.")
    return takes


def timed_prompts(prompts: Sequence[str], seconds: float, fps: float) -> list[tuple[str, int]]:
    """Check the prompts and the whole length, and give each prompt an even share of the frames."""
    texts = [check_prompt(prompt) for prompt in prompts or [""]]
    check_seconds(seconds, len(texts))
    share, spare = divmod(round(seconds * fps), len(texts))
    return [(text, share + (index < spare)) for index, text in enumerate(texts)]


def check_frames(frames: int, fps: float, prompts: int = 1) -> None:
    """As check_seconds, for a length that has been rounded to whole frames."""
    if not round(MIN_SECONDS * prompts * fps) <= frames <= round(MAX_SECONDS * fps):
        check_seconds(frames / fps, prompts)


def check_sampling(steps: int | None, guidance: float | None) -> None:
    """None stands for the model's own setting."""
    if steps is not None and not 1 <= steps <= MAX_STEPS:
        raise KinetiqError(f"The number of steps is {steps}. Choose from 1 to {MAX_STEPS}.")
    if guidance is not None and not 0 <= guidance <= MAX_GUIDANCE:
        raise KinetiqError(f"The guidance is {guidance:g}. Choose from 0 to {MAX_GUIDANCE:g}.")
