"""Finals that are started on the organiser's page. The server plays them as `arena run --final` would."""

import traceback
from collections import deque
from typing import Any, Literal

import msgspec
import trio

from arena.api import prepare_run
from arena.blocking import run_in_thread
from arena.config.reading import read_given
from arena.config.settings import FOR_RUN
from arena.errors import BadInputError, HarnessError
from arena.league.database import LeagueDatabase
from arena.league.organiser import log_action
from arena.reports.standings import format_standings
from arena.server.config import ServerConfig
from arena.server.limits import RequestError
from arena.standings.audit import OpenFindingsError
from arena.tournament.progress import Progress, Tell

_START_WAIT_SECONDS = 15  # The request waits this long for the final to begin. Preparing bots may take longer.
_MAX_STORED_NOTES = 30


class FinalRequest(msgspec.Struct, forbid_unknown_fields=True):
    """The organiser's choices for a final: its pairing, the number of top bots that play, and the number of deals."""

    pairing: Literal["round-robin", "knockout", "swiss"] = "round-robin"
    top: int | None = None
    deals: int | None = None


class Finals:
    """The runner of the finals that the organiser's page starts. It plays one at a time, in `nursery`."""

    def __init__(self, config: ServerConfig, nursery: trio.Nursery) -> None:
        self._config, self._nursery = config, nursery
        self._state: Literal["idle", "starting", "running", "finished", "failed", "stopped"] = "idle"
        self._tournament: int | None = None
        self._error: str | None = None
        self._progress = self._result = ""
        self._notes: deque[str] = deque(maxlen=_MAX_STORED_NOTES)
        self._cancel_scope = trio.CancelScope()

    def describe(self) -> dict[str, Any]:
        """Return the latest final's state, progress, error, notes and result as JSON."""
        known = {"state": self._state, "tournament": self._tournament, "progress": self._progress}
        return known | {"error": self._error, "notes": [*self._notes], "result": self._result}

    async def start(self, wanted: FinalRequest) -> dict[str, Any]:
        """Start a final, wait briefly for it to begin, and return the response. Raise `RequestError` if it fails."""
        if self._state in ("starting", "running"):
            raise RequestError(409, "A final is already being played. Wait for its end, or void it to stop it.")
        self._state, self._tournament, self._error, self._progress = "starting", None, None, ""
        self._notes.clear()
        self._result = ""
        self._nursery.start_soon(self._play_and_record_outcome, wanted)
        with trio.move_on_after(_START_WAIT_SECONDS):
            while self._state == "starting":
                await trio.sleep(0.05)
        if self._error:
            raise RequestError(409, self._error)
        message = f"The final is tournament {self._tournament}." if self._tournament else "The final is being prepared."
        return {"changed": True, "message": message, "tournament": self._tournament}

    async def stop(self, tournament: int) -> None:
        """Stop a tournament if it is the running final, and wait until it has stopped."""
        while self._state == "running" and self._tournament == tournament:
            self._cancel_scope.cancel()
            await trio.sleep(0.05)

    async def _play_and_record_outcome(self, wanted: FinalRequest) -> None:
        try:
            with trio.CancelScope() as self._cancel_scope:
                await run_in_thread(lambda tell: self._play_final(wanted, tell), self._record_progress)
        except OpenFindingsError as error:
            self._error = f"{error.cause} Rule on each of them under Fair play."
        except (BadInputError, HarnessError, OSError) as error:
            self._error = str(error)
        except Exception:
            self._error = traceback.format_exc()
        if self._cancel_scope.cancel_called:
            self._state = "stopped"
            self._notes.clear()  # The notes advise resuming the final, which is now void.
        else:
            self._state = "failed" if self._error else "finished"

    async def _play_final(self, wanted: FinalRequest, tell: Tell) -> None:
        """Prepare and play the final, and log its start. This runs in a thread of its own."""
        flags = msgspec.structs.asdict(wanted) | {"final": True, "sandbox": self._config.sandbox}
        run = prepare_run(self._config.folder, read_given(flags, FOR_RUN), False, False, tell)

        def tell_and_log(progress: Progress) -> None:
            if run.tournament and not self._tournament:
                with LeagueDatabase(self._config.folder) as league:
                    log_action(
                        league, f"Started a final as tournament {run.tournament}: {_format_final_options(wanted)}."
                    )
                self._tournament, self._state = run.tournament, "running"
            tell(progress)

        await run.play(tell_and_log)
        # During a freeze, this is the only place on the site where the organiser can read the result.
        self._result = format_standings(run.standings(), "table", details=False)

    def _record_progress(self, progress: Progress) -> None:
        if progress.kind == "note":
            self._notes.append(progress.text)
            self._config.say(progress.text)
        else:
            self._progress = progress.text


def _format_final_options(wanted: FinalRequest) -> str:
    return ", ".join(f"{key} = {value}" for key, value in msgspec.structs.asdict(wanted).items() if value)
