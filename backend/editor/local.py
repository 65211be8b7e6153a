"""The editor's server as Blender starts it: on a free loopback port, until Blender is gone.

Blender sends the settings, and then a message for each action, whose GLB it has put in a private file.
"""

import os
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.jobs.child import Parent
from kinetiq_blender.protocol.url import LOOPBACK

from ..server.serving import listen, server_for, url_of
from .app import editor_app
from .backends import gateway, own_backend
from .site import site_folder

MOST_HANDOVERS = 4  # kept, so that their pages can be loaded again


def main() -> None:
    parent, handovers = Parent(), dict[str, bytes]()
    if (settings := parent.receive()) is None:
        return
    try:
        if "url" in settings:
            backend = gateway(**settings)
        else:
            backend = own_backend(Path(settings["model"]) if settings["model"] else None, map(Path, settings["styles"]))
        app, listener = editor_app(site_folder(), backend, handovers), listen(LOOPBACK, 0, "")
    except KinetiqError as error:
        parent.send({"error": str(error)})
        return

    def take_handovers() -> None:
        try:
            while (message := parent.receive()) is not None:
                secret = secrets.token_urlsafe()
                with suppress(FileNotFoundError):  # Blender has cancelled, and will ignore the answer
                    handovers[secret] = Path(message["path"]).read_bytes()
                for old in list(handovers)[:-MOST_HANDOVERS]:
                    del handovers[old]
                parent.send({"url": f"{url_of(listener)}/#{urlencode({'open': secret, 'name': message['name']})}"})
        finally:
            os._exit(0)

    threading.Thread(target=take_handovers, daemon=True).start()
    server_for(app).run([listener])
