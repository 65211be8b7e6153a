"""From takes that play together to the captioned clips of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.resample import crop

from ..generator.skeleton import FPS
from ..training.captions.labels import MOST_CAPTION_WORDS
from ..training.data.corpus import KINEMATICS, Entry
from .captions import from_kinematics
from .load import SourceTake, in_one_world, on_the_floor
from .manifest import Caption
from .quality_checks import Faults, find_faults
from .segment import cuts

# A take is broken if pops spoil more of it than this.
MOST_POPS = 0.5
# A caption belongs to a clip that it covers this much of.
COVERED = 0.5


@dataclass(frozen=True, eq=False)
class Piece:
    """`start` is its first frame in its take, and its captions' times count from there."""

    id: str
    start: int
    clip: Clip
    captions: tuple[Caption, ...]
    partners: tuple[str, ...]


def cut_up(group: Sequence[SourceTake]) -> list[tuple[SourceTake, list[Piece]]]:
    """Partners are cut alike, so a fault in one costs the others those frames too. Raises if nothing is left."""
    alone = len(group) == 1
    takes = on_the_floor(group if alone else in_one_world(group))
    faults = [find_faults(take.clip) for take in takes]
    sound = np.ones(takes[0].clip.frames, bool)
    for start, stop in (span for each in faults for spans in each.spans.values() for span in spans):
        sound[start:stop] = False
    times = (time for take in takes for caption in take.metadata.captions for time in caption[2:])
    spans = cuts([each.clip for each in faults], sound, {round(time * FPS) for time in times if time < np.inf})
    popping = max(sum(stop - start for start, stop in each.spans.get("pops", ())) for each in faults) / len(sound)
    if not spans or popping > MOST_POPS:
        found = "; ".join(filter(None, map(_cut_out, faults))) or "it is too short"
        raise KinetiqError(f"Too little of it{'' if alone else ' and its partner'} is sound: {found}.")
    results = []
    for take, found_in, before in zip(takes, faults, group, strict=True):
        pieces = [
            _piece(take, found_in.clip, span, number, [each for each in takes if each is not take])
            for number, span in enumerate(spans, 1)
        ]
        results.append((_accounted(take, found_in, spans, before.clip.frames), pieces))
    return results


def entry_of(take: SourceTake, piece: Piece) -> Entry:
    """As training would read it from a corpus."""
    own = tuple(caption.text for caption in piece.captions if caption.origin != KINEMATICS)
    seen = " ".join(caption.text for caption in piece.captions if caption.origin == KINEMATICS)
    return Entry(piece.id, "", seen, own, flags=frozenset(take.flags), partners=piece.partners, is_ingested=True)


def captions_of(clip: Clip, start: int, stated: Sequence[Caption]) -> tuple[Caption, ...]:
    """Those of a take that cover its clip from this frame on, and then what the clip's kinematics show."""
    covering = (caption for caption in stated if _covers(caption, (start, start + clip.frames)))
    own = dict.fromkeys(Caption(caption.text, caption.origin, 0.0, clip.frames / FPS) for caption in covering)
    return *own, *from_kinematics(clip, " ".join(caption.text for caption in own).lower())


def _piece(take: SourceTake, clip: Clip, span: tuple[int, int], number: int, partners: Sequence[SourceTake]) -> Piece:
    clip, others = crop(clip, *span), tuple(f"{partner.id}-{number}" for partner in partners)
    return Piece(f"{take.id}-{number}", span[0], clip, captions_of(clip, span[0], take.metadata.captions), others)


def _covers(caption: Caption, span: tuple[int, int]) -> bool:
    start, stop = span
    return min(caption.end_s * FPS, stop) - max(caption.start_s * FPS, start) > COVERED * (stop - start)


def _accounted(take: SourceTake, faults: Faults, spans: list[tuple[int, int]], frames_read: int) -> SourceTake:
    """The take with steps and notes for all that was done."""
    steps = [{"step": "bridge pops", "frames": faults.bridged}] * bool(faults.bridged)
    steps += [{"step": f"cut out {kind}", "frames": each} for kind, each in faults.spans.items()]
    steps += [{"step": "cut", "frames": spans}]
    notes = [f"Bridged pops at {_times(faults.bridged)}."] * bool(faults.bridged)
    notes += [f"Cut out {_cut_out(faults)}."] * bool(faults.spans)
    notes += ["It has no floor, so its feet will not be planted."] * bool(take.flags)
    notes += ["It was made in place, and was given its travel."] * (take.steps[-1]["step"] == "add travel")
    if take.clip.frames < frames_read - 1:
        notes.append(f"It was cut to the {take.clip.frames / FPS:.1f} s of its partner.")
    for caption in take.metadata.captions:
        if not any(_covers(caption, span) for span in spans):
            notes.append(f"The caption '{caption.text}' covers no clip, and was left out. Check its times, in seconds.")
        elif len(caption.text.split()) > MOST_CAPTION_WORDS:
            notes.append(f"The model will learn only {MOST_CAPTION_WORDS} words of '{caption.text[:40]}...'.")
    return replace(take, steps=(*take.steps, *steps), notes=tuple(notes))


def _cut_out(faults: Faults) -> str:
    return "; ".join(f"{kind} at {_times(spans)}" for kind, spans in faults.spans.items())


def _times(spans: Sequence[tuple[int, int]]) -> str:
    listed = ", ".join(f"{start / FPS:.1f} to {stop / FPS:.1f}" for start, stop in spans[:3])
    return f"{listed} s" + (f" and {len(spans) - 3} more places" if len(spans) > 3 else "")
