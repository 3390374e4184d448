"""A knockout's bracket as text."""

from collections.abc import Iterator
from itertools import groupby

from arena.reports.tables import TextTable
from arena.standings.table import BracketTable, Standings


def bracket_rule(standings: Standings) -> str:
    points = "its mean score" if standings.rank_by == "score" else "how often it placed above the others at its table"
    return f"A bot's points are {points}. A tie goes to the one with fewer faults, and then to the better seed."


def bracket_rounds(standings: Standings) -> list[tuple[int, list[BracketTable]]]:
    return [(number, list(tables)) for number, tables in groupby(standings.bracket, lambda table: table.round)]


def disqualified(standings: Standings) -> set[str]:
    """The bracket stays as it was played, so it has to mark them."""
    return {row.bot for row in standings.rows if row.status == "disqualified"}


def points_text(standings: Standings, points: float) -> str:
    return f"{points:z,.6g}" if standings.rank_by == "score" else f"{points:.1%}"


def bracket_parts(standings: Standings) -> list[str | TextTable]:
    if not standings.bracket:
        return []
    table = TextTable([">Round", ">Table", ">Seed", "Bot", ">Points", "Result"], list(_rows(standings)))
    return ["The bracket", table, bracket_rule(standings)]


def _rows(standings: Standings) -> Iterator[list[str]]:
    marks = dict.fromkeys(disqualified(standings), " (disqualified)")
    for number, tables in bracket_rounds(standings):
        played = [table for table in tables if len(table.bots) > 1]
        for table in tables:
            place = str(played.index(table) + 1) if table in played else ""
            for row, (seed, bot) in enumerate(zip(table.seeds, table.bots, strict=True)):
                points = points_text(standings, table.points[row]) if table.points else ""
                where = ["", ""] if row else [str(number), place]
                yield [*where, str(seed), bot + marks.get(bot, ""), points, _result(standings, table, row)]


def _result(standings: Standings, table: BracketTable, row: int) -> str:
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
