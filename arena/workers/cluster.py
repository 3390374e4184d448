"""A pool of workers on a Dask cluster.

Each task is pinned to a worker that has been admitted. So Dask never moves or repeats one: when a worker is lost,
the runner itself has the games that had not come in played again.
"""

import logging
import os
import re
import warnings
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from math import inf
from typing import Any, TypeVar

import trio
from msgspec import msgpack

from arena.errors import BadInputError, HarnessError
from arena.hints import missing_extra, setting
from arena.referee.heat import Heat, HeatReport
from arena.text import counted
from arena.workers import remote
from arena.workers.bundles import pack, paths_of, relocated
from arena.workers.messages import WorkerMessage
from arena.workers.worker import Deliver, WorkerDiedError, cores

T = TypeVar("T")
_CONNECT_SECONDS = 5
_POLL_SECONDS = 0.5


@dataclass
class _Member:
    """A Dask worker that was admitted. It has a slot for each of its threads."""

    address: str
    name: str
    slots: int
    busy: int = 0
    idle: list[str] = field(default_factory=list)  # Slots that have a process ready.
    bundles: set[str] = field(default_factory=set)
    sending: trio.Lock = field(default_factory=trio.Lock)


class _ClusterPool:
    def __init__(self, client: Any, most: int | None, sandbox: bool, say: Callable[[str], None]) -> None:
        self._client = client
        self._most = most
        self._sandbox = sandbox
        self._say = say
        self._members: dict[str, _Member] = {}
        self._refused: set[str] = set()
        self._names: dict[str, str] = {}  # Of the bundles, by path.
        self._run = os.urandom(8).hex()
        self._slot_names = (f"{self._run}/{number}/" for number in count())
        self._identity = remote.identity()
        self._threads = trio.CapacityLimiter(inf)

    @property
    def size(self) -> int:
        slots = sum(member.slots for member in self._members.values())
        return min(slots, self._most or slots)

    async def _call(self, function: Callable[[], T]) -> T:
        return await trio.to_thread.run_sync(function, abandon_on_cancel=True, limiter=self._threads)

    async def start(self) -> None:
        """Admit the workers that are there already."""
        await self._update_members()
        if self._refused and not self._members:
            raise HarnessError("every worker of the cluster was refused. Mend them as said above.")
        if not self._members:
            self._say("The cluster has no workers yet. Waiting for one: start it with `dask worker ADDRESS`.")

    async def follow_members(self) -> None:
        while True:
            await trio.sleep(_POLL_SECONDS)
            await self._update_members()

    async def _update_members(self) -> None:
        try:
            present = await self._call(self._client.nthreads)
        except Exception as error:
            raise HarnessError(
                f"the Dask scheduler was lost ({error}). Start it, and the same command resumes."
            ) from None
        for address in self._members.keys() - present.keys():
            self._say(f"Worker {self._members.pop(address).name} has left.")
        self._refused &= present.keys()
        if new := sorted(present.keys() - self._members.keys() - self._refused):
            await self._admit({address: present[address] for address in new})

    async def _admit(self, newcomers: dict[str, int]) -> None:
        try:
            known = await self._call(lambda: self._client.scheduler_info(n_workers=-1)["workers"])
            answers = await self._call(
                lambda: self._client.run(remote.identity, workers=list(newcomers), on_error="return")
            )
        except (OSError, KeyError):  # One left meanwhile. The next update asks the others again.
            return
        for address, answer in answers.items():
            label = known.get(address, {}).get("name", address)
            name = address if label == address else f"{label} ({address})"
            if isinstance(answer, OSError):
                continue
            if objection := self._objection(answer):
                self._refused.add(address)
                self._say(f"Worker {name} is refused: {objection}")
            else:
                self._members[address] = _Member(address, name, newcomers[address])
                self._say(f"Worker {name} has joined, with {counted(newcomers[address], 'thread')}.")

    def _objection(self, answer: Any) -> str | None:
        version, python, protections = self._identity
        if isinstance(answer, BaseException):
            return f"it cannot run Arena ({answer!r}). Install Arena {version} there."
        if answer[0] != version:
            return f"it has Arena {answer[0]}, and this is {version}. Install the same there."
        if answer[1] != python:
            return f"it has {answer[1]}, and this is {python}. Use the same there."
        if self._sandbox and (missing := [one for one in protections if one not in answer[2]]):
            return f"its sandbox is weaker, without: {', '.join(missing)}. Run `arena doctor` there."
        return None

    async def play(self, heat: Heat, deliver: Deliver) -> HeatReport:
        while not (free := [member for member in self._members.values() if member.busy < member.slots]):
            await trio.sleep(0.1)
        member = min(free, key=lambda one: one.busy / one.slots)
        slot = member.idle.pop() if member.idle else next(self._slot_names)
        member.busy += 1
        try:
            sent: bytes | None = msgpack.encode(await self._shipped(heat, member))
            while (answer := await self._task(member, remote.collect, slot, sent)) is not None:
                sent, message = None, msgpack.decode(answer, type=WorkerMessage)
                if message.failure:
                    raise HarnessError(f"on worker {member.name}: {message.failure}")
                deliver(message.records)
                if message.report:
                    member.idle.append(slot)
                    return message.report
            member.bundles.clear()
            raise WorkerDiedError(f"worker {member.name} lost a heat")
        finally:
            member.busy -= 1  # A slot that was left in mid-heat is not used again, and ends when its lease does.

    async def _shipped(self, heat: Heat, member: _Member) -> Heat:
        """Send what the worker lacks. Returns the heat with the bundles' names for its paths."""
        async with member.sending:
            for path in paths_of(heat):
                if self._names.get(path) not in member.bundles:
                    name, data = await self._call(partial(pack, path))
                    if not await self._task(member, remote.has, name):
                        await self._task(member, remote.receive, name, data)
                    self._names[path] = name
                    member.bundles.add(name)
        return relocated(heat, self._names.__getitem__)

    async def _task(self, member: _Member, function: Callable[..., T], *arguments: Any) -> T:
        from distributed import KilledWorker

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # A bundle. It is sent only once.
            future = self._client.submit(function, *arguments, workers=[member.address], pure=False)
        try:
            while self._members.get(member.address) is member:
                with suppress(TimeoutError):
                    result: T = await self._call(lambda: future.result(_POLL_SECONDS))
                    return result
        except (KilledWorker, CancelledError):
            await trio.sleep(2 * _POLL_SECONDS)  # Until an update has shown what became of it.
        except OSError as error:
            raise HarnessError(f"on worker {member.name}: {error}. Check its disk and its network.") from None
        finally:
            future.release()
        raise WorkerDiedError(f"worker {member.name} was lost")

    def close(self) -> None:
        with suppress(Exception):  # The leases end the slots anyway.
            self._client.run(
                remote.release, self._run, workers=list(self._members), on_error="ignore", callback_timeout=3
            )


def _check_address(address: str) -> None:
    match = re.fullmatch(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", address)
    if not match or int(match[1]) > 65535:
        raise BadInputError(
            f'{setting("cluster")} takes local, or an address such as tcp://HOST:8786, not "{address}".'
        )


@asynccontextmanager
async def _connected(address: str, jobs: int | None) -> AsyncIterator[Any]:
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
            stack.push_async_callback(_tidy_up, target.close)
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
        stack.push_async_callback(_tidy_up, partial(client.close, 1))
        yield client


@asynccontextmanager
async def cluster_pool(
    address: str, jobs: int | None, sandbox: bool, say: Callable[[str], None]
) -> AsyncIterator[_ClusterPool]:
    """`jobs` is the number of workers of a `local` cluster, and the most heats at once on any other."""
    async with _connected(address, jobs) as client:
        pool = _ClusterPool(client, jobs, sandbox, say)
        try:
            await pool.start()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(pool.follow_members)
                yield pool
                nursery.cancel_scope.cancel()
        finally:
            await _tidy_up(pool.close)


async def _tidy_up(close: Callable[[], object]) -> None:
    with trio.CancelScope(shield=True):
        await trio.to_thread.run_sync(close)
