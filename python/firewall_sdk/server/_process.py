"""Starts the service on a socket, and ends it on a signal."""

import ipaddress
import logging
import os
import signal
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from firewall_sdk import Firewall
from firewall_sdk.server import _limits
from firewall_sdk.server._app import create_app
from firewall_sdk.server._protocol import BoundedProtocol

_TOKEN_VARIABLE = "FIREWALL_SDK_TOKEN"

_log = logging.getLogger("firewall_sdk.server")


def serve(
    firewall: Firewall,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    max_body_bytes: int = _limits.BODY_BYTES,
    max_requests: int = _limits.REQUESTS,
) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those in flight.

    Clients must send the token in `FIREWALL_SDK_TOKEN`, if that is set. Any `host` but loopback
    needs one.
    """
    token = os.environ.get(_TOKEN_VARIABLE, "").strip() or None
    host = "127.0.0.1" if host == "localhost" else host
    if token is None and not _is_loopback(host):
        raise ValueError(
            f"others could reach the service at {host!r}: set {_TOKEN_VARIABLE} to a secret, "
            "which clients then send as a bearer token"
        )
    if not 0 <= port <= 65535:
        raise ValueError(f"the port must be from 0 to 65535, not {port}")
    if min(max_body_bytes, max_requests) < 1:
        raise ValueError("the limits on a body's bytes and on requests must be at least 1")
    firewall.preflight(raise_on_error=True)
    _run(create_app(firewall, token, max_body_bytes, max_requests), host, port)


def _run(app: ASGIApp, host: str, port: int) -> None:
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=_limits.CONNECTIONS,
        # Longer than load balancers and clients keep a connection, so that they close it first.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_limits.SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    if threading.current_thread() is threading.main_thread():
        # Once it has stopped, uvicorn raises the signal again, which would look like a crash.
        signal.signal(signal.SIGTERM, server.handle_exit)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family, backlog=config.backlog) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"[{host}]" if ":" in host else host
        _log.info("Listening on http://%s:%d", address, listener.getsockname()[1])
        server.run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
