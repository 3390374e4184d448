"""The organiser's rulings on pairs of bots: those that are separated, and the findings that are dismissed."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from arena.league.bots import Version
from arena.league.database import LeagueDatabase

Pair = tuple[int, int]  # Two ids, the lower first.


def pair_of(one: int, other: int) -> Pair:
    return min(one, other), max(one, other)


def separated_bots(league: LeagueDatabase) -> set[Pair]:
    return set(league.rows("SELECT first, second FROM separations"))


def separated_places(league: LeagueDatabase, field: Sequence[Version]) -> list[Pair]:
    """Return the pairs of places in a field whose bots are separated."""
    pairs = separated_bots(league)
    named = {bot for pair in pairs for bot in pair}
    places = [place for place, version in enumerate(field) if version.bot_id in named]
    return [(a, b) for a, b in combinations(places, 2) if pair_of(field[a].bot_id, field[b].bot_id) in pairs]


def has_separated_bots(seated: Iterable[Version], pairs: set[Pair]) -> bool:
    return bool(pairs) and not pairs.isdisjoint(combinations(sorted({one.bot_id for one in seated}), 2))


def separated_versions(league: LeagueDatabase) -> list[tuple[list[int], list[int]]]:
    """Return, for each separated pair, the ids of both bots' versions."""

    def versions(bot: int) -> list[int]:
        return [version for (version,) in league.rows("SELECT id FROM versions WHERE bot = ?", bot)]

    return [(versions(first), versions(second)) for first, second in separated_bots(league)]


def set_separated(league: LeagueDatabase, bots: Pair, is_separated: bool) -> bool:
    """Return whether anything changed."""
    add, remove = (
        "INSERT OR IGNORE INTO separations VALUES (?, ?)",
        "DELETE FROM separations WHERE (first, second) = (?, ?)",
    )
    with league.writing():
        return bool(league.rows(add if is_separated else remove, *bots).rowcount)


def dismissals(league: LeagueDatabase) -> set[tuple[str, Pair]]:
    """Return the kind and the two versions of each dismissed finding."""
    return {(kind, (first, second)) for kind, first, second in league.rows("SELECT * FROM dismissals")}


def add_dismissal(league: LeagueDatabase, kind: str, versions: Pair) -> None:
    with league.writing():
        league.rows("INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)", kind, *versions)
