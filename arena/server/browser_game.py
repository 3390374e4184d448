"""One game in a browser, as the server holds it: its worker, its frames so far, and whose turn it is."""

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
from arena.games.narrator import distinct_names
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
_FRAMES_KEPT, _SCENES_KEPT = 500, 40


class BrowserGame:
    """Whoever knows its `id` can play it. `run` plays it, and the other methods serve requests meanwhile."""

    def __init__(self, offer: TableOffer, opponents: Sequence[str], seat: int) -> None:
        self.id = secrets.token_hex(16)
        self.state: State = "waiting"
        self.touched = time.monotonic()  # When the person last did something, or it became their turn.
        self.replay: StoredGame | None = None
        self.ruleset, self.rules = offer.contest.ruleset, offer.contest.conditions.rules
        self.bots = [offer.bots[name].version or Version.unstored(name) for name in opponents]
        self.bots.insert(seat, Version.unstored(HUMAN))
        self._offer, self._opponents, self._seat = offer, opponents, seat
        self._names = distinct_names(bot.name for bot in self.bots)
        self._isolate = Isolator([*opponents, offer.adviser])
        self._deal = deal_from(offer.contest.settings.seed or secrets.token_hex(16), 0, 0, 0)
        self._frames: deque[dict[str, Any]] = deque(maxlen=_FRAMES_KEPT)
        self._update = TableUpdate([], {})
        self._ending: str | None = None
        self._commands, self._next_commands = trio.open_memory_channel[Command](1)
        self._changed, self._scope = trio.Event(), trio.CancelScope()

    @property
    def step(self) -> int:
        return int(self._frames[-1]["step"]) if self._frames else -1

    async def run(self, cpu_slots: trio.CapacityLimiter, idle_seconds: float, say: Say, reports_faults: bool) -> None:
        """Play until the game is finished or abandoned. Its processes run only while it holds a CPU slot."""
        try:
            with self._scope:
                await self._play(cpu_slots, idle_seconds, say)
        except Exception as error:  # The cause can name the organiser's files or a hidden card.
            is_known = isinstance(error, HarnessError | BadInputError)
            say(f"A game in a browser failed: {error if is_known else traceback.format_exc()}")
            self.end("The game has failed, and not because of you. The terminal that runs Arena says why.")
        for fault in self.replay.faults if self.replay and reports_faults else ():
            for line in fault_lines(fault, self._names[fault.seat]):
                say(line)

    async def _play(self, cpu_slots: trio.CapacityLimiter, idle_seconds: float, say: Say) -> None:
        offer, contest = self._offer, self._offer.contest
        with contest.preparer(say) as preparer:
            async with cpu_slots:
                seats = await run_in_thread(lambda _: offer.prepare(self._opponents, self._seat, preparer), say)
            order: StartBrowserGame | Command = StartBrowserGame(
                contest.conditions.heat(seats, [self._deal]), self._seat, self._names
            )
            async with Worker() as worker:
                while True:
                    async with cpu_slots:
                        self._take(await worker.play_table(order))
                    if self.state == "finished":
                        return None
                    order = Command("go on")
                    if self.state == "choosing":
                        with trio.move_on_after(idle_seconds) as idle:
                            order = await self._next_commands.receive()
                        if idle.cancelled_caught:
                            return self.end("This game has ended, because you did not move for a long time.")

    def _take(self, update: TableUpdate) -> None:
        for frame in update.frames:
            self._frames.append(frame | {"say": [*map(self._isolate, frame["say"])]})
            if len(self._frames) > _SCENES_KEPT:
                del self._frames[-_SCENES_KEPT - 1]["scene"]
        for choice in update.choices or ():
            choice["words"] = self._isolate(choice["words"])
        if record := update.record:
            self.replay = unstored_game(0, self._deal, self.ruleset.game.version, self.bots, record, self.rules)
            self.replay.logs = []  # They are private.
        self._update, self.touched = update, time.monotonic()
        self._set("finished" if record else "waiting" if update.choices is None else "choosing")

    def _set(self, state: State) -> None:
        self.state = state
        self._changed.set()
        self._changed = trio.Event()

    def end(self, reason: str) -> None:
        """Abandon a game that is still being played, and stop its processes."""
        if self.state in ("waiting", "choosing"):
            self._ending = reason
            self._set("abandoned")
            self._scope.cancel()

    def send(self, command: Command, step: int) -> None:
        """Pass on a command that was given at this step."""
        if self.state != "choosing" or step != self.step:
            raise RequestError(409, self._ending or "The game has moved on since then. Look at it again.")
        if command.kind != "hint" or self._update.hint is None:
            self._commands.send_nowait(command)
            self.touched = time.monotonic()
            self._set("waiting")

    async def wait_for_news(self, after: int, seconds: float) -> None:
        """Wait until there is a step after this one, or until the bots are no longer to act."""
        with trio.move_on_after(seconds):
            while self.state == "waiting" and self.step <= after:
                await self._changed.wait()

    def describe(self, after: int) -> dict[str, Any]:
        """Return the game as docs/routes.md gives it, with the frames after this step."""
        update, is_choosing = self._update, self.state == "choosing"
        return {
            "id": self.id,
            "state": self.state,
            "seat": self._seat,
            "names": [*map(self._isolate, self._names)],
            "step": self.step,
            "frames": [frame for frame in self._frames if frame["step"] > after],
            "constants": update.constants,
            "choices": update.choices if is_choosing else None,
            "example": update.example if is_choosing else None,
            "adviser": self._isolate(self._offer.adviser) if self._offer.has_hints else None,
            "hint": update.hint if is_choosing else None,
            "message": self._ending or (update.refusal if is_choosing else None),
            "result": self.replay and outcome_of(self.replay, self.ruleset.sides),
        }
