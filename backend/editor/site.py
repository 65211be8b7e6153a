"""Where the built site is."""

from pathlib import Path

from kinetiq_blender.errors import KinetiqError

PACKED = Path(__file__).with_name("dist")  # in the zip and the wheel
BUILT = Path(__file__).resolve().parents[2] / "wasm" / "dist"


def site_folder() -> Path:
    for folder in (PACKED, BUILT):
        if (folder / "index.html").is_file():
            return folder
    raise KinetiqError(
        "The web editor has not been built. With Node.js installed, run 'make editor' in Kinetiq's source folder, "
        "and install Kinetiq from there again."
    )
