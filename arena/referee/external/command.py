"""Playing a game with a referee command: a shell command that starts the bots and prints the result."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import aclosing, suppress
from functools import partial
from glob import glob
from pathlib import Path
from textwrap import indent

from arena.disk import remove_tree
from arena.errors import HarnessError
from arena.games.outside.command import PLACEHOLDER, CommandGame
from arena.games.outside.package import unpack
from arena.games.ruleset import Ruleset
from arena.records import ReplayFile
from arena.referee.external.launchers import Launchers
from arena.referee.external.match import Match
from arena.referee.external.referee import MAX_REPLAY_BYTES, Outcome, RuledOutSeats, replay_file
from arena.referee.external.results import Result, read_result
from arena.referee.external.text_seat import TextSeat
from arena.referee.external.verdicts import blame_seats, raise_if_machine_was_too_busy
from arena.sandbox.kernel import die_with_parent
from arena.sandbox.process import Child
from arena.sandbox.workdir import Workdir
from arena.text import long_time

_COMMAND_NOT_FOUND_EXIT_STATUS = 127  # The shell's exit status for a program that is missing.
_MISSING_FILE_ERROR_PATTERN = re.compile(r"No such file|No module named|Cannot find module|Unable to access jarfile")


class CommandReferee:
    """A referee that runs a shell command for each game.

    The command has no sandbox. It runs in a new directory that has links to the game's files.
    """

    def __init__(self, ruleset: Ruleset, workdir: Workdir) -> None:
        assert issubclass(ruleset.game, CommandGame)
        self._game = ruleset.game
        self._launchers = Launchers(workdir, ruleset.players)
        self._game_files = unpack(self._game.path, self._launchers.directory / "game")

    async def aclose(self) -> None:
        self._launchers.close()

    async def play(self, seed: int, seats: Sequence[TextSeat], ruled_out: RuledOutSeats) -> Outcome:
        directory = Path(tempfile.mkdtemp(dir=self._launchers.directory))
        try:
            for name in ("work", "out", "tmp"):
                (directory / name).mkdir()
            for file in self._game_files.iterdir():
                (directory / "work" / file.name).symlink_to(file)
            return await self._run_command_and_score_game(seed, seats, ruled_out, directory)
        finally:
            remove_tree(directory)

    def _fill_placeholders(self, template: str, seed: int, directory: Path) -> str:
        bots = [str(path) for path in self._launchers.paths]
        values = {"seed": str(seed), "out": str(directory / "out"), "players": str(len(bots)), "bots": " ".join(bots)}
        values |= {f"bot{number}": path for number, path in enumerate(bots, 1)}
        return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)

    async def _run_command_and_score_game(
        self, seed: int, seats: Sequence[TextSeat], ruled_out: RuledOutSeats, directory: Path
    ) -> Outcome:
        game = self._game
        # Add Arena's own directory of executables, so that the command can find `python`.
        path = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])
        referee = Child(
            ["/bin/sh", "-c", self._fill_placeholders(game.referee.command, seed, directory)],
            cwd=directory / "work",
            env=os.environ | {"PATH": path, "TMPDIR": str(directory / "tmp")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if game.pattern else subprocess.PIPE,  # Some scorers print the score there.
            preexec_fn=partial(die_with_parent, os.getpid()),
        )
        with self._launchers.listen() as listener:
            async with referee, aclosing(Match(referee, listener, seats, ruled_out)) as match:
                has_exited, status = await match.run(game.timeout), referee.status
        result, problem = None, f"it had not ended after {long_time(game.timeout)}. If it needs longer, raise `timeout`"
        if has_exited:
            result, problem = self._read_result_and_problem(match, status, len(seats))
        if game.referee.has_clock:
            raise_if_machine_was_too_busy(match.relays, result)
        if has_exited:
            blame_seats(seats, match.relays, result)
        if result and not problem:
            problem = _describe_unstarted_bot_problem(seats, result)
        if problem and not (any(seat.fault for seat in seats) and (has_exited or not match.has_unproved_fault)):
            raise self._referee_failure_error(problem, seed, match)
        if not result:  # The referee failed after a bot's fault. That bot ranks last, and the others tie.
            return Outcome([0.0] * len(seats), [0.0] * len(seats), {"referee_failed": problem})
        return Outcome(result.scores, result.merits, result.stats, self._read_replay_file(seed, directory))

    def _read_result_and_problem(self, match: Match, status: int | None, players: int) -> tuple[Result | None, str]:
        """Return the referee's result or None, and a description of any problem with its exit status or output."""
        problem = f"it exited with status {status}" if status else ""
        if status == _COMMAND_NOT_FOUND_EXIT_STATUS:
            problem = "a program that it needs is missing. Install that program, or add it to `files`"
        elif status and _MISSING_FILE_ERROR_PATTERN.search(match.outputs[-1]):
            problem += ". If it needs another file from the game's directory, add that to `files`"
        try:
            return read_result(self._game, match.outputs[0], players), problem
        except ValueError as error:
            return None, problem or f"it printed no result: {error}"

    def _referee_failure_error(self, problem: str, seed: int, match: Match) -> HarnessError:
        output_tail = "\n".join(output.strip()[-1000:] for output in match.outputs).strip()
        text = f"the referee of {self._game.name} failed on seed {seed}, and no bot is charged for it: {problem}."
        if output_tail:
            text += f" Its output ends:\n{indent(output_tail, '  ')}"
        for relay in match.relays:
            if relay.status is not None and relay.is_input_open:
                text += f"\nThe bot in seat {relay.seat.number} had exited before that, perhaps too early."
                break
        return HarnessError(text)

    def _read_replay_file(self, seed: int, directory: Path) -> ReplayFile | None:
        if pattern := self._game.referee.replay:
            for name in sorted(glob(self._fill_placeholders(pattern, seed, directory), root_dir=directory / "work"))[
                :1
            ]:
                with suppress(OSError), open(directory / "work" / name, "rb") as file:
                    return replay_file(Path(name).suffix, file.read(MAX_REPLAY_BYTES + 1))
        return None


def _describe_unstarted_bot_problem(seats: Sequence[TextSeat], result: Result) -> str:
    """Return a problem message if the result depends on a bot that never ran, and otherwise an empty string.

    A game may end before a seat's first turn, so one seat that never started is not a problem in itself.
    """
    unstarted = [seat.number for seat in seats if not seat.report.starts]
    if len(unstarted) == len(seats) or any(result.errors[seat] for seat in unstarted):
        return "it gave a result without starting a bot. It must run each of {bots} as a program"
    return ""
