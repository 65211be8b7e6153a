"""The backend as the add-on starts it: on a free loopback port, until its parent is gone."""

import os
import threading
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.jobs.child import Parent
from kinetiq_blender.protocol.url import LOOPBACK
from kinetiq_blender.styles.catalogue import user_folder

from ..generator.generator import Generator
from .app import build_app
from .serving import listen, server_for, url_of


def main() -> None:
    parent = Parent()
    if (settings := parent.receive()) is None:
        return
    try:
        model = Path(settings["model"]) if settings["model"] else None
        generator = Generator(model, style_folders=[user_folder(), *map(Path, settings["styles"])])
        listener = listen(LOOPBACK, 0, settings["token"])
    except KinetiqError as error:
        parent.send({"error": str(error)})
        return

    def exit_with_parent() -> None:
        parent.receive()
        os._exit(0)

    # Only now: on Windows, loading a library blocks while another thread reads standard input.
    threading.Thread(target=exit_with_parent, daemon=True).start()
    app = build_app(generator, settings["token"])
    parent.send({"url": url_of(listener)})
    server_for(app).run([listener])
