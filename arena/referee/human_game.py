"""One game between a person and bots, which run as they do in a tournament."""

import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from random import Random

import trio

from arena.games.luck import seat_seed
from arena.referee import wire
from arena.referee.bot_seat import BotSeat
from arena.referee.heat import BotProcessError, Heat
from arena.referee.running_game import RunningGame
from arena.sandbox.workdir import temporary_workshop
from arena.workbench.human import Human, QuitError
from arena.workbench.story import fault_lines, result_lines


async def sit_down(heat: Heat, person: Human, names: Sequence[str]) -> None:
    """Play the heat's one deal. The program in the person's seat is never started."""
    ruleset = heat.rules.load()
    hello = wire.hello(ruleset, heat.limits)
    with temporary_workshop() as workdir:
        async with trio.open_nursery() as nursery:
            seats = [seat for seat in range(ruleset.players) if seat != person.seat]
            bots = {seat: BotSeat(seat, heat, hello, workdir, nursery) for seat in seats}
            try:
                failures = {seat: await _start(bot) for seat, bot in bots.items()}
                listeners = [person.seat, *(seat for seat, bot in bots.items() if bot.ready.events)]
                live = RunningGame(ruleset, 0, heat.deals[0], listeners, heat.limits.move_time + heat.limits.bank)
                sitting = _Sitting(live, bots, person, names)
                sitting.begin(failures)
                await sitting.play()
                await sitting.end()
            except QuitError:
                person.show(["You left the game."])
            finally:
                for bot in bots.values():
                    bot.dismiss()


async def _start(bot: BotSeat) -> BotProcessError | None:
    try:
        await bot.greet()
    except BotProcessError as lost:
        return lost
    return None


class _Sitting:
    def __init__(self, live: RunningGame, bots: dict[int, BotSeat], person: Human, names: Sequence[str]) -> None:
        self._live = live
        self._bots = bots
        self._person = person
        self._names = names
        self._rng = Random(seat_seed(live.deal, person.seat))

    def begin(self, failures: dict[int, BotProcessError | None]) -> None:
        for seat, lost in failures.items():
            if lost:
                self._lose(seat, lost)
                self._announce_fault(seat)
            else:
                self._bots[seat].introduce(self._live)

    async def play(self) -> None:
        live = self._live
        while acting := live.acting:
            for seat in tuple(acting):
                if seat == self._person.seat:
                    self._ask_person(seat)
                elif seat in live.stand_ins:
                    live.stand_in(seat)
                else:
                    await self._ask_bot(seat)
            await trio.lowlevel.checkpoint()

    async def end(self) -> None:
        record = self._live.record()
        self._person.look(self._live.game)
        # Only now, as a message may give a hand away.
        faults = [line for fault in record.faults for line in fault_lines(fault, self._names[fault.seat])]
        self._person.show([*faults, *result_lines(record, self._names)])
        for bot in self._bots.values():
            bot.conclude(self._live, record)
            if bot.line:
                bot.line.say_goodbye()
                await bot.line.see_off()

    def _ask_person(self, seat: int) -> None:
        game, person = self._live.game, self._person
        legal, place = game.legal(seat), None
        if person.is_asked(legal):
            with _frozen(self._bots.values()):
                place = person.choose(game)
        elif len(legal) == 1:
            person.note_forced(game, legal[0])
        self._live.choose(seat, legal, legal.index(game.fallback(seat, self._rng)) if place is None else place)

    async def _ask_bot(self, seat: int) -> None:
        self._person.hear(self._live.game)
        try:
            await self._bots[seat].ask([self._live], lambda _: None)
        except BotProcessError as lost:
            self._lose(seat, lost)
            self._live.stand_in(seat)
        if seat in self._live.stand_ins:
            self._announce_fault(seat)

    def _lose(self, seat: int, lost: BotProcessError) -> None:
        self._bots[seat].dismiss()
        self._live.fault(seat, lost.kind, lost.message)

    def _announce_fault(self, seat: int) -> None:
        self._person.hear(self._live.game, f"{self._names[seat]} had a fault, and a stand-in has taken over its seat.")


@contextmanager
def _frozen(bots: Iterable[BotSeat]) -> Iterator[None]:
    """A bot is charged for all its CPU time, so a thread of its own would run up a bill while the person thinks."""
    groups = [bot.line.process.pid for bot in bots if bot.line and not bot.line.process.exited]

    def signal_all(number: int) -> None:
        for group in groups:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    try:
        signal_all(signal.SIGSTOP)
        yield
    finally:
        signal_all(signal.SIGCONT)
