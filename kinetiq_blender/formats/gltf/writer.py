"""A clip on a character, as glTF."""

from ...body.character import Character
from ...motion.clip import Clip
from .animation import add_animation, channels_of, describe
from .building import built_rig
from .curves import curve_channels
from .document import Document
from .reader import GltfCharacter
from .rig import Rig


def rig_of(character: Character) -> Rig:
    """The character's nodes and meshes: those of its own file, if it has one."""
    return character.rig if isinstance(character, GltfCharacter) else built_rig(character)


def character_for(clip: Clip, character: Character | None) -> Character:
    """The character, or else the clip's bare skeleton."""
    character = character or Character(clip.skeleton, name="Armature")
    if character.skeleton.names != clip.skeleton.names:
        raise ValueError("The clip must be retargeted to the character before it is written")
    return character


def animated_document(clip: Clip, character: Character | None, name: str) -> Document:
    """The character with the clip as its only animation."""
    rig = rig_of(character_for(clip, character))
    document = rig.document.extendable()
    animation = add_animation(document, name, [*channels_of(rig, clip), *curve_channels(document.json, clip)])
    describe(document.json["animations"][animation], clip)
    return document
