"""What the generator is asked for."""

from dataclasses import dataclass

from kinetiq_blender.constraints.model_space import ModelSpace
from kinetiq_blender.constraints.request import GenerationRequest
from kinetiq_blender.constraints.types import Constraint
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.plan.types import Plan
from kinetiq_blender.styles.styling import NEUTRAL, Styling

from .skeleton import FPS, SKELETON

DEFAULT_STEPS = 8
DEFAULT_GUIDANCE = 3.0


@dataclass(frozen=True)
class Segment:
    """A stretch of motion at the model's rate. An empty prompt leaves the action to the model.

    A `seed` replaces the request's for these frames. With no `plan`, the generator reads one from the prompt.
    """

    prompt: str
    frames: int
    seed: int | None = None
    styling: Styling = NEUTRAL
    plan: Plan | None = None


@dataclass(frozen=True)
class Request:
    """Segments play one after another. The same request always gives the same takes.

    `constraints` are on the model's skeleton. With `loop`, the last frame comes close to repeating the first.
    An `original`, on that skeleton and as long as the segments, is restyled rather than replaced.
    `scale` is the size of the character that a plan's metres are meant for, over the model's.
    """

    segments: tuple[Segment, ...]
    seed: int = 0
    takes: int = 1
    steps: int = DEFAULT_STEPS
    guidance: float = DEFAULT_GUIDANCE
    constraints: tuple[Constraint, ...] = ()
    loop: bool = False
    original: Clip | None = None
    scale: float = 1.0

    @classmethod
    def of(cls, direction: GenerationRequest, skeleton: Skeleton = SKELETON) -> "Request":
        staged = ModelSpace(direction, skeleton).for_model(FPS)
        return cls(
            tuple(
                Segment(each.text, each.frames, each.seed, staged.styling_of(each), each.plan)
                for each in staged.prompts
            ),
            staged.seed,
            staged.takes,
            DEFAULT_STEPS if staged.steps is None else staged.steps,
            DEFAULT_GUIDANCE if staged.guidance is None else staged.guidance,
            staged.constraints,
            staged.loop,
            staged.original,
            staged.scale,
        )
