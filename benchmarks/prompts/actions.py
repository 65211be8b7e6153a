"""What each action means physically. Sided actions are stated for the left.

The limits are set so that the corpus's recordings of an action pass, never from what a model generates.
"""

from . import measures as m
from .criteria import all_of, any_of, at_least, at_most, between, either_side, ends, starts, then

# Parts that actions share
STANDING = at_least(m.standing_share, 0.8)
SEATED = at_least(m.seated_share, 0.8)
CROUCHING = at_least(m.crouching_share, 0.8)
LYING = at_least(m.lying_share, 0.8)
ON_THE_SPOT = at_most(m.reach_m, 0.7)
PIVOTING = at_most(m.reach_m, 1.0)
ON_ITS_FEET = all_of(at_least(m.lowest_hips_m, 0.55), at_most(m.deepest_lean_deg, 65))
STRAIGHT = at_most(m.turn_deg, 40)
FORWARDS = all_of(at_least(m.advance_m, 0.8), at_most(m.course_deg, 30), at_least(m.steps, 2))
BACKWARDS = all_of(at_most(m.advance_m, -0.8), at_least(m.course_deg, 145), at_least(m.steps, 2))
# Only above the slowest run does it take the bounce of the hips to tell the two gaits apart.
WALKING = all_of(STANDING, between(m.cruise_mps, 0.35, 2.3), any_of(at_most(m.cruise_mps, 1.4), at_most(m.spring, 0.0)))
RUNNING = all_of(ON_ITS_FEET, at_least(m.cruise_mps, 1.4), at_least(m.spring, 0.0))
JUMPING = all_of(at_least(m.jumps, 1), at_least(m.clearance_m, 0.1), ends(at_least(m.hips_height_m, 0.55)))
QUARTER_LEFT = between(m.left_turn_deg, 50, 135)
STILL_AT_THE_END = all_of(at_most(m.final_speed_mps, 0.3), ends(STANDING))

# Walking and running
WALK = all_of(FORWARDS, WALKING, STRAIGHT, at_least(m.cruise_mps, 0.7))
SLOW_WALK = all_of(FORWARDS, WALKING, STRAIGHT, at_most(m.cruise_mps, 1.1))
FAST_WALK = all_of(WALK, at_least(m.cruise_mps, 1.35))
WALK_BACKWARDS = all_of(BACKWARDS, STANDING, at_most(m.cruise_mps, 1.6))
SIDESTEP_LEFT = all_of(
    at_least(m.leftward_m, 0.5), between(m.course_deg, 50, 130), at_least(m.leg_spreads, 2), ON_ITS_FEET, STRAIGHT
)
WALK_TURNING_LEFT = all_of(FORWARDS, WALKING, between(m.left_turn_deg, 50, 150))
WALK_IN_A_CIRCLE = all_of(FORWARDS, WALKING, at_least(m.advance_m, 2.5), at_least(m.turn_deg, 200))
JOG = all_of(FORWARDS, RUNNING, STRAIGHT, at_most(m.cruise_mps, 3.7))
SPRINT = all_of(FORWARDS, ON_ITS_FEET, STRAIGHT, at_least(m.cruise_mps, 3.0))
RUN_BACKWARDS = all_of(BACKWARDS, ON_ITS_FEET, at_least(m.cruise_mps, 1.3))
RUN_TURNING_LEFT = all_of(FORWARDS, RUNNING, at_least(m.left_turn_deg, 35))
MARCH = all_of(at_least(m.steps, 3), STANDING, at_least(m.knee_lift_deg, 55), at_most(m.cruise_mps, 1.7))
SKIP = all_of(FORWARDS, STANDING, at_least(m.jumps, 2), at_least(m.bounces, 3), at_most(m.cruise_mps, 2.8))
CROUCHED_WALK = all_of(FORWARDS, at_most(m.head_height_m, 1.3), at_most(m.all_fours_share, 0.2))
CRAWL = all_of(at_least(m.all_fours_share, 0.6), at_least(m.advance_m, 0.5))
BALANCING_WALK = all_of(FORWARDS, STANDING, at_least(m.arm_span_m, 1.0))

# Turning
TURN_LEFT = all_of(PIVOTING, STANDING, QUARTER_LEFT)
TURN_AROUND = all_of(PIVOTING, STANDING, between(m.turn_deg, 135, 225))
SPIN = all_of(at_most(m.reach_m, 1.5), ON_ITS_FEET, at_least(m.turn_deg, 280))

# Jumping
JUMP_UP = all_of(JUMPING, at_most(m.travel_m, 0.5))
JUMP_FORWARDS = all_of(JUMPING, at_most(m.jumps, 2), at_least(m.advance_m, 0.6), at_most(m.steps, 3), STRAIGHT)
JUMP_REPEATEDLY = all_of(at_least(m.jumps, 3), at_least(m.bounces, 3), at_most(m.steps, 2), ON_THE_SPOT)
JUMP_TURNING = all_of(JUMPING, at_least(m.turn_deg, 70), at_most(m.reach_m, 1.5))
HOP_ON_LEFT = all_of(
    at_least(m.on_left_leg_share, 0.4), at_most(m.on_right_leg_share, 0.1), at_least(m.bounces, 2), ON_ITS_FEET
)
JUMPING_JACKS = all_of(at_least(m.jacks, 2), at_least(m.bounces, 2), ON_THE_SPOT)
CARTWHEEL = all_of(at_least(m.feet_over_head_m, 0.3), at_least(m.sideways_tilt_deg, 35), at_most(m.lowest_hand_m, 0.25))

# Changing posture
SIT_DOWN = all_of(starts(STANDING), ends(SEATED))
STAY_SEATED = all_of(SEATED, at_most(m.reach_m, 0.3))
STAND_UP = all_of(starts(SEATED), ends(STANDING))
LIE_DOWN = all_of(starts(at_least(m.head_height_m, 0.7)), ends(LYING))
GET_UP = all_of(starts(at_least(m.grounded_share, 0.8)), ends(STANDING))
CROUCH_DOWN = all_of(starts(STANDING), ends(CROUCHING), ON_THE_SPOT)
RISE_FROM_CROUCH = all_of(starts(CROUCHING), ends(STANDING), ON_THE_SPOT)
SQUATS = all_of(at_least(m.squats, 1.5), at_most(m.lowest_hips_m, 0.66), at_most(m.clearance_m, 0.12), ON_THE_SPOT)
PICK_UP = all_of(starts(STANDING), at_most(m.lowest_hand_m, 0.47), at_most(m.lying_share, 0), ends(STANDING))
BOW = all_of(
    starts(STANDING), at_least(m.forward_bend_deg, 35), at_least(m.lowest_hips_m, 0.7), ends(STANDING), ON_THE_SPOT
)
BALANCE_ON_ONE_LEG = all_of(
    either_side(at_least(m.on_left_leg_share, 0.5)), at_most(m.bounces, 1), ON_ITS_FEET, ON_THE_SPOT
)

# Limbs
KICK_LEFT = all_of(
    at_least(m.left_kick_height_m, 0.35),
    at_least(m.left_kick_lead_m, 0.15),
    at_least(m.left_foot_peak_mps, 2.5),
    at_least(m.lowest_hips_m, 0.55),
)
PUNCH_LEFT = all_of(
    at_least(m.left_punch_mps, 1.2), at_least(m.left_punch_lead_mps, 0.3), ON_ITS_FEET, at_most(m.reach_m, 1.0)
)
BOX = all_of(
    either_side(at_least(m.left_punch_mps, 1.2)),
    at_least(m.punches, 3),
    either_side(at_least(m.left_hand_up_share, 0.4)),
    ON_ITS_FEET,
)
WAVE_LEFT = all_of(at_least(m.left_wave_strokes, 3), at_most(m.right_hand_up_share, 0.15), STANDING)
RAISE_LEFT_HAND = all_of(
    at_least(m.left_hand_over_head_m, 0.12), at_most(m.right_hand_over_head_m, -0.15), STANDING, ON_THE_SPOT
)
RAISE_BOTH_HANDS = all_of(at_least(m.both_hands_over_head_m, 0.05), ON_ITS_FEET, ON_THE_SPOT)
CLAP = all_of(at_least(m.claps, 3), STANDING, ON_THE_SPOT)
THROW_LEFT = all_of(
    at_least(m.left_throw_mps, 3.0), at_least(m.left_throw_lead_mps, 1.0), at_least(m.lowest_hips_m, 0.5)
)
DRINK = all_of(at_least(m.hand_at_face_s, 0.7), at_most(m.limb_speed_mps, 0.35), ON_THE_SPOT)
DANCE = all_of(
    at_least(m.limb_speed_mps, 0.6),
    at_least(m.foot_speed_mps, 0.4),
    at_least(m.weave_m, 0.6),
    at_least(m.leg_spreads, 3),
    at_most(m.travel_m, 2.5),
    at_least(m.hips_height_m, 0.7),
)
IDLE = all_of(
    STANDING,
    at_most(m.reach_m, 0.2),
    at_most(m.limb_speed_mps, 0.1),
    at_most(m.arm_span_m, 0.8),
    either_side(at_most(m.left_hand_up_share, 0.1)),
)
LOOK_AROUND = all_of(
    ON_ITS_FEET, ON_THE_SPOT, at_least(m.gaze_sweep_deg, 60), at_most(m.turn_deg, 90), at_most(m.limb_speed_mps, 0.4)
)

# Moods with a sign that can be measured
LIMP = all_of(
    FORWARDS,
    ON_ITS_FEET,
    at_most(m.cruise_mps, 1.3),
    at_least(m.trunk_sway_deg, 2.5),
    any_of(at_least(m.knee_unevenness, 0.25), at_least(m.step_unevenness, 0.15)),
)
SNEAK = all_of(
    FORWARDS, ON_ITS_FEET, at_most(m.cruise_mps, 1.2), at_least(m.knee_bend_deg, 40), at_most(m.head_height_m, 1.44)
)
DEJECTED_WALK = all_of(FORWARDS, at_most(m.cruise_mps, 1.2), at_least(m.downcast_deg, 20), ON_ITS_FEET)
STAGGER = all_of(
    at_least(m.steps, 3),
    at_least(m.travel_m, 0.6),
    at_least(m.weave_m, 0.8),
    at_least(m.trunk_sway_deg, 2.5),
    at_most(m.cruise_mps, 1.5),
    ON_ITS_FEET,
)

# Two steps
APPROACH = all_of(at_least(m.advance_m, 0.6), at_least(m.steps, 2), STANDING)
WALK_THEN_RUN = then(all_of(APPROACH, WALKING), all_of(FORWARDS, RUNNING))
RUN_THEN_STOP = all_of(then(all_of(FORWARDS, at_least(m.cruise_mps, 1.8)), ON_THE_SPOT), STILL_AT_THE_END)
WALK_THEN_SIT = then(APPROACH, ends(SEATED))
WALK_THEN_JUMP = then(all_of(APPROACH, WALKING), JUMPING)
WALK_THERE_AND_BACK = all_of(
    then(all_of(APPROACH, at_most(m.turn_deg, 110)), APPROACH),
    between(m.turn_deg, 140, 220),
    at_least(m.comeback_m, 0.5),
)
