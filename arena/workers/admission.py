"""Deciding which workers of a Dask cluster may play, as they join, leave, stop answering or fail."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import trio

from arena.errors import BadInputError, HarnessError
from arena.games.registry import is_game_file
from arena.sandbox.errors import MachineError
from arena.text import counted
from arena.workers import members
from arena.workers.addresses import is_exposed
from arena.workers.dask_client import no_tls_message
from arena.workers.identity import identity, objection_to
from arena.workers.members import POLL_SECONDS, Member, in_thread
from arena.workers.worker import WorkerDiedError, WorkerUnfitError

_FAILURE_EXPIRY_SECONDS = 1800  # A failure counts against a worker for this long.


class WorkerAdmission:
    """A tracker of the cluster's workers that may play. It calls `on_change` whenever `admitted` changes."""

    def __init__(
        self,
        client: Any,
        game: str,
        sandbox: bool,
        unsafe: bool,
        say: Callable[[str], None],
        on_change: Callable[[], None],
    ) -> None:
        self.admitted: dict[Member, int] = {}  # The number of threads of each worker.
        self._client = client
        # A game's file is sent with the heats, so workers need not have it.
        self._game = "" if is_game_file(game) else game
        self._identity = identity(self._game)
        self._sandbox = sandbox
        self._unsafe = unsafe
        self._say = say
        self._on_change = on_change
        self._listed: dict[str, Member] = {}  # All the workers that the scheduler lists, by address.
        self._refused: set[Member] = set()
        self._polled_at = trio.current_time()

    async def follow(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Poll the scheduler until cancelled, and admit or drop workers as they come and go.

        The task reports that it has started once the first workers have been admitted or refused.
        """
        async with trio.open_nursery() as nursery:
            await self._poll_scheduler_for_workers(nursery)
            first = list(self._listed.values())
            while any(not (member.is_dropped or member in self.admitted) for member in first):
                await trio.sleep(POLL_SECONDS / 5)
                await self._poll_scheduler_for_workers(nursery)
            if first and self._refused.issuperset(self._listed.values()):
                raise HarnessError("every worker of the cluster was refused. Fix the problems listed above.")
            if not self.admitted:
                self._say("The cluster has no workers yet. Waiting for one: start it with `arena cluster worker`.")
            task_status.started()
            while True:
                await trio.sleep(POLL_SECONDS)
                await self._poll_scheduler_for_workers(nursery)

    async def _poll_scheduler_for_workers(self, nursery: trio.Nursery) -> None:
        try:
            scheduler = await in_thread(lambda: self._client.sync(self._client.scheduler.identity))
        except Exception as error:
            raise HarnessError(
                f"lost the connection to the Dask scheduler ({error}). Restart it, then repeat this command to resume."
            ) from None
        # Arena may have reached an exposed scheduler through loopback.
        if is_exposed(scheduler["address"]) and not self._unsafe:
            raise BadInputError(no_tls_message(f"the scheduler at {scheduler['address']}"))
        now, workers = trio.current_time(), scheduler["workers"]
        seconds, self._polled_at = now - self._polled_at, now
        for address, member in list(self._listed.items()):
            if address not in workers:
                self._drop_worker(self._listed.pop(address), "has left.")
            else:
                self._drop_if_silent_or_allow_rejoin(member, workers[address]["last_seen"], seconds)
        for address in sorted(workers.keys() - self._listed.keys()):
            facts = workers[address]
            name = address if facts["name"] == address else f"{facts['name']} ({address})"
            member = self._listed[address] = Member(self._client, address, name, facts["last_seen"])
            nursery.start_soon(self._admit_or_refuse_worker, member, facts["nthreads"])

    def _drop_if_silent_or_allow_rejoin(self, member: Member, heartbeat: float, seconds: float) -> None:
        member.note_heartbeat(heartbeat, seconds)
        if member.is_silent:
            reason = f"has not answered for {members.SILENCE_SECONDS:g} s. Other workers will play its games."
            self._drop_worker(member, reason, WorkerUnfitError)
        elif member.is_dropped and member not in self._refused:
            del self._listed[member.address]  # The worker is answering again, so it rejoins as a new member.

    async def _admit_or_refuse_worker(self, member: Member, threads: int) -> None:
        if is_exposed(member.address) and not self._unsafe:
            self._refuse_worker(member, f"is refused: {no_tls_message('it')}")
            return
        with suppress(WorkerDiedError):
            ask = partial(member.ask, identity, self._game)
            if isinstance(answer := await ask(), OSError):
                await trio.sleep(2 * POLL_SECONDS)  # If the worker was only leaving, a poll drops it meanwhile.
                answer = await ask()
            if objection := objection_to(answer, self._identity, self._sandbox):
                self._refuse_worker(member, f"is refused: {objection}")
            elif not member.is_dropped:
                self.admitted[member] = threads
                self._on_change()
                self._say(f"Worker {member.name} has joined, with {counted(threads, 'thread')}.")

    def note_failure(self, member: Member, failure: str) -> None:
        """Record that a worker's machine failed in a heat, and dismiss the worker if that keeps happening.

        Sending the bots again may help, so each of its threads may fail once.
        """
        member.bundles.clear()
        now = trio.current_time()
        member.failures = [*(when for when in member.failures if when > now - _FAILURE_EXPIRY_SECONDS), now]
        if member in self.admitted and len(member.failures) > self.admitted[member]:
            self._refuse_worker(member, f"is dismissed, and no bot is charged for it: {failure}")
            if self._refused.issuperset(self._listed.values()):
                raise MachineError("no worker of the cluster is left. Fix the problems listed above, and run again.")

    def _refuse_worker(self, member: Member, reason: str) -> None:
        self._refused.add(member)
        self._drop_worker(member, reason)

    def _drop_worker(self, member: Member, reason: str, error: type[WorkerDiedError] = WorkerDiedError) -> None:
        if not member.is_dropped:
            member.drop(error)
            self.admitted.pop(member, None)
            self._on_change()
            self._say(f"Worker {member.name} {reason}")
