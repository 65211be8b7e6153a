"""A clip for one hierarchy: each bone's local transform, addressed by its path."""

from collections import Counter

from ...body.character import Character
from ...errors import KinetiqError
from ...motion.clip import Clip
from ..export_options import Exported
from ..gltf.animation import channels_of
from ..gltf.nodes import node_name
from ..gltf.writer import rig_of
from .document import MIRROR_POSITION, MIRROR_ROTATION, Playback, TransformCurve, clip_asset


def write_motion(clip: Clip, character: Character, name: str) -> Exported:
    """Paths start at the top nodes of the character's file, or of the one that Kinetiq would write for it."""
    rig = rig_of(character)
    nodes = rig.document.json["nodes"]
    paths = {bone: "/".join(node_name(nodes, node) for node in rig.tree.lineage(bone)[::-1]) for bone in rig.bones}
    path, count = Counter(paths.values()).most_common(1)[0]
    if count > 1:
        raise KinetiqError(f"Unity finds a bone by its path, and {count} bones have '{path}'. Rename all but one.")
    curves = [
        TransformCurve(paths[node], values * (MIRROR_ROTATION if kind == "rotation" else MIRROR_POSITION))
        for node, kind, _, values, _ in channels_of(rig, clip)
    ]
    top = paths[rig.bones[0]].partition("/")[0]
    note = f"This is a generic clip, for this rig alone. In Unity, put the Animator on the parent of '{top}'."
    return Exported(clip_asset(name, Playback(clip.fps, clip.frames, bool(clip.loop)), curves), (note,))
