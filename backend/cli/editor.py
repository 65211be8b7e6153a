"""Serve the web editor, together with the backend, and open it in a browser."""

import argparse
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.url import LOOPBACK, TOKEN_VARIABLE
from kinetiq_blender.styles.catalogue import user_folder

DEFAULT_PORT = 8730  # the same each time, since a browser keeps its offline copy by address


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--backend", metavar="URL", help=f"MMCP server to pass requests on to; its token is read from {TOKEN_VARIABLE}")
    add("--model", type=Path, metavar="FILE", help="weights to use in place of the bundled ones")
    add("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    from ..editor.app import editor_app
    from ..editor.backends import gateway, own_backend
    from ..editor.site import site_folder
    from ..generator.generator import Generator
    from ..server.app import build_app
    from ..server.serving import listen, server_for, url_of

    names_a_model = args.model or args.text_encoder
    if args.backend is not None and names_a_model:
        raise KinetiqError("A server uses its own model. Leave out --backend, or --model and --text-encoder.")
    if args.backend is not None:
        backend = gateway(args.backend, os.environ.get(TOKEN_VARIABLE))
    elif names_a_model:  # it is loaded now, so that a wrong path is refused here
        backend = build_app(Generator(args.model, args.text_encoder, style_folders=[user_folder()]))
    else:
        backend = own_backend()
    app = editor_app(site_folder(), backend)
    with listen(LOOPBACK, args.port, "") as listener, suppress(KeyboardInterrupt):
        url = f"{url_of(listener)}/"
        print(f"The editor is at {url} (press Ctrl+C to stop)", flush=True)
        if not args.no_browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # some browsers block
        server_for(app).run([listener])


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
