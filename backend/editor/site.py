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
        "The web editor was left out, as Node.js was missing or failed when Kinetiq was installed. Install Node.js "
        "20.19 or later, and repeat the pip command with --force-reinstall --no-cache-dir. In a source folder, run "
        "'make editor'."
    )
