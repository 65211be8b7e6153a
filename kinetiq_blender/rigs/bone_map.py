"""What a rigger has said about a rig, by bone name, so that it outlives edits and can be shared as a preset."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..errors import KinetiqError
from ..motion.skeleton import Skeleton
from .anatomy import anatomy_of
from .mapping import check_roles, role_label
from .names import without_namespace
from .roles import ROLES

FORMAT = "kinetiq-bone-map"
VERSION = 1
LARGEST_PRESET_BYTES = 1 << 20

_NAME_TABLES = ("bones", "fk", "ik")
_TABLES = (*_NAME_TABLES, "adjustments")
_REMEDY = "Correct the file, or export the preset again."


@dataclass(frozen=True)
class BoneMap:
    """Each table is keyed by role.

    `bones` play the roles. `fk` and `ik` are the controls to key on a control rig: the IK control of a hand or foot
    is its target, and that of a lower arm or leg its pole. `adjustments` correct the matching pose: they turn a role
    and all it carries, by degrees about X (the character's left), then Y (up), then Z (forward).
    """

    bones: Mapping[str, str] = field(default_factory=dict)
    fk: Mapping[str, str] = field(default_factory=dict)
    ik: Mapping[str, str] = field(default_factory=dict)
    adjustments: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, skeleton: Skeleton) -> "BoneMap":
        return cls({role: skeleton.names[skeleton.roles[role]] for role in ROLES if role in skeleton.roles})

    def apply(self, skeleton: Skeleton) -> Skeleton:
        """The skeleton with these roles, which are checked."""
        joints = {name: joint for joint, name in enumerate(skeleton.names)}
        for role, name in self.bones.items():
            if name not in joints:
                raise KinetiqError(
                    f"The bone map gives '{name}' as the {role_label(role)}, but the rig has no such bone. "
                    "Choose another in the Bone Map panel, or detect the map again."
                )
        mapped = replace(skeleton, roles={role: joints[name] for role, name in self.bones.items()}, unsure=frozenset())
        check_roles(mapped)
        anatomy_of(mapped)
        return mapped

    def renamed_for(self, names: tuple[str, ...]) -> "BoneMap":
        """The map for a rig whose bones have these names, which may be in another namespace."""
        bare = [without_namespace(name) for name in names]

        def local(name: str) -> str:
            is_moved = name not in names and bare.count(without_namespace(name)) == 1
            return names[bare.index(without_namespace(name))] if is_moved else name

        bones, fk, ik = ({role: local(name) for role, name in getattr(self, key).items()} for key in _NAME_TABLES)
        return BoneMap(bones, fk, ik, self.adjustments)

    def to_json(self) -> str:
        tables = {key: dict(getattr(self, key)) for key in _TABLES}
        return json.dumps({"format": FORMAT, "version": VERSION, **tables}, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "BoneMap":
        try:
            data = json.loads(text.lstrip("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_no_repeats)
        except (ValueError, RecursionError) as error:
            raise KinetiqError(f"The bone map is not valid JSON ({error}). {_REMEDY}") from error
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise KinetiqError("This is not a Kinetiq bone map. Choose a preset exported from the Bone Map panel.")
        if data.get("version") != VERSION:
            raise KinetiqError(
                f"The bone map has version {data.get('version')!r}, and this Kinetiq reads version {VERSION}. "
                "Update Kinetiq, or export the preset again."
            )
        if unknown := sorted(data.keys() - {"format", "version", *_TABLES}):
            raise KinetiqError(f"The bone map has an unknown field, '{unknown[0]}'. {_REMEDY}")
        bones, fk, ik = ({role: _name(role, name) for role, name in _table(data, key).items()} for key in _NAME_TABLES)
        return cls(bones, fk, ik, {role: _angles(role, xyz) for role, xyz in _table(data, "adjustments").items()})

    @classmethod
    def read(cls, path: Path) -> "BoneMap":
        try:
            with path.open("rb") as file:
                text = file.read(LARGEST_PRESET_BYTES + 1)
        except OSError as error:
            raise KinetiqError(f"Cannot read {path}: {error.strerror}. Choose another file.") from error
        if len(text) > LARGEST_PRESET_BYTES:
            raise KinetiqError(f"{path.name} is over 1 MiB, too large for a bone map. Choose an exported preset.")
        return cls.from_json(text)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if table.setdefault(key, value) != value:
            raise KinetiqError(f"The bone map gives '{key}' twice. {_REMEDY}")
    return table


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    table = data.get(key, {})
    if not isinstance(table, dict):
        raise KinetiqError(f"In the bone map, '{key}' must be a table of roles. {_REMEDY}")
    for role in table:
        if role not in ROLES:
            nearest = get_close_matches(role, ROLES, n=1, cutoff=0)[0]
            raise KinetiqError(f"The bone map has an unknown role, '{role}'; the nearest is '{nearest}'. {_REMEDY}")
    return table


def _name(role: str, name: Any) -> str:
    if not isinstance(name, str) or not name:
        raise KinetiqError(f"In the bone map, '{role}' must be the name of a bone. {_REMEDY}")
    return name


def _angles(role: str, xyz: Any) -> tuple[float, float, float]:
    is_triple = isinstance(xyz, list) and len(xyz) == 3
    if not is_triple or not all(type(angle) in (int, float) and abs(angle) <= math.degrees(math.tau) for angle in xyz):
        raise KinetiqError(f"The adjustment of '{role}' must be three angles from -360 to 360 degrees. {_REMEDY}")
    return float(xyz[0]), float(xyz[1]), float(xyz[2])
