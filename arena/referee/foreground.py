"""Running one bot with no time limit for `arena replay --bot`, on the user's terminal or in the sandbox."""

import os
import re
import shutil
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import trio
from msgspec.structs import replace

from arena.blocking import unwrapping_exception_groups
from arena.records import Program
from arena.referee.bot_protocol import Conversation
from arena.sandbox.bot_process import BotProcess, Surroundings
from arena.sandbox.errors import BotProcessError
from arena.sandbox.process import Child
from arena.sandbox.runtime import launch

_KIT_IMPORT_PATTERN = re.compile(rb"^(?>[^#\n]*?\b(?:from|import)\b)[^#\n]*\barena_protocol\b", re.M)
_DEBUGGER_ENVIRONMENT_VARIABLES = ("TERM", "PYTHONBREAKPOINT", "DISPLAY")
_EXIT_WAIT_SECONDS = 2


class Foreground:
    """A connection to a bot that has no time limit, so that a person can debug it."""

    def __init__(
        self, child: Child | BotProcess, pipes: trio.abc.HalfCloseableStream, conversation: Conversation, directory: str
    ) -> None:
        self._child = child
        self._pipes = pipes
        self._conversation = conversation
        self._directory = directory

    async def receive(self) -> Sequence[Any]:
        """Send the queued messages, and wait for at least one reply. Raise `BotProcessError` if the bot fails first."""
        await self._send_outbox()
        while True:
            self._conversation.format.check()
            if not (data := await self._pipes.receive_some()):
                raise await self._diagnose_closed_stdout()
            if messages := self._conversation.format.feed(bytes(data)):
                return messages

    async def shut_down(self) -> None:
        """Send the remaining messages, close the bot's input, and give the bot time to exit by itself."""
        await self._send_outbox()
        await self._pipes.send_eof()
        await self._child.wait(_EXIT_WAIT_SECONDS)

    def tidy(self, text: str) -> str:
        """Shorten the paths in a bot's text to the file names that its author knows."""
        return text.replace(self._directory + os.sep, "")

    async def _send_outbox(self) -> None:
        with suppress(trio.BrokenResourceError):  # If the bot has exited, `receive` reports why.
            await self._pipes.send_all(bytes(self._conversation.outbox))
        self._conversation.outbox.clear()

    async def _diagnose_closed_stdout(self) -> BotProcessError:
        status = await self._child.wait(_EXIT_WAIT_SECONDS)
        if isinstance(self._child, BotProcess):
            error = self._child.diagnose_failure("closed its stdout")
            self._child.take_log()  # Discard the log, because the error already includes it.
            return error
        if status is None:
            return BotProcessError("protocol", "closed its stdout")
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        how = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
        return BotProcessError("crash", how)


def uses_terminal(program: Program) -> bool:
    """Return True if the bot imports the Python kit, which can use other pipes and leave the terminal to a debugger."""
    return any(_KIT_IMPORT_PATTERN.search(script.read_bytes()) for script in Path(program.folder).rglob("*.py"))


@asynccontextmanager
async def in_sandbox(
    program: Program, surroundings: Surroundings, conversation: Conversation, show_log: Callable[[str], None]
) -> AsyncIterator[Foreground]:
    """Run a bot in the sandbox with no terminal, and yield the connection to it. Show its log when it ends."""
    with unwrapping_exception_groups():
        async with BotProcess(program, surroundings) as process, trio.open_nursery() as nursery:
            process.watch(nursery)
            streams = (trio.lowlevel.FdStream(os.dup(end)) for end in (process.outgoing, process.incoming))
            try:
                async with trio.StapledStream(*streams) as pipes:
                    process.close_input()  # The bot then sees the end of its input when the duplicate is closed.
                    yield Foreground(process, pipes, conversation, program.folder)
            finally:
                process.stop_watching()
                show_log(process.take_log())


@asynccontextmanager
async def in_foreground(
    program: Program, surroundings: Surroundings, conversation: Conversation
) -> AsyncIterator[Foreground]:
    """Run a bot with no sandbox, and yield the connection to it.

    The bot runs in a copy of its directory, so it finds its usual files and cannot damage the originals.
    """
    workdir, memory = surroundings.workdir, surroundings.limits.memory
    async with AsyncExitStack() as stack:
        directory = os.path.join(workdir.path, "bot")
        shutil.copytree(program.folder, directory, symlinks=True)
        how = launch(replace(program, folder=directory), directory, workdir.library, memory, surroundings.variables)
        environment = how.environment | {
            name: os.environ[name] for name in _DEBUGGER_ENVIRONMENT_VARIABLES if name in os.environ
        }
        environment["PYTHONUNBUFFERED"] = "1"  # The bot's output and Arena's then appear in order, even in a pipe.
        (bot_input, outgoing), (incoming, bot_output) = os.pipe(), os.pipe()
        pipes = trio.StapledStream(trio.lowlevel.FdStream(outgoing), trio.lowlevel.FdStream(incoming))
        stack.push_async_callback(trio.aclose_forcefully, pipes)
        stream_options: dict[str, Any] = {"stdin": bot_input, "stdout": bot_output}
        if uses_terminal(program):
            environment["ARENA_DEBUG_PIPES"] = f"{bot_input},{bot_output}"
            stream_options = {"pass_fds": (bot_input, bot_output)}
        child = Child(how.command, cwd=directory, env=environment, start_new_session=False, **stream_options)
        try:
            await stack.enter_async_context(child)
        except OSError as error:
            raise BotProcessError("start", f'cannot run "{program.command[0]}": {error.strerror}') from None
        finally:
            os.close(bot_input)
            os.close(bot_output)
        yield Foreground(child, pipes, conversation, directory)
