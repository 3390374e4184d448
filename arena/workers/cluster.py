"""The pool of workers on a Dask cluster.

Each task is pinned to an admitted worker, so Dask never moves or repeats a task. When a worker is lost, the
tournament's runner replays the games whose records had not arrived.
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
from arena.workers.bundles import pack, paths_to_bundle, relocate_heat
from arena.workers.dask_client import connected, run_cleanup_shielded
from arena.workers.members import Member, in_thread
from arena.workers.messages import Order, WorkerMessage
from arena.workers.worker import Deliver, WorkerDiedError, WorkerUnfitError


class _ClusterSlot:
    """One thread of a Dask worker, which plays one heat at a time."""

    def __init__(self, pool: "_ClusterPool", member: Member) -> None:
        self._pool = pool
        self.member = member
        self.name = pool.new_slot_name()
        self.kept: set[Role] = set()
        self.workers_on_its_machine = 1

    async def play(self, order: Order, deliver: Deliver) -> HeatReport:
        try:
            return await self._pool.play(self, order, deliver)
        except BaseException:
            # The remote slot may still be playing the heat. It ends when its lease expires.
            self.name = self._pool.new_slot_name()
            raise


class _ClusterPool:
    def __init__(
        self, client: Any, max_slots: int | None, game: str, sandbox: bool, unsafe: bool, say: Callable[[str], None]
    ) -> None:
        self._client = client
        self._max_slots = max_slots
        self.admission = WorkerAdmission(client, game, sandbox, unsafe, say, self._update_slots_for_admitted_workers)
        self._slots_of: dict[Member, list[_ClusterSlot]] = {}  # A slot for each thread of each admitted worker.
        self._bundle_names: dict[str, str] = {}  # The name of each path's bundle.
        self._run_id = os.urandom(8).hex()
        self._slot_numbers = count()
        self._obstacles: dict[tuple[Interpreter, ...], str | None] = {}
        self.slots: list[_ClusterSlot] = []

    def new_slot_name(self) -> str:
        """Return a unique name for a remote slot, which starts with this run's id."""
        return f"{self._run_id}/{next(self._slot_numbers)}/"

    def _update_slots_for_admitted_workers(self) -> None:
        """Update the slots after the admitted workers change. Keep those in use, and spread the rest evenly."""
        self._slots_of = {
            member: self._slots_of.get(member) or [_ClusterSlot(self, member) for _ in range(threads)]
            for member, threads in self.admission.admitted.items()
        }
        present = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*self._slots_of.values()))))
        self.slots = list(dict.fromkeys([*(slot for slot in self.slots if slot in present), *present]))[
            : self._max_slots
        ]
        hosts = [slot.member.address.rpartition(":")[0] for slot in self.slots]
        sharing = Counter(hosts)
        for slot, host in zip(self.slots, hosts, strict=True):
            slot.workers_on_its_machine = sharing[host]

    async def renew_leases(self) -> None:
        """Renew the leases of all slots until cancelled, so that idle slots keep their bot processes.

        Each worker is called separately, so that one that does not answer delays no other.
        """

        async def renew(member: Member, slots: list[_ClusterSlot]) -> None:
            with suppress(WorkerDiedError):
                await member.ask(remote.renew, [slot.name for slot in slots])

        async with trio.open_nursery() as nursery:
            while True:
                await trio.sleep(remote.LEASE_SECONDS / 4)
                for member, slots in self._slots_of.items():
                    nursery.start_soon(renew, member, slots)

    async def obstacle(self, program: Program) -> str | None:
        """Return the reason why no worker can run the program, or None if some worker may be able to."""
        needed = tuple(interpreters(program))
        if needed and needed not in self._obstacles:
            self._obstacles[needed] = await self._describe_interpreter_missing_on_all_workers(list(needed))
        return self._obstacles.get(needed)

    async def _describe_interpreter_missing_on_all_workers(self, needed: list[Interpreter]) -> str | None:
        answer = None
        for member in list(self._slots_of):
            try:
                answer = await member.ask(missing_interpreter, needed)
            except WorkerDiedError:  # The worker may come back, and may have the interpreter.
                return None
            if not isinstance(answer, str):
                return None
        return answer and f"on every worker, {answer}"

    async def play(self, slot: _ClusterSlot, order: Order, deliver: Deliver) -> HeatReport:
        """Send an order to a slot's worker, pass its records to `deliver` as they arrive, and return its report."""
        member = slot.member
        sent: bytes | None = msgpack.encode(
            await self._upload_bundles_and_rewrite_paths(order, member) if isinstance(order, Heat) else order
        )
        while (answer := await member.task(remote.collect, slot.name, sent)) is not None:
            sent, message = None, msgpack.decode(answer, type=WorkerMessage)
            deliver(message.records)
            # This does not count against the worker, or one bot could get every worker dismissed.
            message.raise_if_bot_was_killed()
            if message.is_machine_failure:
                self.admission.note_failure(member, f"{message.failure}")
                raise WorkerUnfitError(f"worker {member.name} could not play a heat")
            if message.failure:
                raise HarnessError(f"on worker {member.name}: {message.failure}")
            if message.report:
                return message.report
        member.bundles.clear()
        raise WorkerDiedError(f"worker {member.name} lost a heat")

    async def _upload_bundles_and_rewrite_paths(self, heat: Heat, member: Member) -> Heat:
        """Send the worker any bundles that it lacks, and return the heat with bundle names instead of paths."""
        async with member.sending:
            for path in paths_to_bundle(heat):
                if self._bundle_names.get(path) not in member.bundles:
                    name, data = await in_thread(partial(pack, path))
                    if not await member.task(remote.has_bundle, name):
                        await member.task(remote.receive_bundle, name, data)
                    self._bundle_names[path] = name
                    member.bundles.add(name)
        return relocate_heat(heat, self._bundle_names.__getitem__)

    def close(self) -> None:
        """Tell the workers to end this run's slots."""
        workers = [member.address for member in self._slots_of]
        with suppress(Exception):  # The slots end anyway when their leases expire.
            self._client.run(
                asyncio.to_thread, remote.release, self._run_id, workers=workers, on_error="ignore", callback_timeout=3
            )


@asynccontextmanager
async def cluster_pool(
    address: str, jobs: int | None, game: str, sandbox: bool, unsafe: bool, say: Callable[[str], None]
) -> AsyncIterator[_ClusterPool]:
    """Connect to a cluster, and yield the pool of its workers. `jobs` is the maximum number of heats at once."""
    async with connected(address, jobs, unsafe) as client:
        pool = _ClusterPool(client, jobs, game, sandbox, unsafe, say)
        try:
            async with trio.open_nursery() as nursery:
                await nursery.start(pool.admission.follow)
                nursery.start_soon(pool.renew_leases)
                yield pool
                nursery.cancel_scope.cancel()
        finally:
            await run_cleanup_shielded(pool.close)
