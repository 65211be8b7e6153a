"""The lock: the name and hash of each file that a zip takes from outside the repository."""

import json
import sys
import tomllib
from collections.abc import Collection
from functools import partial
from importlib import metadata
from pathlib import Path

from kinetiq_backend.generator.prompt import text_encoder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import write_files

from .platforms import PLATFORMS, Target
from .wheels import Wheel, closure, download, project_requirements, sha256_of

LOCK = Path(__file__).with_name("lock.toml")
VERSION = 1
_HEADING = "# The SHA-256 of each file that the zips take from elsewhere. `make lock` writes this."


def locked_wheels(target: Target, without: Collection[str] = ()) -> list[Wheel]:
    """All that the backend needs on this target, fetched and checked."""
    fitting = [wheel for name, sha256 in _table("wheels").items() if (wheel := Wheel(name, sha256)).fits(target)]
    wheels = {wheel.name: wheel for wheel in fitting if wheel.name not in without}
    if missing := [wheel for wheel in wheels.values() if not wheel.is_cached()]:
        print(f"Fetching {len(missing)} wheels for {target}", file=sys.stderr)
        download([f"{wheel.name}=={wheel.version} --hash=sha256:{wheel.sha256}" for wheel in missing], target)

    def find(requirement: Requirement) -> Wheel:
        if wheel := wheels.get(canonicalize_name(requirement.name)):
            return wheel
        raise KinetiqError(f"{target} needs {requirement.name}, which {LOCK.name} lacks. Run 'make lock'.")

    return closure(project_requirements(), target, find, without)


def locked_encoder() -> tuple[Path, ...]:
    paths, hashes = text_encoder.encoder_files(), _table("text_encoder")
    for path in paths:
        if sha256_of(path) != hashes.get(path.name):
            raise KinetiqError(
                f"{path} is not the text encoder in {LOCK.name}, which the model was trained with. Delete it, so "
                "that it is fetched again."
            )
    return paths


def refresh() -> Path:
    """Pins the versions that are installed here, and so were tested. What only other systems need is the newest."""
    wheels: list[Wheel] = []
    for platform in PLATFORMS.values():
        for target in platform.targets:
            print(f"Finding wheels for {target}", file=sys.stderr)
            closure(project_requirements(), target, partial(_found, wheels, target))
    tables = {
        "text_encoder": {path.name: sha256_of(path) for path in text_encoder.encoder_files()},
        "wheels": {wheel.filename: wheel.sha256 for wheel in wheels},
    }
    lines = [_HEADING, f"version = {VERSION}"]
    for title, hashes in tables.items():
        lines += ["", f"[{title}]", *(f'{json.dumps(name)} = "{hashes[name]}"' for name in sorted(hashes))]
    write_files({LOCK: "\n".join([*lines, ""]).encode()})
    return LOCK


def _found(known: list[Wheel], target: Target, requirement: Requirement) -> Wheel:
    name = canonicalize_name(requirement.name)
    if wheel := next((wheel for wheel in known if wheel.name == name and wheel.fits(target)), None):
        return wheel
    try:
        versions = f"=={metadata.version(name)}"
    except metadata.PackageNotFoundError:
        versions = str(requirement.specifier)
    known += download([name + versions], target)
    return known[-1]


def _table(title: str) -> dict[str, str]:
    lock = tomllib.loads(LOCK.read_text(encoding="utf-8"))
    if lock.get("version") != VERSION:
        raise KinetiqError(f"{LOCK.name} is of another version than {VERSION}. Run 'make lock'.")
    return lock[title]
