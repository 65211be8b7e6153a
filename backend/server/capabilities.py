"""What the server says it can do. Requests are held to the same values."""

from dataclasses import dataclass

from kinetiq_blender.constraints import limits
from kinetiq_blender.constraints.settings import GENDER_EXPRESSION
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.protocol.messages import (
    COORDINATE_SYSTEM,
    EXTRA_CONSTRAINTS,
    GENDER,
    PLANS,
    RESTYLES,
    STYLE_PREFIX,
    UNITS,
    UNUSABLE_STYLES,
    VERSION,
    WORLD_ROTATION,
    Json,
    skeleton_to_json,
)
from kinetiq_blender.rigs.roles import SIDES
from kinetiq_blender.styles.catalogue import Catalogue
from kinetiq_blender.styles.styling import MAX_WEIGHT

from ..generator.request import DEFAULT_GUIDANCE, DEFAULT_STEPS
from ..generator.skeleton import FPS, SKELETON

SEGMENTS = ["text", "unconditioned"]
CONSTRAINTS = ["root_path", "effector_target", "pose_keyframe"]
MAX_CONSTRAINTS = 512
WEIGHTS_BY_GUIDANCE = {"nocfg": 0, "regular": 1, "separated": 2}
MAX_REQUEST_BYTES = 2 * 2**20
NO_STYLES = Catalogue((), ())


@dataclass(frozen=True)
class ServedModel:
    """What differs between the models that can be served. `steps` and `guidance` are for a request that sets none."""

    id: str
    skeleton: Skeleton
    steps: int
    guidance: float
    restyles: bool = True
    plans: bool = True
    max_seconds: float = limits.MAX_SECONDS


KINETIQ = ServedModel("kinetiq", SKELETON, DEFAULT_STEPS, DEFAULT_GUIDANCE)


def model_options(styles: Catalogue) -> list[Json]:
    def number(name: str, title: str, description: str, lowest: float, highest: float) -> Json:
        values = {"type": "number", "default": 0.0, "minimum": lowest, "maximum": highest}
        return {"name": name, "title": title, "description": description} | values

    options = [
        number(STYLE_PREFIX + each.name, each.name.replace("_", " ").title(), each.description, 0.0, MAX_WEIGHT)
        for each in styles.styles
    ]
    gender = number(GENDER, GENDER_EXPRESSION.label, GENDER_EXPRESSION.help, -1.0, 1.0)
    return options + [gender] * styles.offers_gender


def capabilities(served: ServedModel = KINETIQ, styles: Catalogue = NO_STYLES) -> Json:
    skeleton, options = served.skeleton, model_options(styles)
    model = {
        "id": served.id,
        "fps": FPS,
        "canonical_skeleton": skeleton_to_json(skeleton),
        "supports_retargeting": True,
        "supports_async": True,
        "supports_segment_seed": True,
        "supports_loop": True,
        "supports_joint_translation": True,
        "supported_segments": SEGMENTS,
        "supported_constraints": CONSTRAINTS,
        "supported_guidance_types": list(WEIGHTS_BY_GUIDANCE),
        "predicted_contact_joints": [
            skeleton.names[skeleton.roles[side + part]] for side in SIDES for part in ("Foot", "Toes")
        ],
        "chunking": "stitched",
        "recommended_max_duration_seconds": served.max_seconds,
        "limits": {
            "max_duration_seconds": served.max_seconds,
            "max_num_samples": limits.MAX_TAKES,
            "max_constraints_per_request": MAX_CONSTRAINTS,
            "max_prompt_length": limits.MAX_PROMPT_LENGTH,
            "max_request_bytes": MAX_REQUEST_BYTES,
        },
    }
    return {
        "protocol_version": VERSION,
        "rotation_format": "quaternion_xyzw",
        "coordinate_system": COORDINATE_SYSTEM,
        "units": UNITS,
        "response_formats": ["gltf_2.0_json"],
        "models": [model | ({"model_options": options} if options else {})],
        EXTRA_CONSTRAINTS: [WORLD_ROTATION],
        RESTYLES: served.restyles,
        PLANS: served.plans,
        UNUSABLE_STYLES: styles.unusable,
    }
