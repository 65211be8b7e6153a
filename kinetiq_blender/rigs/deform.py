"""The body within a control rig that is named as Rigify names it."""

from collections.abc import Sequence

DEFORM, ORIGINAL = "DEF-", "ORG-"


def deform_parents(names: Sequence[str], parents: Sequence[int], of: Sequence[int] | None = None) -> dict[int, int]:
    """For each deform bone, or each `of` some others, the deform bone that carried it in the metarig, or -1.

    Rigify hangs a deform chain from the original bone that its parent was made from.
    """
    deform = {name.removeprefix(DEFORM): bone for bone, name in enumerate(names) if name.startswith(DEFORM)}

    def carrier(bone: int) -> int:
        above = bone
        while (above := int(parents[above])) >= 0:
            if names[above].startswith(DEFORM):
                return above
            if names[above].startswith(ORIGINAL) and deform.get(names[above].removeprefix(ORIGINAL), bone) != bone:
                return deform[names[above].removeprefix(ORIGINAL)]
        return -1

    return {bone: carrier(bone) for bone in (deform.values() if of is None else of)}
