"""The salsa pair on two characters at once: hands that meet in the source should meet on the targets."""

from collections.abc import Sequence
from itertools import product

from kinetiq_blender.body.character import Character
from kinetiq_blender.body.parts import HANDS
from kinetiq_blender.formats.options import ReadOptions
from kinetiq_blender.formats.registry import load_motion
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import crop, resample
from kinetiq_blender.pipeline.actor import Actor, Target
from kinetiq_blender.pipeline.run import process
from kinetiq_blender.pipeline.settings import PipelineSettings
from kinetiq_blender.rigs.prepare import prepare_source

from .cases import FPS, SAMPLES, Source
from .touching import FRAME_STEP, Contact, Skin, are_within

DANCERS = ("60_10_daz.bvh", "61_10_daz.bvh")
CAPTURE_FPS = 60  # the files say 120
FIRST, FRAMES = 240, 240  # until then they dance apart
COUPLES = (("AnimationLibrary", "sintel"), ("obese", "crimsom"), ("longarms", "bunny"))


def dancers() -> list[Source]:
    clips = (load_motion(SAMPLES / "motions" / "mocap" / name, ReadOptions(fps=CAPTURE_FPS)).clip for name in DANCERS)
    return [Source(crop(resample(prepare_source(clip)[0], FPS), FIRST, FIRST + FRAMES)) for clip in clips]


def held_hands(clips: Sequence[Clip], skins: Sequence[Skin]) -> set[Contact]:
    """Each frame and hand of the first with a hand of the second that it touches, at the mean of their sizes."""
    frames, touching = range(0, clips[0].frames, FRAME_STEP), sum(skin.touching_m for skin in skins) / len(skins)
    found, posed = set(), (skin.on(clip, frames) for skin, clip in zip(skins, clips, strict=True))
    for frame, one, other in zip(frames, *posed, strict=True):
        pairs = product(HANDS, HANDS)
        found |= {Contact(frame, a, b) for a, b in pairs if are_within(one.part(a), other.part(b), touching)}
    return found


def hands_kept(sources: Sequence[Source], couple: Sequence[Character]) -> tuple[int, int, int]:
    """How often hands meet in the source, and how many of those times they do skeleton-only, and mesh-aware."""
    wanted = held_hands([source.clip for source in sources], [source.skin() for source in sources])
    skins = [Skin(each.skeleton, each.body) for each in couple if each.body]

    def count(settings: PipelineSettings) -> int:
        cast = zip(sources, couple, strict=True)
        results = process([Actor(s.clip, s.body, Target(c.skeleton, c.body)) for s, c in cast], settings)
        return len(wanted & held_hands([clip for clip, _ in results], skins))

    return len(wanted), count(PipelineSettings(skeleton_only=True)), count(PipelineSettings())
