"""What the organiser decides: to retire, disqualify, separate or rename bots, void a tournament, or join tables."""

from arena.errors import BadInputError
from arena.hints import hint, unknown
from arena.league.bots import Version, find_submitted, submitted
from arena.league.contest import contest_table
from arena.league.database import LeagueDatabase
from arena.league.entering import check_names_no_version
from arena.league.pairs import Pair, pair_of, set_separated
from arena.league.rulesets import StoredRuleset, all_rulesets, table_of
from arena.league.tournaments import all_tournaments, find_tournament
from arena.programs.source import checked_name
from arena.shipped import HOUSE_BOTS
from arena.text import name_key


def retire(league: LeagueDatabase, name: str) -> Version:
    """Leave a bot out of later tournaments. Its games stay."""
    with league.writing():
        version = find_submitted(league, name)
        if version is None:
            raise unknown("submitted bot", name, [one.name for one in submitted(league)])
        league.rows("UPDATE bots SET retired = 1 WHERE key = ?", name_key(name))
    return version


def void(league: LeagueDatabase, number: int, undo: bool) -> bool:
    """Return whether anything changed."""
    with league.writing():
        tournament = find_tournament(league, number)
        league.rows("UPDATE tournaments SET void = ? WHERE id = ?", not undo, tournament.id)
    return tournament.void == undo


def disqualify(league: LeagueDatabase, name: str, undo: bool) -> bool:
    """Return whether anything changed."""
    with league.writing():
        bot, _ = _find_bot(league, name)
        (was,) = league.one("SELECT disqualified FROM bots WHERE id = ?", bot)
        league.rows("UPDATE bots SET disqualified = ? WHERE id = ?", not undo, bot)
    return bool(was) == undo


def separate(league: LeagueDatabase, one: str, other: str, undo: bool) -> bool:
    """Keep two bots from sharing a table, and their shared deals out of the standings. Return whether that is new."""
    with league.writing():
        return set_separated(league, find_pair(league, one, other), not undo)


def find_pair(league: LeagueDatabase, one: str, other: str) -> Pair:
    """Return the ids of two different bots."""
    (first, name), (second, _) = _find_bot(league, one), _find_bot(league, other)
    if first == second:
        raise BadInputError(f"{name} is named twice. Name two different bots.")
    return pair_of(first, second)


def rename(league: LeagueDatabase, old: str, new: str, may_get_grants: bool = True) -> None:
    """Rename a bot. With `may_get_grants`, grants reach it under the new name, even if that is unchanged."""
    with league.writing():
        bot, old = _find_bot(league, old)
        new = checked_name(new, "Choose another.")
        if name_key(old) in HOUSE_BOTS:
            raise BadInputError(f"{old} is a house bot, and keeps its name.")
        if league.one("SELECT 1 FROM bots WHERE key = ? AND id != ?", name_key(new), bot):
            raise BadInputError(f'another bot is called "{new}". Choose another name, or rename that one first.')
        check_names_no_version(league, new)
        set_name(league, bot, new, may_get_grants)


def set_name(league: LeagueDatabase, bot: int, new: str, may_get_grants: bool = True) -> None:
    update = "UPDATE bots SET name = ?, key = ?, named_by_competitor = named_by_competitor AND NOT ? WHERE id = ?"
    league.rows(update, new, name_key(new), may_get_grants, bot)


def same_rules(league: LeagueDatabase, number: int, undo: bool) -> bool:
    """Join a tournament's table to the contest's, or separate it again. Return whether that changed anything."""
    with league.writing():
        tournament, contest = find_tournament(league, number), contest_table(league)
        table, own = tournament.ruleset, tournament.own_ruleset.id
        if undo:
            column = "joined_to" if own == table.id else "id"
            return bool(league.rows(f"UPDATE rulesets SET joined_to = NULL WHERE {column} = ?", own).rowcount)
        if not (contest and table.is_like(contest)):
            raise BadInputError(
                f"tournament {number} ({table}) and the contest ({contest}) can be joined only if they differ in"
                " nothing but the game's code and the clock. A changed default of an option is a difference too."
            )
        return _join(league, table, contest)


def join_to_earlier(league: LeagueDatabase, ruleset: int, tournament: int | None) -> str:
    """Carry out --same-rules for a tournament's ruleset or the contest's, and return a sentence on what was done.

    A table other than the contest's joins the contest's. The contest's own joins the table that the contest had before.
    """
    table, contest = table_of(all_rulesets(league), ruleset), contest_table(league)
    if contest and table.is_like(contest) and _join(league, table, contest):
        return _describe_join(table, contest, tournament)
    season = [one for one in reversed(all_tournaments(league)) if one.contest_table in (None, one.ruleset.id)]
    earlier = next((one for one in season if not (one.void or one.final) and one.own_ruleset.id != ruleset), None)
    if earlier and earlier.ruleset.is_like(table) and _join(league, earlier.ruleset, table):
        # Undoing separates a tournament's own ruleset, so name one of the ruleset that has just been joined.
        example = next((one for one in season if one.own_ruleset.id == earlier.ruleset.id), earlier)
        return _describe_join(earlier.ruleset, table, example.id)
    return "Nothing was joined. That needs an earlier table that differs only in its clock or in the game's code."


def _describe_join(table: StoredRuleset, into: StoredRuleset, tournament: int | None) -> str:
    return f'The table "{table}" is now part of "{into}". To undo that: {same_rules_command(tournament, True)}'


def _join(league: LeagueDatabase, table: StoredRuleset, into: StoredRuleset) -> bool:
    return bool(
        league.rows("UPDATE rulesets SET joined_to = ?1 WHERE id = ?2 AND ?1 != ?2", into.id, table.id).rowcount
    )


def same_rules_command(tournament: int | None, undo: bool = False) -> str:
    return hint(
        f"arena league same-rules {tournament}{' --undo' * undo}", f"same_rules({tournament}{', undo=True' * undo})"
    )


def _find_bot(league: LeagueDatabase, name: str) -> tuple[int, str]:
    """Return the id and the name of a bot, whether or not it was submitted."""
    if row := league.one("SELECT id, name FROM bots WHERE key = ?", name_key(name)):
        return row[0], row[1]
    query = "SELECT bots.name FROM bots JOIN competitors AS one ON ifnull(member_of, one.id) = owner WHERE one.key = ?"
    if theirs := [row[0] for row in league.rows(query, name_key(name))]:
        raise BadInputError(f"{name} is a competitor, and not a bot. Give their bot's name: {', '.join(theirs)}.")
    raise unknown("bot", name, [row[0] for row in league.rows("SELECT name FROM bots ORDER BY key")])
