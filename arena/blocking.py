"""Calling asynchronous Trio code from ordinary blocking code.

Trio runs in a thread of its own. There it installs no signal handler and cannot clash with another event loop. Python
raises `KeyboardInterrupt` only in the main thread, so Ctrl-C cannot interrupt Trio at an unsafe point.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from ctypes import c_ulong, py_object, pythonapi
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Generic, TypeVar

import trio

from arena.errors import unwrap_exception_group

T = TypeVar("T")
Message = TypeVar("Message")
_POLL_INTERVAL_SECONDS = 0.05
_SECONDS_BEFORE_FORCED_INTERRUPT, _MAX_FORCED_INTERRUPTS = 1.0, 5


def run_blocking(
    work: Callable[[Callable[[Message], None]], Awaitable[T]], listener: Callable[[Message], object] | None = None
) -> T:
    """Run the async function `work` in a Trio thread, wait for it, and return its result.

    `work` is called with a function for sending messages. `listener` receives each message in the calling thread, so a
    slow listener delays no game.

    If the calling thread is interrupted, or the listener raises an exception, the work is cancelled. It finishes its
    cleanup before the exception propagates.
    """
    call = _TrioThreadCall(work)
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
    """Run the async function `work` in a separate Trio thread, so that it cannot block the caller's Trio loop.

    The arguments are those of `run_blocking`. If the caller is cancelled, so is the work. Work that finishes before it
    notices the cancellation still returns its result.
    """
    call = _TrioThreadCall(work)
    call.thread.start()
    try:
        await trio.to_thread.run_sync(call.relay, listener, abandon_on_cancel=True)
    except trio.Cancelled:
        with trio.CancelScope(shield=True):
            if not await trio.to_thread.run_sync(call.stop):
                raise
    return call.result()


@contextmanager
def unwrapping_exception_groups() -> Iterator[None]:
    """Unwrap any exception group that leaves the block, and raise the single error inside it instead."""
    try:
        yield
    except BaseExceptionGroup as group:
        error = unwrap_exception_group(group)
        raise error from error.__cause__


class _TrioThreadCall(Generic[Message, T]):
    """One call of an async function in a Trio thread of its own, with the messages that it sends and its result."""

    def __init__(self, work: Callable[[Callable[[Message], None]], Awaitable[T]]) -> None:
        self._work = work
        self._messages: SimpleQueue[list[Message]] = SimpleQueue()  # An empty list only wakes the reader.
        self._cancellation_requested, self._cancellation_noticed, self._done = Event(), Event(), Event()
        self._results: list[T] = []
        self._error: BaseException | None = None
        self.thread = Thread(target=copy_context().run, args=[self._run_trio_in_this_thread], name="arena", daemon=True)

    def _run_trio_in_this_thread(self) -> None:
        try:
            trio.run(self._run_work_until_cancelled)
        except BaseException as error:
            self._error = unwrap_exception_group(error)
        finally:
            self._done.set()
            self._messages.put([])

    async def _run_work_until_cancelled(self) -> None:
        async def watch_for_cancellation() -> None:
            while not self._cancellation_requested.is_set():
                await trio.sleep(_POLL_INTERVAL_SECONDS)
            self._cancellation_noticed.set()
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch_for_cancellation)
            self._results.append(await self._work(lambda message: self._messages.put([message])))
            nursery.cancel_scope.cancel()

    @property
    def is_running(self) -> bool:
        return self.thread.is_alive() and not self._done.is_set()

    def relay(self, listener: Callable[[Message], object]) -> None:
        """Pass the work's messages to `listener` until the work has ended and no messages are left."""
        while self.is_running or not self._messages.empty():
            # Poll, because a signal that the kernel delivers to another thread does not end a wait in this one.
            with suppress(Empty):
                for message in self._messages.get(timeout=_POLL_INTERVAL_SECONDS):
                    listener(message)

    def stop(self) -> bool:
        """Cancel the work and wait for it to end. Return whether it produced a result despite the cancellation."""
        self._cancellation_requested.set()
        self._done.wait()
        return bool(self._results)

    def cancel(self) -> None:
        """Cancel the work and wait for it to end, ignoring any further Ctrl-C.

        A game's code may never return control to Trio. It is then interrupted with `KeyboardInterrupt`. If that fails
        several times, its thread is abandoned.
        """
        self._cancellation_requested.set()
        tries = 0
        while self.is_running and (tries < _MAX_FORCED_INTERRUPTS or self._cancellation_noticed.is_set()):
            with suppress(KeyboardInterrupt):
                if not self._done.wait(_SECONDS_BEFORE_FORCED_INTERRUPT) and not self._cancellation_noticed.is_set():
                    tries += 1
                    pythonapi.PyThreadState_SetAsyncExc(c_ulong(self.thread.ident or 0), py_object(KeyboardInterrupt))

    def result(self) -> T:
        """Return the work's result, or raise the error with which it ended."""
        if self._error:
            raise self._error
        return self._results[0]
