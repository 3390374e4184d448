"""Which tournaments a table or a list is about."""

from collections.abc import Mapping
from datetime import date
from operator import attrgetter
from typing import Any, NamedTuple, cast, get_args

from arena.config.keywords import SelectionKeywords
from arena.config.reading import configure
from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import is_game_file
from arena.hints import hint, match_name, setting
from arena.league.database import LeagueDatabase
from arena.league.rulesets import edition_of
from arena.league.tournaments import StoredTournament, all_tournaments, current_tournament, find_tournament
from arena.records import RankBy


class Selection(NamedTuple):
    """By default: every tournament of the current one's ruleset."""

    game: str | None = None
    players: int | None = None
    options: Mapping[str, Any] | None = None
    tournament: int | None = None
    since: date | None = None  # Tournaments count on the local day on which they began.
    through: date | None = None
    openings: int | None = None


def read_rank_by(given: object) -> RankBy | None:
    """None leaves it to the game."""
    return None if given is None else cast(RankBy, match_name("ranking", given, get_args(RankBy)))


def read_selection(
    tournament: int | None, since: date | str | None, through: date | str | None, keywords: Mapping[str, Any]
) -> Selection:
    config = configure(keywords, allowed=SelectionKeywords)
    game = config.game if "game" in config.given else None
    openings = config.openings if "openings" in config.given else None
    days = _day("since", since), _day("through", through)
    return Selection(game, config.players, config.options, tournament, *days, openings)


def _day(keyword: str, given: date | str | None) -> date | None:
    if isinstance(given, date):
        return date(given.year, given.month, given.day)  # A datetime is a date too, but compares with none.
    try:
        return date.fromisoformat(str(given).strip()) if given else None
    except ValueError:
        wanted = "a date as year-month-day, such as 2026-03-31"
        raise BadInputError(f'{setting(keyword)} takes {wanted}, not "{given}".') from None


def select(league: LeagueDatabase, wanted: Selection) -> list[StoredTournament]:
    """At least one tournament, all of one ruleset, the oldest first."""
    if wanted.tournament is not None:
        if any(wanted._replace(tournament=None)) or wanted.openings is not None:
            raise BadInputError(f"{setting('tournament')} already says which games. Leave out the other filters.")
        return [find_tournament(league, wanted.tournament)]
    latest = current_tournament(league)
    if latest is None:
        raise BadInputError(
            f"the league in {league.folder} has no games yet. Play some with {hint('`arena run`', '`run`')}."
        )
    everything = all_tournaments(league)
    if wanted.game or wanted.players or wanted.options:
        latest = _latest_of_ruleset(league, everything, wanted, latest)
    if wanted.openings is not None:
        latest = _latest_with_openings(everything, latest, wanted.openings)
    first, last = wanted.since or date.min, wanted.through or date.max
    same = [one for one in everything if one.ruleset.id == latest.ruleset.id]
    if chosen := [one for one in same if first <= date.fromtimestamp(one.started) <= last]:
        return chosen
    days = [date.fromtimestamp(one.started) for one in same]
    raise BadInputError(
        f"no tournament of {latest.ruleset} began on those days. They run from {days[0]} to {days[-1]}."
    )


def _latest_with_openings(
    everything: list[StoredTournament], like: StoredTournament, openings: int
) -> StoredTournament:
    rules = attrgetter("ruleset.game", "ruleset.players", "ruleset.options", "ruleset.edition")
    latest = {one.ruleset.openings: one for one in everything if rules(one) == rules(like)}
    if openings not in latest:
        known = ", ".join(map(str, sorted(latest)))
        raise BadInputError(f"the league has no such games with openings of {openings}. Choose from: {known}.")
    return latest[openings]


def _latest_of_ruleset(
    league: LeagueDatabase, everything: list[StoredTournament], wanted: Selection, latest: StoredTournament
) -> StoredTournament:
    """The settings mean what they mean to `run`, but with no `players` any size of table will do."""
    game = wanted.game or latest.ruleset.game
    stored = [one for one in everything if one.ruleset.game == game]
    ruleset = Ruleset(stored[-1].rules.game if stored else game, wanted.players, wanted.options)
    edition = None
    if is_game_file(game):
        edition = edition_of(league, game) or "new"
    matching = [
        one
        for one in everything
        if (one.ruleset.game, one.ruleset.options) == (ruleset.game.name, ruleset.changed)
        and wanted.players in (None, one.ruleset.players)
        and edition in (None, one.ruleset.edition)
    ]
    usual = ruleset.game.default_players or ruleset.game.min_players
    if matching:
        return ([one for one in matching if one.ruleset.players == usual] or matching)[-1]
    known = "; ".join(dict.fromkeys(str(one.ruleset) for one in everything))
    raise BadInputError(f"the league has no games of {ruleset}. It has: {known}.")
