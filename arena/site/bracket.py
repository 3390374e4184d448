"""The layout of a knockout's bracket on a page, and the games of each of its tables."""

from collections.abc import Collection, Sequence
from itertools import groupby
from statistics import mean
from typing import NamedTuple

from arena.league.database import LeagueDatabase
from arena.league.games import games_with_stages
from arena.league.rounds import rounds_backwards
from arena.league.tournaments import StoredTournament, entries
from arena.standings.bracket import deciding_table
from arena.standings.table import BracketTable

TableKey = tuple[int, int]  # The number of a round, and of a table in that round. Both count from 1.


class Line(NamedTuple):
    """A line in a drawn bracket, from one table to a table of the next round.

    Each end is given as its distance from the top, in percent of the column's height.
    """

    start: float
    end: float
    is_winners: bool  # True if the line is on the path of the knockout's winner.


class DrawnTable(NamedTuple):
    """One table in a drawn bracket, with its number and the tables to which its bots advance."""

    number: int
    table: BracketTable
    onward: dict[str, int]  # The number of each bot's next table, unless that is the deciding table.


class DrawnRound(NamedTuple):
    """One round of a drawn bracket: a column of tables, and the lines to the next round."""

    number: int
    tables: list[DrawnTable]  # The tables from top to bottom. They all get the same height.
    lines: list[Line]
    without_table: dict[str, list[str]]  # The bots that had a bye or left, by the remark that says which.
    is_deciding: bool


def draw_bracket(bracket: Sequence[BracketTable], disqualified: Collection[str]) -> list[DrawnRound]:
    """Lay out a knockout's rounds so that each table lies near the tables to which its bots advance.

    The layout works back from the last round. The winner's tables are at the top.
    """
    rounds: list[DrawnRound] = []
    heights: dict[str, float] = {}  # The vertical position of each bot's table in the following round.
    onward: dict[str, int] = {}
    deciding = deciding_table(bracket)
    placed = deciding.bots if deciding and deciding.points else []
    winner = next((bot for bot in placed if bot not in disqualified), None)
    for number, group in groupby(reversed(bracket), lambda one: one.round):
        matches = list(group)[::-1]
        tables = [
            DrawnTable(place, one, {bot: onward[bot] for bot in one.bots if bot in onward})
            for place, one in enumerate((one for one in matches if one.bots[1:]), 1)
        ]
        is_deciding = deciding in matches
        tables.sort(key=lambda one: mean([heights[bot] for bot in one.table.bots if bot in heights] or [100]))
        tables.sort(key=lambda one: winner not in one.table.bots)
        own = {bot: round(100 * place / len(tables), 2) for place, one in enumerate(tables) for bot in one.table.bots}
        lines = {Line(own[bot], heights[bot], bot == winner) for bot in own.keys() & heights.keys()}
        without_table: dict[str, list[str]] = {}
        for one in matches:
            if not one.bots[1:]:
                without_table.setdefault(one.remark, []).append(one.bots[0])
        rounds.insert(
            0, DrawnRound(number, tables, sorted(lines, key=lambda line: line[::-1]), without_table, is_deciding)
        )
        heights = own
        if not is_deciding:
            onward |= {bot: one.number for one in tables for bot in one.table.bots}
    return rounds


def games_by_table(league: LeagueDatabase, tournament: StoredTournament) -> dict[TableKey, list[int]]:
    """Return the ids of the watchable games at each table of a knockout, the newest first."""
    if not tournament.pairing.is_uneven:
        return {}
    versions = [entry.version.id for entry in entries(league, tournament.id)]
    table_of: dict[tuple[int, int], TableKey] = {}  # The keys are a stage and a version id.
    found: dict[TableKey, list[int]] = {}
    for stored in rounds_backwards(league, tournament.id):
        if not stored.bracket:
            return {}
        if stored.tables and ((number := stored.bracket[-1].round), 1) not in found:  # A round may have been redrawn.
            for place, match in enumerate((one for one in stored.bracket if one.round == number and one.bots[1:]), 1):
                found[number, place] = []
                table_of |= {(stored.stage, versions[bot]): (number, place) for bot in match.bots}
    for game, stage, version in games_with_stages(league, tournament.id) if found else ():
        if key := table_of.get((stage, version)):
            found[key].append(game)
    return found
