"""FBX through three.js's loader, which leaves out the file's axes and frame rate."""

import re
import struct
from functools import lru_cache

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.fbx.scene import Scene, scene_from_plain

from . import host

_HEADER_BYTES = 2**20
_RATES = {1: 120, 2: 100, 3: 60, 4: 50, 5: 48, 6: 30, 7: 30, 8: 30 / 1.001, 9: 30 / 1.001, 10: 25, 11: 24}
_RATES |= {13: 24 / 1.001, 15: 96, 16: 72, 17: 60 / 1.001, 18: 120 / 1.001}  # by FBX's TimeMode
_CUSTOM_RATE = 14
_USUAL_FPS, _ONE_FRAME, _STILL = 30, 1.5, 1e-2
_SPARSE = (
    "It does not have a key on every frame, and the browser joins keys with straight lines. "
    "For the exact curves, bake it, or convert it with 'kinetiq convert'."
)


@lru_cache(maxsize=1)
def parse(data: bytes) -> Scene:
    plain = host.parse_fbx(data)
    if "error" in plain:
        raise KinetiqError(f"It is damaged, or is not FBX 7 ({plain['error']}). Export it again as binary FBX or GLB.")
    header = data[:_HEADER_BYTES]
    mode = _setting(header, "TimeMode")
    fps = _setting(header, "CustomFrameRate") if mode == _CUSTOM_RATE else _RATES.get(int(mode or 0))
    fps = fps if fps and fps > 0 else None
    notes = [*plain["notes"], *([_SPARSE] if _has_sparse_keys(plain, fps or _USUAL_FPS) else [])]
    return scene_from_plain(plain | {"axes": _axes(header), "fps": fps, "notes": notes})


def _has_sparse_keys(plain: host.Json, fps: float) -> bool:
    for track in (track for take in plain["takes"] for track in take["tracks"]):
        times = np.asarray(track["times"])
        changes = np.abs(np.diff(np.reshape(track["values"], (len(times), -1)), axis=0)).max(axis=1)
        if ((np.diff(times) * fps > _ONE_FRAME) & (changes > _STILL)).any():
            return True
    return False


def _axes(header: bytes) -> list[str] | None:
    stated = [
        (_setting(header, f"{name}Axis"), _setting(header, f"{name}AxisSign")) for name in ("Coord", "Up", "Front")
    ]
    if {axis for axis, _ in stated} != {0, 1, 2}:
        return None
    return [("-" if sign == -1 else "+") + "xyz"[int(axis or 0)] for axis, sign in stated]


def _setting(header: bytes, name: str) -> float | None:
    """A number among the global settings. In either encoding, it follows its name and three other strings."""
    key = name.encode()
    if found := re.search(rb'"%b"(?:,\s*"[^"]*"){3},\s*(-?\d+(?:\.\d+)?)' % key, header):
        return float(found[1])
    start = re.escape(b"S" + struct.pack("<I", len(key)) + key)
    if found := re.search(start + rb"(?:S.\0\0\0[a-zA-Z]*?){3}(?:I(.{4})|D(.{8}))", header, re.DOTALL):
        return struct.unpack("<i", found[1])[0] if found[1] else struct.unpack("<d", found[2])[0]
    return None
