"""Setting up one game between a human and bots."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from arena.blocking import ungrouped
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.games.luck import deal_from, seat_seed
from arena.hints import setting
from arena.league.bot_refs import find_bots
from arena.programs.prepare import Preparer
from arena.records import Program
from arena.referee.human_game import play_with_human
from arena.text import counted
from arena.tournament.conditions import Conditions, hidden_paths, league_if_any, warn_of_gaps
from arena.tournament.targets import resolve_targets, source_for
from arena.workbench.human import HumanSeat, QuitError, Terminal
from arena.workbench.story import fault_lines, result_lines, seat_names

_OPPONENTS = ("greedy", "tactician", "random")


async def play(
    bots: Sequence[str],
    seat: int,
    config: TournamentConfig,
    folder: Path,
    terminal: Terminal,
    say: Callable[[str], None],
) -> None:
    """The bots fill the other seats in turn."""
    config = _with_room(config, len(bots), seat)
    ruleset, seed = config.rules.load(), config.seed or secrets.token_hex(8)
    texts = [*(list(bots or _OPPONENTS) * ruleset.players)[: ruleset.players - 1]]
    with league_if_any(folder, say) as (league, cache):
        field = dict(zip(dict.fromkeys(texts), find_bots(dict.fromkeys(texts), league), strict=True))
        config = resolve_targets(config, list(field.values()), list(field))
        hidden = hidden_paths(folder, config.file, *(bot.path for bot in field.values()))
        preparer = Preparer(cache, config, hidden, say)
        programs = {text: await preparer.require(source_for(bot, league, config)) for text, bot in field.items()}
        warn_of_gaps(config.sandbox, say)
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
                record = await play_with_human(
                    Conditions(config.rules, config.limits, hidden).heat(seats, [deal]), human
                )
        except QuitError:
            terminal.show(["You left the game."])
            return
    # Only now, as a message may give a hand away.
    faults = [line for fault in record.faults for line in fault_lines(fault, names[fault.seat])]
    terminal.show([*faults, *result_lines(record, names, ruleset.sides)])


def _with_room(config: TournamentConfig, bots: int, seat: int) -> TournamentConfig:
    """Unless its size was given, the table grows to take all the bots."""
    ruleset = config.rules.load()
    players = ruleset.players
    if config.players is None and players <= bots < ruleset.game.max_players:
        players = bots + 1
    if bots >= players:
        raise BadInputError(
            f"a table of {players} has room for you and {counted(players - 1, 'bot')}, not {bots}."
            f" Name fewer, or change {setting('players')}."
        )
    if not 0 <= seat < players:
        raise BadInputError(f"a table of {players} has no seat {seat}. Give {setting('seat')} from 0 to {players - 1}.")
    return replace(config, players=players)
