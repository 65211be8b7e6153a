"""The shapes that a step gives the hands: its own, or else those usual for its pose, its action or a prop."""

from .types import Step

# For the acting hand, and then the other. A name alone is for both.
_OF_POSES = {
    "fist": "guard",
    "flat": "hands_on_hips hands_in_pockets hands_on_head hands_behind_head hands_on_face hands_together "
    "hold_tray push",
    "open": "hands_up arms_up carry",
    "flat,": "salute hand_on_table hand_on_wall hand_on_chest hand_on_stomach shade_eyes",
    "grip,": "shield hold_object carry_on_shoulder phone drink",
    "pinch,": "hand_on_chin",
    "point,": "point",
    "trigger,grip": "aim_rifle hold_rifle aim_pistol",
    "pinch,grip": "aim_bow",
}
_OF_ACTIONS = {
    "fist": "punch kick block",
    "flat": "crawl swim cartwheel handstand push_up push clap",
    "open": "jumping_jack cast",
    "grip": "climb pull",
    "flat,": "wipe",
    "open,": "wave reach",
    "grip,": "swing stab throw catch pick_up put_down drink handle",
    "point,": "point",
    "trigger,": "shoot",
}
_POSES, _ACTIONS = (
    {name: (shapes.split(",")[0], shapes.split(",")[-1]) for shapes, names in table.items() for name in names.split()}
    for table in (_OF_POSES, _OF_ACTIONS)
)


def usual_shapes(step: Step) -> tuple[str, str]:
    """An empty shape leaves that hand to other steps."""
    if step.pose in _POSES:
        acting, other = _POSES[step.pose]
        if step.side not in ("left", "right"):
            return acting, other
        # The hand that is named holds the bow, and any other pose becomes one-handed, but for a rifle's or a guard.
        return (other, acting) if step.pose == "aim_bow" else (acting, other * step.pose.endswith(("rifle", "guard")))
    shapes = _ACTIONS.get(step.action, ("", ""))
    return ("grip", "") if step.prop and shapes[0] not in ("grip", "trigger") and step.action != "kick" else shapes


def shapes_of(step: Step) -> tuple[str, str]:
    """For the acting hand and the other."""
    acting, other = usual_shapes(step)
    return step.hand_shape or acting, step.other_hand_shape or other
