"""Single physical figures of a motion. A name ends in its unit; a share is of the frames, from 0 to 1.

Sided measures exist for the left only: the right is tested on the mirror image.
"""

import numpy as np
from kinetiq_backend.generator.skeleton import FPS

from kinetiq_blender.motion.arrays import UP, Array, dot, length, unit
from kinetiq_blender.motion.signals import gaussian, runs
from kinetiq_blender.rigs.roles import SIDES

from .motion import GROUND, JITTER_SMOOTHING_S, STRIDE_SMOOTHING_S, Motion, angle_deg, bearing_deg, rate, swings

END_FRAMES = 6
CRUISE_PERCENTILE = 75
STEP_M = 0.2
SIDE_STEP_M = 0.1
FLIGHT_CLEARANCE_M = 0.04
FLIGHT_FRAMES = 4
BOUNCE_M = 0.05
RAISED_FOOT_M = 0.08
KICK_REACH_M = 0.6
PUNCH_REACH_M = 0.4
PUNCH_BAND_M = 0.25
PUNCH_STROKE_M = 0.15
WAVE_STROKE_M = 0.05
RAISED_HAND_BELOW_SHOULDER_M = 0.15
CLAP_GAP_M = 0.22
CLAP_STROKE_M = 0.025
JACK_ARM_STROKE_M = 0.5
JACK_LEG_STROKE_M = 0.2
SQUAT_STROKE_M = 0.2
HAND_AT_FACE_M = 0.32
LIMB_ENDS = tuple(side + part for side in SIDES for part in ("Hand", "Foot"))


# Travel


def travel_m(motion: Motion) -> float:
    """From the first frame to the last, over the ground."""
    return length(_path(motion)[-1]).item()


def reach_m(motion: Motion) -> float:
    """The furthest that the hips get from where they start."""
    return length(_path(motion)).max()


def comeback_m(motion: Motion) -> float:
    """How much nearer to the start the hips end than they have been."""
    return reach_m(motion) - travel_m(motion)


def way_back_m(motion: Motion) -> float:
    """The most ground that the hips win back towards the start, even if they then go past it."""
    away = length(_path(motion))
    return (np.maximum.accumulate(away) - away).max()


def shift_left_m(motion: Motion) -> float:
    """From the first frame to the last, towards what was the body's left at the start."""
    return dot(_path(motion)[-1], motion.left[0]).item()


def shift_ahead_m(motion: Motion) -> float:
    return dot(_path(motion)[-1], motion.forward[0]).item()


def climb_m(motion: Motion) -> float:
    """How much higher the lowest joint ends than it starts."""
    return motion.positions[-1, :, 1].min() - motion.positions[0, :, 1].min()


def path_m(motion: Motion) -> float:
    return motion.speed.sum() / FPS


def advance_m(motion: Motion) -> float:
    """Ground covered in the direction that the body faces at each moment."""
    return dot(motion.velocity, motion.forward).sum() / FPS


def leftward_m(motion: Motion) -> float:
    """Ground covered towards the body's own left."""
    return dot(motion.velocity, motion.left).sum() / FPS


def course_deg(motion: Motion) -> float:
    """The angle between travel and facing: 0 is forwards, 90 sideways and 180 backwards."""
    return abs(np.degrees(np.arctan2(leftward_m(motion), advance_m(motion))))


def cruise_mps(motion: Motion) -> float:
    """The speed once under way, so that a standing start does not count against it."""
    return float(np.percentile(motion.speed, CRUISE_PERCENTILE))


def final_speed_mps(motion: Motion) -> float:
    return length(motion.velocity[-END_FRAMES:]).mean()


def left_turn_deg(motion: Motion) -> float:
    return motion.heading_deg[-END_FRAMES:].mean()


def turn_deg(motion: Motion) -> float:
    return abs(left_turn_deg(motion))


def weave_m(motion: Motion) -> float:
    """Sideways ground covered, whichever way, without the sway of each step."""
    return np.abs(dot(motion.velocity, motion.left)).sum() / FPS


# Gait


def steps(motion: Motion) -> float:
    return swings(motion.stride, STEP_M)


def leg_spreads(motion: Motion) -> float:
    """Openings and closings of the feet, side to side."""
    return swings(_straddle(motion), SIDE_STEP_M)


def spring(motion: Motion) -> float:
    """The correlation of hip height with the gap between the feet.

    A walk vaults over a stiff leg and is lowest with the feet apart (towards -1). A run is then in flight (towards 1).
    """
    bob, gap = _bob(motion), np.abs(motion.stride)
    spread = bob.std() * gap.std()
    return np.mean(bob * (gap - gap.mean())) / spread if spread else 0.0


def knee_lift_deg(motion: Motion) -> float:
    """The furthest that the thigh which lifts less swings up from hanging."""
    thighs = (motion.span(f"{side}LowerLeg", f"{side}UpperLeg") for side in SIDES)
    return min(angle_deg(thigh, UP).max() for thigh in thighs)


def knee_unevenness(motion: Motion) -> float:
    """How much more one knee works than the other: 0 is alike, and 1 is one knee locked."""
    left, right = (_knee_deg(motion, side).std() for side in SIDES)
    return abs(left - right) / max(left, right) if left or right else 0.0


def step_unevenness(motion: Motion) -> float:
    """How much longer one foot spends swinging than the other: 0 is alike, and 1 is one foot always the faster."""
    left, right = (length(rate(motion.at(f"{side}Foot") * GROUND, JITTER_SMOOTHING_S)) for side in SIDES)
    return abs(np.sign(left - right).mean())


def stride_unevenness_m(motion: Motion) -> float:
    """How far one foot stays ahead of the other, on average."""
    return abs(motion.stride.mean())


def trunk_sway_deg(motion: Motion) -> float:
    """The standard deviation of the trunk's sideways lean. An ordinary walk has about 2."""
    return np.degrees(np.arcsin(dot(unit(motion.span("hips", "neck")), motion.left))).std()


def knee_bend_deg(motion: Motion) -> float:
    """Of the straighter knee, on the median frame."""
    return float(np.median(np.minimum(*(_knee_deg(motion, side) for side in SIDES))))


# Flight


def jumps(motion: Motion) -> float:
    """Spells with both feet off the ground."""
    flights = runs(motion.soles.min(axis=0) > FLIGHT_CLEARANCE_M)
    return sum(stop - start >= FLIGHT_FRAMES for start, stop in flights)


def clearance_m(motion: Motion) -> float:
    """The greatest height of the lower foot."""
    return motion.soles.min(axis=0).max()


def bounces(motion: Motion) -> float:
    return swings(motion.height("hips"), BOUNCE_M) // 2


def on_left_leg_share(motion: Motion) -> float:
    left, right = motion.soles
    return np.mean(right - left > RAISED_FOOT_M).item()


def on_right_leg_share(motion: Motion) -> float:
    return on_left_leg_share(motion.mirror)


# Posture


def standing_share(motion: Motion) -> float:
    return motion.standing.mean()


def seated_share(motion: Motion) -> float:
    return motion.seated.mean()


def crouching_share(motion: Motion) -> float:
    return motion.crouching.mean()


def lying_share(motion: Motion) -> float:
    return motion.lying.mean()


def grounded_share(motion: Motion) -> float:
    return motion.grounded.mean()


def all_fours_share(motion: Motion) -> float:
    return motion.on_all_fours.mean()


def hips_height_m(motion: Motion) -> float:
    return float(np.median(motion.height("hips")))


def lowest_hips_m(motion: Motion) -> float:
    return motion.height("hips").min()


def head_height_m(motion: Motion) -> float:
    return float(np.median(motion.height("head")))


def deepest_lean_deg(motion: Motion) -> float:
    return motion.lean_deg.max()


def forward_bend_deg(motion: Motion) -> float:
    """The furthest that the line from hips to head tips forwards."""
    trunk = motion.span("hips", "head")
    return np.degrees(np.arctan2(dot(trunk, motion.forward), trunk[:, 1])).max()


def downcast_deg(motion: Motion) -> float:
    """How far below the horizon the face points, on the median frame."""
    return float(np.median(np.degrees(np.arcsin(np.clip(-motion.gaze[:, 1], -1.0, 1.0)))))


def gaze_sweep_deg(motion: Motion) -> float:
    return np.ptp(bearing_deg(motion.gaze))


def squats(motion: Motion) -> float:
    return swings(motion.height("hips"), SQUAT_STROKE_M) / 2


def feet_over_head_m(motion: Motion) -> float:
    """The most that the lower foot gets above the head."""
    return (np.minimum(motion.height("leftFoot"), motion.height("rightFoot")) - motion.height("head")).max()


def sideways_tilt_deg(motion: Motion) -> float:
    """The furthest that the line of the hips tips from level."""
    across = motion.span("rightUpperLeg", "leftUpperLeg")
    return np.degrees(np.arctan2(np.abs(across[:, 1]), length(across * GROUND))).max()


# Limbs


def limb_speed_mps(motion: Motion) -> float:
    """The mean speed of hands and feet about the hips."""
    return np.mean([motion.speed_from("hips", role) for role in LIMB_ENDS]).item()


def foot_speed_mps(motion: Motion) -> float:
    return np.mean([motion.speed_from("hips", f"{side}Foot") for side in SIDES]).item()


def left_kick_height_m(motion: Motion) -> float:
    """The greatest height of the left foot above the right while the leg is stretched out in front or aside."""
    leg = motion.span("leftUpperLeg", "leftFoot")
    out = (length(leg) > KICK_REACH_M) & (dot(leg, motion.forward) > 0)
    return _peak(motion.span("rightFoot", "leftFoot")[:, 1], out)


def left_kick_lead_m(motion: Motion) -> float:
    return left_kick_height_m(motion) - left_kick_height_m(motion.mirror)


def left_foot_peak_mps(motion: Motion) -> float:
    return motion.speed_from("hips", "leftFoot").max()


def left_punch_mps(motion: Motion) -> float:
    """The fastest that the left arm straightens on its way to full reach, level with the shoulder and in front."""
    arm = motion.span("leftUpperArm", "leftHand")
    level = (np.abs(arm[:, 1]) < PUNCH_BAND_M) & (dot(arm, motion.forward) > 0)
    extension = length(arm * GROUND)
    return _peak(rate(extension, 0.0), level & (extension > PUNCH_REACH_M))


def left_punch_lead_mps(motion: Motion) -> float:
    return left_punch_mps(motion) - left_punch_mps(motion.mirror)


def punches(motion: Motion) -> float:
    """Strokes out and back, by either arm."""
    return sum(swings(motion.distance(f"{side}UpperArm", f"{side}Hand"), PUNCH_STROKE_M) for side in SIDES) / 2


def left_hand_up_share(motion: Motion) -> float:
    return _left_hand_up(motion).mean()


def right_hand_up_share(motion: Motion) -> float:
    return left_hand_up_share(motion.mirror)


def left_wave_strokes(motion: Motion) -> float:
    """Side-to-side strokes of the forearm while the hand stays up."""
    sway = dot(motion.span("leftLowerArm", "leftHand"), motion.left)
    return max((swings(sway[start:stop], WAVE_STROKE_M) for start, stop in runs(_left_hand_up(motion))), default=0)


def left_hand_over_head_m(motion: Motion) -> float:
    return motion.span("head", "leftHand")[:, 1].max()


def right_hand_over_head_m(motion: Motion) -> float:
    return left_hand_over_head_m(motion.mirror)


def both_hands_over_head_m(motion: Motion) -> float:
    return (np.minimum(motion.height("leftHand"), motion.height("rightHand")) - motion.height("head")).max()


def arm_span_m(motion: Motion) -> float:
    """Between the hands, on the median frame."""
    return float(np.median(motion.distance("leftHand", "rightHand")))


def lowest_hand_m(motion: Motion) -> float:
    return min(motion.height(f"{side}Hand").min() for side in SIDES)


def left_throw_mps(motion: Motion) -> float:
    """The left hand's top speed while it is above the shoulder."""
    return _peak(motion.speed_from("hips", "leftHand"), motion.height("leftHand") > motion.height("leftUpperArm"))


def left_throw_lead_mps(motion: Motion) -> float:
    return left_throw_mps(motion) - left_throw_mps(motion.mirror)


def claps(motion: Motion) -> float:
    """Times that raised hands come together and part."""
    gap = motion.distance("leftHand", "rightHand")
    raised = np.minimum(motion.height("leftHand"), motion.height("rightHand")) > motion.height("hips")
    # Capping the gap leaves only the strokes that end with the hands together.
    capped = np.minimum(gap, CLAP_GAP_M + CLAP_STROKE_M)
    return sum(swings(capped[start:stop], CLAP_STROKE_M) for start, stop in runs(raised)) / 2


def hand_at_face_s(motion: Motion) -> float:
    """Time with just one hand near the head."""
    left, right = (motion.distance("head", f"{side}Hand") < HAND_AT_FACE_M for side in SIDES)
    return float(np.sum(left ^ right)) / FPS


def jacks(motion: Motion) -> float:
    """Repetitions in which both arms swing up and down and the feet part and close."""
    lower_hand = np.minimum(*(motion.span("hips", f"{side}Hand")[:, 1] for side in SIDES))
    return min(swings(lower_hand, JACK_ARM_STROKE_M), swings(_straddle(motion), JACK_LEG_STROKE_M)) / 2


def _path(motion: Motion) -> Array:
    return (motion.at("hips") - motion.at("hips")[0]) * GROUND


def _bob(motion: Motion) -> Array:
    return motion.height("hips") - gaussian(motion.height("hips"), STRIDE_SMOOTHING_S * FPS)


def _straddle(motion: Motion) -> Array:
    return dot(motion.span("rightFoot", "leftFoot"), motion.left)


def _knee_deg(motion: Motion, side: str) -> Array:
    return motion.bend_deg(f"{side}UpperLeg", f"{side}LowerLeg", f"{side}Foot")


def _left_hand_up(motion: Motion) -> Array:
    return motion.span("leftUpperArm", "leftHand")[:, 1] > -RAISED_HAND_BELOW_SHOULDER_M


def _peak(values: Array, where: Array) -> float:
    return values.max(where=where, initial=0.0)
