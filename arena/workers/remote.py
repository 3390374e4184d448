"""The code that runs inside a Dask worker.

Each slot has a thread here, which looks after an ordinary worker process that plays the heats. Arena collects the
records through short Dask tasks. So a slow heat is stored as it is played, and losing a worker loses only seconds of
play.

Each slot has a lease, which every call from Arena renews. A slot whose lease expires ends its bots.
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

from arena.blocking import unwrapping_exception_groups
from arena.disk import remove_tree
from arena.errors import HarnessError
from arena.listing import is_intact
from arena.referee.heat import Heat
from arena.sandbox.errors import MachineError
from arena.workers.bundles import paths_to_bundle, relocate_heat, unpack
from arena.workers.key import ROLES
from arena.workers.messages import Order, WorkerMessage
from arena.workers.worker import Worker, WorkerDiedError, cores_for

_MAX_COLLECT_WAIT_SECONDS = 3.0
LEASE_SECONDS = 30.0  # A slot that hears nothing for this long assumes that Arena has exited.
_slot_threads_by_name: dict[str, "_SlotThread"] = {}
_slot_creation_lock = threading.Lock()


def _bundle_directory() -> Path:
    from distributed import get_worker

    return Path(get_worker().local_directory).resolve() / "arena"


def _find_tls_key_files() -> list[str]:
    """Return the files that may hold this worker's private TLS keys, including those in Dask's own configuration."""
    from distributed import get_worker

    settings = map(get_worker().security.get_tls_config_for_role, ROLES)
    return [os.path.abspath(path) for tls in settings if os.path.isfile(path := tls["key"] or tls["cert"] or "")]


def _choose_unused_core() -> int | None:
    from distributed import get_worker

    taken = {slot.core for slot in list(_slot_threads_by_name.values())}
    return next((core for core in cores_for(get_worker().state.nthreads) if core not in taken), None)


def has_bundle(name: str) -> bool:
    """Return True if this worker has an intact copy of the bundle with this name."""
    path = _bundle_directory() / name
    return is_intact(path) if path.is_dir() else path.exists()


def receive_bundle(name: str, data: Any) -> None:
    """Unpack a bundle on this worker, replacing any damaged copy."""
    _bundle_directory().mkdir(0o700, exist_ok=True)
    if (_bundle_directory() / name).is_dir() and not has_bundle(name):
        remove_tree(_bundle_directory() / name)
    unpack(bytes(data), _bundle_directory() / name)


def collect(slot: str, order: bytes | None) -> bytes | None:
    """Give a slot an order, if there is one, and return the slot's next encoded `WorkerMessage`.

    Return None if the order was lost.
    """
    if order is not None:
        decoded = msgpack.decode(order, type=Order)
        if isinstance(decoded, Heat):
            bundles = _bundle_directory()
            decoded = relocate_heat(decoded, lambda name: str(bundles / name))
            # This is a new worker at an old address.
            if not all(Path(path).exists() for path in paths_to_bundle(decoded)):
                return None
            decoded = replace(decoded, hidden=[*decoded.hidden, str(bundles), *_find_tls_key_files()])
        with _slot_creation_lock:
            if slot not in _slot_threads_by_name:
                _slot_threads_by_name[slot] = _SlotThread(slot, _choose_unused_core())
        _slot_threads_by_name[slot].orders.put(decoded)
    message = _slot_threads_by_name[slot].collect() if slot in _slot_threads_by_name else None
    return None if message is None else msgpack.encode(message)


def renew(names: list[str]) -> None:
    """Extend the leases of these slots, so that they keep their idle bot processes while they have no heat."""
    for slot in filter(None, map(_slot_threads_by_name.get, names)):
        slot.lease = time.monotonic() + LEASE_SECONDS


def release(prefix: str) -> None:
    """End the slots whose names start with the prefix, and any heat that they are playing."""
    slots = [slot for name, slot in list(_slot_threads_by_name.items()) if name.startswith(prefix)]
    for slot in slots:
        slot.lease = 0
        slot.orders.put(None)
    for slot in slots:
        slot.thread.join()


class _SlotThread:
    """A thread on a Dask worker that passes orders to one worker process and queues its messages."""

    def __init__(self, name: str, core: int | None) -> None:
        self.core = core
        self.orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self.lease = time.monotonic() + LEASE_SECONDS
        self._messages: queue.SimpleQueue[WorkerMessage | None] = queue.SimpleQueue()
        self.thread = threading.Thread(target=trio.run, args=[self._pass_orders_to_worker_process, name], daemon=True)
        self.thread.start()

    def collect(self) -> WorkerMessage | None:
        """Wait a few seconds, or until the heat ends, and return the queued messages combined into one.

        Return None if the slot has ended.
        """
        now = time.monotonic()
        self.lease, until = now + LEASE_SECONDS, now + _MAX_COLLECT_WAIT_SECONDS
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

    async def _pass_orders_to_worker_process(self, name: str) -> None:
        try:
            with unwrapping_exception_groups():
                async with trio.open_nursery() as nursery, Worker(self.core) as worker:
                    nursery.start_soon(self._cancel_when_lease_expires, nursery.cancel_scope)
                    while order := self._wait_for_next_order():
                        report = await worker.play(order, lambda records: self._messages.put(WorkerMessage(records)))
                        self._messages.put(WorkerMessage([], report))
                    nursery.cancel_scope.cancel()
        except WorkerDiedError:
            pass
        except HarnessError as failure:
            self._messages.put(WorkerMessage.of_failure(failure, str(failure), isinstance(failure, MachineError)))
        finally:
            del _slot_threads_by_name[name]
            self._messages.put(None)

    def _wait_for_next_order(self) -> Order | None:
        """Wait for the next order. Return None if the slot is released or its lease expires.

        This blocks Trio, which is harmless because no other task needs to run between heats.
        """
        while (left := self.lease - time.monotonic()) > 0:
            with suppress(queue.Empty):
                return self.orders.get(timeout=left)
        return None

    async def _cancel_when_lease_expires(self, scope: trio.CancelScope) -> None:
        while time.monotonic() < self.lease:
            await trio.sleep(0.2)
        scope.cancel()
