"""Connecting to a Dask scheduler, or to one that is started for this command."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from typing import Any

import trio

from arena.errors import BadInputError
from arena.hints import setting
from arena.workers.addresses import Address, is_exposed, parse_address
from arena.workers.dask_setup import quiet_logs
from arena.workers.key import load_credentials
from arena.workers.nodes import connection_error, local_cluster

_CONNECT_SECONDS = 5


def no_tls(what: str) -> str:
    """Explain why something that is on the network without TLS is refused."""
    return (
        f"{what} is on the network without TLS, so others could read the deals and run code on the cluster. Start the"
        f" cluster with `arena cluster`. If you trust the whole network, add {setting('unsafe_cluster', True)}."
    )


@asynccontextmanager
async def connected(text: str, jobs: int | None, unsafe: bool) -> AsyncIterator[Any]:
    """Yield a Dask client. Refuse a scheduler that is on the network without TLS, unless `unsafe` is set."""
    async with AsyncExitStack() as stack:
        if text.lower() == "local":
            cluster = ExitStack()
            stack.push_async_callback(tidy_up, cluster.close)
            # The start takes a second or two. It is never abandoned, so a cluster that starts is also closed.
            inproc = await trio.to_thread.run_sync(cluster.enter_context, local_cluster(jobs))
            client = await trio.to_thread.run_sync(_client, inproc, None)
        else:
            address = parse_address(text, f"{setting('cluster')} takes local, or")
            if is_exposed(str(address)) and not unsafe:
                raise BadInputError(no_tls(str(address)))
            stack.enter_context(quiet_logs())
            client = await _connect(address)
        stack.push_async_callback(tidy_up, partial(client.close, 1))
        yield client


async def _connect(address: Address) -> Any:
    credentials = load_credentials("client") if address.is_encrypted else None
    try:
        with trio.fail_after(3 * _CONNECT_SECONDS):  # Dask waits for ever on a port that is open and silent.
            security = credentials and credentials.security
            return await trio.to_thread.run_sync(_client, str(address), security, abandon_on_cancel=True)
    except (OSError, trio.TooSlowError, RuntimeError) as error:  # The last is from Dask's `require-encryption`.
        raise connection_error(address, credentials, error) from None


def _client(address: str, security: Any) -> Any:
    from distributed import Client

    class PlainClient(Client):  # type: ignore[misc]
        def __del__(self) -> None:
            """Dask would close it here. One that never connected then hangs for 10 s, and prints a traceback."""

    client = PlainClient(address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False)
    client.scheduler_comm.interval = 0  # Dask would hold each task back for 10 ms, to send it along with others.
    return client


async def tidy_up(close: Callable[[], object]) -> None:
    with trio.CancelScope(shield=True):
        await trio.to_thread.run_sync(close)
