"""Serve the motion model over MMCP, for the add-on and other clients."""

import argparse
import os
from contextlib import suppress
from pathlib import Path

from kinetiq_blender.protocol.address import DEFAULT_PORT, LOOPBACK, TOKEN_VARIABLE, check_token


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default=LOOPBACK, help=f"address to listen on; any but {LOOPBACK} needs a token in {TOKEN_VARIABLE}"
    )
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--model", type=Path, metavar="FILE", help="weights to use in place of the bundled ones")
    parser.add_argument("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    from ..generator.generator import Generator
    from ..server.app import build_app
    from ..server.serving import listen, server_for, url_of

    token = check_token(os.environ.get(TOKEN_VARIABLE, ""))
    with listen(args.host, args.port, token) as listener, suppress(KeyboardInterrupt):
        app = build_app(Generator(args.model, args.text_encoder), token)
        print(f"Serving MMCP at {url_of(listener)}. Press Ctrl+C to stop.", flush=True)
        server_for(app).run([listener])
