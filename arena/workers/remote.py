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

import arena
from arena.errors import HarnessError
from arena.referee.heat import GameRecord, Heat
from arena.sandbox.confinement import protections
from arena.workers.bundles import paths_of, relocated, unpack
from arena.workers.worker import Worker, WorkerDiedError, WorkerMessage

_COLLECT_SECONDS = 3.0
_LEASE_SECONDS = 30.0  # A slot that hears nothing for this long ends its bots: the arena is gone.
_slots: dict[str, "_Slot"] = {}


def identity() -> tuple[str, str, list[str]]:
    """What must agree between the arena and a worker, in plain types that any version of Arena can read.

    That is Arena's version, the Python (bots travel built, with their packages installed) and the protections.
    """
    package = Path(arena.__file__).parent
    code = sha256(
        b"".join(path.read_bytes() for part in ("games", "referee") for path in sorted((package / part).rglob("*.py")))
    )
    python = f"Python {sys.version_info.major}.{sys.version_info.minor} on {sys.platform} {platform.machine()}"
    return (
        f"{arena.__version__} (code {code.hexdigest()[:8]})",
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
    news = _slots[slot].collect() if slot in _slots else None
    return None if news is None else msgpack.encode(news)


def release(prefix: str) -> None:
    """End the slots whose names begin so, with any heat that they are playing."""
    for name, slot in list(_slots.items()):
        if name.startswith(prefix):
            slot.lease = 0
            slot.heats.put(None)


class _Slot:
    def __init__(self, name: str) -> None:
        self.heats: queue.SimpleQueue[Heat | None] = queue.SimpleQueue()
        self.lease = time.monotonic() + _LEASE_SECONDS
        self._news: queue.SimpleQueue[WorkerMessage | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, args=[name], daemon=True).start()

    def collect(self) -> WorkerMessage | None:
        now = time.monotonic()
        self.lease, until = now + _LEASE_SECONDS, now + _COLLECT_SECONDS
        gathered = WorkerMessage([])
        while not (gathered.report or gathered.failure):
            try:
                news = self._news.get(timeout=max(until - time.monotonic(), 0))
            except queue.Empty:
                break
            if news is None:
                return None
            gathered = replace(news, records=gathered.records + news.records)
        return gathered

    def _serve(self, name: str) -> None:
        try:
            with Worker() as worker:
                while heat := self.heats.get(timeout=_LEASE_SECONDS):
                    trio.run(self._play, worker, heat)
        except (queue.Empty, WorkerDiedError):
            pass
        except HarnessError as failure:
            self._news.put(WorkerMessage([], failure=str(failure)))
        finally:
            del _slots[name]
            self._news.put(None)

    async def _play(self, worker: Worker, heat: Heat) -> None:
        async def deliver(records: list[GameRecord]) -> None:
            self._news.put(WorkerMessage(records))

        async def hold_lease() -> None:
            while time.monotonic() < self.lease:
                await trio.sleep(0.2)
            nursery.cancel_scope.cancel()

        outcome: Exception | None = WorkerDiedError("the arena has gone")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(hold_lease)
            try:
                self._news.put(WorkerMessage([], await worker.play(heat, deliver)))
                outcome = None
            except HarnessError as failure:  # Raised outside the nursery, which would wrap it in a group.
                outcome = failure
            nursery.cancel_scope.cancel()
        if outcome:
            raise outcome
