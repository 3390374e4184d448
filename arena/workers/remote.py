"""What runs inside a Dask worker.

A heat is played by an ordinary worker process, which a thread here looks after. The arena collects its records
through short tasks, so a slow heat is stored as it goes, and a lost worker takes only seconds of play with it.
"""

import platform
import queue
import sys
import threading
import time
from hashlib import sha256
from pathlib import Path
from typing import Any

import trio
from msgspec import msgpack
from msgspec.structs import replace

from arena.blocking import ungrouped
from arena.errors import HarnessError
from arena.referee.heat import Heat
from arena.sandbox.confinement import protections
from arena.version import __version__
from arena.workers.bundles import paths_of, relocated, unpack
from arena.workers.messages import WorkerMessage
from arena.workers.worker import Worker, WorkerDiedError

_COLLECT_SECONDS = 3.0
_LEASE_SECONDS = 30.0  # A slot that hears nothing for this long ends its bots: the arena is gone.
_slots: dict[str, "_Slot"] = {}


def identity() -> tuple[str, str, list[str]]:
    """What must agree between the arena and a worker, in plain types that any version of Arena can read.

    That is Arena's code, the Python (bots travel built, with their packages installed) and the protections.
    """
    package = Path(__file__).parents[1]
    sources = sorted(path for path in package.rglob("*.py") if not path.is_relative_to(package / "_shipped"))
    code = sha256(b"".join(path.read_bytes() for path in sources))
    python = f"Python {sys.version_info.major}.{sys.version_info.minor} on {sys.platform} {platform.machine()}"
    return (
        f"{__version__} (code {code.hexdigest()[:8]})",
        python,
        [one.name for one in protections() if not one.lacking],
    )


def _depot() -> Path:
    from distributed import get_worker

    return Path(get_worker().local_directory).resolve() / "arena"


def has(name: str) -> bool:
    return (_depot() / name).exists()


def receive(name: str, data: Any) -> None:
    _depot().mkdir(0o700, exist_ok=True)
    unpack(bytes(data), _depot() / name)


def collect(slot: str, heat: bytes | None) -> bytes | None:
    """Begin a heat, if one is given, and return the slot's `WorkerMessage`. None means that the heat is lost."""
    if heat is not None:
        depot = _depot()
        here = relocated(msgpack.decode(heat, type=Heat), lambda name: str(depot / name))
        if not all(Path(path).exists() for path in paths_of(here)):  # A new worker at an old address.
            return None
        if slot not in _slots:
            _slots[slot] = _Slot(slot)
        _slots[slot].heats.put(replace(here, hidden=[*here.hidden, str(depot)]))
    message = _slots[slot].collect() if slot in _slots else None
    return None if message is None else msgpack.encode(message)


def release(prefix: str) -> None:
    """End the slots whose names begin so, with any heat that they are playing."""
    slots = [slot for name, slot in list(_slots.items()) if name.startswith(prefix)]
    for slot in slots:
        slot.lease = 0
        slot.heats.put(None)
    for slot in slots:
        slot.thread.join()


class _Slot:
    def __init__(self, name: str) -> None:
        self.heats: queue.SimpleQueue[Heat | None] = queue.SimpleQueue()
        self.lease = time.monotonic() + _LEASE_SECONDS
        self._messages: queue.SimpleQueue[WorkerMessage | None] = queue.SimpleQueue()
        self.thread = threading.Thread(target=trio.run, args=[self._serve, name], daemon=True)
        self.thread.start()

    def collect(self) -> WorkerMessage | None:
        now = time.monotonic()
        self.lease, until = now + _LEASE_SECONDS, now + _COLLECT_SECONDS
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
                async with trio.open_nursery() as nursery, Worker() as worker:
                    nursery.start_soon(self._hold_lease, nursery.cancel_scope)
                    while heat := self.heats.get(timeout=_LEASE_SECONDS):  # Between heats, nothing else need run.
                        report = await worker.play(heat, lambda records: self._messages.put(WorkerMessage(records)))
                        self._messages.put(WorkerMessage([], report))
                    nursery.cancel_scope.cancel()
        except (queue.Empty, WorkerDiedError):
            pass
        except HarnessError as failure:
            self._messages.put(WorkerMessage([], failure=str(failure)))
        finally:
            del _slots[name]
            self._messages.put(None)

    async def _hold_lease(self, scope: trio.CancelScope) -> None:
        while time.monotonic() < self.lease:
            await trio.sleep(0.2)
        scope.cancel()
