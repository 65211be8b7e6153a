"""The judge, kept loaded: starting Blender for each of several hundred files would take most of the time."""

import hashlib
import importlib.util
import json
import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType

from ..judging import JUDGE, Figures, quietly


def verdict(glb: bytes, store: Path, crossing: bool = True, sheet: Path | None = None) -> Figures:
    """The judge's figures, remembered in `store` by the file's content. Without `crossing`, those two are left out."""
    digest = hashlib.sha256(JUDGE.read_bytes() + glb + bytes([crossing])).hexdigest()
    remembered = store / f"{digest}.json"
    if sheet or not remembered.is_file():
        with quietly(), tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "clip.glb"
            path.write_bytes(glb)
            judge = _judge()
            take = judge.play(judge.load(path, None))
        if sheet:
            judge.draw_sheet(take, sheet)
        figures = judge.measure(take if crossing else take | {"triangles": take["triangles"][:1]})
        remembered.write_text(json.dumps({n: v for n, v in figures.items() if crossing or "crossing" not in n}))
    return json.loads(remembered.read_text())


@cache
def _judge() -> ModuleType:
    spec = importlib.util.spec_from_file_location("judge", JUDGE)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
