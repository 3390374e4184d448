"""Asking a bot what it would play in a person's place."""

from msgspec.structs import replace

from arena.games.moves import MoveReader
from arena.games.stepper import Choice, Legal, read_choice
from arena.referee.heat import Heat
from arena.referee.running_game import RunningGame
from arena.referee.seating import open_seats, set_up
from arena.sandbox.errors import BotProcessError
from arena.sandbox.workdir import Workdir

_LEAST_LIMITS = {"move_time": 2.0, "start_time": 10.0, "memory": 512 * 2**20}  # However tight the contest's are.


class _GameCopy(RunningGame):
    """A game played again up to its present step. A choice in that step is noted, and not played."""

    noted: Choice | None = None
    _is_ready = False

    def __init__(self, heat: Heat, game: RunningGame, seat: int) -> None:
        super().__init__(heat.rules.load(), heat, 0, [seat])
        reader = MoveReader(bytes(game.moves[len(self.moves) :]))
        while self.turn < game.turn:
            for one in self.acting:
                legal = self.legal(one)
                self.choose(one, legal, read_choice(reader, self.game, one, legal))
        self._is_ready = True

    def choose(self, seat: int, legal: Legal, choice: Choice) -> bool:
        if not self._is_ready:
            return super().choose(seat, legal, choice)
        self.noted = choice
        return False


async def ask_for_hint(heat: Heat, workdir: Workdir, game: RunningGame, seat: int) -> Choice | None:
    """Start the heat's program for this seat, and return its choice, or None if it fails.

    The program is sent what a bot in that seat would have been sent, so a hint gives no hidden card away.
    """
    raised = {name: max(least, getattr(heat.limits, name)) for name, least in _LEAST_LIMITS.items()}
    heat = replace(heat, limits=replace(heat.limits, **raised))
    copy = _GameCopy(heat, game, seat)
    async with open_seats(heat, set_up(heat, workdir), [seat]) as (bot,):
        try:
            await bot.handshake()
            await bot.ask([copy], lambda _: None)
        except BotProcessError:
            return None
    return None if copy.has_fault(seat) else copy.noted
