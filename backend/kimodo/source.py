"""Takes from Kimodo, one call a window.

Its own way of chaining prompts reports no progress, cannot be cancelled, has one seed and does not split a long prompt.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from kinetiq_blender.constraints.effectors import reach_targets
from kinetiq_blender.constraints.root_path import steer
from kinetiq_blender.constraints.stitch import carried_on, ground_frame
from kinetiq_blender.constraints.types import Constraint, JointTarget, KeyPoses, frames_of, seen_from, within
from kinetiq_blender.formats.arrays.known import known_skeleton
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.plan.types import Plan
from kinetiq_blender.protocol.messages import Json
from kinetiq_blender.protocol.response import Takes
from kinetiq_blender.rigs.placement import place, placement
from kinetiq_blender.styles.catalogue import Catalogue

from ..generator.request import Request
from ..generator.windowing import Window, plan_windows
from ..server.capabilities import ServedModel
from .entries import entries_for

FPS = 30
SOMA = known_skeleton("soma30")
# The steps and guidance are those of its own command.
KIMODO = ServedModel("kimodo", SOMA, steps=100, guidance=2.0, restyles=False, plans=False)

LONGEST_FRAMES = 10 * FPS
# So many frames of the motion so far are shown to the next window, as between Kimodo's own prompts.
JOIN_FRAMES = 5
DRAFT_STEPS = 25
CONSTRAINT_GUIDANCE = 2.0
_MOST_ADDED_M_S = 4.0
_RELEASE_S = 0.6
_CONTACT_ROLES = ("leftFoot", "leftToes", "rightFoot", "rightToes")
_CONTACT_COLUMNS = {4: [0, 1, 2, 3], 6: [0, 1, 3, 4]}


@dataclass(frozen=True)
class KimodoSource:
    """Kimodo's model, with its `load_constraints_lst` and `seed_everything`."""

    model: Any
    load_constraints: Callable[[list[Json], Any], list]
    seed_everything: Callable[[int], None]

    def styles(self) -> Catalogue:
        """Ours fit only our own model."""
        return Catalogue((), ())

    def read(self, prompt: str) -> Plan:
        """Kimodo takes a prompt as it is."""
        return Plan(prompt)

    def similarity(self, _phrase: str, names: Sequence[str]) -> list[float]:
        return [0.0] * len(names)

    def generate(self, request: Request, on_progress: Callable[[float], None] | None = None) -> Takes:
        lengths = [segment.frames for segment in request.segments]
        windows = plan_windows(lengths, frames_of(request.constraints, sum(lengths)), LONGEST_FRAMES, loop=False)
        windows = [replace(window, first=max(window.first, window.start - JOIN_FRAMES)) for window in windows]
        drafts = sum(_needs_draft(request, window) for window in windows) * min(DRAFT_STEPS, request.steps)
        steps_done, steps_in_all = count(1), request.takes * (drafts + len(windows) * request.steps)

        def counted(steps: Iterable[int]) -> Iterator[int]:
            for step in steps:
                yield step
                if on_progress:
                    on_progress(min(next(steps_done) / steps_in_all, 1.0))

        takes = []
        for take in range(request.takes):
            motion = None
            for number, window in enumerate(windows):
                segment = request.segments[window.segment]
                seeds = np.random.SeedSequence([request.seed if segment.seed is None else segment.seed, take, number])
                call = _Call(self, segment.prompt, request.guidance, int(seeds.generate_state(1)[0]), counted)
                motion = _extended(motion, request, window, call)
            assert motion is not None
            takes.append(motion)
        return Takes(takes)


@dataclass(frozen=True)
class _Call:
    source: KimodoSource
    prompt: str
    guidance: float
    seed: int
    progress_bar: Callable[[Iterable[int]], Iterable[int]]

    def __call__(self, frames: int, steps: int, entries: list[Json]) -> Clip:
        model = self.source.model
        self.source.seed_everything(self.seed)
        try:
            # By keyword, as the order of the arguments differs between releases.
            output = model(
                prompts=self.prompt,
                num_frames=frames,
                num_denoising_steps=steps,
                constraint_lst=self.source.load_constraints(entries, model.skeleton),
                cfg_type="nocfg" if self.guidance == 1 else "separated",
                cfg_weight=[float(self.guidance), CONSTRAINT_GUIDANCE],
                num_samples=1,
                post_processing=False,
                return_numpy=True,
                progress_bar=self.progress_bar,
            )
        except RuntimeError as error:
            if "out of memory" in str(error):
                raise MemoryError from error
            raise
        matrices, flags = output["local_rot_mats"][0], output["foot_contacts"][0]
        names = SOMA.names if matrices.shape[1] == len(SOMA) else list(model.output_skeleton.bone_order_names)
        rotations = quat.from_matrix(matrices[:, [names.index(name) for name in SOMA.names]].astype(float))
        contacts = dict(zip(_CONTACT_ROLES, flags.T[_CONTACT_COLUMNS[flags.shape[1]]] > 0.5, strict=True))
        return Clip(SOMA, FPS, rotations, output["root_positions"][0], contacts=contacts)


def _closes(request: Request, window: Window) -> bool:
    return request.loop and window.stop == sum(segment.frames for segment in request.segments)


def _needs_draft(request: Request, window: Window) -> bool:
    targets = (each for each in request.constraints if isinstance(each, JointTarget))
    return _closes(request, window) or any(within(target, window.start, window.reach) for target in targets)


def _extended(motion: Clip | None, request: Request, window: Window, call: _Call) -> Clip:
    """Each window is made at the origin, facing +Z, which is where a request begins too."""
    frames, joined = window.reach - window.first, window.start - window.first
    near = (within(each, window.start, window.reach) for each in request.constraints)
    constraints: list[Constraint] = [replace(each, frames=each.frames + joined) for each in near if each]
    if motion is not None:
        constraints.append(KeyPoses(np.arange(joined), crop(motion, window.first, window.start)))
        constraints = [seen_from(each, *ground_frame(motion, window.first)) for each in constraints]
    entries = entries_for(constraints, frames)
    if _needs_draft(request, window):
        draft = _solved(call(frames, min(DRAFT_STEPS, request.steps), entries), constraints, joined)
        if _closes(request, window):
            constraints = _seam(draft, motion) + constraints
        entries = entries_for(constraints, frames, draft)
    made = crop(call(frames, request.steps, entries), 0, window.stop - window.first)
    return carried_on(motion, made, joined)


def _solved(draft: Clip, constraints: Sequence[Constraint], joined: int) -> Clip:
    """The draft, stepping to within reach of the joints' targets and meeting them."""
    steered = steer(draft, constraints, draft.root[0], np.arange(draft.frames) < max(joined, 1), _MOST_ADDED_M_S)[0]
    return reach_targets(steered, constraints, _RELEASE_S)


def _seam(draft: Clip, motion: Clip | None) -> list[Constraint]:
    """The take's first pose again, where the draft ends."""
    opening = crop(motion or draft, 0, 1)
    closing = KeyPoses(np.array([draft.frames - 1]), place(opening, placement(draft, -1)))
    return [closing] if motion else [KeyPoses(np.array([0]), opening), closing]
