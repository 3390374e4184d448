"""Running a Dask scheduler or worker in this process, with Arena's own Dask configuration.

Each has at most one port, which uses TLS. Neither serves HTTP.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

from arena.errors import BadInputError, HarnessError
from arena.hints import missing_extra
from arena.sandbox.machine import temporary_folder
from arena.text import counted
from arena.workers import remote
from arena.workers.addresses import Address, parse_address
from arena.workers.key import Credentials, load_credentials
from arena.workers.worker import cores

# These monitors feed Dask's dashboard, which is not served. They would interrupt the bots a hundred times a second.
_DASK_SETTINGS_WITHOUT_MONITORING = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
}

Say = Callable[[str], None]
_SCHEDULER_WAIT_SECONDS = 60  # A worker waits this long for its scheduler to start or to come back.


def _import_dask_or_raise() -> Any:
    """Import and return Dask. Raise `BadInputError` if it is not installed, or cannot read its configuration."""
    if not (find_spec("dask") and find_spec("distributed")):
        raise missing_extra("a cluster", "cluster")
    try:
        import dask
    except ValueError as error:
        raise BadInputError(
            f"Dask cannot read a configuration file. Correct or remove that file. {' '.join(str(error).split())}"
        ) from None
    return dask


@contextmanager
def quiet_logs() -> Iterator[None]:
    """Silence Dask's logs for the duration of the block, because Arena reports each failure itself."""
    _import_dask_or_raise()
    import distributed  # noqa: F401  The import sets the levels, so it has to come first.

    with ExitStack() as stack:
        for name in ("distributed", "distributed.client", "tornado"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


@contextmanager
def private_dask_configuration() -> Iterator[None]:
    """Replace the user's Dask configuration with Dask's defaults and a private temporary directory.

    The user's settings could open ports, load code or stop workers. Dask's usual directory is shared by all users of
    the machine, and Dask imports modules from it.
    """
    config = _import_dask_or_raise().config
    user_config = deepcopy(config.config)
    try:
        config.refresh(paths=[], env={})
        with TemporaryDirectory(prefix="arena-", dir=temporary_folder()) as directory, quiet_logs():
            config.set({"temporary-directory": directory, **_DASK_SETTINGS_WITHOUT_MONITORING})
            yield
    finally:
        config.refresh(paths=[], env={})
        config.update(config.config, user_config)


class _NoHttpServerMixin:
    def start_http_server(self, *_: object, **__: object) -> None:
        """Skip starting Dask's HTTP server, whose routes need no key and which Dask has no option to turn off."""


@contextmanager
def _run_event_loop_in_thread() -> Iterator[asyncio.AbstractEventLoop]:
    """Run an event loop for Dask in another thread, where Ctrl-C cannot interrupt it."""
    from distributed.utils import LoopRunner

    runner = LoopRunner()
    runner.start()
    try:
        yield runner.loop.asyncio_loop
    finally:
        runner.stop()


def _run_coroutine_and_wait(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, Any]) -> Any:
    """Run a coroutine on the event loop's thread, and return its result.

    Dask's own `sync` prints a traceback if Ctrl-C comes before the coroutine starts.
    """
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return future.result()
    finally:
        future.cancel()


@contextmanager
def _run_dask_node(loop: asyncio.AbstractEventLoop, kind: type, *arguments: Any, **options: Any) -> Iterator[Any]:
    """Start a Dask `Scheduler` or `Worker`, yield it, and close it when the block ends."""

    async def start() -> Any:
        return await type(kind.__name__, (_NoHttpServerMixin, kind), {})(*arguments, **options)

    try:
        node = _run_coroutine_and_wait(loop, start())
    except RuntimeError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        raise HarnessError(
            f"cannot listen at {options.get('host')} ({error.__cause__.strerror})."
            " Give an address of this machine, with a port that is free."
        ) from None
    try:
        yield node
    finally:
        _run_coroutine_and_wait(loop, node.close())


@contextmanager
def local_cluster(jobs: int | None) -> Iterator[str]:
    """Run a scheduler and a worker in this process, with no ports, and yield the scheduler's address."""
    with private_dask_configuration(), _run_event_loop_in_thread() as loop:
        from distributed import Scheduler, Worker
        from distributed.comm.inproc import global_manager

        # An inproc address contains an IP address. Dask ignores `host` for it, and would look up a route to 8.8.8.8.
        global_manager._ip = global_manager._ip or "127.0.0.1"
        options = {"protocol": "inproc", "name": "local", "nthreads": jobs or cores(), "memory_limit": 0}
        with (
            _run_dask_node(loop, Scheduler, protocol="inproc") as scheduler,
            _run_dask_node(loop, Worker, scheduler.address, **options),
        ):
            yield scheduler.address


def run_scheduler(address: str, say: Say) -> None:
    """Run a scheduler that accepts only holders of the cluster's key, until it is interrupted."""
    where = _parse_tls_address(address, "a scheduler needs")
    with quiet_logs():
        security = load_credentials("scheduler").security
    with private_dask_configuration(), _run_event_loop_in_thread() as loop:
        from distributed import Scheduler

        with _run_dask_node(loop, Scheduler, host=str(where), port=where.port, security=security) as scheduler:
            found = scheduler.address.removeprefix("tls://")
            say(f"The scheduler is listening at {found}. On each machine, run: arena cluster worker {found}")
            _run_coroutine_and_wait(loop, scheduler.finished())


def run_worker(address: str, jobs: int | None, listen: str | None, say: Say) -> None:
    """Play heats for a scheduler until interrupted. Join the scheduler again whenever the connection is lost."""
    scheduler = _parse_tls_address(address, "a worker finds its scheduler at")
    own = listen and _parse_tls_address(listen, "a worker listens at")
    with quiet_logs():
        credentials = load_credentials("worker")
    with private_dask_configuration(), _run_event_loop_in_thread() as loop:
        from distributed import Worker

        threads = jobs or cores()
        options = {"security": credentials.security, "nthreads": threads, "memory_limit": 0}
        say(f"Connecting to the scheduler at {scheduler}.")
        while True:
            host = _run_coroutine_and_wait(loop, _wait_for_scheduler_and_get_own_address(scheduler, credentials))
            with _run_dask_node(loop, Worker, str(scheduler), host=str(own or host), **options) as worker:
                say(f"Joined as {worker.address}, with {counted(threads, 'thread')}.")
                try:
                    _run_coroutine_and_wait(loop, worker.finished())
                finally:
                    remote.release("")
            say("The connection to the scheduler was lost. Connecting again.")
            time.sleep(2)  # A scheduler that is closing still accepts connections for a moment.


def _parse_tls_address(text: str, expected: str) -> Address:
    address = parse_address(text, expected)
    if address.scheme != "tls":
        raise BadInputError(f"`arena cluster` always uses TLS. Write the address as {address.host}:{address.port}.")
    if not address.host.strip("[]:.0"):
        raise BadInputError(f"{address.host} names no machine. Give the address that the other machines connect to.")
    return address


async def _wait_for_scheduler_and_get_own_address(scheduler: Address, credentials: Credentials) -> Address:
    """Wait until the scheduler accepts the key. Return this machine's address on that connection, with port 0."""
    from distributed.comm import connect
    from distributed.utils import wait_for

    try:
        options = credentials.security.get_connection_args("worker")
        comm = await wait_for(connect(str(scheduler), _SCHEDULER_WAIT_SECONDS, **options), _SCHEDULER_WAIT_SECONDS + 1)
    except OSError as error:
        raise connection_error(scheduler, credentials, error) from None
    host = parse_address(comm.local_address, "")._replace(port=0)
    await comm.close()
    return host


def connection_error(scheduler: Address, credentials: Credentials | None, error: BaseException) -> Exception:
    """Return the error that explains why a client or a worker could not connect to its scheduler."""
    from distributed.comm.core import CommClosedError

    if isinstance(error, CommClosedError):  # The port is open, but the handshake failed.
        if credentials:
            return BadInputError(
                f"the scheduler at {scheduler} does not use {credentials.source}. Copy the scheduler's key to this"
                " machine, or start the scheduler with `arena cluster scheduler` and this key."
            )
        return BadInputError(
            f"{scheduler} closed the connection. If the scheduler uses TLS, leave out {scheduler.scheme}://."
        )
    cause = str(error.__cause__ or error).rpartition(">: ")[2] or "it does not answer"
    return HarnessError(
        f"cannot reach a Dask scheduler at {scheduler} ({cause}). Check the address, or start the scheduler with"
        f" `arena cluster scheduler {scheduler.host}:{scheduler.port}`."
    )
