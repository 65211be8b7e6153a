"""The editor's server as a child of Blender."""

import secrets
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from kinetiq_blender.protocol.local_backend import Local, Remote

from ..server.serving import serve_in_background
from .app import editor_app
from .backends import gateway, own_backend
from .site import site_folder

MOST_HANDOVERS = 4  # kept, so that their pages can be loaded again
_handovers: dict[str, bytes] = {}


def hand_over(settings: Local | Remote, glb: bytes, name: str) -> str:
    """Gives the address of a page that opens the file."""
    _handovers[secret := secrets.token_urlsafe()] = glb
    for old in list(_handovers)[:-MOST_HANDOVERS]:
        del _handovers[old]
    return f"{_serve(settings)}/#{urlencode({'open': secret, 'name': name})}"


@cache
def _serve(settings: Local | Remote) -> str:
    if isinstance(settings, Remote):
        backend = gateway(settings.url, settings.token, settings.ca_file)
    else:
        backend = own_backend(Path(settings.model) if settings.model else None, map(Path, settings.styles))
    return serve_in_background(editor_app(site_folder(), backend, _handovers))
