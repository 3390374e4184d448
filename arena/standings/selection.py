"""Choosing the tournaments for a standings table or a list of games. By default they are the contest's."""

from datetime import date
from typing import NamedTuple

from arena.config.settings import FOR_GAMES, Settings
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.game_files import read_game_file
from arena.hints import hint, setting
from arena.league.contest import contest_table, contest_tournaments, read_contest
from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import StoredTournament, all_tournaments, find_tournament


class Selection(NamedTuple):
    """The user's choice of tournaments: one by its id, or those of a ruleset within a range of days."""

    settings: Settings = Settings()  # The settings that choose a ruleset other than the contest's.
    tournament: int | None = None
    since: date | None = None  # A tournament counts on the local day on which it began.
    through: date | None = None


def read_selection(
    tournament: int | None, since: date | str | None, through: date | str | None, flags: Settings
) -> Selection:
    """Parse the arguments that choose tournaments into a `Selection`."""
    return Selection(flags.only(FOR_GAMES), tournament, _parse_date("since", since), _parse_date("through", through))


def _parse_date(keyword: str, given: date | str | None) -> date | None:
    if isinstance(given, date):
        # A datetime is also a date, but it cannot be compared with one.
        return date(given.year, given.month, given.day)
    try:
        return date.fromisoformat(str(given).strip()) if given else None
    except ValueError:
        wanted = "a date as year-month-day, such as 2026-03-31"
        raise BadInputError(f'{setting(keyword)} takes {wanted}, not "{given}".') from None


def select(league: LeagueDatabase, wanted: Selection, comparisons: bool = False) -> list[StoredTournament]:
    """Return the chosen tournaments, the oldest first, or raise `BadInputError` if there are none.

    They all belong to one standings table. Recorded comparisons are included only if `comparisons` is true.
    """
    if wanted.tournament is not None:
        if wanted.settings.given or wanted.since or wanted.through:
            raise BadInputError(f"{setting('tournament')} already says which games. Leave out the other filters.")
        return [find_tournament(league, wanted.tournament, comparisons)]
    everything, play = all_tournaments(league, comparisons), hint("`arena run`", "`run`")
    contest = contest_table(league) or (everything[-1].ruleset if everything else None)
    if not (everything and contest):
        raise BadInputError(f"the league in {league.folder} has no games yet. Play some with {play}.")
    if wanted.settings.given:
        table = _find_closest_ruleset_id(league, everything, wanted.settings, contest)
        same = [one for one in everything if one.ruleset.id == table]
    else:
        own = {one.id for one in contest_tournaments(league)}
        same = [one for one in everything if one.id in own or (one.is_comparison and one.ruleset.id == contest.id)]
    if not same:
        raise BadInputError(
            f"the contest ({contest}) has no games yet. Play some with {play}. {_describe_rulesets(everything)}"
        )
    first, last = wanted.since or date.min, wanted.through or date.max
    if chosen := [one for one in same if first <= date.fromtimestamp(one.started) <= last]:
        return chosen
    days = [date.fromtimestamp(one.started) for one in same]
    raise BadInputError(
        f"no tournament of {same[0].ruleset} began on those days. They run from {days[0]} to {days[-1]}."
    )


def _find_closest_ruleset_id(
    league: LeagueDatabase, everything: list[StoredTournament], wanted: Settings, contest: StoredRuleset
) -> int:
    """Return the id of the stored ruleset that has the wanted settings, and is otherwise most like the contest's."""
    given = wanted.given
    of_game = [one for one in everything if one.ruleset.game == given.get("game", contest.game)]
    game = Ruleset(of_game[-1].rules.game if of_game else given.get("game", contest.game)).game
    # Until the contest is set, these flags mean what they mean to `arena run`: every other setting has its default.
    uses_defaults = game.name != contest.game or (
        not read_contest(league).ruleset and given.keys() & {"game", "players", "options"}
    )
    base = (
        Settings()
        if uses_defaults
        else Settings({"players": contest.players, "options": contest.options, "openings": contest.openings})
    )
    settings = base.with_flags(wanted)
    ruleset = Ruleset(game, settings.players, settings.options)
    digest = file.digest if (file := read_game_file(wanted.game)) else None

    def matches_by_setting(one: StoredTournament) -> dict[str, bool]:
        return {
            "game": one.ruleset.game == game.name,
            "options": one.ruleset.options == ruleset.changed,
            "players": one.ruleset.players == ruleset.players,
            "openings": one.ruleset.openings == settings.openings,
            "move_time": one.limits.move_time == given.get("move_time", one.limits.move_time),
            "bank": one.limits.bank == given.get("bank", one.limits.bank),
        }

    def closeness(one: StoredTournament) -> tuple[object, ...]:
        likeness = (
            one.game_file == digest or not digest,
            one.ruleset.id == contest.id,
            one.ruleset.clock == contest.clock,
        )
        return not one.void, not one.final, *matches_by_setting(one).values(), *likeness, one.id

    if matching := [one for one in everything if all(map(matches_by_setting(one).get, {"game", *given}))]:
        return max(matching, key=closeness).ruleset.id
    asked = StoredRuleset.unstored(ruleset, settings.openings, settings.limits)
    raise BadInputError(f"there are no games of {asked}. {_describe_rulesets(everything)}")


def _describe_rulesets(tournaments: list[StoredTournament]) -> str:
    """Return a sentence for an error message that lists the rulesets of these tournaments."""
    return f"The league has: {'; '.join(dict.fromkeys(str(one.ruleset) for one in tournaments))}."
