"""`arena replay`."""

from collections.abc import Iterable
from pathlib import Path

import click

from arena.cli import CHECK_FAILED
from arena.cli.flags import league_flag
from arena.cli.progress import ticker
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.games.moves import ReplayError
from arena.league.bot_refs import find_bot
from arena.league.database import LeagueDatabase
from arena.league.games import find_game
from arena.league.tournaments import find_tournament
from arena.text import escape_controls_in_lines
from arena.tournament.conditions import Bench, hidden_paths, say
from arena.workbench.audit import audit, outdated
from arena.workbench.rerun import Rerun
from arena.workbench.story import Story, bare_facts, heading


@click.command("replay")
@click.argument("game", metavar="[ID]", required=False)
@click.option("--seat", type=int, metavar="N", help="Show only what this seat saw. Seats count from 0.")
@click.option("--tables", is_flag=True, help="Show the table before every turn.")
@click.option("--bot", metavar="FILE", help="Give the seat's messages to this script, with no sandbox and no clock.")
@click.option("--verify", is_flag=True, help="Replay all records, or that of ID, against the rules.")
@league_flag
def command(game: str | None, seat: int | None, tables: bool, bot: str | None, verify: bool, folder: Path) -> None:
    """Tell the game ID turn by turn, with what each bot printed. `arena games` lists the ids.

    With --seat and --bot, the script runs on your terminal, so breakpoint() works and a crash happens again. The exit
    code is 1 if it has a fault, or if a record does not match the rules.
    """
    if verify and (seat is not None or tables or bot is not None):
        raise BadInputError("--verify checks whole records. Leave out --seat, --tables and --bot.")
    if game is None and not verify:
        raise BadInputError("name a game, as in `arena replay 1`, or give --verify. `arena games` lists the games.")
    with LeagueDatabase(folder) as league:
        try:
            passed = _verify(league, game) if verify or game is None else _replay(league, game, seat, tables, bot)
        except ReplayError as mismatch:
            say(f"The record does not match the rules: {mismatch}. `arena replay --verify` checks all records.")
            passed = False
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(escape_controls_in_lines(line))


def _verify(league: LeagueDatabase, game: str | None) -> bool:
    if game is None:
        games = [number for (number,) in league.rows("SELECT id FROM games ORDER BY id")]
    else:
        games = [find_game(league, game).id]
    with ticker() as tick:
        found = audit(league, games, tick)
    click.echo(found)
    return not found.mismatches


def _replay(league: LeagueDatabase, game: str, seat: int | None, tables: bool, bot: str | None) -> bool:
    record = find_game(league, game)
    seats = ", ".join(f"{number} ({version.name})" for number, version in enumerate(record.bots))
    if seat is not None and seat not in range(len(record.bots)):
        raise BadInputError(f"game {record.id} has no seat {seat}. Its seats are {seats}.")
    tournament = find_tournament(league, record.tournament)
    ruleset = tournament.rules.load()
    too_old = outdated(record, ruleset)
    if bot is None:
        _show(heading(record, ruleset))
        if too_old:
            _show([f"Its turns cannot be told: it was {too_old}", "", *bare_facts(record)])
        else:
            _show(Story(record, ruleset, seat).lines(tables))
        return True
    if seat is None:
        raise BadInputError(f"--bot needs --seat N, to say whose messages it gets. The seats are {seats}.")
    if too_old:
        raise BadInputError(f"game {record.id} was {too_old} Choose a later game.")
    script = find_bot(bot, league, entering=False)
    program = Bench(league, league.cache).program(script, TournamentConfig(), hidden_paths(league.folder))
    say(f"{script.name} takes seat {seat} of game {record.id}, with no sandbox and no clock.")
    return Rerun(record, tournament, ruleset, seat, _show).run(program)
