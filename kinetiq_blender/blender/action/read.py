"""An armature's animation as a clip."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.steps import Steps, sliced
from ...motion.arrays import Array
from ...motion.clip import MAX_JOINT_FRAMES, Clip
from ...motion.curves import Curves, time_curve
from ..metadata import refinement
from ..rig.armature import check_readable
from ..rig.controls import Follow, limb_of
from ..rig.read import Rig, read_rig
from ..scene.floor import find_floor, has_surface_at, world_to_engine
from ..scene.temp_scene import Samples, TempScene, temporary_scene
from ..scene.timeline import scene_fps
from .channels import bone_path
from .fcurves import FCurves
from .flatten import Flattened, StackRecorder, stack_checksum
from .nla import playback, unmuted_curves
from .of_rig import transform_paths
from .scale_keys import with_keyed_scale
from .shape_keys import ShapeRecorder, keyed_meshes


@dataclass(frozen=True, eq=False)
class SampledAction:
    """A clip, and all that is needed to write a changed one back. It holds no reference to Blender's data.

    Frame 0 of the clip is the scene's `first_frame`. `to_engine` (4, 4) takes Blender's world to the clip's space,
    where the floor on which the character stands is y = 0. Travel keyed on the object is part of the clip.
    `checksum` is of the action's keys as they were read, and `paths` are the properties that they key. `source` names
    the clip's time curve. An NLA stack is `flattened`, and has the name of its longest action.
    """

    rig: Rig
    clip: Clip
    action_name: str
    first_frame: int
    to_engine: Array
    samples: Samples
    checksum: str
    source: str
    paths: frozenset[str]
    flattened: Flattened | None

    @property
    def frames(self) -> Array:
        return self.first_frame + np.arange(self.clip.frames)

    def active_frames(self, armature: bpy.types.Object) -> Array:
        """The `frames` in the time of the active action, which in Tweak Mode is that of its strip."""
        if not self.flattened:
            return self.frames
        to_action = partial(armature.animation_data.nla_tweak_strip_time_to_scene, invert=True)
        return np.rint([to_action(frame) for frame in self.frames.tolist()]).astype(int)

    def joints_of(self, bone_names: Iterable[str]) -> tuple[str, ...]:
        """The joints of the clip that some bones are or move. An IK control stands for its whole limb."""
        rig, skeleton = self.rig, self.rig.skeleton
        bones = {rig.bones.index[name] for name in bone_names}
        joints = {joint for joint, bone in enumerate(rig.joints) if bone in bones}
        for control in rig.controls:
            if control.bone in bones:
                limb = limb_of(skeleton, control.joint) or []
                is_loose = not set(rig.bones.ancestors(control.bone)) & {
                    c.bone for c in rig.controls if c.joint in limb
                }
                is_ik = control.follow is not Follow.JOINT or (limb[-1:] == [control.joint] and is_loose)
                joints.update(limb if is_ik and limb else [control.joint])
        return tuple(skeleton.names[joint] for joint in sorted(joints))


class Watcher(Protocol):
    """It joins the scene in which frames are played, and is then called with the depsgraph on each."""

    def join(self, temp: TempScene) -> None: ...
    def __call__(self, graph: bpy.types.Depsgraph) -> None: ...


class Played(NamedTuple):
    """What an armature played, the morph curves of its shape keys, and its NLA stack's keys if these were asked for."""

    samples: Samples
    morphs: Curves
    flattened: Flattened | None


@sliced
def sample_action(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    action: bpy.types.Action | None = None,
    like: SampledAction | None = None,
) -> Steps[SampledAction]:
    """What the armature plays, NLA included, or else one action alone.

    With `like`, it is on that one's rig and floor, to be mixed with it.
    """
    check_readable(context, armature)
    stack = None if action else playback(armature)
    if stack and stack.is_layered:
        curves, name, checksum = None, stack.name, stack_checksum(armature)
        frames, keyed = whole_frames(armature, stack.first, stack.last), unmuted_curves(armature)
    else:
        curves = FCurves.of(action, armature) if action else FCurves.used_by(armature.animation_data)
        if not curves or not curves.all():
            lack = f"The action '{curves.action.name}' has no keys for" if curves else "There is no action on"
            raise KinetiqError(f"{lack} '{armature.name}'. Generate a motion, or choose one in the Action editor.")
        name, checksum = curves.action.name, refinement.checksum(curves.action, armature)
        frames, keyed = whole_frames(armature, *curves.action.frame_range), [curves]
    paths = frozenset(path for each in keyed for path in each.by_path())
    yield None
    rig = like.rig if like else (yield from read_rig.sliced(context, armature))
    at_rest = like.paths & transform_paths(armature) if like else set()
    at_rest -= {f"{bone_path(rig.skeleton.names[0])}.scale"} if rig.root_scale != 1 else set()
    samples, morphs, flattened = yield from record(
        context.scene, armature, rig, frames, curves, at_rest, flatten=not curves
    )
    if like:
        to_engine = like.to_engine
    else:
        floor = find_floor(rig, samples, partial(has_surface_at, context, armature))
        to_engine = world_to_engine(np.array(armature.matrix_world), floor)
    yield None
    clip = yield from clip_of(rig, samples, to_engine, scene_fps(context.scene))
    source = f"{like.source}+" if like else "action"
    clip = replace(clip, curves={**clip.curves, **morphs, **time_curve(source, np.array(frames))})
    return SampledAction(rig, clip, name, frames[0], to_engine, samples, checksum, source, paths, flattened)


def clip_of(rig: Rig, samples: Samples, to_engine: Array, fps: float) -> Steps[Clip]:
    placements = to_engine @ samples.worlds
    clip = yield from rig.to_long_clip(samples.poses, placements, fps)
    return (yield from with_keyed_scale(rig, clip, samples, placements))


def record(
    scene: bpy.types.Scene,
    armature: bpy.types.Object,
    rig: Rig,
    frames: Sequence[int],
    curves: FCurves | None = None,
    at_rest: Collection[str] = (),
    flatten: bool = False,
    with_drivers: bool = False,
    also: Watcher | None = None,
) -> Steps[Played]:
    """What the armature does on screen, or with these curves alone. Raises unless it is all numbers.

    `at_rest` is as for `TempScene.give`, and `with_drivers` as for `ShapeRecorder`.
    """
    rig.check_names(armature)
    with temporary_scene(scene) as temp:
        copy, meshes = temp.add(armature), keyed_meshes(scene, armature)
        shapes = ShapeRecorder(temp, meshes, armature, copy, curves and curves.action, with_drivers)
        layers = StackRecorder(copy, stack, frames) if flatten and (stack := playback(copy)) else None
        if also:
            also.join(temp)
        if curves:
            yield from temp.give(copy, curves, at_rest)
        samples = yield from temp.playing(copy, frames, watchers=[each for each in (shapes, layers, also) if each])
        yield None
        check_numbers(armature, rig, samples, frames)
        yield None
        return Played(samples, shapes.result(), layers.result() if layers else None)


def whole_frames(armature: bpy.types.Object, first: float, last: float) -> range:
    frames, most = range(round(first), round(last) + 1), MAX_JOINT_FRAMES // max(1, len(armature.pose.bones))
    if len(frames) > most:
        raise KinetiqError(
            f"The animation of '{armature.name}' has {len(frames):,} frames, and the limit for its bones is {most:,}. "
            "Give its action a shorter Manual Frame Range."
        )
    return frames


def check_numbers(armature: bpy.types.Object, rig: Rig, samples: Samples, frames: Sequence[int]) -> None:
    sound_worlds = np.isfinite(samples.worlds).all(axis=(1, 2))
    broken = np.argwhere(~(sound_worlds[:, None] & np.isfinite(samples.poses).all(axis=(2, 3))))
    if len(broken):
        frame, bone = broken[0]
        part = f"Bone '{rig.bones.names[bone]}'" if sound_worlds[frame] else "The object"
        raise KinetiqError(
            f"{part} of '{armature.name}' has a transform that is not a number at frame {frames[frame]}. "
            "Repair or delete that key and try again."
        )
