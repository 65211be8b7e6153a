"""The postures that steps start and end in, and the steps that keep or change one."""

from dataclasses import replace

from .terms import GAITS, VAGUE
from .types import Step

ENDS = {"sit_down": "sitting", "stand_up": "standing", "kneel": "kneeling", "crouch": "crouching"}
ENDS |= dict.fromkeys(("lie_down", "fall", "die"), "lying")
_STAYS = {"crawl": "all_fours", "sit_up": "lying"}
INTO = {
    "crouching": ("crouch", "crouches down"),
    "kneeling": ("kneel", "kneels down"),
    "sitting": ("sit_down", "sits down on a chair"),
    "sitting_on_floor": ("sit_down", "sits down on the floor"),
    "all_fours": ("kneel", "gets down on all fours"),
    "lying": ("lie_down", "lies down on the floor"),
}
_OUT_OF = {"sitting": "stands up from a chair", "crouching": "stands up from a crouch"}
_OUT_OF |= {"kneeling": "stands up from a low position", "standing": "straightens up"}
IDLES = {
    "standing": "stands still",
    "crouching": "stays crouched",
    "kneeling": "stays kneeling",
    "sitting": "remains seated",
    "sitting_on_floor": "sits on the floor",
    "all_fours": "is on all fours",
    "lying": "lies still on the floor",
}


def idle(posture: str) -> Step:
    return Step(IDLES[posture], "idle", lasting=True, start_posture=posture, end_posture=posture)


def change_of_posture(start: str, end: str) -> Step:
    action, text = INTO.get(end, ("stand_up", _OUT_OF.get(start, "gets up from the floor")))
    return Step(text, action, start_posture=start, end_posture=end)


def with_postures(step: Step, posture: str, has_stance: bool) -> Step:
    start, end = step.start_posture, step.end_posture
    if step.action == "stand_up" and (posture or start) == "standing":
        return replace(step, action="idle", start_posture="standing", end_posture="standing")
    if step.action in ("fall", "die") and posture == "lying":  # the step before has brought it down
        return replace(idle("lying"), lasting=False)
    if step.action in ENDS:
        end = end or ENDS[step.action]
        if step.action == "lie_down" and start == end and not step.lasting:
            start = ""
        if step.action == "stand_up":
            start = posture or start or "sitting"
            return replace(step, start_posture=start, end_posture="standing" if end == start else end)
        return replace(step, start_posture=start or posture or (end if step.lasting else "standing"), end_posture=end)
    if step.action in VAGUE and not (start or end):
        return replace(step, start_posture=posture, end_posture=posture) if posture != "standing" else step
    keeps = step.action in ("idle", "stop", "turn") or (has_stance and posture == "crouching")
    usual = _STAYS.get(step.action, posture if keeps and posture else "standing")
    if step.action in (*GAITS, "idle"):
        start = end = start or end or usual
    start = start or usual
    return replace(step, start_posture=start, end_posture=end or (usual if start == "airborne" else start))
