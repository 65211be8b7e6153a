"""What the generator is asked for."""

from dataclasses import dataclass

DEFAULT_STEPS = 12
DEFAULT_GUIDANCE = 2.5


@dataclass(frozen=True)
class Segment:
    """A stretch of motion at the model's rate. An empty prompt leaves the action to the model."""

    prompt: str
    frames: int


@dataclass(frozen=True)
class Request:
    """Segments play one after another. The same request always gives the same takes."""

    segments: tuple[Segment, ...]
    seed: int = 0
    takes: int = 1
    steps: int = DEFAULT_STEPS
    guidance: float = DEFAULT_GUIDANCE
