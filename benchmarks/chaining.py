"""Whether a seam shows where chained requests join, against the same prompts and styles made in one piece."""

import json
import sys

import numpy as np
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from kinetiq_backend.server.capabilities import capabilities
from kinetiq_backend.server.generation import answer
from kinetiq_backend.server.validation import validate_request

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.motion.arrays import length
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.protocol.chunking import ChunkedRequest
from kinetiq_blender.protocol.messages import first_model
from kinetiq_blender.protocol.response import read_response
from kinetiq_blender.styles.styling import Styling

from .table import at_most, print_table, report

PAIRS = (
    ("a person walks forward", "a person walks forward"),
    ("a person runs", "a person walks forward"),
    ("a person walks forward", "a person sits down on a chair"),
    ("a person stands still", "a person runs"),
    ("a person dances", "a person waves with their right hand"),
)
FRAMES, TAKES = 3 * FPS, 4
AROUND_THE_JOIN = slice(FRAMES - 18, FRAMES + 6)  # the frames that are cross-faded, and a few on either side


def chained(generator: Generator, generation: GenerationRequest) -> list[Clip]:
    styles = generator.styles()
    chain = ChunkedRequest(first_model(capabilities(styles=styles)), generation)
    while chain.request:
        validated = validate_request(json.dumps(chain.request).encode(), styles=styles)
        chain.receive(read_response(answer(generator, validated, lambda _: None)))
    return chain.takes


def jolt(take: Clip) -> float:
    """The largest acceleration of any joint around the join, in m/s²."""
    return float(length(np.diff(world_positions(take)[AROUND_THE_JOIN], 2, axis=0)).max()) * FPS**2


def main() -> int:
    generator, rows, ratios = Generator(), [], []
    names = [each.name for each in generator.styles().styles]
    for number, (first, second) in enumerate(PAIRS):
        name = names[number % len(names)]
        prompts = (Prompt(first, FRAMES), Prompt(second, FRAMES, styling=Styling(((name, 1.0),))))
        generation = GenerationRequest(SKELETON, FPS, prompts, seed=number, takes=TAKES)
        ways = generator.generate(Request.of(generation)), chained(generator, generation)
        whole, joined = (float(np.mean([jolt(take) for take in takes])) for takes in ways)
        rows.append((first, f"{second} ({name})", whole, joined))
        ratios.append(joined / whole)
    header = ("from", "to", "one piece", "chained")
    print_table(f"Largest acceleration of a joint around the join, in m/s², mean of {TAKES} raw takes", header, rows)
    ratio = float(np.mean(ratios))
    return report("Chained requests", [at_most("Acceleration at the join, as a share of one piece's", ratio, 1.2)])


if __name__ == "__main__":
    sys.exit(main())
