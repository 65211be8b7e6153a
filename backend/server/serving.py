"""Putting the app on a port."""

import os
import socket

import uvicorn
from starlette.types import ASGIApp

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.address import LOOPBACK, TOKEN_VARIABLE, is_loopback

MAX_PORT = 65535
SHUTDOWN_S = 2


def listen(host: str, port: int, token: str) -> socket.socket:
    """Port 0 takes any free one."""
    if not token and not is_loopback(host):
        raise KinetiqError(
            f"Other computers could reach '{host}'. Set {TOKEN_VARIABLE} to a secret, or use {LOOPBACK}."
        )
    if not 0 <= port <= MAX_PORT:
        raise KinetiqError(f"There is no port {port}. Choose one from 0 to {MAX_PORT}.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # a host name that cannot be encoded gives the second
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "unknown host"
        raise KinetiqError(f"Cannot listen on {host}, port {port} ({cause}). Choose another host or port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms for its headers
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    """Start it with `run([listener])`."""
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=SHUTDOWN_S))
