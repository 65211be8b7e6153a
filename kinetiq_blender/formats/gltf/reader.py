"""Characters and motion from glTF."""

from dataclasses import dataclass

import numpy as np

from ...body.character import Character
from ...errors import KinetiqError
from ..reading import NotAnimatedError, Reading, pick_action, refusing_damage, unique_names
from .animation import Channel, clip_of, read_channels
from .document import Document, Loader, fetch, parse
from .meshes import read_body
from .pruning import without_animations
from .rig import Rig, read_rig

_IMAGE_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8": "image/jpeg", b"RIFF": "image/webp", b"\xabKTX": "image/ktx2"}
_RESCALED = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class GltfCharacter(Character):
    """A character that keeps its document, so that it can be written back with its materials and morph targets."""

    rig: Rig


def read_character(data: bytes, load: Loader | None = None) -> GltfCharacter:
    return _read(data, load)[0]


def _read(data: bytes, load: Loader | None) -> tuple[GltfCharacter, Rig]:
    """The character, and its rig with the file's animations still in it."""
    document = parse(data, load)
    with refusing_damage("glTF"):
        notes = _embed_images(document, load)
        rig = read_rig(document)
        if any(not set(skin["joints"]) & set(rig.bones) for skin in document.json.get("skins", [])):
            notes.append(
                f"It holds several armatures; took the largest, whose first bone is '{rig.skeleton.names[0]}'."
            )
        return GltfCharacter(rig.skeleton, read_body(rig), rig=without_animations(rig), notes=tuple(notes)), rig


def read_motion(data: bytes, action: str | None = None, load: Loader | None = None) -> Reading:
    character, rig = _read(data, load)
    with refusing_damage("glTF"):
        animations, movers = rig.document.json.get("animations", []), set(rig.chain)
        names = unique_names(str(each.get("name") or f"Anim_{index}") for index, each in enumerate(animations))
        usable = [
            index
            for index, animation in enumerate(animations)
            if any(
                c["target"].get("node") in movers and c["target"]["path"] != "weights" for c in animation["channels"]
            )
        ]
        if not usable:
            raise NotAnimatedError("It has no animation of its skeleton. Export it with its actions.")
        choice, notes = pick_action([names[index] for index in usable], action)
        channels = [channel for channel in read_channels(rig.document, usable[choice]) if channel.node in movers]
        _check_numbers(rig, channels)
        if others := len(animations[usable[choice]]["channels"]) - len(channels):
            notes += (f"Left out {others} animated properties that move no bone, such as morph targets or props.",)
        notes = (*character.notes, *notes, *_scale_notes(rig, channels))
        return Reading(clip_of(rig, channels), character, notes, names[usable[choice]])


def _node_name(rig: Rig, node: int) -> str:
    return str(rig.document.json["nodes"][node].get("name") or f"Node_{node}")


def _check_numbers(rig: Rig, channels: list[Channel]) -> None:
    for channel in channels:
        if not np.isfinite(channel.values).all():
            seconds = channel.times[np.argwhere(~np.isfinite(channel.values))[0, 0]]
            raise KinetiqError(
                f"The {channel.path} of bone '{_node_name(rig, channel.node)}' is not a number at {seconds:.2f} s. "
                "Repair or delete that key and try again."
            )


def _scale_notes(rig: Rig, channels: list[Channel]) -> list[str]:
    rescaled = [
        _node_name(rig, channel.node)
        for channel in channels
        if channel.path == "scale"
        and not np.allclose(channel.sample(channel.times), rig.rest.scale[channel.node], rtol=_RESCALED)
    ]
    if not rescaled:
        return []
    return [f"Scale keys on {', '.join(rescaled)} are kept only as far as they move other bones."]


def _embed_images(document: Document, load: Loader | None) -> list[str]:
    """Bring textures into the document, so that it can be written anywhere. A missing one stays a link."""
    notes = []
    for image in document.json.get("images", []):
        if "uri" not in image or image["uri"].startswith("data:"):
            continue
        try:
            data = fetch(image["uri"], load)
        except KinetiqError:
            data = b""
        if kind := next((kind for magic, kind in _IMAGE_TYPES.items() if data.startswith(magic)), None):
            del image["uri"]
            image.update(bufferView=document.add_view(data), mimeType=kind)
        else:
            notes.append(f"Found no image '{image['uri']}' in the file's folder; that texture stays a link.")
    return notes
