"""Connecting to a Dask scheduler, or starting one here."""

import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

import trio

from arena.errors import BadInputError, HarnessError
from arena.hints import missing_extra, setting
from arena.workers.worker import cores

_CONNECT_SECONDS = 5


def _check_address(address: str) -> None:
    match = re.fullmatch(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", address)
    if not match or int(match[1]) > 65535:
        raise BadInputError(
            f'{setting("cluster")} takes local, or an address such as tcp://HOST:8786, not "{address}".'
        )


@asynccontextmanager
async def connected(address: str, jobs: int | None) -> AsyncIterator[Any]:
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError:
        raise missing_extra(setting("cluster"), "cluster") from None

    class PlainClient(Client):  # type: ignore[misc]
        def __del__(self) -> None:
            """Dask would close it here. One that never connected then hangs for 10 s, and prints a traceback."""

    async with AsyncExitStack() as stack:
        for name in ("distributed", "distributed.client", "tornado"):  # We say ourselves what happened, once.
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": _CONNECT_SECONDS}))
        target: Any = address
        if address.lower() == "local":
            local = {
                "host": "127.0.0.1",  # Without one, Dask looks for a route to an outside address.
                "protocol": "tcp://",
                # Heats are played by worker processes anyway. Dask's own would run the caller's script again.
                "processes": False,
                "memory_limit": 0,
                "dashboard_address": None,
                "worker_dashboard_address": "127.0.0.1:0",
                "silence_logs": logging.CRITICAL,
            }
            # It takes a second or two. That is never abandoned, so a cluster that starts is also closed.
            start = partial(LocalCluster, n_workers=jobs or cores(), threads_per_worker=1, **local)
            target = await trio.to_thread.run_sync(start)
            stack.push_async_callback(tidy_up, target.close)
        else:
            _check_address(address)
        try:
            with trio.fail_after(3 * _CONNECT_SECONDS):  # Dask waits for ever on a port that is open and silent.
                connect = partial(PlainClient, target, timeout=_CONNECT_SECONDS, set_as_default=False)
                client = await trio.to_thread.run_sync(connect, abandon_on_cancel=True)
        except (OSError, trio.TooSlowError, RuntimeError, TypeError) as error:  # The last two come from TLS settings.
            cause = str(error.__cause__ or error).rpartition(">: ")[2] or "it does not answer"
            raise HarnessError(
                f"cannot reach a Dask scheduler at {address} ({cause}). Start one with `dask scheduler`, check the"
                f" address, or use {setting('cluster', 'local')}."
            ) from None
        stack.push_async_callback(tidy_up, partial(client.close, 1))
        yield client


async def tidy_up(close: Callable[[], object]) -> None:
    with trio.CancelScope(shield=True):
        await trio.to_thread.run_sync(close)
