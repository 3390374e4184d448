"""A knockout's result: its bracket, and the ranks that follow from it."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from arena.league.bots import version_label
from arena.league.database import LeagueDatabase
from arena.league.rounds import rounds_backwards
from arena.league.tournaments import StoredTournament, entries, entry_names
from arena.standings.notes import Note, NoteKind
from arena.standings.table import BracketTable, Row, Standings, with_notes
from arena.text import counted


def bracket_of(league: LeagueDatabase, tournament: StoredTournament) -> list[BracketTable]:
    """Return the tables of a knockout's bracket, or an empty list if the tournament is not a knockout."""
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
    """Return whether every table of a knockout's bracket has a result. An empty bracket counts as decided."""
    return all(one.points or len(one.bots) == 1 for one in bracket)


def deciding_table(bracket: Sequence[BracketTable]) -> BracketTable | None:
    """Return the last table of a knockout, which decides its winner, or None if the knockout is not that far yet."""
    last = next((one for one in reversed(bracket) if one.bots[1:]), None)
    return last if last and sum(one.through for one in bracket if one.round == last.round) == 1 else None


def ranked_by_bracket(table: Standings, bracket: Sequence[BracketTable]) -> Standings:
    """Return the standings ranked by how far each bot got in a knockout, and then by its place at its last table.

    Bots that are still in an unfinished knockout get no rank.
    """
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

    def with_knockout_rank(row: Row, merit: tuple[float, float]) -> Row:
        rank = None if merit == out or (merit == still_in and not is_over) else 1 + sum(one > merit for one in merits)
        return replace(row, rank=rank, best_rank=None, worst_rank=None, level_with_next=False)

    tables = [one for one in bracket if one.points]
    text = "The ranks come from a knockout, so a bot with a lower rating can rank higher. Read the bracket."
    if close := sum(bool(one.remark) for one in tables):
        text += f" At {close:,} of {counted(len(tables), 'table')}, the games did not show which bot is better."
    unfinished = Note(NoteKind.NO_RESULT, "This knockout has not been played to its end, and has no winner.")
    return replace(
        with_notes(table, [Note(NoteKind.KNOCKOUT, text) if is_over else unfinished]),
        rows=[with_knockout_rank(table.rows[one], merits[one]) for one in order],
        head_to_head=table.head_to_head[np.ix_(order, order)],
        bracket=list(bracket),
    )
