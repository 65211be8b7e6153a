"""Servers on loopback, and a motion source whose pace a test controls."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from kinetiq_backend.generator.skeleton import FPS, SKELETON
from kinetiq_backend.generator.weights import BUNDLED
from kinetiq_backend.server.serving import listen, server_for, url_of

from kinetiq_blender.constraints.request import GenerationRequest, Prompt
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.plan.types import Plan, Step
from kinetiq_blender.protocol.messages import VERSION, skeleton_to_json
from kinetiq_blender.protocol.response import Takes
from kinetiq_blender.protocol.url import LOOPBACK
from kinetiq_blender.styles.catalogue import Catalogue
from kinetiq_blender.styles.header import lineage

PATIENCE_S = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


@contextmanager
def running(app, certificate=None, key=None):
    """Serve the app on a free loopback port, and give its address."""
    with listen(LOOPBACK, 0, "") as listener:
        server = server_for(app)
        server.config.ssl_certfile, server.config.ssl_keyfile = certificate, key
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url_of(listener).replace("http", "https" if certificate else "http")
        finally:
            server.should_exit = True
            thread.join()


def closed_address():
    """The address of a loopback port that was ours a moment ago."""
    with listen(LOOPBACK, 0, "") as listener:
        return url_of(listener)


def swaying_clip(frames, seed=0):
    """Forward at 1 m/s, with every joint swinging about an axis that the seed picks."""
    seconds = np.arange(frames) / FPS
    axes = np.random.default_rng(seed).normal(size=(len(SKELETON), 3))
    rotations = quat.from_rotvec(0.05 * np.sin(3 * seconds + 1)[:, None, None] * axes)
    clip = Clip(SKELETON, FPS, rotations, SKELETON.rest[0] + seconds[:, None] * (0, 0, 1))
    return replace(clip, contacts={"leftFoot": np.arange(frames) % 20 < 10})


class HeldSource:
    """Stands where the generator does. While `go` is clear, jobs stay at half way."""

    def __init__(self, *style_folders):
        self.style_folders = style_folders
        self.go = threading.Event()
        self.go.set()
        self.requests = []
        self.cancelled = 0
        self.failure = None
        self.warnings = lambda request: []

    def read(self, prompt):
        return Plan(prompt, (Step(prompt),))

    def styles(self):
        return Catalogue(self.style_folders, lineage(BUNDLED) if self.style_folders else ())

    def generate(self, request, on_progress):
        self.requests.append(request)
        try:
            on_progress(0.5)
            while not self.go.wait(0.005):
                on_progress(0.5)
        except Exception:
            self.cancelled += 1
            raise
        if self.failure:
            raise self.failure
        frames = sum(segment.frames for segment in request.segments)
        plans = [each.plan or self.read(each.prompt) for each in request.segments if each.prompt]
        return Takes(
            [swaying_clip(frames, request.seed + take) for take in range(request.takes)], self.warnings(request), plans
        )


def request_body(frames=30, skeleton=SKELETON, **fields):
    return {
        "protocol_version": VERSION,
        "model": "kinetiq",
        "skeleton": skeleton_to_json(skeleton),
        "segments": [{"type": "text", "prompt": "a person walks", "duration_frames": frames}],
        "options": {"seed": 1, "post_processing": False},
    } | fields


def submit(http, **headers):
    """The address of a new job."""
    return http.post("/generate", json=request_body(), headers={"Prefer": "respond-async"} | headers).headers[
        "Location"
    ]


def finished(http, job):
    eventually(lambda: http.get(job).status_code != 202)
    return http.get(job)


def walking(seconds=1, seed=0, takes=1):
    return GenerationRequest(
        SKELETON, FPS, (Prompt("a person walks forward", round(seconds * FPS)),), seed=seed, takes=takes
    )
