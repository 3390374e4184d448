"""The server's side of one game between a person and bots: its worker process, its frames and its state.

A frame is one step of the game as the page shows it: some sentences, and a scene to draw.
"""

import secrets
import time
import traceback
from collections import deque
from collections.abc import Sequence
from typing import Any, Literal

import trio

from arena.blocking import run_in_thread
from arena.contest.contest import Say
from arena.errors import BadInputError, HarnessError
from arena.games.luck import deal_from
from arena.games.replay_scene import distinct_names
from arena.league.bots import Version
from arena.league.games import StoredGame, unstored_game
from arena.referee.browser_seat import Command, StartBrowserGame, TableUpdate
from arena.server.limits import RequestError
from arena.site.replay import outcome_of
from arena.site.wording import Isolator
from arena.workbench.story import fault_lines
from arena.workbench.table_offer import HUMAN, TableOffer
from arena.workers.worker import Worker

State = Literal["waiting", "choosing", "finished", "abandoned"]
_MAX_STORED_FRAMES = 500
_MAX_FRAMES_WITH_SCENES = 40  # Older frames keep only their sentences.


class BrowserGame:
    """One game that a person plays against bots in a browser.

    Anybody who knows the game's `id` can make its moves. `run` plays the game, and the other methods serve requests
    meanwhile.
    """

    def __init__(self, offer: TableOffer, opponents: Sequence[str], seat: int) -> None:
        self.id = secrets.token_hex(16)
        self.state: State = "waiting"
        # The time of the person's last command, or of the worker's last update.
        self.last_activity_time = time.monotonic()
        self.replay: StoredGame | None = None
        self.ruleset, self.rules = offer.contest.ruleset, offer.contest.conditions.rules
        self.bots = [offer.bots[name].version or Version.unstored(name) for name in opponents]
        self.bots.insert(seat, Version.unstored(HUMAN))
        named = (offer.bots[name] for name in (*opponents, offer.adviser) if name in offer.bots)
        self.version_ids = [bot.version.id for bot in named if bot.version]  # The league's bots that the game names.
        self._offer, self._opponents, self._seat = offer, opponents, seat
        self._seat_names = distinct_names(bot.name for bot in self.bots)
        self._isolate_rtl_names = Isolator([*opponents, offer.adviser])
        self._deal = deal_from(offer.contest.settings.seed or secrets.token_hex(16), 0, 0, 0)
        self._frames: deque[dict[str, Any]] = deque(maxlen=_MAX_STORED_FRAMES)
        self._latest_update = TableUpdate([], {})
        self._abandon_reason: str | None = None
        self._command_sender, self._command_receiver = trio.open_memory_channel[Command](1)
        self._state_changed, self._cancel_scope = trio.Event(), trio.CancelScope()

    @property
    def step(self) -> int:
        """The number of the latest frame, or -1 before the first."""
        return int(self._frames[-1]["step"]) if self._frames else -1

    async def run(self, cpu_slots: trio.CapacityLimiter, idle_seconds: float, say: Say, reports_faults: bool) -> None:
        """Play the game until it is finished or abandoned.

        The game's processes compute only while it holds one of `cpu_slots`. It is abandoned if the person does not move
        for `idle_seconds`. With `reports_faults`, the bots' faults are passed to `say` at the end.
        """
        try:
            with self._cancel_scope:
                await self._play_in_worker(cpu_slots, idle_seconds, say)
        # The player is not shown the error, which can name the organiser's files or a hidden card.
        except Exception as error:
            is_known = isinstance(error, HarnessError | BadInputError)
            say(f"A game in a browser failed: {error if is_known else traceback.format_exc()}")
            self.end("An error on the server stopped this game. The cause is shown in the terminal that runs Arena.")
        for fault in self.replay.faults if self.replay and reports_faults else ():
            for line in fault_lines(fault, self._seat_names[fault.seat]):
                say(line)

    async def _play_in_worker(self, cpu_slots: trio.CapacityLimiter, idle_seconds: float, say: Say) -> None:
        offer, contest = self._offer, self._offer.contest
        with contest.preparer(say) as preparer:
            async with cpu_slots:
                seats = await run_in_thread(lambda _: offer.prepare(self._opponents, self._seat, preparer), say)
            order: StartBrowserGame | Command = StartBrowserGame(
                contest.conditions.heat(seats, [self._deal]), self._seat, self._seat_names
            )
            async with Worker() as worker:
                while True:
                    async with cpu_slots:
                        self._apply_worker_update(await worker.play_table(order))
                    if self.state == "finished":
                        return None
                    order = Command("go on")
                    if self.state == "choosing":
                        with trio.move_on_after(idle_seconds) as idle:
                            order = await self._command_receiver.receive()
                        if idle.cancelled_caught:
                            return self.end("This game has ended, because you did not move for a long time.")

    def _apply_worker_update(self, update: TableUpdate) -> None:
        """Store the frames of an update from the worker, and set the game's state from it."""
        for frame in update.frames:
            self._frames.append(frame | {"say": [*map(self._isolate_rtl_names, frame["say"])]})
            if len(self._frames) > _MAX_FRAMES_WITH_SCENES:
                del self._frames[-_MAX_FRAMES_WITH_SCENES - 1]["scene"]
        for choice in update.choices or ():
            choice["words"] = self._isolate_rtl_names(choice["words"])
        if record := update.record:
            self.replay = unstored_game(0, self._deal, self.ruleset.game.version, self.bots, record, self.rules)
            self.replay.logs = []  # The text that a bot prints is private.
        self._latest_update, self.last_activity_time = update, time.monotonic()
        self._set_state_and_notify("finished" if record else "waiting" if update.choices is None else "choosing")

    def _set_state_and_notify(self, state: State) -> None:
        self.state = state
        self._state_changed.set()
        self._state_changed = trio.Event()

    def end(self, reason: str) -> None:
        """Abandon the game and stop its processes, unless it is already over. The player is shown `reason`."""
        if self.state in ("waiting", "choosing"):
            self._abandon_reason = reason
            self._set_state_and_notify("abandoned")
            self._cancel_scope.cancel()

    def send(self, command: Command, step: int) -> None:
        """Pass the person's command to the worker. Raise `RequestError` unless the game awaits one at `step`."""
        if self.state != "choosing" or step != self.step:
            raise RequestError(
                409, self._abandon_reason or "The game is no longer at that step. Load its latest state."
            )
        if command.kind != "hint" or self._latest_update.hint is None:
            self._command_sender.send_nowait(command)
            self.last_activity_time = time.monotonic()
            self._set_state_and_notify("waiting")

    async def wait_for_update(self, after: int, seconds: float) -> None:
        """Wait up to `seconds` until the game has passed step `after`, needs the person's move, or is over."""
        with trio.move_on_after(seconds):
            while self.state == "waiting" and self.step <= after:
                await self._state_changed.wait()

    def describe(self, after: int) -> dict[str, Any]:
        """Return the game's state as the JSON of docs/reference/http.md, with only the frames after step `after`."""
        update, is_choosing = self._latest_update, self.state == "choosing"
        return {
            "id": self.id,
            "state": self.state,
            "seat": self._seat,
            "names": [*map(self._isolate_rtl_names, self._seat_names)],
            "step": self.step,
            "frames": [frame for frame in self._frames if frame["step"] > after],
            "constants": update.constants,
            "choices": update.choices if is_choosing else None,
            "example": update.example if is_choosing else None,
            "adviser": self._isolate_rtl_names(self._offer.adviser) if self._offer.has_hints else None,
            "hint": update.hint if is_choosing else None,
            "message": self._abandon_reason or (update.refusal if is_choosing else None),
            "result": self.replay and outcome_of(self.replay, self.ruleset.sides),
        }
