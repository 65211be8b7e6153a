"""Builds the extension's zips, and a studio's repository of them. `make zip` and `make lock` run it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

Files = dict[str, bytes]
"""Contents by their paths in a zip."""
