"""Training styles, and setting up the Python that does it, in child processes."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ...batch.naming import distinct_stems, file_stem
from ...errors import KinetiqError
from ...formats.files import write_files
from ...jobs.child import Child
from ...protocol.local_backend import POLL_S, START_TIMEOUT_S, Call, Progress
from ...styles.header import SUFFIX
from ...styles.training_python import LIBRARIES, OLDEST, python_in
from ..session.backend import BOOTSTRAP, EXTENSION, preferences, python_command
from ..session.style_library import keep, own_environment

TRAINER_MODULE = "kinetiq_backend.training.lora.local"
SET_UP_MODULE = "kinetiq_backend.training.lora.environment"
REMEDY = "In Kinetiq's preferences, press Set Up Training or name a Python that has torch."
# It has to run on any Python, and to import nothing from the working folder.
_PROBE = """
import sys
sys.path = [folder for folder in sys.path if folder]
import json, importlib.util
missing = [name for name in sys.argv[1:] if not importlib.util.find_spec(name)]
print(json.dumps({"result": [sys.version_info[:2], missing]}))
"""
_MOTION = "motion"
_WIND_UP_S = 10.0

_winding_up: list[Child] = []


@dataclass(frozen=True)
class StyleInput:
    """`actions` are GLB files, by the names of the actions in them. `minutes` of None is the usual number of steps."""

    name: str
    description: str
    minutes: float | None
    model: Path
    actions: Mapping[str, bytes]


def work_folder(name: str) -> Path:
    """It holds a style's motion and checkpoints until the style is done."""
    return Path(bpy.utils.extension_path_user(EXTENSION)) / "training" / name


def chosen_python(context: bpy.types.Context) -> str:
    """That of the preferences, which may name its folder; or else the one that was set up."""
    named = preferences(context).training_python.strip().strip('"')
    path = Path(bpy.path.abspath(named)).expanduser() if named else own_environment()
    for candidate in (python_in(path), path / "python", path) if path.is_dir() else (path,):
        if found := shutil.which(candidate):
            return found
    cause = f"There is no Python at {path}." if named else "Training needs a Python with torch."
    raise KinetiqError(f"{cause} {REMEDY}")


def check_python(python: str) -> Call[None]:
    child, deadline = Child([python, "-E", "-c", _PROBE, "torch", *LIBRARIES]), time.monotonic() + START_TIMEOUT_S
    try:
        version, missing = yield from _result(child, "Checking Python", deadline)
    except (EOFError, LookupError, TypeError, ValueError):
        raise KinetiqError(f"{python} does not run as a Python 3. {REMEDY}") from None
    finally:
        child.kill()
    if tuple(version) < OLDEST:
        raise KinetiqError(f"{python} is Python {version[0]}.{version[1]}, too old for training. {REMEDY}")
    if missing:
        raise KinetiqError(f"{python} lacks {', '.join(missing)}. {REMEDY}")


def train(python: str, lesson: StyleInput) -> Call[list[str]]:
    """From the lesson's actions to one of the user's own styles. Gives notes."""
    work = work_folder(lesson.name)
    output, stems = work / f"{lesson.name}{SUFFIX}", distinct_stems(map(file_stem, lesson.actions))
    paths = {action: work / _MOTION / f"{stem}.glb" for action, stem in zip(lesson.actions, stems, strict=True)}
    shutil.rmtree(work / _MOTION, ignore_errors=True)  # an earlier run's checkpoint stays
    for action, path in paths.items():
        write_files({path: lesson.actions[action]})
        yield Progress("Starting")

    def about_actions(text: str) -> str:
        for action, path in paths.items():
            text = text.replace(f"{path} ({action})", str(path)).replace(str(path), f"'{action}'")
        return text

    places = {"folder": str(work / _MOTION), "output": str(output), "model": str(lesson.model)}
    child = Child([python, "-E", "-P", str(BOOTSTRAP), TRAINER_MODULE])
    try:
        child.send({"name": lesson.name, "description": lesson.description, "minutes": lesson.minutes, **places})
        notes = yield from _result(child, "Starting")
    except EOFError:
        notes = None
    except KinetiqError as error:
        raise KinetiqError(about_actions(str(error))) from None
    finally:
        cause = child.kill()
    if notes is None:
        detail = f" ({cause})" if cause else ", perhaps for lack of memory"
        raise KinetiqError(f"Training stopped{detail}. Press Train Style to carry on from where it was.")
    notes = [*map(about_actions, notes), *keep(bpy.context, output, lesson.name)]
    shutil.rmtree(work, ignore_errors=True)
    return notes


def check_set_up(context: bpy.types.Context) -> str:
    """Gives the index to take torch from, or nothing for that of pip's configuration."""
    if not bpy.app.online_access:
        raise KinetiqError(
            "Setting up downloads torch, and Blender may not go online. Turn on Allow Online Access in Preferences > "
            "System > Network, or name a Python that has torch."
        )
    index = preferences(context).training_index.strip()
    if index and not index.lower().startswith(("https://", "http://", "file:")):
        raise KinetiqError("Torch Index is no address. Give one that starts with https://, or leave it empty.")
    return index


def set_up(index: str) -> Call[str]:
    """Gives the new Python. One that was set up before stays as it is until this one is whole."""
    folder, child = own_environment(), Child([*python_command(), SET_UP_MODULE])
    try:
        child.send({"folder": str(folder), "index": index})
        yield from _result(child, "Starting")
    except EOFError:
        raise KinetiqError(f"Setting up stopped ({child.kill() or 'no reason was given'}). Try again.") from None
    except GeneratorExit:
        child.release()  # killing it would leave pip running, and the draft on the disk
        _winding_up.append(child)
        raise
    except KinetiqError:
        child.kill()
        raise
    child.kill()
    return str(python_in(folder))


def close() -> None:
    """Give the children that were let go the time to delete their downloads, and then end them."""
    deadline = time.monotonic() + _WIND_UP_S
    while any(child.alive for child in _winding_up) and time.monotonic() < deadline:
        time.sleep(POLL_S)
    while _winding_up:
        _winding_up.pop().kill()


def _result(child: Child, stage: str, deadline: float = float("inf")) -> Call[Any]:
    progress = Progress(stage)
    while time.monotonic() < deadline:
        if (message := child.receive()) is None:
            yield progress
        elif "progress" in message:
            progress = Progress(message["stage"], message["progress"])
        elif "error" in message:
            raise KinetiqError(message["error"])
        else:
            return message["result"]
    raise EOFError
