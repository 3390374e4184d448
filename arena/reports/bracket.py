"""A knockout's bracket as text."""

from collections.abc import Iterator
from itertools import groupby

from arena.reports.tables import TextTable
from arena.standings.table import BracketTable, Standings


def bracket_rule(standings: Standings) -> str:
    """Return the sentences that explain a knockout's points, and how a tie is broken."""
    points = "its mean score" if standings.rank_by == "score" else "how often it placed above the others at its table"
    return f"A bot's points are {points}. A tie goes to the one with fewer faults, and then to the better seed."


def bracket_rounds(standings: Standings) -> list[tuple[int, list[BracketTable]]]:
    """Return the number of each round of a knockout, with that round's tables."""
    return [(number, list(tables)) for number, tables in groupby(standings.bracket, lambda table: table.round)]


def disqualified_bots(standings: Standings) -> set[str]:
    """Return the names of the disqualified bots. A bracket is shown as it was played, so it has to mark them."""
    return {row.bot for row in standings.rows if row.status == "disqualified"}


def points_text(standings: Standings, points: float) -> str:
    """Format a bot's points at a knockout's table: a mean score, or else a percentage."""
    return f"{points:z,.6g}" if standings.rank_by == "score" else f"{points:.1%}"


def bracket_parts(standings: Standings) -> list[str | TextTable]:
    """Return a knockout's bracket as a heading, a text table and a legend. Return nothing for other standings."""
    if not standings.bracket:
        return []
    table = TextTable([">Round", ">Table", ">Seed", "Bot", ">Points", "Result"], list(_format_bracket_rows(standings)))
    return ["The bracket", table, bracket_rule(standings)]


def _format_bracket_rows(standings: Standings) -> Iterator[list[str]]:
    marks = dict.fromkeys(disqualified_bots(standings), " (disqualified)")
    for number, tables in bracket_rounds(standings):
        played = [table for table in tables if len(table.bots) > 1]
        for table in tables:
            place = str(played.index(table) + 1) if table in played else ""
            for row, (seed, bot) in enumerate(zip(table.seeds, table.bots, strict=True)):
                points = points_text(standings, table.points[row]) if table.points else ""
                where = ["", ""] if row else [str(number), place]
                yield [*where, str(seed), bot + marks.get(bot, ""), points, _format_result_cell(standings, table, row)]


def _format_result_cell(standings: Standings, table: BracketTable, row: int) -> str:
    """Return the Result cell for one bot at a knockout's table, such as "wins" or "goes on"."""
    if not table.points:
        return table.remark
    if row >= table.through:
        return ""
    is_last = (
        table is standings.bracket[-1]
        and sum(one.through for one in standings.bracket if one.round == table.round) == 1
    )
    remark = f" ({table.remark})" if table.remark and row == table.through - 1 else ""
    return f"{'wins' if is_last else 'goes on'}{remark}"
