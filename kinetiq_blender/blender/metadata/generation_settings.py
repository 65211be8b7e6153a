"""What was asked of the generator, as a generated action stores it."""

import json
from dataclasses import asdict, dataclass, field

from ...errors import KinetiqError
from ...pipeline.settings import OPTIONAL_REFINEMENT
from ...plan import serialize
from ...plan.types import Plan
from ...settings import Values
from ...styles.styling import NEUTRAL, Styling

VERSION = 1


@dataclass(frozen=True, order=True)
class Cue:
    """One thing that the motion must do, on the scene's frames `first` to `last`. It names its data, and holds none.

    KEYS: the pose on every keyed frame of the action `source`. POSE: its pose on frame `first`.
    TARGET: the joint with this `role` takes the position, the rotation or both of the object `source`.
    WAYPOINT: the pelvis is over that object. PATH: it travels along that curve. LOOK: the character looks at it.
    With `use_heading` the body faces along the waypoint's Y axis or the path, turned by `turn` radians to its left.
    HAND: the `hand` takes the `shape`. HOLD: it picks up the object `source`, and puts it down on `put_on`.
    """

    kind: str
    source: str
    first: int
    last: int
    role: str
    use_position: bool
    use_rotation: bool
    use_heading: bool
    turn: float
    shape: str = "FIST"
    hand: str = "RIGHT"
    put_on: str = ""

    @property
    def label(self) -> str:
        named = self.shape.replace("_", " ").title() if self.kind == "HAND" else self.source
        return f"{KINDS[self.kind]} '{named}'"


# Saved files hold each kind's place in this list, so new ones go at the end.
KINDS = {
    "KEYS": "Key Poses",
    "POSE": "Single Pose",
    "TARGET": "Joint Target",
    "WAYPOINT": "Waypoint",
    "PATH": "Path",
    "LOOK": "Look At",
    "HAND": "Hand Pose",
    "HOLD": "Hold",
    "GO_TO": "Go To",
    "SIT_ON": "Sit On",
    "LEAN_ON": "Lean On",
    "LIE_ON": "Lie On",
    "STEP_ONTO": "Step Onto",
    "TOUCH": "Touch",
    "PICK_UP": "Pick Up",
    "OPEN": "Open",
}
IN_SCENE = ("GO_TO", "SIT_ON", "LEAN_ON", "LIE_ON", "STEP_ONTO", "TOUCH", "PICK_UP", "OPEN")
"""Each is a plan's relation to the object `source`, which is reached on frame `first`."""
FROM_ACTIONS = ("KEYS", "POSE")


@dataclass(frozen=True)
class GenerationSettings:
    """`operator` is "generate", "regenerate", "extend" or "restyle", and `prompts` are texts with their seconds.

    The new motion starts on `first_frame`. Only a regenerated range has a `last_frame`, which replaces the seconds.
    `steps` and `guidance` of None are the model's own. `own_stylings` replace `styling` for some of the prompts, each
    of which is known by its place in the list. `refinement` has the pipeline's settings. `plans` are the corrected
    ones, each for the prompt that it names.
    The `cast` of a shot for two are the active character and its partner, either of which may `keep` its action.
    """

    operator: str
    prompts: tuple[tuple[str, float], ...]
    first_frame: int
    last_frame: int | None = None
    is_list: bool = False
    seed: int = 0
    takes: int = 1
    steps: int | None = None
    guidance: float | None = None
    loop: bool = False
    cues: tuple[Cue, ...] = ()
    refinement: Values = field(default_factory=dict)
    styling: Styling = NEUTRAL
    own_stylings: tuple[tuple[int, Styling], ...] = ()
    plans: tuple[Plan, ...] = ()
    use_scene: bool = False
    cast: tuple[str, ...] = ()
    keep: str = "NONE"
    fit_length: bool = False

    def styling_of(self, place: int) -> Styling:
        return dict(self.own_stylings).get(place, self.styling)

    def to_json(self) -> str:
        fields = asdict(self)
        if fields.pop("plans"):
            fields["plans"] = [serialize.to_json(plan) for plan in self.plans]
        return json.dumps({"version": VERSION, **fields.pop("refinement"), **fields})

    @classmethod
    def from_json(cls, text: str) -> "GenerationSettings":
        try:
            fields = json.loads(text)
            if fields.pop("version") > VERSION:
                raise KinetiqError("A newer Kinetiq made this action. Update Kinetiq to restore its settings.")
            fields["prompts"] = tuple((text, seconds) for text, seconds in fields["prompts"])
            fields["cast"] = tuple(fields.get("cast", ()))
            fields["cues"] = tuple(Cue(**cue) for cue in fields["cues"])
            fields["styling"] = Styling(**fields["styling"])
            fields["own_stylings"] = tuple((place, Styling(**each)) for place, each in fields["own_stylings"])
            fields["plans"] = tuple(map(serialize.from_json, fields.get("plans", ())))
            fields["refinement"] = {name: fields.pop(name) for name in OPTIONAL_REFINEMENT if name in fields}
            return cls(**fields)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise KinetiqError("The settings stored with this action are damaged. Enter them by hand.") from None
