"""Setting up one game between a human and bots."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from random import Random

from arena.blocking import ungrouped
from arena.config.settings import Settings
from arena.contest.contest import Contest, Say
from arena.errors import BadInputError
from arena.games.luck import deal_from, seat_seed
from arena.games.outside.base import cannot_step, house_bots, is_stepped
from arena.hints import setting
from arena.league.bot_refs import check_names_differ, find_bot
from arena.league.database import open_if_any
from arena.records import Program
from arena.referee.human_game import play_with_human
from arena.text import counted
from arena.workbench.human import HumanSeat, QuitError, Terminal
from arena.workbench.story import fault_lines, result_lines, seat_names

_OPPONENTS = ("greedy", "tactician", "random")


async def play(bots: Sequence[str], seat: int, contest: Contest, terminal: Terminal, say: Say) -> None:
    """Play one game with a human in `seat`. The bots fill the other seats in turn."""
    if not is_stepped(contest.ruleset.game):
        raise BadInputError(f"{cannot_step(contest.ruleset.game)} A person cannot play it here.")
    contest = _with_room(contest, len(bots), seat)
    ruleset, seed = contest.ruleset, contest.settings.seed or secrets.token_hex(8)
    texts = [
        *(list(bots or house_bots(ruleset.game, _OPPONENTS) or _OPPONENTS) * ruleset.players)[: ruleset.players - 1]
    ]
    with open_if_any(contest.folder) as league, ExitStack() as stack:
        field = {text: find_bot(text, league) for text in texts}
        check_names_differ(field.values())
        contest = contest.with_bots([*field.values()])
        preparer = stack.enter_context(contest.preparer(say))
        programs = {text: await preparer.require(contest.source_of(bot, league)) for text, bot in field.items()}
        contest.warn(say)
        seats, players = [programs[text] for text in texts], [field[text].name for text in texts]
        seats.insert(seat, Program("", []))
        players.insert(seat, "human")
        names, deal = seat_names(players), deal_from(seed, 0, 0, 0)
        terminal.show([f"{ruleset}. You are {names[seat]}.", f"{setting('seed', seed)} deals these cards again."])
        if partners := [names[one] for side in ruleset.sides if seat in side for one in side if one != seat]:
            terminal.show([f"On your side: {', '.join(partners)}."])
        if ruleset.pure_luck:
            terminal.show(["This game has no decisions: press Enter for each turn, or type a to see how it ends."])
        human = HumanSeat(seat, names, ruleset.pure_luck, Random(seat_seed(deal, seat)), terminal)
        try:
            with ungrouped():
                record = await play_with_human(contest.conditions.heat(seats, [deal]), human)
        except QuitError:
            terminal.show(["You left the game."])
            return
    # Only now, as a message may give a hand away.
    faults = [line for fault in record.faults for line in fault_lines(fault, names[fault.seat])]
    terminal.show([*faults, *result_lines(record, names, ruleset.sides)])


def _with_room(contest: Contest, bots: int, seat: int) -> Contest:
    """Enlarge the table to take all the bots, unless its size was given."""
    ruleset = contest.ruleset
    players = ruleset.players
    if contest.given.settings.players is None and players <= bots < ruleset.game.max_players:
        players = bots + 1
    if bots >= players:
        raise BadInputError(
            f"a table of {players} has room for you and {counted(players - 1, 'bot')}, not {bots}."
            f" Name fewer, or change {setting('players')}."
        )
    if not 0 <= seat < players:
        raise BadInputError(f"a table of {players} has no seat {seat}. Give {setting('seat')} from 0 to {players - 1}.")
    return replace(contest, settings=contest.settings | Settings({"players": players}))
