"""What runs inside a Dask worker.

A heat is played by an ordinary worker process, which a thread here looks after. The arena collects its records
through short tasks, so a slow heat is stored as it goes, and a lost worker takes only seconds of play with it.
"""

import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio
from msgspec import msgpack
from msgspec.structs import replace

from arena.blocking import ungrouped
from arena.disk import remove_tree
from arena.errors import HarnessError
from arena.listing import is_intact
from arena.referee.heat import Heat
from arena.sandbox.errors import MachineError
from arena.workers.bundles import paths_of, relocated, unpack
from arena.workers.key import ROLES
from arena.workers.messages import Order, WorkerMessage
from arena.workers.worker import Worker, WorkerDiedError, cores_for

_COLLECT_SECONDS = 3.0
LEASE_SECONDS = 30.0  # A slot that hears nothing for this long ends its bots: the arena is gone.
_slots: dict[str, "_Slot"] = {}
_opening = threading.Lock()


def _depot() -> Path:
    from distributed import get_worker

    return Path(get_worker().local_directory).resolve() / "arena"


def _key_files() -> list[str]:
    """Return the files that may hold this worker's private TLS keys, also those from Dask's own configuration."""
    from distributed import get_worker

    settings = map(get_worker().security.get_tls_config_for_role, ROLES)
    return [os.path.abspath(path) for one in settings if os.path.isfile(path := one["key"] or one["cert"] or "")]


def _free_core() -> int | None:
    from distributed import get_worker

    taken = {slot.core for slot in list(_slots.values())}
    return next((core for core in cores_for(get_worker().state.nthreads) if core not in taken), None)


def has(name: str) -> bool:
    path = _depot() / name
    return is_intact(path) if path.is_dir() else path.exists()


def receive(name: str, data: Any) -> None:
    _depot().mkdir(0o700, exist_ok=True)
    if (_depot() / name).is_dir() and not has(name):
        remove_tree(_depot() / name)
    unpack(bytes(data), _depot() / name)


def collect(slot: str, order: bytes | None) -> bytes | None:
    """Begin an order, if one is given, and return the slot's `WorkerMessage`. None means that the order is lost."""
    if order is not None:
        here = msgpack.decode(order, type=Order)
        if isinstance(here, Heat):
            depot = _depot()
            here = relocated(here, lambda name: str(depot / name))
            if not all(Path(path).exists() for path in paths_of(here)):  # A new worker at an old address.
                return None
            here = replace(here, hidden=[*here.hidden, str(depot), *_key_files()])
        with _opening:
            if slot not in _slots:
                _slots[slot] = _Slot(slot, _free_core())
        _slots[slot].orders.put(here)
    message = _slots[slot].collect() if slot in _slots else None
    return None if message is None else msgpack.encode(message)


def renew(names: list[str]) -> None:
    """Keep these slots, with their idle bots, although they have no heat."""
    for slot in filter(None, map(_slots.get, names)):
        slot.lease = time.monotonic() + LEASE_SECONDS


def release(prefix: str) -> None:
    """End the slots whose names begin so, with any heat that they are playing."""
    slots = [slot for name, slot in list(_slots.items()) if name.startswith(prefix)]
    for slot in slots:
        slot.lease = 0
        slot.orders.put(None)
    for slot in slots:
        slot.thread.join()


class _Slot:
    def __init__(self, name: str, core: int | None) -> None:
        self.core = core
        self.orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self.lease = time.monotonic() + LEASE_SECONDS
        self._messages: queue.SimpleQueue[WorkerMessage | None] = queue.SimpleQueue()
        self.thread = threading.Thread(target=trio.run, args=[self._serve, name], daemon=True)
        self.thread.start()

    def collect(self) -> WorkerMessage | None:
        now = time.monotonic()
        self.lease, until = now + LEASE_SECONDS, now + _COLLECT_SECONDS
        gathered = WorkerMessage([])
        while not (gathered.report or gathered.failure):
            try:
                message = self._messages.get(timeout=max(until - time.monotonic(), 0))
            except queue.Empty:
                break
            if message is None:
                return None
            gathered = replace(message, records=gathered.records + message.records)
        return gathered

    async def _serve(self, name: str) -> None:
        try:
            with ungrouped():
                async with trio.open_nursery() as nursery, Worker(self.core) as worker:
                    nursery.start_soon(self._hold_lease, nursery.cancel_scope)
                    while order := self._next_order():
                        report = await worker.play(order, lambda records: self._messages.put(WorkerMessage(records)))
                        self._messages.put(WorkerMessage([], report))
                    nursery.cancel_scope.cancel()
        except WorkerDiedError:
            pass
        except HarnessError as failure:
            self._messages.put(WorkerMessage.of_failure(failure, str(failure), isinstance(failure, MachineError)))
        finally:
            del _slots[name]
            self._messages.put(None)

    def _next_order(self) -> Order | None:
        """It blocks: between heats, nothing else need run."""
        while (left := self.lease - time.monotonic()) > 0:
            with suppress(queue.Empty):
                return self.orders.get(timeout=left)
        return None

    async def _hold_lease(self, scope: trio.CancelScope) -> None:
        while time.monotonic() < self.lease:
            await trio.sleep(0.2)
        scope.cancel()
