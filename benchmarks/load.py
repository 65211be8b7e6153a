"""Twenty clients on one backend: whether any request is lost or gets another's answer, and whether memory grows."""

import os
import secrets
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.generator.request import Request
from kinetiq_backend.generator.skeleton import FPS, SKELETON

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.protocol.client import Client
from kinetiq_blender.protocol.examples import EXAMPLE_PROMPTS
from kinetiq_blender.protocol.url import TOKEN_VARIABLE
from kinetiq_blender.styles.styling import Styling

from .table import at_most, report

CLIENTS, REQUESTS, WARMING = 20, 500, 100
STEPS = 2
STYLED_EVERY = 10
SAME_M = 1e-3
MB = 1e6


def request_for(number: int, styles: list[str]) -> GenerationRequest:
    """Each has a seed and a prompt of its own. Some have a style, at a weight that the backend has not merged yet."""
    text = f"{EXAMPLE_PROMPTS[number % len(EXAMPLE_PROMPTS)]}, take {number}"
    turn, rest = divmod(number, STYLED_EVERY)
    mix = ((styles[turn % len(styles)], 0.5 + number / REQUESTS),) if styles and not rest else ()
    prompts = (Prompt(text, FPS + number % FPS),)
    return GenerationRequest(SKELETON, FPS, prompts, seed=number, steps=STEPS, styling=Styling(mix))


def served(generations: list[GenerationRequest]) -> tuple[list[Clip | None], list[int], float]:
    """The takes, the backend's resident size after each answer, and the seconds that all of them took."""
    token, sizes = secrets.token_urlsafe(), []
    command = [sys.executable, "-m", "kinetiq_backend", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {TOKEN_VARIABLE: token}
    ) as child:
        try:
            assert child.stdout
            url = next(word for word in child.stdout.readline().split() if word.startswith("http")).rstrip(".")
            backend, start = psutil.Process(child.pid), time.perf_counter()

            def ask(generation: GenerationRequest) -> Clip | None:
                try:
                    return Client(url, token).generate(generation)[0]
                except KinetiqError as error:
                    print(f"Request {generation.seed}: {error}")
                    return None
                finally:
                    sizes.append(backend.memory_info().rss)

            with ThreadPoolExecutor(CLIENTS) as clients:
                return list(clients.map(ask, generations)), sizes, time.perf_counter() - start
        finally:
            child.terminate()


def is_same(take: Clip, other: Clip) -> bool:
    return take.frames == other.frames and np.allclose(world_positions(take), world_positions(other), 0, SAME_M)


def main() -> int:
    generator = Generator()
    styles = [each.name for each in generator.styles().styles]
    generations = [request_for(number, styles) for number in range(REQUESTS)]
    takes, sizes, seconds = served(generations)
    answered = [(generation, take) for generation, take in zip(generations, takes, strict=True) if take]
    wrong = sum(not is_same(take, generator.generate(Request.of(generation))[0]) for generation, take in answered)
    hundreds = [statistics.median(sizes[start : start + WARMING]) / MB for start in range(0, REQUESTS, WARMING)]
    status = report(
        f"{CLIENTS} clients, {REQUESTS} requests, one backend",
        [
            at_most("Requests lost", REQUESTS - len(answered), 0),
            at_most("Answers unlike the same request made with no server", wrong, 0),
            at_most("Growth in memory after the first hundred", 100 * (max(hundreds[1:]) / hundreds[1] - 1), 2, "%"),
        ],
    )
    print(f"Median resident memory over each hundred: {', '.join(f'{each:.0f}' for each in hundreds)} MB.")
    print(f"{REQUESTS / seconds:.1f} requests a second, of 1 to 2 s and {STEPS} steps.")
    return status


if __name__ == "__main__":
    sys.exit(main())
