"""The properties in which an action keeps its record; see `kinetiq_blender/blender/metadata/refinement.py`."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..kinetiq_blender.blender.metadata.refinement import PARTS
from .settings import format_version


class KINETIQ_PG_contact(bpy.types.PropertyGroup):
    part: EnumProperty(name="Part", items=[(part, label, "") for part, label in PARTS.items()], options=set())
    first: IntProperty(name="First", description="First frame on which the part is planted", options=set())
    last: IntProperty(name="Last", description="Last frame on which the part is planted", options=set())


class KINETIQ_PG_part(bpy.types.PropertyGroup):
    bone: StringProperty()


class KINETIQ_PG_frame(bpy.types.PropertyGroup):
    frame: IntProperty()


class KINETIQ_PG_mark(bpy.types.PropertyGroup):
    """Its name says which parts it is between."""

    first: IntProperty()
    last: IntProperty()
    frame: IntProperty(description="The frame on which it is worst")
    size: FloatProperty(description="The depth or the gap there, in centimetres on a figure 1.7 m tall")
    bone: StringProperty(description="The bone that carries it")
    position: FloatVectorProperty(description="In the armature's space, with that bone at rest")


class KINETIQ_PG_artefact(bpy.types.PropertyGroup):
    label: StringProperty()
    unit: StringProperty()
    before: FloatProperty()
    after: FloatProperty()
    shows: BoolProperty()
    worst: CollectionProperty(type=KINETIQ_PG_frame)
    marks: CollectionProperty(type=KINETIQ_PG_mark)


class KINETIQ_PG_mass(bpy.types.PropertyGroup):
    """Its name is that of the bone that carries it."""

    share: FloatProperty(description="Of the whole body's mass")
    position: FloatVectorProperty(description="In the armature's space, with that bone at rest")


class KINETIQ_PG_point(bpy.types.PropertyGroup):
    position: FloatVectorProperty()


class KINETIQ_PG_note(bpy.types.PropertyGroup):
    text: StringProperty()
    has_frame: BoolProperty()
    frame: IntProperty()


class KINETIQ_PG_origin(bpy.types.PropertyGroup):
    recipe: StringProperty(description="What was asked of the generator, as JSON with a version of its own")
    plan: StringProperty(description="The plan that the backend followed, as JSON; a list if there were several")
    source: PointerProperty(type=bpy.types.Action, description="The action that was regenerated in part or extended")
    start: FloatVectorProperty(description="The placement that was asked for: x, z and heading")
    notes: CollectionProperty(type=KINETIQ_PG_note)
    batch: StringProperty(description="Shared by takes that were made together, until one is chosen")
    take: IntProperty()
    checksum: StringProperty(description="Of the take's keys as they were made")


class KINETIQ_PG_record(bpy.types.PropertyGroup):
    version: format_version()
    origin: PointerProperty(type=KINETIQ_PG_origin)
    original: PointerProperty(type=bpy.types.Action, description="The action before any refinement")
    turn: IntProperty(description="Highest for the refinement that was played last")
    unlocked: PointerProperty(type=bpy.types.Action, description="The action whose contacts were locked to make this")
    recipe: StringProperty(description="The choices with which they were locked, as JSON")
    checksum: StringProperty(description="Of the keys as they were then")
    parts: CollectionProperty(type=KINETIQ_PG_part)
    contacts: CollectionProperty(type=KINETIQ_PG_contact)
    active_contact: IntProperty(name="Active Contact", options=set())
    footing: StringProperty()
    has_before: BoolProperty()
    artefacts: CollectionProperty(type=KINETIQ_PG_artefact)
    masses: CollectionProperty(type=KINETIQ_PG_mass)
    centre_path: CollectionProperty(type=KINETIQ_PG_point)


classes = (
    KINETIQ_PG_contact,
    KINETIQ_PG_part,
    KINETIQ_PG_frame,
    KINETIQ_PG_mark,
    KINETIQ_PG_artefact,
    KINETIQ_PG_mass,
    KINETIQ_PG_point,
    KINETIQ_PG_note,
    KINETIQ_PG_origin,
    KINETIQ_PG_record,
)


def register() -> None:
    bpy.types.Action.kinetiq = PointerProperty(type=KINETIQ_PG_record)


def unregister() -> None:
    del bpy.types.Action.kinetiq
