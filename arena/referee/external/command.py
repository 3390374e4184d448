"""Playing a game with a referee command."""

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
from arena.referee.external.referee import REPLAY_BYTES, Outcome, Tried, replay_file
from arena.referee.external.results import Result, read_result
from arena.referee.external.text_seat import TextSeat
from arena.referee.external.verdicts import blame_seats, check_machine_kept_up
from arena.sandbox.kernel import die_with_parent
from arena.sandbox.process import Child
from arena.sandbox.workdir import Workdir
from arena.text import long_time

_NOT_FOUND = 127  # The shell's exit status for a program that is missing.
_MISSING_FILE = re.compile(r"No such file|No module named|Cannot find module|Unable to access jarfile")


class CommandReferee:
    """The command runs in a shell with no sandbox, in a new folder that has links to the game's files."""

    def __init__(self, ruleset: Ruleset, workdir: Workdir) -> None:
        assert issubclass(ruleset.game, CommandGame)
        self._game = ruleset.game
        self._launchers = Launchers(workdir, ruleset.players)
        self._files = unpack(self._game.path, self._launchers.folder / "game")

    async def aclose(self) -> None:
        self._launchers.close()

    async def play(self, seed: int, seats: Sequence[TextSeat], tried: Tried) -> Outcome:
        folder = Path(tempfile.mkdtemp(dir=self._launchers.folder))
        try:
            for name in ("work", "out", "tmp"):
                (folder / name).mkdir()
            for file in self._files.iterdir():
                (folder / "work" / file.name).symlink_to(file)
            return await self._play(seed, seats, tried, folder)
        finally:
            remove_tree(folder)

    def _filled(self, template: str, seed: int, folder: Path) -> str:
        bots = [str(path) for path in self._launchers.paths]
        values = {"seed": str(seed), "out": str(folder / "out"), "players": str(len(bots)), "bots": " ".join(bots)}
        values |= {f"bot{number}": path for number, path in enumerate(bots, 1)}
        return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)

    async def _play(self, seed: int, seats: Sequence[TextSeat], tried: Tried, folder: Path) -> Outcome:
        game = self._game
        path = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])  # For `python`.
        referee = Child(
            ["/bin/sh", "-c", self._filled(game.referee.command, seed, folder)],
            cwd=folder / "work",
            env=os.environ | {"PATH": path, "TMPDIR": str(folder / "tmp")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if game.pattern else subprocess.PIPE,  # Some scorers print the score there.
            preexec_fn=partial(die_with_parent, os.getpid()),
        )
        with self._launchers.listen() as listener:
            async with referee, aclosing(Match(referee, listener, seats, tried)) as match:
                has_exited, status = await match.run(game.timeout), referee.status
        result, problem = None, f"it had not ended after {long_time(game.timeout)}. If it needs longer, raise `timeout`"
        if has_exited:
            result, problem = self._read(match, status, len(seats))
        if game.referee.has_clock:
            check_machine_kept_up(match.relays, result)
        if has_exited:
            blame_seats(seats, match.relays, result)
        if result and not problem:
            problem = _unstarted_seat(seats, result)
        if problem and not (any(seat.fault for seat in seats) and (has_exited or not match.has_unproved_fault)):
            raise self._failure(problem, seed, match)
        if not result:  # The referee could not cope with a bot's fault. That bot is last, and the others are level.
            return Outcome([0.0] * len(seats), [0.0] * len(seats), {"referee_failed": problem})
        return Outcome(result.scores, result.merits, result.stats, self._replay(seed, folder))

    def _read(self, match: Match, status: int | None, players: int) -> tuple[Result | None, str]:
        """Return the result if there is one, and what went wrong if anything did."""
        problem = f"it exited with status {status}" if status else ""
        if status == _NOT_FOUND:
            problem = "a program that it needs is missing. Install that program, or add it to `files`"
        elif status and _MISSING_FILE.search(match.outputs[-1]):
            problem += ". If it needs another file from the game's folder, add that to `files`"
        try:
            return read_result(self._game, match.outputs[0], players), problem
        except ValueError as error:
            return None, problem or f"it printed no result: {error}"

    def _failure(self, problem: str, seed: int, match: Match) -> HarnessError:
        last_words = "\n".join(output.strip()[-1000:] for output in match.outputs).strip()
        text = f"the referee of {self._game.name} failed on seed {seed}, and no bot is charged for it: {problem}."
        if last_words:
            text += f" Its output ends:\n{indent(last_words, '  ')}"
        for relay in match.relays:
            if relay.status is not None and relay.is_input_open:
                text += f"\nThe bot in seat {relay.seat.number} had exited before that, perhaps too early."
                break
        return HarnessError(text)

    def _replay(self, seed: int, folder: Path) -> ReplayFile | None:
        if pattern := self._game.referee.replay:
            for name in sorted(glob(self._filled(pattern, seed, folder), root_dir=folder / "work"))[:1]:
                with suppress(OSError), open(folder / "work" / name, "rb") as file:
                    return replay_file(Path(name).suffix, file.read(REPLAY_BYTES + 1))
        return None


def _unstarted_seat(seats: Sequence[TextSeat], result: Result) -> str:
    """Describe a result that is about a bot that never ran, if it is. A game may end before a seat's first turn."""
    unstarted = [seat.number for seat in seats if not seat.report.starts]
    if len(unstarted) == len(seats) or any(result.errors[seat] for seat in unstarted):
        return "it gave a result without starting a bot. It must run each of {bots} as a program"
    return ""
