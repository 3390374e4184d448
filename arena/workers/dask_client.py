"""Connecting to a Dask scheduler, which is either already running or started for this command."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from typing import Any

import trio

from arena.errors import BadInputError
from arena.hints import setting
from arena.workers.addresses import Address, is_exposed, parse_address
from arena.workers.key import load_credentials
from arena.workers.nodes import connection_error, local_cluster, quiet_logs

_CONNECT_TIMEOUT_SECONDS = 5


def no_tls_message(what: str) -> str:
    """Return the message that explains why a scheduler or worker on the network without TLS is refused."""
    return (
        f"{what} is on the network without TLS, so others could read the deals and run code on the cluster. Start the"
        f" cluster with `arena cluster`. If you trust the whole network, add {setting('unsafe_cluster', True)}."
    )


@asynccontextmanager
async def connected(text: str, jobs: int | None, unsafe: bool) -> AsyncIterator[Any]:
    """Connect to the scheduler at an address, or start one for "local", and yield the Dask client.

    Refuse a scheduler that is on the network without TLS, unless `unsafe` is set.
    """
    async with AsyncExitStack() as stack:
        if text.lower() == "local":
            cluster = ExitStack()
            stack.push_async_callback(run_cleanup_shielded, cluster.close)
            # Starting takes a second or two. It cannot be cancelled, so a cluster that starts is always closed.
            inproc = await trio.to_thread.run_sync(cluster.enter_context, local_cluster(jobs))
            client = await trio.to_thread.run_sync(_create_dask_client, inproc, None)
        else:
            address = parse_address(text, f"{setting('cluster')} takes local, or")
            if is_exposed(str(address)) and not unsafe:
                raise BadInputError(no_tls_message(str(address)))
            stack.enter_context(quiet_logs())
            client = await _connect_to_scheduler(address)
        stack.push_async_callback(run_cleanup_shielded, partial(client.close, 1))
        yield client


async def _connect_to_scheduler(address: Address) -> Any:
    credentials = load_credentials("client") if address.is_encrypted else None
    try:
        with trio.fail_after(3 * _CONNECT_TIMEOUT_SECONDS):  # Dask waits for ever on a port that is open and silent.
            security = credentials and credentials.security
            return await trio.to_thread.run_sync(_create_dask_client, str(address), security, abandon_on_cancel=True)
    except (OSError, trio.TooSlowError, RuntimeError) as error:  # Dask's `require-encryption` raises `RuntimeError`.
        raise connection_error(address, credentials, error) from None


def _create_dask_client(address: str, security: Any) -> Any:
    from distributed import Client

    class ClientWithoutFinaliser(Client):  # type: ignore[misc]
        def __del__(self) -> None:
            """Do nothing. Dask's finaliser hangs for 10 s and prints a traceback if the client never connected."""

    client = ClientWithoutFinaliser(address, timeout=_CONNECT_TIMEOUT_SECONDS, security=security, set_as_default=False)
    client.scheduler_comm.interval = 0  # Dask would otherwise delay each task by 10 ms, to send it in a batch.
    return client


async def run_cleanup_shielded(close: Callable[[], object]) -> None:
    """Run a blocking cleanup function in a thread, even if the current task has been cancelled."""
    with trio.CancelScope(shield=True):
        await trio.to_thread.run_sync(close)
