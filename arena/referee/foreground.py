"""A bot's process with no sandbox and no clock, on the user's own terminal."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, msgpack
from msgspec.structs import replace

from arena.referee.heat import BotProcessError, Program
from arena.referee.wire import Decoder
from arena.sandbox.runtime import launch
from arena.sandbox.workdir import library_of, temporary_workshop

_IMPORTS_KIT = re.compile(rb"^[^#\n]*\b(?:from|import)\b[^#\n]*\barena_protocol\b", re.M)
_FOR_DEBUGGERS = ("TERM", "PYTHONBREAKPOINT", "DISPLAY")
_GOODBYE_SECONDS = 2


class Foreground:
    """The line to the process. Both directions wait for as long as it takes."""

    def __init__(self, child: subprocess.Popen[bytes], incoming: int, outgoing: int, folder: str) -> None:
        self._child = child
        self._incoming = incoming
        self._outgoing = outgoing
        self._folder = folder
        self._decoder = Decoder()
        self._unread: deque[Any] = deque()

    def send(self, message: Struct) -> None:
        data = msgpack.encode(message)
        with suppress(BrokenPipeError):  # `receive` finds out why.
            while data:
                data = data[os.write(self._outgoing, data) :]

    def receive(self) -> Any:
        """The next message. Raises `BotProcessError` if there will be none."""
        while not self._unread:
            self._decoder.check()
            if not (data := os.read(self._incoming, 65536)):
                raise self._gone()
            self._unread += self._decoder.feed(data)
        return self._unread.popleft()

    def tidy(self, text: str) -> str:
        return text.replace(self._folder + os.sep, "")

    def _gone(self) -> BotProcessError:
        try:
            status = self._child.wait(_GOODBYE_SECONDS)
        except subprocess.TimeoutExpired:
            return BotProcessError("protocol", "closed its stdout")
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        return BotProcessError(
            "crash", f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        )


@contextmanager
def in_foreground(program: Program, game: str) -> Iterator[Foreground]:
    """It runs in a copy of its folder, so that it finds the same files as in the arena and can spoil none."""
    with ExitStack() as stack:
        workdir = stack.enter_context(temporary_workshop())
        folder = os.path.join(workdir, "bot")
        shutil.copytree(program.folder, folder, symlinks=True)
        how = launch(replace(program, folder=folder), game, folder, library_of(workdir))
        environment = how.environment | {name: os.environ[name] for name in _FOR_DEBUGGERS if name in os.environ}
        environment["PYTHONUNBUFFERED"] = "1"  # Its prints and ours then come in order, also in a pipe.
        (its_input, outgoing), (incoming, its_output) = os.pipe(), os.pipe()
        stack.callback(os.close, incoming)
        wiring: dict[str, Any] = {"stdin": its_input, "stdout": its_output}
        if any(_IMPORTS_KIT.search(script.read_bytes()) for script in Path(folder).rglob("*.py")):
            environment["ARENA_DEBUG_PIPES"] = f"{its_input},{its_output}"
            wiring = {"pass_fds": (its_input, its_output)}
            if sys.stdin and sys.stdin.isatty():  # Ctrl-C is then the debugger's. If it ends the script, we follow.
                stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None))
        try:
            child = subprocess.Popen(how.command, cwd=folder, env=environment, **wiring)
        except OSError as error:
            os.close(outgoing)
            raise BotProcessError("start", f'cannot run "{program.command[0]}": {error.strerror}') from None
        finally:
            os.close(its_input)
            os.close(its_output)
        stack.callback(child.wait)
        stack.callback(child.kill)
        try:
            yield Foreground(child, incoming, outgoing, folder)
        finally:
            os.close(outgoing)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GOODBYE_SECONDS)
