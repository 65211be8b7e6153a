"""What the server says it can do. Requests are held to the same values."""

from kinetiq_blender.protocol import limits
from kinetiq_blender.protocol.messages import (
    COORDINATE_SYSTEM,
    EXTRA_CONSTRAINTS,
    UNITS,
    VERSION,
    WORLD_ROTATION,
    Json,
    skeleton_to_json,
)
from kinetiq_blender.rigs.roles import SIDES

from ..generator.skeleton import FPS, SKELETON

MODEL_ID = "kinetiq"
SEGMENTS = ["text", "unconditioned"]
CONSTRAINTS = ["root_path", "effector_target", "pose_keyframe"]
MAX_CONSTRAINTS = 512
WEIGHTS_BY_GUIDANCE = {"nocfg": 0, "regular": 1, "separated": 2}
MAX_REQUEST_BYTES = 2**20


def capabilities() -> Json:
    model = {
        "id": MODEL_ID,
        "fps": FPS,
        "canonical_skeleton": skeleton_to_json(SKELETON),
        "supports_retargeting": True,
        "supports_async": True,
        "supports_segment_seed": True,
        "supports_loop": True,
        "supports_joint_translation": True,
        "supported_segments": SEGMENTS,
        "supported_constraints": CONSTRAINTS,
        "supported_guidance_types": list(WEIGHTS_BY_GUIDANCE),
        "predicted_contact_joints": [side + part for side in SIDES for part in ("Foot", "Toes")],
        "chunking": "stitched",
        "recommended_max_duration_seconds": limits.MAX_SECONDS,
        "limits": {
            "max_duration_seconds": limits.MAX_SECONDS,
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
        "models": [model],
        EXTRA_CONSTRAINTS: [WORLD_ROTATION],
    }
