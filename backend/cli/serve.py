"""Serve the motion model over MMCP, for the add-on and other clients."""

import argparse
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.address import DEFAULT_PORT, LOOPBACK, TOKEN_VARIABLE, check_token

if TYPE_CHECKING:
    from ..server.answers import MotionSource
    from ..server.capabilities import ServedModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default=LOOPBACK, help=f"address to listen on; any but {LOOPBACK} needs a token in {TOKEN_VARIABLE}"
    )
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    parser.add_argument(
        "--engine", choices=("kinetiq", "kimodo"), default="kinetiq", help="kimodo is NVIDIA's model, if installed"
    )
    parser.add_argument(
        "--device", choices=("cpu", "cuda"), help="where the model runs (default: cpu; cuda for kimodo)"
    )
    parser.add_argument(
        "--model", metavar="FILE", help="weights to use in place of the bundled ones; for kimodo, a checkpoint's name"
    )
    parser.add_argument("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    from ..server.app import build_app
    from ..server.serving import listen, server_for, url_of

    token = check_token(os.environ.get(TOKEN_VARIABLE, ""))
    with listen(args.host, args.port, token) as listener, suppress(KeyboardInterrupt):
        source, model = _kimodo(args) if args.engine == "kimodo" else _kinetiq(args)
        app = build_app(source, token, model=model)
        print(f"Serving MMCP at {url_of(listener)}. Press Ctrl+C to stop.", flush=True)
        server_for(app).run([listener])


def _kinetiq(args: argparse.Namespace) -> "tuple[MotionSource, ServedModel]":
    from ..generator.generator import Generator
    from ..server.capabilities import KINETIQ

    return Generator(Path(args.model) if args.model else None, args.text_encoder, device=args.device or "cpu"), KINETIQ


def _kimodo(args: argparse.Namespace) -> "tuple[MotionSource, ServedModel]":
    from ..kimodo.loading import load_kimodo
    from ..kimodo.source import KIMODO

    if args.text_encoder:
        raise KinetiqError("Kimodo has a text encoder of its own. Leave out --text-encoder.")
    return load_kimodo(args.model, args.device or "cuda"), KIMODO
