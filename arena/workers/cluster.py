"""A pool of workers on a Dask cluster.

Each task is pinned to a worker that has been admitted. So Dask never moves or repeats one: when a worker is lost,
the runner itself has the games that had not come in played again.
"""

import os
import warnings
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count, zip_longest
from math import inf
from typing import Any, TypeVar

import trio
from msgspec import msgpack

from arena.blocking import ungrouped
from arena.errors import HarnessError
from arena.games.registry import is_game_file
from arena.records import Program, Role
from arena.referee.heat import Heat, HeatReport
from arena.sandbox.errors import MachineError
from arena.sandbox.machine import Interpreter, interpreters, missing_interpreter
from arena.text import counted
from arena.workers import remote
from arena.workers.bundles import pack, paths_of, relocated
from arena.workers.dask_client import connected, tidy_up
from arena.workers.identity import identity, objection_to
from arena.workers.messages import Order, WorkerMessage
from arena.workers.worker import Deliver, WorkerDiedError, WorkerUnfitError

T = TypeVar("T")
_POLL_SECONDS = 0.5
_FAILURE_SECONDS = 1800  # For this long a failure counts against a worker.
_POLLS_TO_RENEWAL = round(remote.LEASE_SECONDS / _POLL_SECONDS / 4)


@dataclass
class _Member:
    """A Dask worker that was admitted. It has a slot for each of its threads."""

    address: str
    name: str
    slots: list["_Slot"] = field(default_factory=list)
    bundles: set[str] = field(default_factory=set)
    sending: trio.Lock = field(default_factory=trio.Lock)
    failures: list[float] = field(default_factory=list)  # When its machine has lately failed.


class _Slot:
    def __init__(self, pool: "_ClusterPool", member: _Member) -> None:
        self._pool = pool
        self.member = member
        self.name = pool.slot_name()
        self.kept: set[Role] = set()
        self.workers_on_its_machine = 1

    async def play(self, order: Order, deliver: Deliver) -> HeatReport:
        try:
            return await self._pool.play(self, order, deliver)
        except BaseException:
            self.name = self._pool.slot_name()  # One that was left in mid-heat ends when its lease does.
            raise


class _ClusterPool:
    def __init__(self, client: Any, most: int | None, game: str, sandbox: bool, say: Callable[[str], None]) -> None:
        self._client = client
        self._most = most
        self._game = "" if is_game_file(game) else game  # A file travels with the heats.
        self._sandbox = sandbox
        self._say = say
        self._members: dict[str, _Member] = {}
        self._refused: set[str] = set()
        self._names: dict[str, str] = {}  # Of the bundles, by path.
        self._run = os.urandom(8).hex()
        self._numbers = count()
        self._identity = identity(self._game)
        self._threads = trio.CapacityLimiter(inf)
        self._obstacles: dict[tuple[Interpreter, ...], str | None] = {}
        self.slots: list[_Slot] = []

    def slot_name(self) -> str:
        return f"{self._run}/{next(self._numbers)}/"

    def _choose_slots(self) -> None:
        """Those in use stay, and the others are spread over the members."""
        spread = chain.from_iterable(zip_longest(*(member.slots for member in self._members.values())))
        present = dict.fromkeys(filter(None, spread))
        self.slots = list(dict.fromkeys([*(slot for slot in self.slots if slot in present), *present]))[: self._most]
        hosts = [slot.member.address.rpartition(":")[0] for slot in self.slots]
        sharing = Counter(hosts)
        for slot, host in zip(self.slots, hosts, strict=True):
            slot.workers_on_its_machine = sharing[host]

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
        for poll in count(1):
            await trio.sleep(_POLL_SECONDS)
            await self._update_members()
            if poll % _POLLS_TO_RENEWAL == 0:
                await self._run_on(list(self._members), remote.renew, [slot.name for slot in self.slots])

    async def _run_on(self, addresses: list[str], function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """The answers, or errors, by address. There are none if one of these workers has left meanwhile."""
        run = partial(self._client.run, function, *arguments, workers=addresses, on_error="return")
        with suppress(OSError, KeyError):
            return await self._call(run) if addresses else {}
        return {}

    async def obstacle(self, program: Program) -> str | None:
        needed = interpreters(program)
        if needed and tuple(needed) not in self._obstacles:
            answers = list((await self._run_on(list(self._members), missing_interpreter, needed)).values())
            lacking = answers and all(isinstance(answer, str) for answer in answers)
            self._obstacles[tuple(needed)] = f"on every worker, {answers[0]}" if lacking else None
        return self._obstacles.get(tuple(needed))

    async def _update_members(self) -> None:
        try:
            present = await self._call(self._client.nthreads)
        except Exception as error:
            raise HarnessError(
                f"the Dask scheduler was lost ({error}). Start it, and the same command resumes."
            ) from None
        for address in self._members.keys() - present.keys():
            self._say(f"Worker {self._members.pop(address).name} has left.")
        self._choose_slots()
        self._refused &= present.keys()
        if new := sorted(present.keys() - self._members.keys() - self._refused):
            await self._admit({address: present[address] for address in new})

    async def _admit(self, newcomers: dict[str, int]) -> None:
        try:
            known = await self._call(lambda: self._client.scheduler_info(n_workers=-1)["workers"])
        except (OSError, KeyError):  # One left meanwhile. The next update asks the others again.
            return
        for address, answer in (await self._run_on(list(newcomers), identity, self._game)).items():
            label = known.get(address, {}).get("name", address)
            name = address if label == address else f"{label} ({address})"
            if isinstance(answer, OSError):
                continue
            if objection := objection_to(answer, self._identity, self._sandbox):
                self._refused.add(address)
                self._say(f"Worker {name} is refused: {objection}")
            else:
                member = self._members[address] = _Member(address, name)
                member.slots = [_Slot(self, member) for _ in range(newcomers[address])]
                self._say(f"Worker {name} has joined, with {counted(newcomers[address], 'thread')}.")
        self._choose_slots()

    async def play(self, slot: _Slot, order: Order, deliver: Deliver) -> HeatReport:
        member = slot.member
        sent: bytes | None = msgpack.encode(await self._shipped(order, member) if isinstance(order, Heat) else order)
        while (answer := await self._task(member, remote.collect, slot.name, sent)) is not None:
            sent, message = None, msgpack.decode(answer, type=WorkerMessage)
            deliver(message.records)
            if message.of_the_machine:
                self._note_failure(member, f"{message.failure}")
                raise WorkerUnfitError(f"worker {member.name} could not play a heat")
            if message.failure:
                raise HarnessError(f"on worker {member.name}: {message.failure}")
            if message.report:
                return message.report
        member.bundles.clear()
        raise WorkerDiedError(f"worker {member.name} lost a heat")

    def _note_failure(self, member: _Member, failure: str) -> None:
        """Fresh bundles and a fresh process may mend it, so each of its slots may fail once."""
        member.bundles.clear()
        now = trio.current_time()
        member.failures = [*(one for one in member.failures if one > now - _FAILURE_SECONDS), now]
        if len(member.failures) > len(member.slots) and member.address in self._members:
            del self._members[member.address]
            self._refused.add(member.address)
            self._choose_slots()
            self._say(f"Worker {member.name} is dismissed, and no bot is charged for it: {failure}")
            if not self._members:
                raise MachineError("no worker of the cluster is left. Mend them as said above, and run it again.")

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

        async def cancel_once_lost(waiting: trio.CancelScope) -> None:
            while self._members.get(member.address) is member:
                await trio.sleep(_POLL_SECONDS)
            waiting.cancel()

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # A bundle. It is sent only once.
            future = self._client.submit(function, *arguments, workers=[member.address], pure=False)
        try:
            # With no timeout of Dask's. Its fetches of results are shared, so one that timed out would cancel others.
            with ungrouped():
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(cancel_once_lost, nursery.cancel_scope)
                    result: T = await self._call(future.result)
                    nursery.cancel_scope.cancel()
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


@asynccontextmanager
async def cluster_pool(
    address: str, jobs: int | None, game: str, sandbox: bool, say: Callable[[str], None]
) -> AsyncIterator[_ClusterPool]:
    """`jobs` is the number of workers of a `local` cluster, and the most heats at once on any other."""
    async with connected(address, jobs) as client:
        pool = _ClusterPool(client, jobs, game, sandbox, say)
        try:
            await pool.start()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(pool.follow_members)
                yield pool
                nursery.cancel_scope.cancel()
        finally:
            await tidy_up(pool.close)
