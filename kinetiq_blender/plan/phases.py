"""A plan as one stretch of time after another, with what it leaves unsaid filled in: postures, stops and stances."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .terms import ARM_POSES, GAITS, arm_track
from .timing import LASTING_S, is_open_ended, seconds, turn_degrees
from .types import Plan, Step

# What the arms or the head can do by themselves, whatever the rest of the body does.
GESTURES = (
    "wave", "clap", "point", "raise_arm", "lower_arm", "move_arm", "touch", "gesture", "drink", "look", "nod",
    "shake_head",
)  # fmt: skip
# These can be added to a gait, or done seated.
_ARM_WORK = (
    "punch", "swing", "stab", "shoot", "cast", "throw", "catch", "block", "reach", "handle", "wipe", "play", "push",
    "pull", "stretch", "put_down", "pick_up", "lean", "twist", "tap_foot",
)  # fmt: skip
# Their words may imply any posture, so none is assumed.
VAGUE = ("other", "exercise", "sport", "play", "handle", "wipe", "dance", "stretch", "swim", "push_up")
_ENDS = {"sit_down": "sitting", "stand_up": "standing", "kneel": "kneeling", "crouch": "crouching"}
_ENDS |= dict.fromkeys(("lie_down", "fall", "die"), "lying")
_STAYS = {"crawl": "all_fours", "sit_up": "lying"}
_INTO = {
    "crouching": ("crouch", "crouches down"),
    "kneeling": ("kneel", "kneels down"),
    "sitting": ("sit_down", "sits down on a chair"),
    "sitting_on_floor": ("sit_down", "sits down on the floor"),
    "all_fours": ("kneel", "gets down on all fours"),
    "lying": ("lie_down", "lies down on the floor"),
}
_OUT_OF = {"sitting": "stands up from a chair", "crouching": "stands up from a crouch"}
_OUT_OF |= {"kneeling": "stands up from a low position", "standing": "straightens up"}
_IDLES = {
    "standing": "stands still",
    "crouching": "stays crouched",
    "kneeling": "stays kneeling",
    "sitting": "remains seated",
    "sitting_on_floor": "sits on the floor",
    "all_fours": "is on all fours",
    "lying": "lies still on the floor",
}
_FIGURES = ("speed_m_s", "distance_m", "turn", "turn_deg", "path", "in_place", "start_posture", "end_posture")
# What is taken up stays in the hands through later steps, until one of them lets go.
_PROPS = (
    "aim_rifle",
    "aim_pistol",
    "aim_bow",
    "hold_rifle",
    "shield",
    "hold_tray",
    "carry",
    "carry_on_shoulder",
    "phone",
    "guard",
)
_BRIEF = ("salute", "drink", "point", "shade_eyes", "arms_down", "hands_on_knees", "hand_on_table", "hand_on_wall")
_NO_ARMS = ("look", "nod", "shake_head", "lean", "twist", "tap_foot")
_LETS_GO = ("lower_arm", "put_down", "throw", "fall", "die")
_BACK = re.compile(r"\b(back|returns?|returning)\b(?! and forth)", re.IGNORECASE)
_HOLDS = re.compile(
    r"(hold|keep)\w*( (it|them|that|the (aim|pose|position|(\w+ )?(arm|hand)s?$))\b| .*\b(there|steady|still)\b|$)",
    re.IGNORECASE,
)
_ALONG = re.compile(
    r"across the (floor|ground|room)|\balong\b|cart\b|trolley|barrow|stroller|pram|mower|^drag", re.IGNORECASE
)
_SIDEWAYS = re.compile(r"side ?(ways|step)|straf|shuffl|lateral", re.IGNORECASE)
_HOLDS_ON_TO = re.compile(r"(hold|hang|keep|cling|rest)", re.IGNORECASE)
_SLOW_GAIT = re.compile(
    r"trudg|plod|creep|sneak|tip[ -]?to|\blimp|hobbl|\bstroll|\bambl|saunter|\bwad(e|ing)|shambl|careful|cautious"
    r"|\bold\b|elderly|tired|exhaust|weary|\bsad|injur|wounded|zombie|heavy|tightrope|\bice\b",
    re.IGNORECASE,
)
_MOST_LAPS = 3
_STANCE_S, _STRIKING_S = 0.6, 0.9
_SHORTEST_TAKE_S = 2.0


@dataclass(frozen=True)
class Phase:
    """`step` moves the body, together with the `others`. The `layers` are laid over it, on the arms, trunk or head.

    A phase that is not `asked` was added to get from one step to the next, or to fill the time.
    """

    step: Step
    others: tuple[Step, ...] = ()
    layers: tuple[Step, ...] = ()
    asked: bool = True

    @property
    def seconds(self) -> float:
        own = [seconds(each) for each in (self.step, *self.others)]
        laid = [seconds(each) for each in self.layers if each.timing in ("after", "during") and not is_open_ended(each)]
        return max(own + laid) if self.is_open_ended or self.step.action == "idle" else own[0]

    @property
    def is_open_ended(self) -> bool:
        return is_open_ended(self.step)


def natural_seconds(plan: Plan) -> float:
    """The length at which nothing is hurried, and what lasts is seen for long enough."""
    found = phases(plan)
    if not found or (len(found) == 1 and found[0].is_open_ended):
        return round(max([4.0, *(each.seconds for each in found)]), 1)
    # A moment is left at the end to come to rest.
    return round(max(sum(each.seconds for each in found) + 0.4, _SHORTEST_TAKE_S), 1)


def phases(plan: Plan, posture: str = "") -> list[Phase]:
    """`posture` is the one that the body is in already. With none, the take opens in the first step's."""
    found: list[Phase] = []
    if plan.stances:
        stance = _stance(plan, posture)
        found += _changes(posture, stance.step.start_posture, ())
        found.append(replace(stance, step=replace(stance.step, lasting=not plan.sequence)))
        found[-1] = replace(found[-1], step=replace(found[-1].step, seconds=_STANCE_S)) if plan.sequence else found[-1]
        posture = stance.step.end_posture
    held, kept = [each for each in plan.stances if each.pose], list[Step]()
    groups = _joined(plan.sequence)
    for number, group in enumerate(groups):
        later = [each for following in groups[number + 1 :] for each in following]
        group = tuple(_until_lowered(_armed(each, (*held, *kept)), later) for each in group)
        kept = [each for each in kept if _is_kept(each, group)]
        phase = _phase((*_in_posture(group, posture if not found else ""), *held), posture, bool(plan.stances))
        lasting = (*kept, *(each for each in phase.layers if each.timing in ("throughout", "stance")))
        phase = replace(phase, layers=(*kept, *phase.layers))
        timings = ("after", "during") if phase.step.action in (*GAITS, "idle") else ("after",)
        kept += [each for each in group if each.pose in ARM_POSES and each.timing in timings and not each.count]
        kept += _picked_up(group[0], later)
        found += [*_changes(posture, phase.step.start_posture, lasting), phase]
        posture = "standing" if phase.step.end_posture in ("", "airborne") else phase.step.end_posture
    return _with_stops(found)


def rest_after(plan: Plan, last: Phase, posture: str) -> Phase:
    """What fills the time once every step is done, in the posture that the body is left in."""
    layers = tuple(each for each in last.layers if each.pose or each.lasting or each.timing in ("throughout", "stance"))
    stance = _stance(plan, "").step if plan.stances else None
    step = replace(stance, lasting=True) if stance and stance.end_posture == posture else idle(posture)
    return Phase(step, layers=layers, asked=False)


def idle(posture: str) -> Step:
    return Step(_IDLES[posture], "idle", lasting=True, start_posture=posture, end_posture=posture)


def change_of_posture(start: str, end: str) -> Step:
    action, text = _INTO.get(end, ("stand_up", _OUT_OF.get(start, "gets up from the floor")))
    return Step(text, action, start_posture=start, end_posture=end)


def _armed(step: Step, held: Sequence[Step]) -> Step:
    """A shot is fired with the weapon in hand."""
    weapon = next((each.pose for each in held if each.pose.startswith("aim") or each.pose == "hold_rifle"), "")
    return replace(step, pose=weapon.replace("hold", "aim")) if weapon and step.action == "shoot" else step


def _until_lowered(step: Step, later: Sequence[Step]) -> Step:
    """An arm that a later step lowers is held up until then."""
    following = next((each for each in later if _uses_arms(each) and not _are_apart(each, step)), None)
    is_lowered = following is not None and following.action == "lower_arm"
    return (
        replace(step, pose="arms_up")
        if is_lowered and step.action == "raise_arm" and not (step.pose or step.count)
        else step
    )


def _picked_up(step: Step, later: Sequence[Step]) -> list[Step]:
    """What is carried until a later step lets it go, or in both hands until the end."""
    is_both, is_let_go = step.side == "both", any(each.action in ("put_down", "throw") for each in later)
    if step.action != "pick_up" or step.pose or not later or not (is_both or is_let_go):
        return []
    pose = "carry" if is_both else "hold_object"
    return [Step("holds it", "hold", arm_track(step.side), "during", lasting=True, side=step.side, pose=pose)]


def _uses_arms(step: Step) -> bool:
    return step.pose in ARM_POSES or (step.action in (*GESTURES, *_ARM_WORK, *VAGUE) and step.action not in _NO_ARMS)


def _are_apart(one: Step, other: Step) -> bool:
    """Each has an arm of its own."""
    return {one.side, other.side} == {"left", "right"}


def _is_kept(held: Step, group: Sequence[Step]) -> bool:
    """A pose lasts through later steps that leave its arms alone, and a prop until it is let go."""
    group = [each for each in group if each.action in ("fall", "die") or not _are_apart(each, held)]
    if any(each.pose in ARM_POSES or each.action in _LETS_GO for each in group):
        return False
    if held.pose in _BRIEF:
        return all(each.action in ("idle", "hold", "look", "lift_leg") for each in group)
    return held.pose in _PROPS or not any(map(_uses_arms, group))


def _in_posture(group: tuple[Step, ...], posture: str) -> tuple[Step, ...]:
    """A prompt is read by itself, as if standing. Someone who was seated before it need not get up to wave."""
    step = group[0]
    if (
        posture
        and step.action in (*GESTURES, "hold")
        and "stand" not in step.text.lower()
        and step.start_posture == "standing"
    ):
        return (replace(step, start_posture=posture, end_posture=posture), *group[1:])
    return group


def _stance(plan: Plan, posture: str) -> Phase:
    stances = plan.stances
    named = (each.end_posture or _ENDS.get(each.action) or each.start_posture for each in stances)
    posture = next((each for each in named if each in _IDLES), posture or "standing")
    text = next((each.text for each in stances if not each.pose), _IDLES[posture])
    return Phase(replace(idle(posture), text=text), layers=tuple(each for each in stances if each.pose), asked=False)


def _changes(posture: str, wanted: str, layers: tuple[Step, ...]) -> Iterator[Phase]:
    if posture and wanted in _IDLES and posture != wanted and {posture, wanted} != {"lying", "all_fours"}:
        yield Phase(change_of_posture(posture, wanted), layers=layers, asked=False)


def _joined(groups: Sequence[tuple[Step, ...]]) -> list[tuple[Step, ...]]:
    """Without the steps that the one before has done already, and with what the next one implies."""
    joined: list[tuple[Step, ...]] = []
    for number, (step, *others) in enumerate(groups):
        before, after = joined[-1][0] if joined else None, groups[number + 1][0] if number + 1 < len(groups) else None
        if (
            before
            and step.action == "land"
            and before.start_posture != "airborne"
            and before.action in ("jump", "flip", "cartwheel", "jumping_jack")
        ):
            joined[-1] = (replace(before, end_posture=step.end_posture or before.end_posture), *joined[-1][1:])
            continue
        if before and step.action == "land" and before.end_posture == "airborne":
            joined[-1] = (replace(step, start_posture="airborne"), *others)
            continue
        if before and not others and _holds_on(step, before):
            time = step.seconds and step.seconds + _STRIKING_S
            time = time or (None if before.pose or before.action == "point" else LASTING_S + _STRIKING_S)
            joined[-1] = (replace(before, seconds=time, lasting=not time), *joined[-1][1:])
            continue
        if not before and step.action == "lower_arm" and not others:  # so they start raised
            joined.append((replace(step, action="hold", pose="arms_out", timing="throughout", seconds=_STANCE_S),))
        if _turns_back(step, [each[0] for each in joined]):
            joined.append((Step("turns around", "turn", turn="either", turn_deg=180), *others))
            step = replace(step, direction_deg=None, turn="", turn_deg=None, path="")
        step = _from_the_outset(step, [each[0] for each in joined])
        if step.action == "other" and len(groups) > 1:  # it may be no action at all, so it takes no time from those
            step = replace(step, lasting=False)
        step = _as_usual(step, is_all=len(groups) == 1 and bool(others))
        if before and step.action in ("put_down", "lower_arm") and not step.side and _uses_arms(before):
            step = replace(step, side=before.side)
        if after and after.action == "stand_up" and step.action in ("squat", "lunge") and not step.count:
            step = replace(step, end_posture=step.end_posture or "crouching")
        if before and after and step.action == "turn" and before.action == after.action in ("walk", "run"):
            step = _on_the_move(step, before)
        joined.append((step, *(_as_usual(each, is_all=False) for each in others)))
    return joined


def _as_usual(step: Step, is_all: bool) -> Step:
    """What its words commonly mean, where its figures leave that open. `is_all`: it carries the whole plan."""
    if step.action == "walk" and not (step.pace or step.speed_m_s) and _SLOW_GAIT.search(step.text):
        step = replace(step, pace=0.75)
    if step.action in GAITS and step.path == "circle" and (step.count or 9) <= _MOST_LAPS:
        return replace(step, count=None, lasting=True, turn_deg=360 * (step.count or 1))
    if step.action in ("wave", "clap") and not step.count and re.match(r"\w+ing\b", step.text):
        return replace(step, lasting=True)
    if step.action == "pick_up" and not step.side and 0 < abs(step.direction_deg or 0) < 180:
        return replace(step, side="left" if (step.direction_deg or 0) > 0 else "right")
    if step.action in ("walk", "run", "step") and not step.path and re.search("side[ -]to[ -]side", step.text):
        return replace(step, path="back_and_forth", direction_deg=step.direction_deg or 90, lasting=not step.count)
    if step.action in ("reach", "touch") and not (step.pose or step.count) and _HOLDS_ON_TO.match(step.text):
        return replace(step, action="hold", lasting=True)
    if step.action == "step" and (step.speed_m_s or step.path or is_all):
        return replace(step, lasting=True)
    if step.action == "step" and not step.count and re.search(r"\ba\b.*step\b", step.text.lower()):
        return replace(step, count=1)
    if step.action == "jump" and step.side in ("left", "right") and not step.count and "hop" in step.text.lower():
        return replace(step, lasting=True)
    if step.action in ("walk", "run") and not (step.path or step.turn or step.distance_m or step.in_place):
        if re.search("stagger|drunk", step.text.lower()):
            return replace(step, path="zigzag")
        if re.search(r"wander|meander|^(\w+ly )?\w+ (\w+ly )?(around|about)$", step.text.lower()):
            return replace(step, turn="either", turn_deg=150)
    if step.action == "idle" and step.end_posture in _INTO and step.start_posture not in ("", step.end_posture):
        return replace(step, action=_INTO[step.end_posture][0], lasting=False)
    goes_along = step.direction_deg is not None and (step.lasting or step.distance_m)
    if step.action in ("push", "pull") and (goes_along or _ALONG.search(step.text)):
        is_dragged = step.action == "pull" and step.direction_deg is None
        step = replace(step, lasting=not step.distance_m, direction_deg=180 if is_dragged else step.direction_deg)
        return replace(
            step,
            action="walk",
            track="body",
            pace=0.7,
            pose=step.pose or ("push" if step.action == "push" else "carry"),
        )
    return step


def _holds_on(step: Step, before: Step) -> bool:
    """As in "salutes, and holds the salute"."""
    is_same = (step.pose or step.action) == (before.pose or before.action) in (*ARM_POSES, "point")
    is_arms = before.pose in ARM_POSES or before.action in ("raise_arm", "point", "block", "reach")
    is_same |= is_arms and step.action in ("hold", "idle") and bool(_HOLDS.match(step.text))
    return is_same and not (step.count or step.direction_deg) and step.side in ("", "both", before.side)


def _turns_back(step: Step, earlier: Sequence[Step]) -> bool:
    """Whoever goes somewhere and "walks back" turns round first."""
    since = [each for each in earlier if each.action in GAITS or each.turn or each.turn_deg]
    has_gone = bool(since) and since[-1].action in GAITS and not (since[-1].turn_deg or since[-1].direction_deg)
    return has_gone and step.action in GAITS and not step.direction_deg and bool(_BACK.search(step.text))


def _from_the_outset(step: Step, earlier: Sequence[Step]) -> Step:
    """In "turns left and walks to the left", both are as seen from where it began. A sidestep is the body's own."""
    turns = [each for each in earlier if each.action == "turn"]
    is_known = all(each.turn in ("left", "right") or turn_degrees(each) % 180 == 0 for each in turns)
    if (
        step.action not in ("walk", "run")
        or abs(step.direction_deg or 0) != 90
        or _SIDEWAYS.search(step.text)
        or not is_known
    ):
        return step
    heading = sum(turn_degrees(each) * (-1 if each.turn == "right" else 1) for each in turns)
    way = ((step.direction_deg or 0) - heading + 180) % 360 - 180
    return (
        replace(step, direction_deg=None if abs(way) < 45 or step.path == "circle" else way) if abs(way) < 135 else step
    )


def _on_the_move(turn: Step, gait: Step) -> Step:
    """A turn between two stretches of one gait is made without stopping, unless either is measured."""
    if turn.in_place or gait.direction_deg or not is_open_ended(gait) or (turn.turn_deg or 0) > 180:
        return turn
    degrees = turn.turn_deg or (90 if turn.turn in ("left", "right") else 180)
    text, time = f"{gait.text} and {turn.text}", 0.6 + degrees / 200
    return replace(gait, text=text, turn=turn.turn or "either", turn_deg=degrees, seconds=time, from_standstill=False)


def _phase(group: Sequence[Step], posture: str, has_stance: bool) -> Phase:
    whole = [each for each in group if _moves_the_body(each)]
    whole.sort(key=lambda each: (each.action not in GAITS, each.action == "idle", each.action == "turn"))
    lead = group[0]
    if not whole and lead.action != "hold" and not lead.pose and lead.timing != "stance":
        whole = [lead]
    base = whole[0] if whole else None
    stated = next(filter(None, (each.start_posture for each in group)), "")
    low = (stated or posture) not in ("", "standing", "airborne")
    if base and base.action in (*GESTURES, *_ARM_WORK) and low and (base.action in GESTURES or stated or has_stance):
        base = None
    if base is None:
        still = idle(stated if stated in _IDLES else posture or "standing")
        lasts = is_open_ended(lead)
        return Phase(replace(still, lasting=lasts, seconds=None if lasts else seconds(lead)), layers=tuple(group))

    is_laid = base.action in GAITS or low
    others = tuple(
        each
        for each in whole[1:]
        if not (is_laid and (each.action in _ARM_WORK or (each.action in VAGUE and each.side)))
        and each.action != "idle"
    )
    layers = tuple(each for each in group if each.pose or not (each is base or each in others or each.action == "idle"))
    for other in group:
        if other is not base and other.timing != "stance" and (other in others or other.action == "idle"):
            base = replace(base, **{name: getattr(base, name) or getattr(other, name) for name in _FIGURES})
    base = replace(base, without=tuple(dict.fromkeys(word for each in group for word in each.without)))
    return Phase(_with_postures(base, posture, has_stance), others, layers)


def _moves_the_body(step: Step) -> bool:
    if step.timing == "stance" or step.action in ("hold", *GESTURES):
        return False
    return step.track == "body" and not (step.pose and step.action in ("lean", "reach", "shoot", "block"))


def _with_postures(step: Step, posture: str, has_stance: bool) -> Step:
    start, end = step.start_posture, step.end_posture
    if step.action == "stand_up" and (posture or start) == "standing":
        return replace(step, action="idle", start_posture="standing", end_posture="standing")
    if step.action in _ENDS:
        end = end or _ENDS[step.action]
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


def _with_stops(found: list[Phase]) -> list[Phase]:
    """A gait halts before an action on the spot, and one that is measured sets off from rest and halts."""
    for number, phase in enumerate(found):
        step = phase.step
        if step.action in GAITS:
            before = found[number - 1].step.action if number else ""
            after = found[number + 1].step.action if number + 1 < len(found) else ""
            measured = not is_open_ended(step) and not step.seconds and not (step.speed_m_s and not after)
            runs_on = after in (*GAITS, "stumble") or (after in ("jump", "roll", "flip", "fall") and not measured)
            sets_off = before not in (*GAITS, "jump", "stumble") if before else measured and not step.speed_m_s
            halts = step.to_standstill or (not runs_on and (bool(after) or measured))
            step = replace(step, from_standstill=step.from_standstill or sets_off, to_standstill=halts)
            found[number] = replace(phase, step=step)
    return found
