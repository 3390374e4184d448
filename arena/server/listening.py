"""The listening socket and the Hypercorn server, with the security headers that every response gets."""

import errno
import os
import socket
from collections.abc import Awaitable, Callable, Sequence
from threading import Timer
from typing import Any

import hypercorn.trio
import trio
from hypercorn.config import Config
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.blocking import unwrapping_exception_groups
from arena.errors import BadInputError
from arena.site.rendering import LIVE_POLICY

_BODY_DRAIN_TIMEOUT_SECONDS = 5
_SHUTDOWN_TIMEOUT_SECONDS = 10
_SECURITY_HEADERS = [
    (b"content-security-policy", f"{LIVE_POLICY}; frame-ancestors 'none'".encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket on this host and port. Raise `BadInputError` if that fails."""
    host = host.strip().strip("[]")
    if not host:  # The operating system would take an empty host to mean every address.
        raise BadInputError("--host is empty. Give an address, such as 127.0.0.1, or 0.0.0.0 for all.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise BadInputError(
                f"port {port} is in use. Choose another with --port, or any free one with --port 0."
            ) from None
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0].lower()
        raise BadInputError(f"cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None
    return listener


def address_of(listener: socket.socket) -> str:
    """Return the HTTP URL of a listening socket."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(
    make_app: Callable[[trio.Nursery], Awaitable[ASGIApp]],
    listener: socket.socket,
    ready: Callable[[], None],
    stop_signals: Sequence[int],
) -> int:
    """Serve HTTP until one of `stop_signals` arrives, and return that signal.

    `make_app` builds the application, and gets a nursery for background jobs. `ready` is called once it is built.
    """
    config = Config()
    config.bind = [f"fd://{os.dup(listener.fileno())}"]
    config.backlog = 1024
    config.loglevel = "WARNING"
    config.graceful_timeout = 1
    config.include_server_header = False
    received: list[int] = []

    async def run() -> None:
        with trio.open_signal_receiver(*stop_signals) as signals:

            async def wait_for_stop_signal() -> None:
                received.append(await anext(signals))
                # Cancel the jobs at once. The same signal may kill a bot, and that must not fail the bot's check.
                jobs.cancel_scope.cancel()
                # Hypercorn waits for ever for a client that has stopped reading, so force an exit after a timeout.
                forced_exit = Timer(_SHUTDOWN_TIMEOUT_SECONDS, os._exit, [0])
                forced_exit.daemon = True
                forced_exit.start()

            async with trio.open_nursery() as jobs:
                app: Any = _add_headers_and_drain_body(await make_app(jobs))
                ready()
                with trio.CancelScope(shield=True):
                    await hypercorn.trio.serve(app, config, shutdown_trigger=wait_for_stop_signal, mode="asgi")

    with unwrapping_exception_groups():
        trio.run(run)
    return received[0]


def _add_headers_and_drain_body(app: ASGIApp) -> ASGIApp:
    """Wrap an application so that it adds the security headers, and reads the rest of a refused request's body.

    Closing a connection with unread data resets it. The sender of a refused upload would then see the reset in place of
    the error message.
    """

    async def wrapped_app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        body_received = trio.Event()

        async def receive_and_track_end() -> Message:
            message = await receive()
            if not message.get("more_body"):
                body_received.set()
            return message

        async def discard_request_body() -> None:
            while True:
                await receive_and_track_end()

        async def send_response(message: Message) -> None:
            if message["type"] == "http.response.start":
                # A game's own replay viewer sets its own content security policy.
                own = {name for name, _ in message["headers"]}
                added = [header for header in _SECURITY_HEADERS if header[0] not in own]
                await send({**message, "headers": [*message["headers"], *added]})
            elif message.get("more_body") or body_received.is_set():
                await send(message)
            else:
                async with trio.open_nursery() as nursery:
                    # Discard until the response ends, because Hypercorn cannot close a connection while its queue is
                    # full.
                    nursery.start_soon(discard_request_body)
                    await send({**message, "more_body": True})
                    with trio.move_on_after(_BODY_DRAIN_TIMEOUT_SECONDS):
                        await body_received.wait()
                    await send({"type": "http.response.body"})
                    nursery.cancel_scope.cancel()

        return await app(scope, receive_and_track_end, send_response)

    return wrapped_app
