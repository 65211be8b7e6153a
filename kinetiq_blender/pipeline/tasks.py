"""The long work behind the operators. It may run in a child process, so it imports nothing of Blender's."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from ..body.character import Character
from ..constraints.request import GenerationRequest
from ..edit.mirror import mirror
from ..formats.options import ReadOptions
from ..formats.reading import Reading, check_size
from ..formats.registry import load_motion
from ..jobs.worker import report
from ..motion.clip import Clip
from ..motion.resample import resample
from ..motion.surface import Body
from ..refine.metrics import is_planted
from ..refine.run import RefineReport, refine
from ..refine.settings import Footing, RefineSettings
from ..retarget.group import RetargetInput, retarget_together
from .finish import DirectionReport, finish
from .quality import Quality, assess
from .run import RetargetReport, retarget


def read(path: Path, options: ReadOptions) -> Reading:
    """Without the file's own document, which a character of some formats carries for writing back."""
    reading = load_motion(path, options)
    plain = Character(**{field.name: getattr(reading.character, field.name) for field in fields(Character)})
    return replace(reading, character=plain)


def at_rate(clip: Clip, fps: float) -> Clip:
    """Blender keeps its rate in single precision, and a file rounds it, so 29.97 is not quite itself."""
    check_size(round(clip.seconds * fps), len(clip.skeleton))
    is_same = abs(clip.seconds * fps - (clip.frames - 1)) < 0.5
    return replace(clip, fps=fps) if is_same else resample(clip, fps)


def mirrored(clip: Clip, body: Body | None) -> tuple[Clip, bool]:
    """The mirror image, and whether its feet have come loose."""
    image = mirror(clip)
    return image, not is_planted(image, body) and is_planted(clip, body)


def retargeted(cast: Sequence[RetargetInput]) -> list[tuple[Clip, RetargetReport]]:
    if len(cast) == 1:
        (one,) = cast
        results = [retarget(one.clip, one.skeleton, one.body, one.settings, one.source_body, report)]
    else:
        results = retarget_together(cast, report)
    for _, each in results:
        _measure(each.refinement)
    return results


def refined(clip: Clip, body: Body | None, settings: RefineSettings, has_floor: bool) -> tuple[Clip, RefineReport]:
    """`has_floor` if the animator named one."""
    result, findings = refine(clip, body, settings, report)
    if findings.before.footing is Footing.NONE and settings.footing is None and has_floor:
        # Whoever names a floor means the character to stand on it.
        result, findings = refine(clip, body, replace(settings, footing=Footing.FLOOR), report)
    _measure(findings)
    return result, findings


def finished(
    direction: GenerationRequest, takes: Sequence[Clip], spread_twist: bool, skeleton_only: bool, keep_contacts: float
) -> list[tuple[Clip, DirectionReport]]:
    results: list[tuple[Clip, DirectionReport]] = []
    for take in takes:
        clip, findings = finish(
            direction,
            take,
            spread_twist=spread_twist,
            skeleton_only=skeleton_only,
            keep_contacts=keep_contacts,
            progress=lambda share: report((len(results) + share) / len(takes)),
        )
        _measure(findings.refinement)
        results.append((clip, findings))
    return results


def assessed(clip: Clip, body: Body | None, settings: RefineSettings) -> Quality:
    quality = assess(clip, body, settings)
    _ = quality.artefacts
    return quality


def _measure(findings: RefineReport | None) -> None:
    """Quality is measured when first read, which must not be while Blender waits."""
    if findings:
        _ = findings.before.artefacts, findings.after.artefacts
