"""What loops and blends ask of refinement."""

from dataclasses import replace

from ..motion.clip import Clip
from ..motion.surface import Body
from ..pipeline.quality import Quality, detect_contacts


def with_contacts(clip: Clip, body: Body | None) -> Clip:
    """Contacts are found before an edit, while the feet do not slide yet."""
    return clip if clip.contacts else replace(clip, contacts=detect_contacts(clip, body))


def is_planted(quality: Quality) -> bool:
    return not any(quality[name].shows for name in ("slide", "sinking", "floating"))
