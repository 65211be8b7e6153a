"""The zip's `licences` folder: a list of all third-party software in it, with each one's terms."""

import re
import zipfile
from pathlib import Path

from kinetiq_backend.editor import site
from kinetiq_backend.generator.prompt import text_encoder

from kinetiq_blender.errors import KinetiqError

from . import Files
from .wheels import Wheel

FOLDER = "licences"
TEXTS = Path(__file__).with_name("licence_texts")
APACHE = "Apache-2.0"
# For wheels that hold no text, from their repositories: the licence, and its file in TEXTS.
SUPPLIED = {
    "tokenizers": (APACHE, APACHE),
    "ufbx": ("MIT OR Unlicense", "ufbx"),
}
_TERMS = re.compile(r"(.*/)?(licen[cs]e|copying|notice|thirdpartynotices)[^/]*(?<!\.py)$", re.IGNORECASE)


def licence_files(wheels: list[Wheel], has_encoder: bool) -> Files:
    files, rows = Files(), list[tuple[str, str, str]]()

    def add(component: str, licence: str, name: str, terms: bytes) -> None:
        files[f"{FOLDER}/{name}.txt"] = terms
        rows.append((component, licence, f"{name}.txt"))

    if has_encoder:
        encoder = f"Text encoder {text_encoder.REPOSITORY}, from sentence-transformers/all-MiniLM-L6-v2"
        add(encoder, APACHE, "text-encoder", _supplied(APACHE))
    for wheel in {wheel.name: wheel for wheel in wheels}.values():
        add(f"{wheel.name} {wheel.version}", _licence(wheel), wheel.name, _terms(wheel))
    rows.append(("The web editor's libraries", "Several", f"../backend/editor/{site.PACKED.name}/licences.txt"))
    lines = [
        "# Third-party software\n",
        "The credits for the motion that the model was trained on are in [the manual](../docs/model.md).\n",
        "| Component | Licence | Terms |",
        "|---|---|---|",
        *(f"| {component} | {licence} | [{Path(path).name}]({path}) |" for component, licence, path in rows),
    ]
    return files | {f"{FOLDER}/README.md": "\n".join([*lines, ""]).encode()}


def _licence(wheel: Wheel) -> str:
    classifiers = wheel.metadata.get_all("Classifier", [])
    stated = [
        *wheel.metadata.get_all("License-Expression", []),
        *SUPPLIED.get(wheel.name, ())[:1],
        *(entry.rpartition(" :: ")[2] for entry in classifiers if entry.startswith("License ::")),
        *wheel.metadata.get_all("License", []),
    ]
    return stated[0].splitlines()[0] if stated else "See its terms"


def _terms(wheel: Wheel) -> bytes:
    with zipfile.ZipFile(wheel.path) as archive:
        texts = [archive.read(name) for name in sorted(archive.namelist()) if _TERMS.match(name)]
    if texts:
        return b"\n\n".join(texts)
    if wheel.name not in SUPPLIED:
        raise KinetiqError(f"{wheel.filename} holds no licence. Add its terms to SUPPLIED in packing/licences.py.")
    return _supplied(SUPPLIED[wheel.name][1])


def _supplied(name: str) -> bytes:
    return (TEXTS / f"{name}.txt").read_bytes()
