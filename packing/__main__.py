"""Builds the zips, and prints the path of each. `make zip` and `make lock` run this."""

import argparse
import sys
from pathlib import Path

from kinetiq_blender.errors import KinetiqError

from . import ROOT, lock
from .extension import Extension
from .platforms import chosen_platforms
from .publishing import write_repository, write_zips
from .studio_file import read_studio

BAD_INPUT = 2


def build(platforms: str = "", studio: str = "", output: str = "") -> list[Path]:
    """A studio's desks differ, so its default is all platforms."""
    if not studio:
        return write_zips(Extension(), chosen_platforms(platforms), Path(output or ROOT / "dist").expanduser())
    chosen, settings = chosen_platforms(platforms or "all"), read_studio(Path(studio).expanduser())
    return write_repository(Extension(settings), chosen, Path(output or ROOT / "dist" / "repository").expanduser())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m packing", description=__doc__)
    parser.add_argument("--platforms", default="", help="all, or names such as windows-x64")
    parser.add_argument("--studio", default="", help="a studio's TOML file")
    parser.add_argument("--output", default="", help="the folder to write into")
    parser.add_argument("--lock", action="store_true", help="refresh the lock, and build nothing")
    args = parser.parse_args()
    try:
        paths = [lock.refresh()] if args.lock else build(args.platforms, args.studio, args.output)
    except KinetiqError as error:
        print(f"Nothing was built. {error}", file=sys.stderr)
        return BAD_INPUT
    print(*paths, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
