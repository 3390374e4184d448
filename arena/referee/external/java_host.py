"""The Java process that runs a CodinGame referee, and the message framing of the SDK's step protocol.

A message is a header such as `[[VIEW] 2]`, followed by that many lines.
"""

import os
import re
import select
import subprocess
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from time import monotonic

import trio

from arena.errors import HarnessError
from arena.referee.external.referee import YIELD_SECONDS
from arena.sandbox.kernel import die_with_parent
from arena.sandbox.process import Child

_MESSAGE_HEADER_PATTERN = re.compile(rb"\[\[(\w+)\] ?(\d+)\]\r?")
_STEP_TIMEOUT_SECONDS = 150  # As in the SDK's own runner.
_MAX_OUTPUT_BYTES_PER_STEP = 16 * 2**20
_JAVA_COMMAND_FLAGS = (
    # Each game loads its classes again, so the optimising compiler would never pay off.
    *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:SoftRefLRUPolicyMSPerMB=0"),
    *("--add-opens=java.base/java.lang=ALL-UNNAMED", "-Dfile.encoding=UTF-8", "-Dgame.mode=multi"),
    *("-Dguice_include_stack_traces=OFF", "-Dguice_bytecode_gen_option=DISABLED"),
    "-Dorg.apache.commons.logging.Log=org.apache.commons.logging.impl.NoOpLog",
)
Step = dict[str, list[str]]  # The lines of each message, by the message's name.


def message(name: str, lines: Sequence[str] = ()) -> bytes:
    """Encode one message of the SDK's step protocol: a header, and then the lines."""
    return "".join(f"{line}\n" for line in (f"[[{name}] {len(lines)}]", *lines)).encode()


class JavaHost:
    """The Java process that runs a CodinGame referee. It runs from `start` until `aclose`."""

    def __init__(self, game: str, jar: Path, league: int) -> None:
        self._game, self._directory = game, jar.parent
        source = Path(__file__).with_name("Host.java")
        self._command = ["java", *_JAVA_COMMAND_FLAGS, f"-Dleague.level={league}", "-cp", jar.name, str(source)]
        self._log_path = jar.with_suffix(".log")
        self._stack = AsyncExitStack()
        self._lines: list[bytes] = []  # The lines that have not been parsed yet, in reverse order.
        self._partial_line = b""
        self._yield_at = 0.0

    async def start(self) -> None:
        pipe, confine = subprocess.PIPE, partial(die_with_parent, os.getpid())
        with open(self._log_path, "wb") as log:
            java = Child(self._command, cwd=self._directory, stdin=pipe, stdout=pipe, stderr=log, preexec_fn=confine)
            self._java = await self._stack.enter_async_context(java)
        assert java.stdin and java.stdout
        self._requests, self._answers = java.stdin.fileno(), java.stdout.fileno()
        self._poller = select.poll()
        self._poller.register(self._answers, select.POLLIN)

    async def aclose(self) -> None:
        await self._stack.aclose()

    async def step(self, request: bytes) -> Step:
        """Send a request, and read messages until the referee asks a bot or gives the scores."""
        request += message("GET_GAME_INFO")
        with suppress(BrokenPipeError):  # If the referee has exited, the next read reports why.
            while request:
                request = request[os.write(self._requests, request) :]
        self._bytes_left, self._deadline = _MAX_OUTPUT_BYTES_PER_STEP, monotonic() + _STEP_TIMEOUT_SECONDS
        step: Step = {}
        while not ("NEXT_PLAYER_INFO" in step or "SCORES" in step):
            if not (header := _MESSAGE_HEADER_PATTERN.fullmatch(line := await self._read_line())):
                if line.strip():
                    raise self.failure(f"it wrote {line[:200]!r} instead of a message.")
                continue
            lines = [(await self._read_line()).decode(errors="replace") for _ in range(int(header[2]))]
            if header[1] == b"FAIL":
                raise self.failure("\n".join(["it reports an error:", *lines[:12]]))
            step[header[1].decode()] = lines
        return step

    async def _read_line(self) -> bytes:
        while not self._lines:
            # Most steps take less time than a pass through Trio's scheduler.
            if (now := monotonic()) > self._yield_at:
                await trio.lowlevel.checkpoint()
                self._yield_at = now + YIELD_SECONDS
            if self._poller.poll(1000 * YIELD_SECONDS):
                if not (data := os.read(self._answers, 2**16)):
                    raise await self._java_exited_error()
                self._bytes_left -= len(data)
                *lines, self._partial_line = (self._partial_line + data).split(b"\n")
                self._lines = lines[::-1]
            elif now > self._deadline:
                raise self.failure(f"it did not answer within {_STEP_TIMEOUT_SECONDS} s.")
            if self._bytes_left < 0:
                raise self.failure(f"it wrote more than {_MAX_OUTPUT_BYTES_PER_STEP >> 20} MB for one turn.")
        return self._lines.pop()

    async def _java_exited_error(self) -> HarnessError:
        status, log = await self._java.wait(5), self._log_path.read_bytes()[-1500:].decode(errors="replace").strip()
        return self.failure(f"Java exited with status {status}.\n{log}")

    def failure(self, cause: str) -> HarnessError:
        """Return the error that reports a failure of the referee with this cause."""
        return HarnessError(f"the referee of {self._game} failed, and no bot is charged for it: {cause}".strip())
