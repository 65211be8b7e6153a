"""Builds the extension for this platform into dist/, and prints the zip's path.

It bundles the versions of the libraries that are installed beside it, which are those that the tests ran on.
"""

import json
import platform
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

from kinetiq_backend.editor import site
from kinetiq_backend.generator import text, weights
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kinetiq_blender.errors import KinetiqError

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"
WHEEL_CACHE = ROOT / "build" / "wheels"
# blender.org's builds have 3.11 up to Blender 5.0 and 3.13 after it; distributions also build with 3.14.
PYTHONS = ("3.11", "3.13", "3.14")
# Blender's name for each platform, and pip's. An older tag alone would silently give an old ONNX Runtime.
PLATFORMS = {
    ("linux", "x86_64"): ("linux-x64", ("manylinux_2_28_x86_64", "manylinux2014_x86_64")),
    ("linux", "aarch64"): ("linux-arm64", ("manylinux_2_28_aarch64", "manylinux2014_aarch64")),
    ("darwin", "arm64"): ("macos-arm64", ("macosx_14_0_arm64",)),
    ("win32", "AMD64"): ("windows-x64", ("win_amd64",)),
}
# Blender has the first two, the third only downloads the text encoder, and the fourth is for terminals.
NOT_BUNDLED = {"numpy", "requests", "huggingface-hub", "tqdm"}
# From the repositories of libraries whose wheels name none.
UNSTATED_LICENCES = {"tokenizers": "Apache-2.0", "ufbx": "MIT"}
WHEELLESS = {("windows-x64", "3.14"): ("ufbx==",)}  # only ASCII FBX needs it, and only before Blender 4.5
SOURCES = (
    "__init__.py",
    "LICENSE",
    "README.md",
    "docs/*.md",  # among them the credits that the training corpus requires
    "operators/**/*.py",
    "panels/**/*.py",
    "kinetiq_blender/**/*.py",
    "kinetiq_blender/**/*.json",
    "kinetiq_blender/**/*.toml",
    "backend/__init__.py",
    "backend/bootstrap.py",
    "backend/editor/*.py",
    "backend/fbx/*.py",
    "backend/generator/**/*.py",
    "backend/server/**/*.py",
    "backend/weights/*.md",
)


def libraries() -> list[metadata.Distribution]:
    """All that the backend needs at run time, directly or not."""
    found: dict[str, metadata.Distribution] = {}
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    while wanted:
        requirement = Requirement(wanted.pop())
        name = canonicalize_name(requirement.name)
        applies = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if applies and name not in found and name not in NOT_BUNDLED:
            found[name] = metadata.distribution(name)
            wanted += found[name].requires or []
    return [found[name] for name in sorted(found)]


def wheels(pins: list[str], blender_platform: str, tags: tuple[str, ...]) -> dict[str, Path]:
    """Each wheel, by its name in the zip.

    Blender 4.2.0 ignores which Python a wheel is for, and takes the name that sorts last. A build number on the
    wheels for later Pythons leaves that place to its own.
    """
    found: dict[str, Path] = {}
    for python in PYTHONS:
        folder = WHEEL_CACHE / f"{blender_platform}-{python}"
        record = folder / "pins.json"
        if not record.is_file() or json.loads(record.read_text()) != pins:
            print(f"Downloading wheels for Python {python}", file=sys.stderr)
            for stale in folder.glob("*"):
                stale.unlink()
            options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
            options += [f"--platform={tag}" for tag in tags]
            options += [pin for pin in pins if not pin.startswith(WHEELLESS.get((blender_platform, python), ()))]
            subprocess.run([sys.executable, "-m", "pip", "download", *options], check=True, stdout=sys.stderr)
            record.write_text(json.dumps(pins))
        for wheel in sorted(folder.glob("*.whl")):
            if wheel.name not in found:
                *release, python_tag, abi, system = wheel.name.split("-")
                build_number = ["0"] if python != PYTHONS[0] and len(release) == 2 else []
                found["-".join([*release, *build_number, python_tag, abi, system])] = wheel
    return found


def notices(bundled: list[metadata.Distribution]) -> str:
    rows = [f"| {library.name} {library.version} | {_licence(library)} |" for library in bundled]
    return "\n".join(
        [
            "# Third-party software\n",
            "The credits for the motion that the model was trained on are in docs/model.md. The Apache License is",
            "beside this file, and each other licence is in its library's wheel.\n",
            "| Component | Licence |",
            "|---|---|",
            f"| Text encoder {text.REPOSITORY}, from sentence-transformers/all-MiniLM-L6-v2 | Apache-2.0 |",
            *rows,
            f"| The web editor's libraries | See backend/editor/{site.PACKED.name}/licences.txt |",
            "",
        ]
    )


def _licence(library: metadata.Distribution) -> str:
    classifiers = library.metadata.get_all("Classifier", [])
    classified = [entry.rpartition(" :: ")[2] for entry in classifiers if entry.startswith("License ::")]
    stated = [
        *library.metadata.get_all("License-Expression", []),
        *classified,
        *library.metadata.get_all("License", []),
    ]
    return stated[0].splitlines()[0] if stated else UNSTATED_LICENCES[library.name]


def build() -> Path:
    host = (sys.platform, platform.machine())
    if host not in PLATFORMS:
        raise KinetiqError(f"There are no wheels for {' '.join(host)}. Build on one of {list(PLATFORMS)}.")
    blender_platform, tags = PLATFORMS[host]
    weights.read_weights()
    editor = site.site_folder()
    bundled = libraries()
    pins = [f"{library.name}=={library.version}" for library in bundled]
    packed_wheels = {f"wheels/{name}": wheel for name, wheel in wheels(pins, blender_platform, tags).items()}
    files = {path.relative_to(ROOT).as_posix(): path for pattern in SOURCES for path in sorted(ROOT.glob(pattern))}
    files[f"backend/weights/{weights.BUNDLED.name}"] = weights.BUNDLED
    files |= {f"backend/weights/{text.BUNDLED.name}/{path.name}": path for path in text.encoder_files()}
    for path in sorted(filter(Path.is_file, editor.rglob("*"))):
        files[f"backend/editor/{site.PACKED.name}/{path.relative_to(editor).as_posix()}"] = path
    files["licences/Apache-2.0.txt"] = Path(__file__).with_name("Apache-2.0.txt")

    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    target = ROOT / "dist" / f"kinetiq-{tomllib.loads(manifest)['version']}-{blender_platform}.zip"
    listed = json.dumps([f"./{name}" for name in packed_wheels], indent=2)
    target.parent.mkdir(exist_ok=True)
    draft = target.with_suffix(".part")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, f'platforms = ["{blender_platform}"]\nwheels = {listed}\n\n{manifest}')
        archive.writestr("licences/README.md", notices(bundled))
        for name, path in files.items():
            archive.write(path, name)
        for name, path in packed_wheels.items():
            archive.write(path, name, zipfile.ZIP_STORED)
    return draft.replace(target)


if __name__ == "__main__":
    try:
        print(build().relative_to(ROOT))
    except (KinetiqError, subprocess.CalledProcessError) as error:
        sys.exit(f"The zip was not built: {error}")
