"""The objects of an FBX file, and the connections between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...motion.arrays import Array
from .records import Label, Long, Record, fields

SCENE = Long(0)
"""What top nodes are connected to."""

_FIRST_ID = 1_000_000
_CLASSES = {
    "AnimationStack": "AnimStack",
    "AnimationLayer": "AnimLayer",
    "AnimationCurveNode": "AnimCurveNode",
    "AnimationCurve": "AnimCurve",
}
_SUBTYPES = {"int": "Integer", "double": "Number", "KTime": "Time", "ColorRGB": "Color"}


@dataclass(eq=False)
class Objects:
    records: list[Record] = field(default_factory=list)
    connections: list[Record] = field(default_factory=list)

    def add(self, kind: str, name: str, subtype: str, children: Sequence[Record] = ()) -> Long:
        identifier = Long(_FIRST_ID + len(self.records))
        label = "SubDeformer" if subtype in ("Cluster", "BlendShapeChannel") else _CLASSES.get(kind, kind)
        self.records.append(Record(kind, (identifier, Label(label, name), subtype), children))
        return identifier

    def add_model(self, name: str, subtype: str, parent: Long, *transform: Record) -> Long:
        settings = properties(plain("InheritType", "enum", 1), plain("DefaultAttributeIndex", "int", 0), *transform)
        children = [*fields(Version=232), settings, *fields(Shading=True, Culling="CullingOff")]
        return self.connect(self.add("Model", name, subtype, children), parent)

    def connect(self, child: Long, parent: Long, to_property: str | None = None) -> Long:
        """Returns the child."""
        values = ("OO", child, parent) if to_property is None else ("OP", child, parent, to_property)
        self.connections.append(Record("C", values))
        return child

    def sections(self) -> list[Record]:
        counts = Counter(["GlobalSettings", *(record.name for record in self.records)])
        kinds = [Record("ObjectType", (kind,), fields(Count=count)) for kind, count in counts.items()]
        return [
            Record("Definitions", (), [*fields(Version=100, Count=counts.total()), *kinds]),
            Record("Objects", (), self.records),
            Record("Connections", (), self.connections),
        ]


def properties(*entries: Record) -> Record:
    return Record("Properties70", (), entries)


def plain(name: str, kind: str, *values: Any, flags: str = "") -> Record:
    """A property that cannot be animated."""
    return Record("P", (name, kind, _SUBTYPES.get(kind, ""), flags, *values))


def animatable(name: str, kind: str, *values: float) -> Record:
    return Record("P", (name, kind, "", "A", *map(float, values)))


def doubles(values: Array) -> Array:
    return values.astype(np.float64)


def integers(values: Array) -> Array:
    return values.astype(np.int32)
