"""Motion files into a scene, one after another, where no file's failure stops the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy

from ...errors import KinetiqError
from ...formats.options import AmbiguousError, ReadOptions
from ...formats.reading import naming
from ...formats.registry import list_actions
from ...jobs.pool import Runner
from ...jobs.steps import Steps, shown_as
from ...pipeline.actor import Actor
from ...settings import Values
from ..commands import retarget, tasks
from ..rig.armature import check_writable, still_there
from ..scene.timeline import scene_fps
from . import import_action
from .source import motion_name, on_file

ALL_ACTIONS = "(All)"


@dataclass
class FileImport:
    """`target` is the session_uid of the armature to animate. With None, each skeleton gets an armature of its own.

    `values` are the pipeline's settings. With `choose`, a file of several animations is a question, and not its first.
    """

    target: int | None
    options: ReadOptions
    values: Values
    all_actions: bool = False
    choose: bool = False
    made: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    questions: dict[Path, AmbiguousError] = field(default_factory=dict)
    _built: list[int] = field(default_factory=list)

    def run(self, paths: Sequence[Path], runner: Runner) -> Steps[None]:
        for number, path in enumerate(paths):
            with self._noting_failure(path):
                actions = yield from self._actions(path, runner)
                for step, action in enumerate(actions):
                    steps = self._receive(path, replace(self.options, action=action), runner)
                    with self._noting_failure(path):
                        yield from shown_as(
                            f"Importing {path.name}", (number + step / len(actions)) / len(paths), steps
                        )
                    if path in self.questions:
                        break

    @contextmanager
    def _noting_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except AmbiguousError as error:
            self.questions[path] = error
        except KinetiqError as error:
            self.failures.append(str(error))

    def _actions(self, path: Path, runner: Runner) -> Steps[list[str | None]]:
        are_needed = self.all_actions or (self.choose and not self.options.action)
        names = (yield from on_file(runner, list_actions, path)) if are_needed else ()
        if len(names) > 1 and not self.all_actions:
            raise AmbiguousError(f"{path}: It holds {len(names)} animations.", "action", (*names, ALL_ACTIONS))
        return [*names] or [self.options.action]

    def _receive(self, path: Path, options: ReadOptions, runner: Runner) -> Steps[None]:
        context, reading = bpy.context, (yield from on_file(runner, tasks.read, path, options))
        name, clip = motion_name(reading, path), reading.clip
        with naming(path):
            if self.target is None:
                uid, candidates = None, [each for each in context.scene.objects if each.session_uid in self._built]
            else:
                uid, candidates = self.target, [still_there(context, self.target)]
            fits = ((each.session_uid, import_action.fit_of(context, each, clip.skeleton)) for each in candidates)
            uid, fit = next((pair for pair in fits if pair[1] is not None), (uid, None))
            if uid is None or fit is not None:
                clip = yield from runner("Resampling", tasks.at_rate, clip, scene_fps(context.scene))
            if uid is None:
                built, action, notes = yield from import_action.on_new_armature(
                    context, replace(reading, clip=clip), name, path.stem
                )
                self._built.append(built.session_uid)
            elif fit is not None:
                check_writable(context, armature := still_there(context, uid))
                action, notes = yield from import_action.on_same_skeleton(context, armature, clip, fit, name)
            else:
                armature, source = still_there(context, uid), Actor(clip, reading.character.body)
                jobs = [(yield from retarget.read_job(context, armature, source, name, self.values))]
                (result,) = yield from retarget.deliver(context, jobs, (yield from retarget.solve(runner, jobs)))
                action, notes = result.action, [*result.warnings, *import_action.mark_range(result.action, result.clip)]
        self.notes += [note for each in (*reading.notes, *notes) if (note := f"{path.name}: {each}") not in self.notes]
        self.made.append(f"'{action.name}'" + (f", read with {reading.conventions}" if reading.conventions else ""))
