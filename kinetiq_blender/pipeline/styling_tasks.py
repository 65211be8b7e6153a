"""The long work behind Restyle and Train Style. It may run in a child process, so it imports nothing of Blender's."""

from collections.abc import Sequence

from ..formats.exporting import export
from ..jobs.worker import report
from ..motion.clip import Clip
from ..motion.resample import crop
from ..motion.surface import Body
from ..refine.run import RefineReport
from ..refine.settings import RefineSettings
from ..rigs.prepare import has_calibration_frame
from ..rigs.t_pose import Adjustments
from .restyle import Restyling, restyled, shown_to_model


def restyled_and_measured(
    restyling: Restyling,
    takes: Sequence[Clip],
    body: Body | None,
    adjustments: Adjustments,
    spread_twist: bool,
    settings: RefineSettings,
) -> tuple[Clip, RefineReport]:
    clip, findings = restyled(restyling, takes, body, adjustments, spread_twist, settings, report)
    assert findings
    _ = findings.before.artefacts, findings.after.artefacts  # measured when first read, which must not be in Blender
    return clip, findings


def example_file(clip: Clip, body: Body | None, adjustments: Adjustments, name: str) -> bytes:
    """An action as a GLB to learn from. It is on a plain figure, so the trainer needs no bone map."""
    clip = crop(clip, 1, clip.frames) if has_calibration_frame(clip) else clip
    return export(shown_to_model(clip, body, adjustments)[0], None, name, ".glb").data
