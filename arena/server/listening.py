"""The socket, Hypercorn, and what holds for every response."""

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

from arena.blocking import ungrouped
from arena.errors import BadInputError
from arena.site.rendering import LIVE_POLICY

_LINGER_SECONDS = 5
_STOP_SECONDS = 10
_HEADERS = [
    (b"content-security-policy", f"{LIVE_POLICY}; frame-ancestors 'none'".encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


def listen(host: str, port: int) -> socket.socket:
    host = host.strip().strip("[]")
    if not host:  # To the system, that would mean every address.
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
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(
    make_app: Callable[[trio.Nursery], Awaitable[ASGIApp]],
    listener: socket.socket,
    ready: Callable[[], None],
    stop_signals: Sequence[int],
) -> int:
    """Serve until one of these signals comes, and return that signal. `make_app` gets a nursery for its jobs."""
    config = Config()
    config.bind = [f"fd://{os.dup(listener.fileno())}"]
    config.backlog = 1024
    config.loglevel = "WARNING"
    config.graceful_timeout = 1
    config.include_server_header = False
    received: list[int] = []

    async def run() -> None:
        with trio.open_signal_receiver(*stop_signals) as signals:

            async def signalled() -> None:
                received.append(await anext(signals))
                jobs.cancel_scope.cancel()  # At once: a bot that the same signal ends must not fail its check for it.
                # Hypercorn waits without limit for a reader who has stopped reading.
                last_resort = Timer(_STOP_SECONDS, os._exit, [0])
                last_resort.daemon = True
                last_resort.start()

            async with trio.open_nursery() as jobs:
                app: Any = _guarded(await make_app(jobs))
                ready()
                with trio.CancelScope(shield=True):
                    await hypercorn.trio.serve(app, config, shutdown_trigger=signalled, mode="asgi")

    with ungrouped():
        trio.run(run)
    return received[0]


def _guarded(app: ASGIApp) -> ASGIApp:
    """Adds the headers, and hears out a sender whose upload was refused before it was all there.

    Closing on unread data resets the connection, and the sender would see that in place of the reason.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        heard = trio.Event()

        async def hear() -> Message:
            message = await receive()
            if not message.get("more_body"):
                heard.set()
            return message

        async def discard() -> None:
            while True:
                await hear()

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}  # A game's own viewer has a policy of its own.
                added = [header for header in _HEADERS if header[0] not in own]
                await send({**message, "headers": [*message["headers"], *added]})
            elif message.get("more_body") or heard.is_set():
                await send(message)
            else:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(discard)  # To the very end: Hypercorn cannot close while its queue is full.
                    await send({**message, "more_body": True})
                    with trio.move_on_after(_LINGER_SECONDS):
                        await heard.wait()
                    await send({"type": "http.response.body"})
                    nursery.cancel_scope.cancel()

        return await app(scope, hear, answer)

    return guarded
