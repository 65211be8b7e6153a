"""The processes that train one model together, as torchrun starts them. A process that runs alone is a group of one.

The leader alone reads and writes files, and sends the others what they need, so machines need share no disk.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch

# Its default arguments hold whatever group exists when it is first imported, as an optimiser would do later on. That
# group's threads would then outlive the interpreter, and now and then abort the process as it exits.
import torch.distributed.nn
from torch import Tensor, distributed

from kinetiq_blender.errors import KinetiqError

# The others wait while the leader prepares the corpora. A process that dies is noticed at once, by its socket.
PATIENCE = timedelta(hours=12)

Result = TypeVar("Result")


@dataclass(frozen=True)
class ProcessGroup:
    """`on_device` is the group for tensors on GPUs. All else goes over gloo, where a long wait harms nothing."""

    device: torch.device
    rank: int = 0
    size: int = 1
    on_device: Any = None

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def lead(self, work: Callable[[], Result]) -> Result:
        """The leader does the work while the others wait. All get its result, or its refusal or interruption."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None, None]
        if self.leads:
            try:
                outcome[0] = work()
            except (KinetiqError, KeyboardInterrupt) as error:
                outcome[1] = error
        with _in_contact():
            distributed.broadcast_object_list(outcome, 0)
        if outcome[1]:
            raise outcome[1]
        return outcome[0]

    def greatest(self, *values: float) -> list[float]:
        """Of each value, over all the processes."""
        if self.size == 1:
            return list(values)
        together = torch.tensor(values, dtype=torch.float64)
        with _in_contact():
            distributed.all_reduce(together, distributed.ReduceOp.MAX)
        return together.tolist()

    def average(self, tensors: Iterable[Tensor]) -> None:
        """In place, as is `align`."""
        self._exchange(tensors, lambda flat: distributed.all_reduce(flat.div_(self.size), group=self.on_device))

    def align(self, tensors: Iterable[Tensor]) -> None:
        """Make them the leader's."""
        self._exchange(tensors, lambda flat: distributed.broadcast(flat, 0, group=self.on_device))

    @torch.no_grad()
    def _exchange(self, tensors: Iterable[Tensor], send: Callable[[Tensor], Any]) -> None:
        if self.size > 1:
            own = list(tensors)
            flat = torch.cat([tensor.flatten() for tensor in own])
            with _in_contact():
                send(flat)
            parts = flat.split([tensor.numel() for tensor in own])
            torch._foreach_copy_(own, [part.view_as(tensor) for part, tensor in zip(parts, own, strict=True)])


@contextmanager
def joined(device_name: str) -> Iterator[ProcessGroup]:
    """`device_name` is "cpu", "cuda", or "auto" for GPUs if every process has one."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        yield ProcessGroup(_device(device_name, ProcessGroup(torch.device("cpu")), 0))
        return
    try:
        distributed.init_process_group("gloo", timeout=PATIENCE)
    except (RuntimeError, ValueError) as error:
        raise KinetiqError(
            f"The training processes cannot reach each other ({_first_line(error)}). Start them with torchrun, and "
            "check its address and port."
        ) from error
    try:
        rank, size = distributed.get_rank(), distributed.get_world_size()
        device = _device(
            device_name, ProcessGroup(torch.device("cpu"), rank, size), int(os.environ.get("LOCAL_RANK", 0))
        )
        if device.type == "cuda":
            torch.cuda.set_device(device)
        yield ProcessGroup(device, rank, size, distributed.new_group(backend="nccl") if device.type == "cuda" else None)
    finally:
        distributed.destroy_process_group()


def _device(name: str, group: ProcessGroup, local_rank: int) -> torch.device:
    gpus = torch.cuda.device_count()
    wants_cpu, wants_gpu, has_none, has_too_few = group.greatest(
        name == "cpu", name == "cuda", not gpus, local_rank >= gpus
    )
    if wants_cpu or (has_none and not wants_gpu):
        return torch.device("cpu")
    if has_none:
        raise KinetiqError("torch finds no CUDA GPU. Install a CUDA build of torch, or train with --device cpu.")
    if has_too_few:
        raise KinetiqError("A machine has more processes than GPUs. Start torchrun with --nproc-per-node gpu.")
    return torch.device("cuda", local_rank)


@contextmanager
def _in_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise KinetiqError(
            "Another training process has stopped or cannot be reached. See its output, and run the same command "
            "again to resume."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]
