"""Calling Trio code from a plain program.

Trio gets a thread of its own. There it installs no signal handler and meets no other event loop, and Ctrl-C, which
Python raises only in the main thread, cannot strike it at a bad moment.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from ctypes import c_ulong, py_object, pythonapi
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Generic, TypeVar

import trio

from arena.errors import first_of

T = TypeVar("T")
Message = TypeVar("Message")
_POLL_SECONDS = 0.05
_STUCK_SECONDS, _STUCK_TRIES = 1.0, 5


def run_blocking(
    work: Callable[[Callable[[Message], None]], Awaitable[T]], listener: Callable[[Message], object] | None = None
) -> T:
    """Run `work(tell)` to its end. `listener` gets what it tells, in this thread, so a slow one holds up no game.

    If this thread is interrupted, or the listener raises, the work is cancelled and tidies up before that goes on.
    """
    call = _Call(work)
    listener = listener or (lambda _: None)
    try:
        call.thread.start()
        call.relay(listener)
    except BaseException as error:
        call.cancel()
        if isinstance(error, KeyboardInterrupt) and not call.is_running:
            call.relay(listener)  # The last message says where the work stopped.
        raise
    call.thread.join()
    return call.result()


async def run_in_thread(
    work: Callable[[Callable[[Message], None]], Awaitable[T]], listener: Callable[[Message], object]
) -> T:
    """`run_blocking` for a caller in Trio, which the work must not hold up.

    If the caller is cancelled, so is the work. Work that ends before it notices still gives its result.
    """
    call = _Call(work)
    call.thread.start()
    try:
        await trio.to_thread.run_sync(call.relay, listener, abandon_on_cancel=True)
    except trio.Cancelled:
        with trio.CancelScope(shield=True):
            if not await trio.to_thread.run_sync(call.stop):
                raise
    return call.result()


@contextmanager
def ungrouped() -> Iterator[None]:
    """Raise an error as itself, and not in the group in which Trio wraps it."""
    try:
        yield
    except BaseExceptionGroup as group:
        error = first_of(group)
        raise error from error.__cause__


class _Call(Generic[Message, T]):
    def __init__(self, work: Callable[[Callable[[Message], None]], Awaitable[T]]) -> None:
        self._work = work
        self._messages: SimpleQueue[list[Message]] = SimpleQueue()  # An empty list only wakes the reader.
        self._cancelled, self._noticed, self._done = Event(), Event(), Event()
        self._results: list[T] = []
        self._error: BaseException | None = None
        self.thread = Thread(target=copy_context().run, args=[self._run], name="arena", daemon=True)

    def _run(self) -> None:
        try:
            trio.run(self._run_until_cancelled)
        except BaseException as error:
            self._error = first_of(error)
        finally:
            self._done.set()
            self._messages.put([])

    async def _run_until_cancelled(self) -> None:
        async def watch() -> None:
            while not self._cancelled.is_set():
                await trio.sleep(_POLL_SECONDS)
            self._noticed.set()
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            self._results.append(await self._work(lambda message: self._messages.put([message])))
            nursery.cancel_scope.cancel()

    @property
    def is_running(self) -> bool:
        return self.thread.is_alive() and not self._done.is_set()

    def relay(self, listener: Callable[[Message], object]) -> None:
        while self.is_running or not self._messages.empty():
            with suppress(Empty):  # A signal that the kernel gave to another thread ends no wait in this one.
                for message in self._messages.get(timeout=_POLL_SECONDS):
                    listener(message)

    def stop(self) -> bool:
        """Cancel the work, and wait until it notices. Returns whether it has a result all the same."""
        self._cancelled.set()
        self._done.wait()
        return bool(self._results)

    def cancel(self) -> None:
        """Returns when the work has ended, however often Ctrl-C is pressed meanwhile.

        A game's code may never return to Trio. It is then interrupted where it is and, failing that, left behind.
        """
        self._cancelled.set()
        tries = 0
        while self.is_running and (tries < _STUCK_TRIES or self._noticed.is_set()):
            with suppress(KeyboardInterrupt):
                if not self._done.wait(_STUCK_SECONDS) and not self._noticed.is_set():
                    tries += 1
                    pythonapi.PyThreadState_SetAsyncExc(c_ulong(self.thread.ident or 0), py_object(KeyboardInterrupt))

    def result(self) -> T:
        if self._error:
            raise self._error
        return self._results[0]
