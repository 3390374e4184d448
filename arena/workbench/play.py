"""One game between a person at a terminal and bots."""

import secrets
from random import Random

from arena.blocking import ungrouped
from arena.contest.contest import Say
from arena.games.luck import deal_from, seat_seed
from arena.hints import setting
from arena.referee.human_game import play_with_human
from arena.sandbox.workdir import Workdir
from arena.workbench.human import HumanSeat, QuitError, Terminal
from arena.workbench.story import fault_lines, result_lines, seat_names
from arena.workbench.table_offer import HUMAN, TableOffer


async def play(offer: TableOffer, terminal: Terminal, say: Say) -> None:
    """Play one game at the offer's default table."""
    contest, opponents, seat = offer.contest, offer.opponents, offer.seat
    ruleset, seed = contest.ruleset, contest.settings.seed or secrets.token_hex(8)
    with contest.preparer(say) as preparer:
        seats = await offer.prepare(opponents, seat, preparer)
        contest.warn(say)
        names, deal = seat_names([*opponents[:seat], HUMAN, *opponents[seat:]]), deal_from(seed, 0, 0, 0)
        terminal.show([f"{ruleset}. You are {names[seat]}.", f"{setting('seed', seed)} deals these cards again."])
        if partners := [names[one] for side in ruleset.sides if seat in side for one in side if one != seat]:
            terminal.show([f"On your side: {', '.join(partners)}."])
        if ruleset.pure_luck:
            terminal.show(["This game has no decisions: press Enter for each turn, or type a to see how it ends."])
        human = HumanSeat(seat, names, ruleset.pure_luck, Random(seat_seed(deal, seat)), terminal)
        try:
            with ungrouped():
                async with Workdir() as workdir:
                    record = await play_with_human(contest.conditions.heat(seats, [deal]), workdir, human)
        except QuitError:
            terminal.show(["You left the game."])
            return
    # Only now, as a message may give a hand away.
    faults = [line for fault in record.faults for line in fault_lines(fault, names[fault.seat])]
    terminal.show([*faults, *result_lines(record, names, ruleset.sides)])
