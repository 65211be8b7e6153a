"""Which of a document's nodes are bones, and where they rest.

The rest pose is the pose in which the mesh was bound. The nodes' own transforms are often just the frame that was
showing at export, and skinning from any pose but the bind pose would give a different surface than a player does.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import Array, length
from ...motion.skeleton import Skeleton
from ..reading import check_size, unique_names
from .document import Document, Json
from .nodes import Transforms, Tree, decompose, inverses, mirror_signs, node_name, read_transforms, read_tree
from .vrm import humanoid_nodes

_SAME_PLACEMENT = 1e-3
_SAME_SCALE = 0.1
_SAME_TURN = np.radians(5)


@dataclass(frozen=True, eq=False)
class Rig:
    """`bones` gives the node of each joint of `skeleton`; `rest` has a transform for every node of the document."""

    document: Document
    tree: Tree
    bones: tuple[int, ...]
    skeleton: Skeleton
    rest: Transforms

    @cached_property
    def chain(self) -> list[int]:
        """The bones and the nodes above them, parents first: all that can move a bone."""
        needed = self.tree.with_ancestors(self.bones)
        return [node for node in self.tree.order if node in needed]

    @cached_property
    def world(self) -> Array:
        """(nodes, 4, 4) at rest."""
        return self.tree.to_world(self.rest.matrices())

    @cached_property
    def carriers(self) -> Array:
        """The joint that moves each node: its own or the nearest above it, and -1 if there is none."""
        carriers = np.full(len(self.tree.parents), -1)
        carriers[list(self.bones)] = range(len(self.bones))
        for node in self.tree.order:
            if carriers[node] < 0 <= self.tree.parents[node]:
                carriers[node] = carriers[self.tree.parents[node]]
        return carriers


def read_rig(document: Document) -> Rig:
    """The document's largest armature, with the bones that Blender would give it."""
    nodes = document.json.get("nodes", [])
    tree = read_tree(nodes)
    humanoid = humanoid_nodes(document.json)
    members = _skinned_bones(document.json, tree) or _unskinned_bones(document.json, tree, humanoid)
    if not members:
        raise KinetiqError("It has no skeleton. Export the character with its armature and skinning.")
    check_size(1, len(members))
    bones = tuple(node for node in tree.order if node in members)
    joints = {node: joint for joint, node in enumerate(bones)}
    names = unique_names(node_name(nodes, node) for node in bones)
    rest = _bind_pose(document, tree, members)
    skeleton = Skeleton(
        names,
        tuple(joints.get(tree.parents[node], -1) for node in bones),
        tree.to_world(rest.matrices())[list(bones), :3, 3],
        {role: joints[node] for role, node in humanoid.items() if node in joints},
    )
    return Rig(document, tree, bones, skeleton, rest)


def inverse_binds(document: Document, skin: Json) -> Array:
    """(joints, 4, 4) from the space of the skin's meshes to that of each joint."""
    if "inverseBindMatrices" not in skin:
        return np.tile(np.eye(4), (len(skin["joints"]), 1, 1))
    return document.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)[: len(skin["joints"])]


def _skinned_bones(document: Json, tree: Tree) -> set[int]:
    marked: set[int] = set()
    for skin in document.get("skins", []):
        top = tree.common_ancestor([*skin["joints"], skin.get("skeleton", skin["joints"][0])])
        above = set(tree.lineage(tree.parents[top] if top in skin["joints"] else top))
        marked |= tree.with_ancestors(skin["joints"]) - above
    owners: dict[int, int] = {}
    for bone in filter(marked.__contains__, tree.order):
        owners[bone] = owners.get(tree.parents[bone], tree.parents[bone])
    armatures: dict[int, set[int]] = {}
    for bone in sorted(marked):
        armatures.setdefault(owners[bone], set()).add(bone)
    return max(armatures.values(), key=len, default=set())


def _unskinned_bones(document: Json, tree: Tree, humanoid: dict[str, int]) -> set[int]:
    """With no skin, the skeleton is the tree of nodes that are animated or have a humanoid role."""
    targets = (channel["target"] for animation in document.get("animations", []) for channel in animation["channels"])
    moving = {target["node"] for target in targets if "node" in target and target["path"] != "weights"}
    moving.update(humanoid.values())
    if not moving:
        return set()
    top = tree.common_ancestor(moving)
    tops = {top} if top >= 0 else {tree.lineage(node)[-1] for node in moving}
    for node in tree.order:
        if tree.parents[node] in tops:
            tops.add(node)
    return tops


def _bind_pose(document: Document, tree: Tree, bones: set[int]) -> Transforms:
    """The nodes' transforms, with each bone moved and turned to where it was bound. Scales stay as they are."""
    pose = read_transforms(document.json["nodes"])
    local = pose.matrices()
    world = tree.to_world(local)
    bound = _bound_matrices(document, tree, bones, world)
    world = np.concatenate([world, np.eye(4)[None]])  # the parent of top nodes
    for node in tree.order:
        world[node] = bound[node] if node in bound else world[tree.parents[node]] @ local[node]
    if moved := list(bound):
        parents = world[[tree.parents[node] for node in moved]]
        relative = decompose(inverses(parents) @ world[moved], mirror_signs(pose.scale[moved]))
        pose.translation[moved], pose.rotation[moved] = relative.translation, relative.rotation
    return pose


def _bound_matrices(document: Document, tree: Tree, bones: set[int], world: Array) -> dict[int, Array]:
    """The world matrix of each bone at binding. Where skins disagree, the one with most joints decides."""
    bound: dict[int, Array] = {}
    skins = document.json.get("skins", [])
    for index, skin in sorted(enumerate(skins), key=lambda item: -len(item[1]["joints"])):
        matrices = inverse_binds(document, skin)
        stated = {
            node: matrix for node, matrix, ok in zip(skin["joints"], matrices, _stated(matrices), strict=True) if ok
        }
        joints = [node for node in tree.order if node in bones and node in stated]
        if all(node in bound for node in joints):
            continue
        matrices = np.array([stated[node] for node in joints])
        if shared := [node for node in joints if node in bound]:
            placement = bound[shared[0]] @ stated[shared[0]]
        else:
            meshes = [at for at, node in enumerate(document.json["nodes"]) if node.get("skin") == index]
            holders = [*meshes, *reversed(tree.lineage(joints[0])[1:])]
            placement = _placement(world[joints] @ matrices, world[holders])
        bound = dict(zip(joints, placement @ np.linalg.inv(matrices), strict=True)) | bound
    return bound


def _stated(inverse_binds: Array) -> Array:
    """Some exporters fill in zeros or the identity for a joint that moves no vertex."""
    finite = np.isfinite(inverse_binds).all(axis=(1, 2))
    invertible = np.linalg.det(np.where(finite[:, None, None], inverse_binds, 0.0)) != 0
    return invertible & (inverse_binds != np.eye(4)).any(axis=(1, 2))


def _placement(votes: Array, holders: Array) -> Array:
    """From the space in which a skin was bound to the world, which glTF leaves unsaid.

    Each joint's current world matrix times its inverse bind matrix is a vote, and they agree if the nodes are in
    the bind pose. Otherwise the space is the world's or that of a node holding the mesh or the bones: the one that
    leaves the figure turned most nearly as it is posed.
    """
    size = np.median(length(votes[:, :3, :3]))
    if np.abs(votes - votes[0]).max() < _SAME_PLACEMENT * size:
        return votes[0]
    spaces = [space for space in (np.eye(4), *holders) if abs(length(space[:3, :3]).mean() / size - 1) < _SAME_SCALE]
    if not spaces:
        return votes[0]
    posed = decompose(votes).rotation
    turns = np.array([quat.angle(quat.multiply(quat.inverse(decompose(s).rotation), posed)).mean() for s in spaces])
    return spaces[int(np.argmax(turns < turns.min() + _SAME_TURN))]
