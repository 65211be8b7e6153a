"""The prompts, each with its length and its test. Keep this wording out of the training captions."""

from dataclasses import dataclass

from kinetiq_blender.motion.clip import Clip

from . import actions as a
from .criteria import Criterion, either_side, mirrored
from .motion import Motion


@dataclass(frozen=True)
class Case:
    kind: str
    prompt: str
    seconds: float
    criterion: Criterion

    def faults(self, clip: Clip) -> list[str]:
        """The measures by which a clip on the generator's skeleton misses the prompt."""
        return self.criterion(Motion.of(clip))

    def passes(self, clip: Clip) -> bool:
        return not self.faults(clip)


def _pair(kind: str, prompt: str, seconds: float, on_the_left: Criterion) -> tuple[Case, Case]:
    """Two cases whose prompts differ in the side alone."""
    return (
        Case(kind, prompt.format(side="left"), seconds, on_the_left),
        Case(kind, prompt.format(side="right"), seconds, mirrored(on_the_left)),
    )


CASES = (
    Case("walk", "She heads straight down the corridor at an ordinary walking pace", 4, a.WALK),
    Case("walk", "amble along slowly, in no hurry at all", 4, a.SLOW_WALK),
    Case("walk", "Late for a meeting, he walks as briskly as he can", 3, a.FAST_WALK),
    Case("walk backwards", "back away step by step, still facing front", 4, a.WALK_BACKWARDS),
    Case("walk backwards", "The guard retreats by walking backwards", 3, a.WALK_BACKWARDS),
    *_pair("sidestep", "edge sideways over to the {side}", 3, a.SIDESTEP_LEFT),
    *_pair("walk and turn", "He is walking and rounds a corner to his {side}", 4, a.WALK_TURNING_LEFT),
    Case("walk in a circle", "pace around in one full circle", 6, a.WALK_IN_A_CIRCLE),
    Case("jog", "an easy morning jog along a straight path", 3, a.JOG),
    Case("sprint", "She sprints flat out", 2, a.SPRINT),
    Case("sprint", "dash ahead at top speed", 2, a.SPRINT),
    Case("run backwards", "The defender backpedals at a run", 2, a.RUN_BACKWARDS),
    *_pair("run and turn", "while running, bank off to the {side}", 2, a.RUN_TURNING_LEFT),
    Case("march", "parade march with the knees lifted high", 4, a.MARCH),
    Case("skip", "A little girl goes skipping down the lane", 3, a.SKIP),
    Case("crouched walk", "move ahead in a low crouch to stay behind cover", 4, a.CROUCHED_WALK),
    Case("crawl", "He crawls through a tunnel on his hands and knees", 4, a.CRAWL),
    Case("balancing walk", "cross a narrow beam with both arms spread wide", 4, a.BALANCING_WALK),
    *_pair("turn", "staying on the spot, make a quarter turn to the {side}", 2, a.TURN_LEFT),
    Case("turn", "She turns round to face what is behind her", 3, a.TURN_AROUND),
    Case("spin", "twirl through a complete revolution", 3, a.SPIN),
    Case("jump", "spring straight up into the air and land in the same place", 2, a.JUMP_UP),
    Case("jump", "He leaps forward over a puddle with both feet together", 3, a.JUMP_FORWARDS),
    Case("jump", "keep jumping up and down, over and over", 4, a.JUMP_REPEATEDLY),
    Case("jump", "a jump that twists in mid-air and lands facing another way", 3, a.JUMP_TURNING),
    *_pair("hop", "She hops along using only her {side} leg", 3, a.HOP_ON_LEFT),
    Case("jumping jacks", "warm up with a set of jumping jacks", 4, a.JUMPING_JACKS),
    Case("cartwheel", "The gymnast turns a cartwheel", 3, a.CARTWHEEL),
    Case("sit down", "He lowers himself into an armchair", 3, a.SIT_DOWN),
    Case("sit down", "go ahead and take a seat on the bench", 3, a.SIT_DOWN),
    Case("sit", "seated in a waiting room, hardly moving", 4, a.STAY_SEATED),
    Case("stand up", "She rises from her seat", 3, a.STAND_UP),
    Case("lie down", "get down and lie flat on the ground", 5, a.LIE_DOWN),
    Case("get up", "Knocked flat, he gets back on his feet", 5, a.GET_UP),
    Case("crouch", "drop into a low crouch and hold it", 3, a.CROUCH_DOWN),
    Case("crouch", "She straightens up out of a crouch", 3, a.RISE_FROM_CROUCH),
    Case("squats", "a few reps of bodyweight squats", 5, a.SQUATS),
    Case("pick up", "He stoops to grab a coin off the floor and comes back up", 4, a.PICK_UP),
    Case("bow", "The actor takes a deep bow for the audience", 4, a.BOW),
    Case("balance", "hold steady on a single leg like a flamingo", 4, a.BALANCE_ON_ONE_LEG),
    *_pair("kick", "kick a door open with the {side} foot", 3, a.KICK_LEFT),
    *_pair("punch", "She lands one hard punch with her {side} fist", 2, a.PUNCH_LEFT),
    Case("box", "shadowboxing, a flurry of jabs and hooks", 4, a.BOX),
    *_pair("wave", "He greets a friend by waving his {side} hand", 3, a.WAVE_LEFT),
    *_pair("raise arms", "put the {side} hand high in the air, like a pupil with a question", 3, a.RAISE_LEFT_HAND),
    Case("raise arms", "Both arms go up above her head", 3, a.RAISE_BOTH_HANDS),
    Case("clap", "give the band a round of applause", 3, a.CLAP),
    Case("throw", "He hurls a rock overarm as far as he can", 3, either_side(a.THROW_LEFT)),
    Case("throw", "lob a ball overhand with the right arm", 3, mirrored(a.THROW_LEFT)),
    Case("drink", "She takes a long sip from a glass", 4, a.DRINK),
    Case("dance", "tear up the dance floor with lively footwork", 5, a.DANCE),
    Case("dance", "He is dancing salsa at a party", 5, a.DANCE),
    Case("idle", "a quiet standing idle for a background character", 4, a.IDLE),
    Case("look around", "Standing lost, she glances from side to side", 4, a.LOOK_AROUND),
    Case("limp", "He hobbles along on an injured leg", 5, a.LIMP),
    Case("sneak", "A burglar creeps past the sleeping dog", 5, a.SNEAK),
    Case("sad walk", "trudge home miserably, head hanging", 5, a.DEJECTED_WALK),
    Case("drunk walk", "After too many beers he staggers down the street", 5, a.STAGGER),
    Case("two steps", "start off walking, then break into a run", 4, a.WALK_THEN_RUN),
    Case("two steps", "She comes running in and pulls up to a halt", 4, a.RUN_THEN_STOP),
    Case("two steps", "He walks over to a chair and then sits in it", 6, a.WALK_THEN_SIT),
    Case("two steps", "walk a few paces, then leap over a gap", 4, a.WALK_THEN_JUMP),
    Case("two steps", "She walks off, changes her mind and comes back the way she went", 6, a.WALK_THERE_AND_BACK),
)
