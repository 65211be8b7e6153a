"""Files to drop into the web editor, and gestures in it."""

from dataclasses import replace

import numpy as np
from support.strides import strides

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import export
from kinetiq_blender.formats.registry import Upload, load_motion
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.kinematics import rest_clip, world_positions
from kinetiq_blender.rigs.prepare import with_roles


def skating(seconds=2.5, speed=0.7):
    """A walk that slides, sinks and shakes."""
    clip = strides(seconds, speed=speed)
    shake = np.random.default_rng(1).normal(scale=0.01, size=(*clip.rotations.shape[:2], 3))
    root = clip.root * (1, 1, 1.3) - (0, 0.03, 0)
    return replace(clip, rotations=quat.multiply(clip.rotations, quat.from_rotvec(shake)), root=root)


def file_of(clip, suffix=".bvh", character=None):
    return export(clip, character, "Walk", suffix).data


def giant():
    """The mannequin, larger and stouter, with bones of other names."""
    model, scale = mannequin(), np.array([1.5, 1.5, 1.9])
    names = tuple(f"Giant{name}" for name in model.skeleton.names)
    skeleton = replace(model.skeleton, names=names, rest=model.skeleton.rest * scale)
    return Character(skeleton, replace(model.body, vertices=model.body.vertices * scale), "Giant")


def avatar_file(suffix=".glb"):
    avatar = giant()
    return file_of(rest_clip(avatar.skeleton), suffix, avatar)


def clip_in(download):
    return with_roles(load_motion(Upload(*download)).clip)


def track(clip, role):
    return world_positions(clip)[:, clip.skeleton.roles[role]]


def drag(editor, start, end):
    mouse = editor.page.mouse
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=3)
    mouse.up()
    editor.settle()


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def lane(editor, name):
    return editor.page.get_by_role("region", name="Timeline").get_by_role("group", name=name, exact=True)


def spans(editor, name):
    titles = lane(editor, name).locator(".span").evaluate_all("spans => spans.map((span) => span.title)")
    return [tuple(int(word) for word in title.split() if word.isdigit()) for title in titles]


def at_frame(editor, name, frame, frames):
    """The point of a lane, when the whole clip is in view."""
    box = lane(editor, name).locator(".lane").bounding_box()
    return box["x"] + box["width"] * (frame + 0.5) / frames, box["y"] + box["height"] / 2


def figures(editor, row):
    """Before and after, in the report."""
    editor.tab("Refine")
    return [float(text) for text in editor.page.get_by_role("row", name=row).get_by_role("cell").all_inner_texts()]
