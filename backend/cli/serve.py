"""Serve the motion model over MMCP, for the add-on and other clients."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kinetiq_blender.constraints import limits
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import read_bytes
from kinetiq_blender.formats.reading import naming
from kinetiq_blender.formats.text import decode
from kinetiq_blender.protocol.url import DEFAULT_PORT, LOOPBACK, TOKEN_VARIABLE, check_token
from kinetiq_blender.styles.catalogue import user_folder

from ..server.settings import QueueSettings

if TYPE_CHECKING:
    from ..server.capabilities import ServedModel
    from ..server.generation import MotionSource

_DAY_S = 86400
_MOST_QUEUED = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, QueueSettings()
    add("--host", default=LOOPBACK, help="address to listen on; any but loopback needs a token (default: %(default)s)")
    add("--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    add("--token-file", type=Path, metavar="FILE", help=f"tokens to accept, one a line, besides {TOKEN_VARIABLE}")
    add("--allow-origin", action="append", default=[], metavar="ORIGIN", help="web pages that may call; repeatable")
    add("--name", type=_name, help="starts each job's id, so that a proxy can send its polls here")

    add = parser.add_argument_group("the model").add_argument
    add("--engine", choices=("kinetiq", "kimodo"), default="kinetiq", help="kimodo is NVIDIA's model, if installed")
    add("--device", choices=("cpu", "cuda"), help="where the model runs (default: cpu; cuda for kimodo)")
    add("--model", metavar="FILE", help="weights to use in place of the bundled ones; for kimodo, a checkpoint's name")
    add("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")
    add("--styles", type=Path, action="append", default=[], metavar="FOLDER", help="more styles to offer; repeatable")

    group = parser.add_argument_group("limits")
    for flag, kind, default, meaning in (
        ("--max-jobs", _between(int, 1, _MOST_QUEUED), usual.max_unfinished, "jobs that may wait or run"),
        ("--max-seconds", _between(float, 1, limits.MAX_SECONDS), limits.MAX_SECONDS, "length of a motion"),
        ("--max-run-seconds", _between(float, 1, _DAY_S), usual.max_run_s, "time that a job may run"),
        ("--keep-seconds", _between(float, 5, _DAY_S), usual.keep_s, "time that a result is kept"),
    ):
        group.add_argument(flag, type=kind, default=default, metavar="N", help=f"{meaning} (default: {default:g})")


def run(args: argparse.Namespace) -> None:
    from ..server.app import build_app
    from ..server.middleware import check_origin
    from ..server.serving import listen, server_for, url_of

    tokens, origins = _tokens(args.token_file), [check_origin(each) for each in args.allow_origin]
    settings = QueueSettings(args.name or "", args.max_jobs, args.max_run_seconds, args.keep_seconds)
    with listen(args.host, args.port, tokens) as listener, suppress(KeyboardInterrupt):
        source, model = _kimodo(args) if args.engine == "kimodo" else _kinetiq(args)
        for reason in source.styles().unusable.values():
            print(f"kinetiq: {reason}", file=sys.stderr)
        app = build_app(source, tokens, settings, replace(model, max_seconds=args.max_seconds), origins)
        server = server_for(app, app.state.jobs.drain)
        print(f"Serving MMCP at {url_of(listener)}. Press Ctrl+C to stop.", flush=True)
        server.run([listener])


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_]{1,32}", text):
        raise argparse.ArgumentTypeError("use up to 32 letters, digits and _")
    return text


def _between(kind: type, lowest: float, highest: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        with suppress(ValueError):
            if lowest <= (value := kind(text)) <= highest:
                return value
        raise argparse.ArgumentTypeError(f"give a {'whole ' * (kind is int)}number from {lowest:g} to {highest:g}")

    return number


def _tokens(path: Path | None) -> list[str]:
    tokens = list(filter(None, [check_token(os.environ.get(TOKEN_VARIABLE, ""))]))
    if path is None:
        return tokens
    with naming(path):
        is_empty = path.is_file() and not path.stat().st_size
        lines = [] if is_empty else [line.strip() for line in decode(read_bytes(path)).split("\n")]
        if not (listed := [check_token(line) for line in lines if line and not line.startswith("#")]):
            raise KinetiqError("It holds no token. Write a long secret on a line of its own.")
    return tokens + listed


def _kinetiq(args: argparse.Namespace) -> "tuple[MotionSource, ServedModel]":
    from ..generator.generator import Generator
    from ..server.capabilities import KINETIQ

    if absent := [folder for folder in args.styles if not folder.is_dir()]:
        raise KinetiqError(f"{absent[0]} is not a folder. Give --styles the folder that holds the style files.")
    model, folders = Path(args.model) if args.model else None, (user_folder(), *args.styles)
    return Generator(model, args.text_encoder, device=args.device or "cpu", style_folders=folders), KINETIQ


def _kimodo(args: argparse.Namespace) -> "tuple[MotionSource, ServedModel]":
    from ..kimodo.loading import load_kimodo
    from ..kimodo.source import KIMODO

    if args.text_encoder:
        raise KinetiqError("Kimodo has a text encoder of its own. Leave out --text-encoder.")
    if args.styles:
        raise KinetiqError("Styles fit only Kinetiq's own model. Leave out --styles.")
    return load_kimodo(args.model, args.device or "cuda"), KIMODO
