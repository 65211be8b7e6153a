"""Putting the app on a port."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.url import LOOPBACK, TOKEN_VARIABLE, is_loopback

MAX_PORT = 65535
DRAIN_S = 30.0
SHUTDOWN_S = 5
# Longer than a proxy keeps an idle connection, or a request could be sent on one just as it closes.
KEEP_ALIVE_S = 75


def listen(host: str, port: int, tokens: Sequence[str]) -> socket.socket:
    """Port 0 takes any free one."""
    if not tokens and not is_loopback(host):
        raise KinetiqError(
            f"Other computers could reach '{host}'. Give a secret in {TOKEN_VARIABLE} or --token-file, "
            f"or use {LOOPBACK}."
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


def server_for(app: ASGIApp, drain: Callable[[], bool] = lambda: True) -> uvicorn.Server:
    """Start it with `run([listener])`. After SIGTERM it goes on until `drain` is true, for at most DRAIN_S."""
    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=SHUTDOWN_S, timeout_keep_alive=KEEP_ALIVE_S
    )
    return _Draining(config, drain)


def serve_in_background(app: ASGIApp) -> str:
    """On a free loopback port, for as long as this process lives. Gives the address."""
    listener = listen(LOOPBACK, 0, ())
    threading.Thread(target=server_for(app).run, args=([listener],), daemon=True).start()
    return url_of(listener)


class _Draining(uvicorn.Server):
    """Clients fetch their results by polling, so the port has to stay open while the last jobs end."""

    def __init__(self, config: uvicorn.Config, drain: Callable[[], bool]) -> None:
        super().__init__(config)
        self._drain = drain
        self._deadline: float | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGTERM:
            self._deadline = time.monotonic() + (DRAIN_S if self._deadline is None else 0)
        else:
            super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        is_over = self._deadline is not None and (self._drain() or time.monotonic() >= self._deadline)
        return await super().on_tick(counter) or is_over
