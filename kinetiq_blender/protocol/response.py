"""MMCP's answer: a glTF document with one animation for each take.

Its nodes have no axes of their own, so a channel holds a Clip's values just as they are.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..constraints.spans import Event, Span, spans_of, with_spans
from ..constraints.types import FARTHEST_M
from ..formats.gltf.animation import Channel, add_animation, read_channels
from ..formats.gltf.document import Document, parse
from ..formats.reading import check_size
from ..motion import quat
from ..motion.arrays import length
from ..motion.clip import Clip
from ..motion.skeleton import Skeleton
from ..plan.serialize import from_json, step_from_json, step_to_json
from ..plan.types import Plan
from .messages import PLANS, SPANS, VERSION, Json, quoted, skeleton_from_json, understood

EXTENSION = "MMCP_motion"
MISSED = "constraint_missed"
MAX_NOTES, MAX_NOTE_LENGTH = 20, 1500


class Takes(list[Clip]):
    """`warnings` are what the backend says about the request, such as that a prompt is unlike any that it knows.

    `plans` are those that it followed, if it has plans.
    """

    def __init__(self, clips: Iterable[Clip], warnings: Iterable[str] = (), plans: Iterable[Plan] = ()) -> None:
        super().__init__(clips)
        self.warnings, self.plans = tuple(warnings), tuple(plans)


def write_response(takes: Sequence[Clip], model: str) -> Json:
    """The takes share a skeleton, which has one root, and a rate."""
    skeleton, document = takes[0].skeleton, Document()
    for name, offset, children in zip(skeleton.names, skeleton.offsets.tolist(), skeleton.children, strict=True):
        node = {"name": name, "translation": offset, "rotation": quat.identity().tolist()}
        document.add("nodes", node | ({"children": list(children)} if children else {}))
    document.add("skins", {"joints": list(range(len(skeleton)))})
    document.json["scene"] = document.add("scenes", {"nodes": [0]})
    samples = []
    for index, clip in enumerate(takes):
        name = f"sample_{index}"
        add_animation(document, name, _channels(clip))
        roles = clip.skeleton.roles
        contacts = {
            skeleton.names[roles[role]]: flags.tolist() for role, flags in clip.contacts.items() if role in roles
        }
        samples.append({"name": name, "num_frames": clip.frames, "chunk_boundaries": [], "foot_contacts": contacts})
        if spans := spans_of(clip):
            samples[-1][SPANS] = [span._asdict() | {"step": step_to_json(span.step)} for span in spans]
    document.json["extensionsUsed"] = [EXTENSION]
    document.json["extensions"] = {
        EXTENSION: {"version": VERSION, "model": model, "fps": takes[0].fps, "samples": samples}
    }
    return document.to_json()


def read_response(data: bytes) -> Takes:
    """From JSON or GLB. Contacts are kept where joints are named after roles; refinement finds the others anew."""
    with understood("motion"):
        document = parse(data)
        extension = document.json["extensions"][EXTENSION]
        skeleton = _skeleton(document.json["nodes"])
        samples = extension["samples"]
        if not samples:
            raise ValueError("it has no takes")
        check_size(sum(abs(sample["num_frames"]) for sample in samples), len(skeleton))
        clips = (
            _clip(skeleton, float(extension["fps"]), sample, read_channels(document, index))
            for index, sample in enumerate(samples)
        )
        return Takes(clips, _warnings(extension.get("notes")), map(from_json, extension.get(PLANS, ())))


def read_plans(data: str | bytes, count: int) -> tuple[Plan, ...]:
    """The answer to a request for so many prompts' plans."""
    with understood("plan"):
        plans = tuple(map(from_json, json.loads(data)["plans"]))
        if len(plans) != count:
            raise ValueError(f"there are {len(plans)}, not {count}")
        return plans


def _warnings(notes: object) -> list[str]:
    """A miss is left out: it is of the raw take, and the host finds those of the finished one."""
    wanted = (each for each in notes if isinstance(each, dict)) if isinstance(notes, list) else ()
    messages = (note.get("message") for note in wanted if note.get("code") != MISSED)
    return [quoted(text, MAX_NOTE_LENGTH) for text in messages if isinstance(text, str)][:MAX_NOTES]


def _channels(clip: Clip) -> Iterator[Channel]:
    times, rotations = np.arange(clip.frames) / clip.fps, quat.unroll(clip.rotations)
    yield Channel(0, "translation", times, clip.root)
    for joint, offset in enumerate(clip.skeleton.offsets):
        yield Channel(joint, "rotation", times, rotations[:, joint])
        if joint and clip.translations is not None and clip.translations[:, joint].any():
            yield Channel(joint, "translation", times, offset + clip.translations[:, joint])


def _skeleton(nodes: list[Json]) -> Skeleton:
    parents = {child: node["name"] for node in nodes for child in node.get("children", ())}
    joints = [
        {"name": node["name"], "parent": parents.get(index), "rest_translation": node.get("translation", (0, 0, 0))}
        for index, node in enumerate(nodes)
    ]
    return skeleton_from_json({"joints": joints})


def _clip(skeleton: Skeleton, fps: float, sample: Json, channels: list[Channel]) -> Clip:
    frames = sample["num_frames"]
    if not channels or not fps > 0:
        raise ValueError("it has no keys, or no frame rate")
    values = {
        "rotation": quat.identity(frames, len(skeleton)),
        "translation": np.tile(skeleton.offsets, (frames, 1, 1)),
    }
    for channel in channels:
        if channel.path in values:
            values[channel.path][:, channel.node] = channel.sample(np.arange(frames) / fps)
    if not (length(values["rotation"]) > 0.5).all() or not (np.abs(values["translation"]) <= FARTHEST_M).all():
        raise ValueError("its keys are not poses")
    translations = values["translation"] - skeleton.offsets
    translations[:, 0] = 0.0
    flags = sample.get("foot_contacts") or {}
    contacts = {role: flags[role] for role in skeleton.roles if len(flags.get(role, ())) == frames}
    root = values["translation"][:, 0]
    clip = Clip(skeleton, fps, values["rotation"], root, translations if translations.any() else None, contacts)
    spans = sample.get(SPANS, ())
    check_size(frames * len(spans), 1)
    return with_spans(clip, map(_span, spans))


def _span(stored: Json) -> Span:
    events = tuple(Event(int(frame), side) for frame, side in stored["events"])
    return Span(step_from_json(stored["step"]), int(stored["start"]), int(stored["stop"]), events)
