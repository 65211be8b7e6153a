"""Prompts that show what the bundled model can do, and how to word them."""

EXAMPLE_PROMPTS = (
    "a person walks forward",
    "a person walks backwards",
    "a person runs",
    "a person walks forward and turns left",
    "a person sneaks forward",
    "a person walks like a zombie",
    "a person jumps",
    "a person sits down on a chair",
    "a person picks something up from the floor",
    "a person waves with their right hand",
    "a person kicks with their left leg",
    "a person is boxing",
    "a person dances",
    "a person stands still",
)
