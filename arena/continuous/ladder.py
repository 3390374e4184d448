"""The ladder's main loop, which pauses while another command uses the league and restarts after any failure."""

import time
import traceback
from pathlib import Path
from typing import Literal

import trio

from arena.contest.contest import Say
from arena.continuous.session import LEAGUE_POLL_SECONDS, play_session
from arena.errors import BadInputError, HarnessError, unwrap_exception_group
from arena.league.database import LeagueDatabase
from arena.league.tournaments import change_stamp

LadderState = Literal["playing", "resting", "waiting", "failed"]
_RUN_LOCK_POLL_SECONDS = 0.1
# After a failure the ladder restarts with a delay, which doubles each time.
_MIN_RESTART_DELAY_SECONDS, _MAX_RESTART_DELAY_SECONDS = 2, 600
_MESSAGES_BY_STATE: dict[LadderState, str] = {
    "playing": "The ladder is playing.",
    "resting": "The ladder is resting until a bot needs games.",
    "waiting": "The ladder is waiting, because a final or another command is using the league.",
}


class Ladder:
    """The continuous ladder, which plays games for as long as the server runs.

    Any thread may read `state` and `problem`. `sandbox` is False only if the server was given `--sandbox off`.
    """

    def __init__(self, folder: Path, sandbox: bool) -> None:
        self._folder, self._sandbox = folder, sandbox
        self.state: LadderState = "playing"
        # The cause of the last failure. It may name files, so only the organiser sees it.
        self.problem: str | None = None

    async def run(self, say: Say) -> None:
        """Play the ladder's games until cancelled. After a failure, report it and restart with a growing delay."""
        wait: float = _MIN_RESTART_DELAY_SECONDS
        while True:
            began = time.monotonic()
            try:
                await self._play_session_while_league_is_free(say)
            except Exception as raised:
                error = unwrap_exception_group(raised)
                is_expected = isinstance(error, BadInputError | HarnessError | OSError)
                self.state, self.problem = "failed", str(error) if is_expected else traceback.format_exc()
                wait = _MIN_RESTART_DELAY_SECONDS if time.monotonic() - began > _MAX_RESTART_DELAY_SECONDS else wait
                for line in f"The ladder has stopped, and tries again in {wait:g} s: {self.problem}".split("\n"):
                    say(line)
                await self._sleep_until_contest_changes(wait)
                wait = min(2 * wait, _MAX_RESTART_DELAY_SECONDS)

    async def _play_session_while_league_is_free(self, say: Say) -> None:
        """Play one session of the ladder, and stop it if another command needs the league.

        If the league is already in use, only wait briefly.
        """

        async def cancel_when_league_is_needed() -> None:
            while not league.is_running():
                await trio.sleep(_RUN_LOCK_POLL_SECONDS)
            nursery.cancel_scope.cancel()

        with LeagueDatabase(self._folder) as league, league.playing_ladder() as may_play:
            if may_play:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(cancel_when_league_is_needed)
                    await play_session(
                        league,
                        self._sandbox,
                        say,
                        lambda rests: self._set_and_announce_state("resting" if rests else "playing", say),
                    )
                    nursery.cancel_scope.cancel()
                    return
        self._set_and_announce_state("waiting", say)
        await trio.sleep(2 * LEAGUE_POLL_SECONDS)

    def _set_and_announce_state(self, state: LadderState, say: Say) -> None:
        if state != self.state:
            say(_MESSAGES_BY_STATE[state])
        self.state, self.problem = state, None

    async def _sleep_until_contest_changes(self, seconds: float) -> None:
        """Sleep for `seconds`, or until the contest or its bots change, since that may have fixed a failure."""
        with trio.move_on_after(seconds):
            try:
                with LeagueDatabase(self._folder) as league:
                    stamp = change_stamp(league).setup
                    while change_stamp(league).setup == stamp:
                        await trio.sleep(_MIN_RESTART_DELAY_SECONDS)
            except (BadInputError, HarnessError, OSError):  # The league cannot be read, so wait for the whole delay.
                await trio.sleep_forever()
