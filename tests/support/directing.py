"""A walk to read constraints off, and a different walk that stands in for the model's take."""

from dataclasses import replace

import numpy as np
from kinetiq_backend.generator.request import Request
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from support.strides import strides

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.constraints.types import JointTarget
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.kinematics import world_pose, world_positions
from kinetiq_blender.motion.resample import crop
from kinetiq_blender.pipeline.run import retarget
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.rigs.placement import placement


def wanted_walk(skeleton, body=None, fps=30.0, start=(4.0, -3.0, 2.0), seconds=3.0):
    """The walk, and a request of its length that starts where it does."""
    source = strides(seconds, turn_rate=0.15, fps=fps)
    walk = retarget(source, skeleton, body, PipelineSettings(start=start))[0]
    prompts = (Prompt("a person walks forward", walk.frames),)
    return walk, GenerationRequest(walk.skeleton, fps, prompts, start=placement(walk), body=body)


def other_take(generation):
    """Slower, straight, and with less swing of the arms."""
    frames = sum(segment.frames for segment in Request.of(generation).segments)
    return crop(transfer(strides(frames / FPS + 1, cycle_s=1.15, speed=0.6, arms=0.15), SKELETON), 0, frames)


def target_on(clip, role, frames, **changes):
    pose, joint = world_pose(clip), clip.skeleton.roles[role]
    target = JointTarget(
        clip.skeleton.names[joint], frames, pose.positions[frames, joint], pose.rotations[frames, joint]
    )
    return replace(target, **changes)


def worst_push(clip):
    """The largest acceleration of any joint of the body, in metres a frame squared."""
    return length(np.diff(world_positions(clip)[:, list(clip.skeleton.roles.values())], 2, axis=0)).max()
