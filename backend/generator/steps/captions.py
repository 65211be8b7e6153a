"""What the model is told for a step: the user's own words first, and then also a wording that it was trained on."""

import re
from collections.abc import Sequence

from kinetiq_blender.plan.postures import change_of_posture, idle
from kinetiq_blender.plan.terms import GAITS
from kinetiq_blender.plan.timing import turn_degrees
from kinetiq_blender.plan.types import Step
from kinetiq_blender.rigs.roles import SIDES

from .poses import named_side

SUBJECT = "a person"
# With no side named, with the blank {side}, and with both.
_PLAIN: dict[str, tuple[str, ...]] = {
    "jump": ("jumps", "hops on their {side} foot"),
    "land": ("jumps up",),
    "jumping_jack": ("does jumping jacks",),
    "flip": ("does a backflip",),
    "cartwheel": ("does a cartwheel",),
    "roll": ("does a forward roll",),
    "handstand": ("does a handstand",),
    "dance": ("dances",),
    "squat": ("does a deep squat",),
    "lunge": ("does lunges", "does lunges with the {side} leg"),
    "bend": ("bends over and straightens up",),
    "bow": ("bows",),
    "balance": ("stands on one leg", "lifts their {other} leg"),
    "lift_leg": ("lifts their right knee", "lifts their {side} leg"),
    "push_up": ("does push-ups",),
    "sit_up": ("does sit-ups",),
    "fall": ("falls down",),
    "die": ("collapses to the ground",),
    "hit": ("is hit and staggers",),
    "stumble": ("stumbles",),
    "dodge": ("dodges an attack",),
    "block": ("blocks an attack", "blocks with their {side} arm"),
    "punch": ("punches", "punches forward with their {side} hand", "punches with both hands"),
    "stab": ("punches", "punches forward with their {side} hand"),
    "kick": ("kicks", "kicks with their {side} leg"),
    "swing": ("swings a sword",),
    "throw": ("throws a ball", "throws a ball with their {side} hand"),
    "pick_up": ("picks something up from the floor", "picks up something from the floor with their {side} hand"),
    "put_down": ("bends down and puts something on the floor",),
    "reach": (
        "reaches forward with their right hand",
        "reaches forward with their {side} hand",
        "reaches forward with both hands",
    ),
    "drink": ("drinks",),
    "wave": ("waves", "waves with their {side} hand", "waves with both hands"),
    "clap": ("claps",),
    "point": ("points forward", "points forward with their {side} hand"),
    "raise_arm": ("raises one hand", "raises their {side} arm", "raises both arms"),
    "lower_arm": ("stands still",),
    "look": ("looks around",),
    "stairs_up": ("walks up stairs",),
    "climb": ("climbs a ladder",),
}


# These have one form, which other words only blur.
_SET_FORMS = ("jumping_jack", "cartwheel", "push_up", "sit_up", "handstand")
_STANDING = re.compile(
    r"((start|begin|end|return|back|from|in|to|an?|the|is|just)\w* )*stand\w*( (still|up|position|straight|there))*"
)
_LOW_GAITS = {"crouching": " in a crouch", "all_fours": " on hands and knees", "lying": " on their belly"}


def captions(step: Step, others: Sequence[Step] = ()) -> list[str]:
    """For one draw after another."""
    own = " and ".join(each.text for each in (step, *others))
    plain = " and ".join(filter(None, map(_plain, (step, *others))))
    wordings = [own, f"{plain}, {own}", own, plain, f"{plain}, {own}", plain] if plain and plain != own else [own]
    first = len(wordings) - 1 if only_stands(step) and not others else step.action in _SET_FORMS and len(wordings) > 1
    return [f"{SUBJECT} {each}" for each in wordings[first:]]


def only_stands(step: Step) -> bool:
    """Its words say no more than that, and the model would take "starts" or "returns" for something to do."""
    return step.action == "idle" and step.end_posture == "standing" and bool(_STANDING.fullmatch(step.text.lower()))


def _plain(step: Step) -> str:
    way = _way(step.direction_deg)
    if step.action in ("idle", "stop") or (step.action in ("sit_down", "kneel", "crouch", "lie_down") and step.lasting):
        return idle(step.end_posture).text if step.end_posture not in ("", "airborne") else ""
    if step.action in ("sit_down", "stand_up", "kneel", "crouch", "lie_down"):
        return change_of_posture(step.start_posture, step.end_posture).text
    if step.action == "turn":
        return "spins around" if turn_degrees(step) > 270 else "turns around" if turn_degrees(step) > 135 else "turns"
    if step.action in GAITS and step.action not in _PLAIN:
        verb = {"run": "runs", "skip": "skips", "crawl": "crawls", "swim": "swims"}.get(step.action, "walks")
        crouched = _LOW_GAITS.get(step.end_posture, "")
        return f"{verb} {way or 'forward'}{crouched}"
    if step.action not in _PLAIN:
        return ""
    if step.action == "dodge" and "duck" in step.text.lower():
        return "ducks down"
    side, wordings = named_side(step), _PLAIN[step.action]
    wording = wordings[1 if side in SIDES and wordings[1:] else 2 if side == "both" and wordings[2:] else 0]
    wording = wording.format(side=side, other=SIDES[side == "left"])
    if step.action in ("jump", "fall", "dodge", "stumble") and side not in SIDES:
        wording += f" {way or 'up' * (step.action == 'jump')}".rstrip()
    return wording + " repeatedly" * (step.lasting or (step.count or 1) > 1)


def _way(degrees: float | None) -> str:
    if degrees is None:
        return ""
    return ("forward", "sideways to the left", "backwards", "sideways to the right")[round(degrees / 90.1) % 4]
