"""The training loop, and its checkpoints."""

import io
import pickle
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import torch

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import write_files

from .batches import Batches
from .dataset import Dataset
from .network import Network
from .objective import LEVEL_MEAN, Objective
from .optimiser import optimisers_for, set_rate

CHECKPOINT_VERSION = 1
CHECKPOINT_EVERY_S = 120
REPORT_EVERY_S = 20
DECAY_SHARE = 0.7
MAX_GRADIENT_NORM = 1.0
VALIDATION_BATCHES = 4
REHEARSALS = 3

Terms = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Recipe:
    """`rate_scale` is a share of the optimisers' peak rates, and `level_mean` shifts the noise levels."""

    rate_scale: float = 1.0
    warm_up_steps: int = 150
    dropout: float = 0.1
    level_mean: float = LEVEL_MEAN


FROM_SCRATCH = Recipe()
# A trained model knows how bodies move. What is left to learn is which action to pick, and that is done at high noise.
FINE_TUNING = Recipe(rate_scale=0.2, warm_up_steps=25, dropout=0.0, level_mean=2.2)


@dataclass(frozen=True)
class Plan:
    """A run ends at `steps` or after `minutes` of training, whichever comes first, however often it is resumed."""

    steps: int | None
    minutes: float | None
    batch: int
    recipe: Recipe = FROM_SCRATCH


@dataclass
class Progress:
    steps: int = 0
    windows: int = 0
    seconds: float = 0.0

    def share_of(self, plan: Plan) -> float:
        return max(
            self.steps / plan.steps if plan.steps else 0, self.seconds / 60 / plan.minutes if plan.minutes else 0
        )


def fastest_precision(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it, since emulating it is slower than float32."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native and device.type in ("cuda", "cpu") else torch.float32


class Trainer:
    """Resumes from `checkpoint` if that file exists."""

    def __init__(self, network: Network, dataset: Dataset, device: torch.device, checkpoint: Path) -> None:
        self.network, self.progress = network.to(device), Progress()
        self._device, self._checkpoint, self._precision = device, checkpoint, fastest_precision(device)
        self._batches = Batches(dataset, network.shape, device)
        self.objective = Objective(dataset.mean, dataset.spread).to(device)
        self._optimisers = optimisers_for(network, self._precision)
        if checkpoint.exists():
            self._resume()

    def run(self, plan: Plan, report: Callable[[str], None]) -> None:
        """Train until the plan is met. A checkpoint is left however the run ends, unless the loss diverged."""
        self.network.train()
        update: Callable[[], Terms] = partial(self._update, plan)
        if self._device.type == "cuda":
            update = self._recorded(update)
        clock = reported = saved = time.monotonic()
        try:
            while (share := self.progress.share_of(plan)) < 1:
                warmth = (self.progress.steps + 1) / plan.recipe.warm_up_steps
                set_rate(self._optimisers, plan.recipe.rate_scale * min(warmth, 1, (1 - share) / DECAY_SHARE))
                terms = update()
                now = time.monotonic()
                self.progress.steps += 1
                self.progress.windows += plan.batch
                self.progress.seconds += now - clock
                clock = now
                if now - reported > REPORT_EVERY_S:
                    losses = ", ".join(f"{name} {float(term):.3f}" for name, term in terms.items())
                    report(f"{share:4.0%}  step {self.progress.steps}  {losses}")
                    reported = now
                if now - saved > CHECKPOINT_EVERY_S:
                    self._save()
                    report(f"Checkpoint saved. Validation loss {self.validation_loss()}")
                    saved = now
        finally:
            self._save()

    def validation_loss(self, batch: int = 64) -> float | None:
        """On the same windows and noise every time. None if the corpus has no validation split."""
        if not self._batches.can_validate:
            return None
        devices = [self._device] if self._device.type == "cuda" else []
        self.network.eval()
        with torch.no_grad(), torch.random.fork_rng(devices), torch.compiler.set_stance("force_eager"):
            torch.manual_seed(0)
            batches = (self._batches.draw(batch, validation=True) for _ in range(VALIDATION_BATCHES))
            total = sum(float(sum(self.objective(self.network, each, self._precision).values())) for each in batches)
        self.network.train()
        return round(total / VALIDATION_BATCHES, 4)

    def _update(self, plan: Plan) -> Terms:
        self.network.zero_grad()
        terms = self.objective(self.network, self._batches.draw(plan.batch), self._precision, plan.recipe.level_mean)
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        for optimiser in self._optimisers:
            optimiser.step()
        return {name: term.detach() for name, term in terms.items()}

    def _recorded(self, update: Callable[[], Terms]) -> Callable[[], Terms]:
        """The update compiled and recorded as one CUDA graph: launched one by one, its kernels leave a GPU idle."""
        for block in self.network.blocks:
            block.compile(dynamic=False)
        self.objective.terms = torch.compile(self.objective.terms, dynamic=False)  # type: ignore[method-assign]
        set_rate(self._optimisers, 0)
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(REHEARSALS):
                update()
        torch.cuda.synchronize()
        self.network.zero_grad()
        with torch.cuda.graph(graph, stream=stream):
            terms = update()

        def replay() -> Terms:
            graph.replay()
            torch.cuda.synchronize()  # or the clock would run ahead of the work
            return terms

        return replay

    def _save(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise KinetiqError("Training diverged. The last sound checkpoint is kept: resume with a larger --batch.")
        state = {
            "version": CHECKPOINT_VERSION,
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "progress": asdict(self.progress),
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        write_files({self._checkpoint: buffer.getvalue()})

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, self._device, weights_only=True)
            if state["version"] > CHECKPOINT_VERSION:
                raise KinetiqError(f"{self._checkpoint} was made by a newer Kinetiq. Update Kinetiq to resume it.")
            self.network.load_state_dict(state["network"])
            for optimiser, own in zip(self._optimisers, state["optimisers"], strict=True):
                # Only the state: the settings depend on the device, which may have changed.
                optimiser.load_state_dict(optimiser.state_dict() | {"state": own["state"]})
            self.progress = Progress(**state["progress"])
        except (OSError, EOFError, RuntimeError, KeyError, TypeError, ValueError, pickle.UnpicklingError) as error:
            raise KinetiqError(
                f"{self._checkpoint} is damaged, or belongs to another network. Delete it to start the run again."
            ) from error
