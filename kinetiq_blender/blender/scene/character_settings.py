"""Each character's own prompt, list of prompts and cues. `panels/settings.py` declares the properties.

Single values are on the armature. Listed prompts and cues are on the scene, whose frames they name, each with its
character: so a library override can have them, and a duplicate does not follow the original's.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy

from ..metadata.refinement import playing
from ..rig.armature import find_armature, is_editable

OWN = ("prompt", "seconds", "corrected_plans", "use_prompts", "use_cues", "use_first_frame", "first_frame")
"""The scene has these too, for what is typed while no character is selected, until one takes it over."""


class CharacterSettings(NamedTuple):
    scene: bpy.types.Scene
    armature: bpy.types.Object | None

    def holder(self, name: str) -> Any:
        """The group that has this setting of the sidebar, be it the character's or one that all share."""
        shared = self.scene.kinetiq
        is_own = self.armature and name in OWN and not shared.is_property_set(name)
        return self.armature.kinetiq if self.armature and is_own else shared

    def get(self, name: str) -> Any:
        return getattr(self.holder(name), name)

    def set(self, **values: Any) -> None:
        self.take_over()
        for name, value in values.items():
            setattr(self.holder(name), name, value)

    def owns(self, entry: Any) -> bool:
        return bool(not entry.is_property_set("character") or (self.armature and entry.character == self.armature))

    def entries(self, name: str) -> list[Any]:
        """Of "prompts" or "cues"."""
        return [entry for entry in getattr(self.scene.kinetiq, name) if self.owns(entry)]

    def places(self, name: str) -> list[int]:
        """Where those entries are among the scene's."""
        return [place for place, entry in enumerate(getattr(self.scene.kinetiq, name)) if self.owns(entry)]

    def active_place(self, name: str) -> int | None:
        """That of the highlighted entry. While another character's is highlighted, that of the first."""
        places, active = self.places(name), getattr(self.scene.kinetiq, _active(name))
        return active if active in places else next(iter(places), None)

    def active(self, name: str) -> Any:
        place = self.active_place(name)
        return None if place is None else getattr(self.scene.kinetiq, name)[place]

    def add(self, name: str) -> Any:
        """A new entry, which is last and highlighted."""
        self.take_over()
        entries = getattr(self.scene.kinetiq, name)
        entry = entries.add()
        if self.armature:
            entry.character = self.armature
        setattr(self.scene.kinetiq, _active(name), len(entries) - 1)
        return entry

    def remove(self, name: str, place: int) -> None:
        """The next entry is highlighted, or else the last."""
        getattr(self.scene.kinetiq, name).remove(place)
        places = self.places(name) or [0]
        setattr(self.scene.kinetiq, _active(name), next((each for each in places if each >= place), places[-1]))

    def listed_prompts(self) -> tuple[tuple[str, float], ...]:
        """Texts with their seconds. There are none while the list is turned off."""
        return tuple((each.text, each.seconds) for each in self.entries("prompts")) if self.get("use_prompts") else ()

    def take_over(self) -> None:
        _hand_over(self.scene, [self.armature])


def character_settings(context: bpy.types.Context) -> CharacterSettings:
    """Those of the selected character."""
    return CharacterSettings(context.scene, find_armature(context))


def left_behind(scene: bpy.types.Scene) -> list[Any]:
    """The listed prompts and cues of characters that are no longer in the scene."""
    entries = (each for each in (*scene.kinetiq.prompts, *scene.kinetiq.cues) if each.is_property_set("character"))
    return [each for each in entries if not (each.character and each.character.name in scene.objects)]


def give_to_characters(scene: bpy.types.Scene) -> None:
    """For a file from 0.1.0, with one prompt and one list for all. Each character that is in use gets a copy."""
    if scene.library or not _is_waiting(scene):
        return
    armatures = [each for each in scene.objects if each.type == "ARMATURE"]
    used = {*(cue.character for cue in scene.kinetiq.cues), *(layer.objects.active for layer in scene.view_layers)}
    in_use = [
        each for each in armatures if each in used or ((action := playing(each)) and action.kinetiq.origin.recipe)
    ]
    _hand_over(scene, in_use)


def _active(name: str) -> str:
    return f"active_{name.removesuffix('s')}"


def _is_waiting(scene: bpy.types.Scene) -> bool:
    shared = scene.kinetiq
    entries = (*shared.prompts, *shared.cues)
    return any(map(shared.is_property_set, OWN)) or not all(each.is_property_set("character") for each in entries)


def _hand_over(scene: bpy.types.Scene, characters: Iterable[bpy.types.Object | None]) -> None:
    """What has no character yet becomes theirs."""
    shared, armatures = scene.kinetiq, [each for each in characters if each and is_editable(each)]
    if not armatures:
        return
    unowned = [place for place, entry in enumerate(shared.prompts) if not entry.is_property_set("character")]
    for entry in (*shared.prompts, *shared.cues):
        if not entry.is_property_set("character"):
            entry.character = armatures[0]
    for armature in armatures[1:]:
        for place in unowned:
            copy = shared.prompts.add()
            _copy(shared.prompts[place], copy)
            copy.character = armature
    for name in filter(shared.is_property_set, OWN):
        value = getattr(shared, name)
        for armature in armatures:
            setattr(armature.kinetiq, name, value)
        shared.property_unset(name)


def _copy(prompt: Any, copy: Any) -> None:
    copy.text, copy.seconds, copy.use_styling = prompt.text, prompt.seconds, prompt.use_styling
    copy.styling.styles.clear()
    for style in prompt.styling.styles:
        entry = copy.styling.styles.add()
        entry.name, entry.weight = style.name, style.weight
    copy.styling.gender = prompt.styling.gender
