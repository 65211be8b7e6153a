"""What the viewport and the timeline draw."""

import numpy as np

from kinetiq_blender.formats.gltf.building import with_clothes_on_body
from kinetiq_blender.formats.gltf.writer import rig_of
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import Pose, world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.motion.signals import runs
from kinetiq_blender.pipeline.stages import root_motion
from kinetiq_blender.refine.metrics import detect_contacts
from kinetiq_blender.rigs.placement import ground_track
from kinetiq_blender.rigs.stance import leg_length, rest_heading

from . import sources, steps
from .host import Json
from .memo import key_of
from .settings import settings_of
from .timing import FRAMED

_SLOW_PASS = "penetration"


def model(cast: Json, source: Json | None = None) -> Json:
    """A character to draw: its joints, and if it has a surface, a GLB with each joint's node and resting matrix."""
    character = sources.character(sources.settled(cast, source) if source else cast)
    skeleton = character.skeleton
    joints: Json = {"parents": skeleton.parents, "roles": skeleton.roles, "rest": _flat(skeleton.rest)}
    joints |= {"heading": float(rest_heading(skeleton)), "legLength": float(leg_length(skeleton))}
    if character.body is None:
        return joints | {"height": float(np.ptp(skeleton.rest[:, 1]))}
    rig = rig_of(character)
    matrices = rig.tree.to_world(rig.rest.matrices())[list(rig.bones)].swapaxes(1, 2)
    surface = {"glb": with_clothes_on_body(rig).to_glb(), "nodes": rig.bones, "matrices": _flat(matrices)}
    return joints | {"height": float(np.ptp(character.body.vertices[:, 1])), "surface": surface}


def view(recipe: Json, hurry: bool) -> Json:
    """In a `hurry`, the mesh-aware work is left out unless it is done already, and the view says that it is a draft."""
    recipe = steps.on_its_frames(recipe)
    draft = hurry and not _is_quick(recipe)
    if draft:
        recipe = _without_slow_pass(recipe)
    raw, pinned, result = (steps.after(stage, recipe) for stage in ("transfer", "pins", "root_motion"))
    settings, overlap = settings_of(recipe), steps.start(recipe).overlap
    ground, (ghost,) = settings.refine.ground, root_motion([raw], settings, None) if settings.root_motion else [raw]
    first, pose = first_frame(recipe), world_pose(result.clip)
    if first and recipe["travel"] != "in place":
        # A cycle starts where its clip does. Shown where it was cut from, it stays beside the raw motion.
        pose.positions[:] += _ground_point(pinned.clip, first) - _ground_point(result.clip, 0)
    contacts = pinned.clip.contacts or detect_contacts(pinned.clip, pinned.body)
    shifts = (
        world_positions(pinned.clip) - world_positions(steps.after("twist", recipe).clip) if recipe["pins"] else None
    )
    if loop := result.loop:  # one that was found stays where it is from now on
        recipe = recipe | {"loop": {**recipe["loop"], "range": recipe["loop"].get("range") or [loop.first, loop.last]}}
    return {
        "draft": draft,
        "edits": {name: recipe[name] for name in FRAMED if recipe.get(name) is not None},
        "character": key_of(sources.settled(recipe["cast"], recipe["source"])),
        "fps": float(raw.clip.fps),
        "frames": raw.clip.frames,
        "result": _poses(pose, first),
        "raw": _poses(world_pose(ghost.clip), 0),
        "contacts": {role: [(int(a), int(b) - 1) for a, b in runs(flags)] for role, flags in contacts.items()},
        "pinShifts": None if shifts is None else _flat(shifts),
        "loop": loop and {"range": (loop.first, loop.last), "seamMetres": loop.seam_m},
        "overlap": overlap and [int(frame) for frame in overlap],
        "notes": list(dict.fromkeys((*result.notes, *(miss.describe() for miss in result.misses)))),
        "ground": None if ground.vertices is None else _flat(ground.vertices[ground.triangles]),
    }


def first_frame(recipe: Json) -> int:
    """The frame of the raw motion on which the result begins."""
    loop = steps.after("loop", recipe).loop
    return loop.first if loop and recipe["loop"]["closed"] else 0


def _is_quick(recipe: Json) -> bool:
    if steps.is_known(_SLOW_PASS, recipe) or recipe["source"]["kind"] == "blend":
        return True
    has_surface = steps.start(recipe).character.body is not None
    return not has_surface or _SLOW_PASS in recipe["refine"]["off"]


def _without_slow_pass(recipe: Json) -> Json:
    return recipe | {"refine": recipe["refine"] | {"off": sorted([*recipe["refine"]["off"], _SLOW_PASS])}}


def _ground_point(clip: Clip, frame: int) -> Array:
    return ground_track(clip.skeleton, world_pose(crop(clip, frame, frame + 1)))[0][0]


def _poses(pose: Pose, first: int) -> Json:
    last = first + len(pose.positions) - 1
    return {"first": first, "last": last, "rotations": _flat(pose.rotations), "positions": _flat(pose.positions)}


def _flat(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32).ravel()
