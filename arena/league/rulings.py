"""The organiser's rulings on bots and tournaments.

The organiser can retire, disqualify, rename or separate bots, dismiss an audit finding, void a tournament, or join two
standings tables.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

from arena.errors import BadInputError
from arena.hints import hint, unknown
from arena.league.bots import Version, find_submitted, submitted
from arena.league.contest import contest_table
from arena.league.database import LeagueDatabase
from arena.league.entering import check_name_is_not_version_label
from arena.league.rulesets import StoredRuleset, all_rulesets, table_of
from arena.league.tournaments import all_tournaments, find_tournament
from arena.programs.source import checked_name
from arena.shipped import HOUSE_BOTS
from arena.text import name_key

Pair = tuple[int, int]  # Two ids, the lower first.


def retire(league: LeagueDatabase, name: str) -> Version:
    """Retire a submitted bot, so that later tournaments leave it out. Its games stay. Return its current version."""
    with league.writing():
        version = find_submitted(league, name)
        if version is None:
            raise unknown("submitted bot", name, [one.name for one in submitted(league)])
        league.rows("UPDATE bots SET retired = 1 WHERE key = ?", name_key(name))
    return version


def void(league: LeagueDatabase, number: int, undo: bool) -> bool:
    """Mark a tournament as void so that its games do not count, or `undo` that. Return whether anything changed."""
    with league.writing():
        tournament = find_tournament(league, number)
        league.rows("UPDATE tournaments SET void = ? WHERE id = ?", not undo, tournament.id)
    return tournament.void == undo


def disqualify(league: LeagueDatabase, name: str, undo: bool) -> bool:
    """Disqualify the named bot, or `undo` that. Return whether anything changed."""
    with league.writing():
        bot, _ = _find_bot_id_and_name(league, name)
        (was,) = league.one("SELECT disqualified FROM bots WHERE id = ?", bot)
        league.rows("UPDATE bots SET disqualified = ? WHERE id = ?", not undo, bot)
    return bool(was) == undo


def separate(league: LeagueDatabase, one: str, other: str, undo: bool) -> bool:
    """Separate two bots, or `undo` that. Return whether anything changed.

    Separated bots never share a table, and the standings leave out the deals that they have shared.
    """
    with league.writing():
        return _set_pair_separated(league, find_pair(league, one, other), not undo)


def find_pair(league: LeagueDatabase, one: str, other: str) -> Pair:
    """Return the ids of two named bots, the lower first. Raise `BadInputError` if both names are the same bot."""
    (first, name), (second, _) = _find_bot_id_and_name(league, one), _find_bot_id_and_name(league, other)
    if first == second:
        raise BadInputError(f"{name} is named twice. Name two different bots.")
    return pair_of(first, second)


def pair_of(one: int, other: int) -> Pair:
    """Return two ids as a `Pair`, with the lower id first."""
    return min(one, other), max(one, other)


def separated_bots(league: LeagueDatabase) -> set[Pair]:
    """Return the pairs of bot ids that the organiser has separated, so that they never share a table."""
    return set(league.rows("SELECT first, second FROM separations"))


def separated_places(league: LeagueDatabase, field: Sequence[Version]) -> list[Pair]:
    """Return the pairs of indexes into `field` whose bots the organiser has separated."""
    pairs = separated_bots(league)
    named = {bot for pair in pairs for bot in pair}
    places = [place for place, version in enumerate(field) if version.bot_id in named]
    return [(a, b) for a, b in combinations(places, 2) if pair_of(field[a].bot_id, field[b].bot_id) in pairs]


def has_separated_bots(seated: Iterable[Version], pairs: set[Pair]) -> bool:
    """Return whether any two of the seated versions belong to a separated pair of bots."""
    return bool(pairs) and not pairs.isdisjoint(combinations(sorted({one.bot_id for one in seated}), 2))


def separated_versions(league: LeagueDatabase) -> list[tuple[list[int], list[int]]]:
    """Return the version ids of both bots, for each pair of bots that the organiser has separated."""

    def versions(bot: int) -> list[int]:
        return [version for (version,) in league.rows("SELECT id FROM versions WHERE bot = ?", bot)]

    return [(versions(first), versions(second)) for first, second in separated_bots(league)]


def _set_pair_separated(league: LeagueDatabase, bots: Pair, is_separated: bool) -> bool:
    """Record that two bots are separated, or that they no longer are. Return whether anything changed."""
    add, remove = (
        "INSERT OR IGNORE INTO separations VALUES (?, ?)",
        "DELETE FROM separations WHERE (first, second) = (?, ?)",
    )
    with league.writing():
        return bool(league.rows(add if is_separated else remove, *bots).rowcount)


def dismissals(league: LeagueDatabase) -> set[tuple[str, Pair]]:
    """Return the kind and the pair of version ids of each audit finding that the organiser has dismissed."""
    return {(kind, (first, second)) for kind, first, second in league.rows("SELECT * FROM dismissals")}


def add_dismissal(league: LeagueDatabase, kind: str, versions: Pair) -> None:
    """Record that the organiser has dismissed an audit finding about two versions."""
    with league.writing():
        league.rows("INSERT OR IGNORE INTO dismissals VALUES (?, ?, ?)", kind, *versions)


def rename(league: LeagueDatabase, old: str, new: str, may_get_grants: bool = True) -> None:
    """Rename a bot, after checking that the new name is valid and free.

    With `may_get_grants`, the name counts as chosen by the organiser, so grants for that name apply to the bot. This
    holds even if the name is unchanged.
    """
    with league.writing():
        bot, old = _find_bot_id_and_name(league, old)
        new = checked_name(new, "Choose another.")
        if name_key(old) in HOUSE_BOTS:
            raise BadInputError(f"{old} is a house bot, and keeps its name.")
        if league.one("SELECT 1 FROM bots WHERE key = ? AND id != ?", name_key(new), bot):
            raise BadInputError(f'another bot is called "{new}". Choose another name, or rename that one first.')
        check_name_is_not_version_label(league, new)
        set_name(league, bot, new, may_get_grants)


def set_name(league: LeagueDatabase, bot: int, new: str, may_get_grants: bool = True) -> None:
    """Change a bot's name in the database, without checking the name. `may_get_grants` is as in `rename`."""
    update = "UPDATE bots SET name = ?, key = ?, named_by_competitor = named_by_competitor AND NOT ? WHERE id = ?"
    league.rows(update, new, name_key(new), may_get_grants, bot)


def same_rules(league: LeagueDatabase, number: int, undo: bool) -> bool:
    """Join a tournament's standings table to the contest's, or `undo` that. Return whether anything changed."""
    with league.writing():
        tournament, contest = find_tournament(league, number), contest_table(league)
        table, own = tournament.ruleset, tournament.own_ruleset.id
        if undo:
            column = "joined_to" if own == table.id else "id"
            return bool(league.rows(f"UPDATE rulesets SET joined_to = NULL WHERE {column} = ?", own).rowcount)
        if not (contest and table.is_like(contest)):
            raise BadInputError(
                f"tournament {number} ({table}) and the contest ({contest}) can be joined only if their rules are the"
                " same. Only the game's code, the move time and the bank may differ. Changing an option's default"
                " also changes the rules."
            )
        return _join_standings_tables(league, table, contest)


def join_to_earlier(league: LeagueDatabase, ruleset: int, tournament: int | None) -> str:
    """Join two standings tables as --same-rules asks, and return a message that says what was done.

    If the ruleset's standings table is not the contest's, it joins the contest's. Otherwise, the standings table that
    the contest had before joins this one.
    """
    table, contest = table_of(all_rulesets(league), ruleset), contest_table(league)
    if contest and table.is_like(contest) and _join_standings_tables(league, table, contest):
        return _describe_joined_tables(table, contest, tournament)
    tournaments = [one for one in reversed(all_tournaments(league)) if one.contest_table in (None, one.ruleset.id)]
    earlier = next((one for one in tournaments if not (one.void or one.final) and one.own_ruleset.id != ruleset), None)
    if earlier and earlier.ruleset.is_like(table) and _join_standings_tables(league, earlier.ruleset, table):
        # Undoing detaches a tournament's own ruleset, so name a tournament of the ruleset that was just joined.
        example = next((one for one in tournaments if one.own_ruleset.id == earlier.ruleset.id), earlier)
        return _describe_joined_tables(earlier.ruleset, table, example.id)
    return "Nothing was joined: no earlier standings table differs only in its time limits or in the game's code."


def _describe_joined_tables(table: StoredRuleset, into: StoredRuleset, tournament: int | None) -> str:
    return f'The table "{table}" is now part of "{into}". To undo that: {same_rules_command(tournament, True)}'


def _join_standings_tables(league: LeagueDatabase, table: StoredRuleset, into: StoredRuleset) -> bool:
    """Join one standings table to another. Return False if they are already the same table."""
    return bool(
        league.rows("UPDATE rulesets SET joined_to = ?1 WHERE id = ?2 AND ?1 != ?2", into.id, table.id).rowcount
    )


def same_rules_command(tournament: int | None, undo: bool = False) -> str:
    """Return the command or Python call that joins a tournament's standings table to the contest's, or undoes that."""
    return hint(
        f"arena league same-rules {tournament}{' --undo' * undo}", f"same_rules({tournament}{', undo=True' * undo})"
    )


def _find_bot_id_and_name(league: LeagueDatabase, name: str) -> tuple[int, str]:
    """Return the id and the name of a bot, whether or not it was submitted."""
    if row := league.one("SELECT id, name FROM bots WHERE key = ?", name_key(name)):
        return row[0], row[1]
    query = "SELECT bots.name FROM bots JOIN competitors AS one ON ifnull(member_of, one.id) = owner WHERE one.key = ?"
    if theirs := [row[0] for row in league.rows(query, name_key(name))]:
        raise BadInputError(f"{name} is a competitor, and not a bot. Give their bot's name: {', '.join(theirs)}.")
    raise unknown("bot", name, [row[0] for row in league.rows("SELECT name FROM bots ORDER BY key")])
