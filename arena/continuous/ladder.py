"""The ladder for the life of a server: it takes turns at the league, and starts again after any failure."""

import time
import traceback
from pathlib import Path
from typing import Literal

import trio

from arena.contest.contest import Say
from arena.continuous.session import POLL_SECONDS, play_session
from arena.errors import BadInputError, HarnessError, first_of
from arena.league.database import LeagueDatabase
from arena.league.tournaments import change_stamp

LadderState = Literal["playing", "resting", "waiting", "failed"]
_GIVING_WAY_POLL_SECONDS = 0.1
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 2, 600  # After a failure. The wait doubles.
_WORDS: dict[LadderState, str] = {
    "playing": "The ladder is playing.",
    "resting": "The ladder is resting until a bot needs games.",
    "waiting": "The ladder is waiting, because another command is using the league.",
}


class Ladder:
    """Any thread may read `state` and `problem`. `sandbox` is False only if the server was given `--sandbox off`."""

    def __init__(self, folder: Path, sandbox: bool) -> None:
        self._folder, self._sandbox = folder, sandbox
        self.state: LadderState = "playing"
        self.problem: str | None = None  # Why it has failed. It may name files, so only the organiser sees it.

    async def run(self, say: Say) -> None:
        """Play until cancelled."""
        wait: float = _FIRST_RETRY_SECONDS
        while True:
            began = time.monotonic()
            try:
                await self._take_a_turn(say)
            except Exception as raised:
                error = first_of(raised)
                is_expected = isinstance(error, BadInputError | HarnessError | OSError)
                self.state, self.problem = "failed", str(error) if is_expected else traceback.format_exc()
                wait = _FIRST_RETRY_SECONDS if time.monotonic() - began > _LAST_RETRY_SECONDS else wait
                for line in f"The ladder has stopped, and tries again in {wait:g} s: {self.problem}".split("\n"):
                    say(line)
                await self._wait_for_a_change(wait)
                wait = min(2 * wait, _LAST_RETRY_SECONDS)

    async def _take_a_turn(self, say: Say) -> None:
        """Play one session, unless or until another command wants the league."""

        async def give_way() -> None:
            while not league.is_running():
                await trio.sleep(_GIVING_WAY_POLL_SECONDS)
            nursery.cancel_scope.cancel()

        with LeagueDatabase(self._folder) as league, league.playing_ladder() as may_play:
            if may_play:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(give_way)
                    await play_session(
                        league, self._sandbox, say, lambda rests: self._enter("resting" if rests else "playing", say)
                    )
                    nursery.cancel_scope.cancel()
                    return
        self._enter("waiting", say)
        await trio.sleep(2 * POLL_SECONDS)

    def _enter(self, state: LadderState, say: Say) -> None:
        if state != self.state:
            say(_WORDS[state])
        self.state, self.problem = state, None

    async def _wait_for_a_change(self, seconds: float) -> None:
        """Sleep, but not past a change to the contest or its bots, which may have removed the cause of a failure."""
        with trio.move_on_after(seconds):
            try:
                with LeagueDatabase(self._folder) as league:
                    stamp = change_stamp(league).setup
                    while change_stamp(league).setup == stamp:
                        await trio.sleep(_FIRST_RETRY_SECONDS)
            except (BadInputError, HarnessError, OSError):  # The league itself is what has failed.
                await trio.sleep_forever()
