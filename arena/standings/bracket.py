"""A knockout's result: its bracket, and the ranks that follow from it."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from arena.league.bots import version_label
from arena.league.database import LeagueDatabase
from arena.league.rounds import rounds_backwards
from arena.league.tournaments import StoredTournament, entries, entry_names
from arena.standings.table import BracketTable, Row, Standings, with_caveats
from arena.text import counted


def bracket_of(league: LeagueDatabase, tournament: StoredTournament) -> list[BracketTable]:
    """Return an empty list unless the tournament's pairing keeps a bracket."""
    last = next(rounds_backwards(league, tournament.id), None) if tournament.pairing.is_uneven else None
    if not (last and last.bracket):
        return []
    names = entry_names(entries(league, tournament.id))
    return [
        BracketTable(
            round=match.round,
            bots=[names[bot] for bot in match.bots],
            seeds=[bot + 1 for bot in match.bots],
            points=match.points,
            through=match.through,
            remark=match.remark,
        )
        for match in last.bracket
    ]


def is_decided(bracket: Sequence[BracketTable]) -> bool:
    return all(one.points or len(one.bots) == 1 for one in bracket)


def deciding_table(bracket: Sequence[BracketTable]) -> BracketTable | None:
    """Return the table from which only the winner goes on, if the knockout has come so far."""
    last = next((one for one in reversed(bracket) if one.bots[1:]), None)
    return last if last and sum(one.through for one in bracket if one.round == last.round) == 1 else None


def ranked_by_bracket(table: Standings, bracket: Sequence[BracketTable]) -> Standings:
    """Rank bots by the round in which they left, and by their place at that table. Bots still in have no rank."""
    reached = {
        bot: (one.round, -place if one.points else -inf)
        for one in bracket
        for place, bot in enumerate(one.bots)
        if place >= one.through and (one.points or not one.through)
    }
    is_over = is_decided(bracket)
    still_in, out = (inf, 0.0), (-inf, 0.0)
    merits = [
        out
        if row.status == "disqualified"
        else reached.get(row.bot) or reached.get(version_label(row.bot, row.version or ""), still_in)
        for row in table.rows
    ]
    order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)

    def placed(row: Row, merit: tuple[float, float]) -> Row:
        rank = None if merit == out or (merit == still_in and not is_over) else 1 + sum(one > merit for one in merits)
        return replace(row, rank=rank, best_rank=None, worst_rank=None, level_with_next=False)

    tables = [one for one in bracket if one.points]
    caveat = "The ranks are the places in a knockout, and need not follow the other figures."
    if close := sum(bool(one.remark) for one in tables):
        caveat += f" At {close:,} of {counted(len(tables), 'table')}, the play did not settle the order."
    caveats = [
        caveat if is_over else "This knockout has not been played to its end, and has no winner.",
        *table.caveats,
    ]
    return replace(
        with_caveats(table, caveats),
        rows=[placed(table.rows[one], merits[one]) for one in order],
        head_to_head=table.head_to_head[np.ix_(order, order)],
        bracket=list(bracket),
    )
