"""A pool of workers on a Dask cluster.

Each task is pinned to a worker that has been admitted. So Dask never moves or repeats one: when a worker is lost,
the runner itself has the games that had not come in played again.
"""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import chain, count, zip_longest
from typing import Any

import trio
from msgspec import msgpack

from arena.errors import HarnessError
from arena.records import Program, Role
from arena.referee.heat import Heat, HeatReport
from arena.sandbox.machine import Interpreter, interpreters, missing_interpreter
from arena.workers import remote
from arena.workers.admission import WorkerAdmission
from arena.workers.bundles import pack, paths_of, relocated
from arena.workers.dask_client import connected, tidy_up
from arena.workers.members import Member, in_thread
from arena.workers.messages import Order, WorkerMessage
from arena.workers.worker import Deliver, WorkerDiedError, WorkerUnfitError


class _Slot:
    def __init__(self, pool: "_ClusterPool", member: Member) -> None:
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
    def __init__(
        self, client: Any, most: int | None, game: str, sandbox: bool, unsafe: bool, say: Callable[[str], None]
    ) -> None:
        self._client = client
        self._most = most
        self.admission = WorkerAdmission(client, game, sandbox, unsafe, say, self._choose_slots)
        self._slots_of: dict[Member, list[_Slot]] = {}  # A slot for each thread of each admitted worker.
        self._names: dict[str, str] = {}  # Of the bundles, by path.
        self._run = os.urandom(8).hex()
        self._numbers = count()
        self._obstacles: dict[tuple[Interpreter, ...], str | None] = {}
        self.slots: list[_Slot] = []

    def slot_name(self) -> str:
        return f"{self._run}/{next(self._numbers)}/"

    def _choose_slots(self) -> None:
        """Keep the slots that are in use, and spread the others over the admitted workers."""
        self._slots_of = {
            member: self._slots_of.get(member) or [_Slot(self, member) for _ in range(threads)]
            for member, threads in self.admission.admitted.items()
        }
        present = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*self._slots_of.values()))))
        self.slots = list(dict.fromkeys([*(slot for slot in self.slots if slot in present), *present]))[: self._most]
        hosts = [slot.member.address.rpartition(":")[0] for slot in self.slots]
        sharing = Counter(hosts)
        for slot, host in zip(self.slots, hosts, strict=True):
            slot.workers_on_its_machine = sharing[host]

    async def renew_leases(self) -> None:
        """Keep the idle slots alive. Each worker is called by itself, so that a silent one delays no other."""

        async def renew(member: Member, slots: list[_Slot]) -> None:
            with suppress(WorkerDiedError):
                await member.ask(remote.renew, [slot.name for slot in slots])

        async with trio.open_nursery() as nursery:
            while True:
                await trio.sleep(remote.LEASE_SECONDS / 4)
                for member, slots in self._slots_of.items():
                    nursery.start_soon(renew, member, slots)

    async def obstacle(self, program: Program) -> str | None:
        needed = tuple(interpreters(program))
        if needed and needed not in self._obstacles:
            self._obstacles[needed] = await self._missing_everywhere(list(needed))
        return self._obstacles.get(needed)

    async def _missing_everywhere(self, needed: list[Interpreter]) -> str | None:
        answer = None
        for member in list(self._slots_of):
            try:
                answer = await member.ask(missing_interpreter, needed)
            except WorkerDiedError:  # It may come back, and have the interpreter.
                return None
            if not isinstance(answer, str):
                return None
        return answer and f"on every worker, {answer}"

    async def play(self, slot: _Slot, order: Order, deliver: Deliver) -> HeatReport:
        member = slot.member
        sent: bytes | None = msgpack.encode(await self._shipped(order, member) if isinstance(order, Heat) else order)
        while (answer := await member.task(remote.collect, slot.name, sent)) is not None:
            sent, message = None, msgpack.decode(answer, type=WorkerMessage)
            deliver(message.records)
            message.raise_if_bot_was_killed()  # The worker stays, or one bot could have every worker dismissed.
            if message.of_the_machine:
                self.admission.note_failure(member, f"{message.failure}")
                raise WorkerUnfitError(f"worker {member.name} could not play a heat")
            if message.failure:
                raise HarnessError(f"on worker {member.name}: {message.failure}")
            if message.report:
                return message.report
        member.bundles.clear()
        raise WorkerDiedError(f"worker {member.name} lost a heat")

    async def _shipped(self, heat: Heat, member: Member) -> Heat:
        """Send what the worker lacks. Returns the heat with the bundles' names for its paths."""
        async with member.sending:
            for path in paths_of(heat):
                if self._names.get(path) not in member.bundles:
                    name, data = await in_thread(partial(pack, path))
                    if not await member.task(remote.has, name):
                        await member.task(remote.receive, name, data)
                    self._names[path] = name
                    member.bundles.add(name)
        return relocated(heat, self._names.__getitem__)

    def close(self) -> None:
        workers = [member.address for member in self._slots_of]
        with suppress(Exception):  # The leases end the slots anyway.
            self._client.run(
                asyncio.to_thread, remote.release, self._run, workers=workers, on_error="ignore", callback_timeout=3
            )


@asynccontextmanager
async def cluster_pool(
    address: str, jobs: int | None, game: str, sandbox: bool, unsafe: bool, say: Callable[[str], None]
) -> AsyncIterator[_ClusterPool]:
    """Connect to a cluster, and yield its workers. `jobs` is the most heats that are played at once."""
    async with connected(address, jobs, unsafe) as client:
        pool = _ClusterPool(client, jobs, game, sandbox, unsafe, say)
        try:
            async with trio.open_nursery() as nursery:
                await nursery.start(pool.admission.follow)
                nursery.start_soon(pool.renew_leases)
                yield pool
                nursery.cancel_scope.cancel()
        finally:
            await tidy_up(pool.close)
