"""Motion files into a scene, one after another, where no file's failure stops the rest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bpy

from ..errors import KinetiqError
from ..formats.options import AmbiguousError, ReadOptions
from ..formats.reading import Reading, naming
from ..formats.registry import list_actions
from ..protocol.link import Call, Progress
from . import animate, receiving
from .armature import check_writable
from .solving import Runner, still_there
from .source import motion_name, read_file

ALL_ACTIONS = "(All)"


@dataclass
class Intake:
    """`target` is the session_uid of the armature to animate. With None, each skeleton gets an armature of its own.

    `choices` are of RetargetSettings. With `choose`, a file of several animations is a question, and not its first.
    """

    target: int | None
    options: ReadOptions
    choices: Mapping[str, Any]
    all_actions: bool = False
    choose: bool = False
    made: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    questions: dict[Path, AmbiguousError] = field(default_factory=dict)
    _built: list[int] = field(default_factory=list)

    def run(self, paths: Sequence[Path], runner: Runner) -> Call[None]:
        for number, path in enumerate(paths):
            yield Progress(f"Importing {path.name}", number / len(paths))
            with self._noting_failure(path):
                actions = self._actions(path)
                for step, action in enumerate(actions):
                    with self._noting_failure(path):
                        reading = read_file(path, replace(self.options, action=action))
                        with naming(path):
                            yield from self._receive(reading, path, runner)
                    if path in self.questions:
                        break
                    yield Progress(f"Importing {path.name}", (number + (step + 1) / len(actions)) / len(paths))

    @contextmanager
    def _noting_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except AmbiguousError as error:
            self.questions[path] = error
        except KinetiqError as error:
            self.failures.append(str(error))

    def _actions(self, path: Path) -> list[str | None]:
        names = list_actions(path) if self.all_actions or (self.choose and not self.options.action) else ()
        if len(names) > 1 and not self.all_actions:
            raise AmbiguousError(f"{path}: It holds {len(names)} animations.", "action", (*names, ALL_ACTIONS))
        return [*names] or [self.options.action]

    def _receive(self, reading: Reading, path: Path, runner: Runner) -> Call[None]:
        context, name, clip = bpy.context, motion_name(reading, path), reading.clip
        if self.target is None:
            target, candidates = None, [each for each in context.scene.objects if each.session_uid in self._built]
        else:
            candidates = [target := still_there(context, self.target)]
        fits = ((each, receiving.fit_of(context, each, clip.skeleton)) for each in candidates)
        armature, fit = next((pair for pair in fits if pair[1] is not None), (target, None))
        if armature is None:
            action, notes = receiving.on_new_armature(context, reading, name, path.stem)
            self._built.append(context.view_layer.objects.active.session_uid)
        elif fit is not None:
            check_writable(context, armature)
            action, notes = receiving.on_same_skeleton(context, armature, clip, fit, name)
        else:
            orders = [animate.order(context, armature, clip, name, reading.character.body, **self.choices)]
            solved = yield from animate.solve(runner, orders)
            (result,) = animate.deliver(bpy.context, orders, solved)
            action, notes = result.action, [*result.warnings, *receiving.mark_range(result.action, result.clip)]
        self.notes += [note for each in (*reading.notes, *notes) if (note := f"{path.name}: {each}") not in self.notes]
        self.made.append(f"'{action.name}'" + (f", read with {reading.conventions}" if reading.conventions else ""))
