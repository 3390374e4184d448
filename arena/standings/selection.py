"""Which tournaments a table or a list is about, and on what scale."""

from datetime import date
from typing import Any, NamedTuple

from arena.errors import BadInputError
from arena.games import Ruleset
from arena.games.registry import is_game_file
from arena.league.database import LeagueDatabase
from arena.league.rulesets import file_digest
from arena.league.tournaments import StoredTournament, all_tournaments, find_tournament, latest_tournament


class Selection(NamedTuple):
    """By default: every tournament of the latest one's ruleset."""

    game: str | None = None
    players: int | None = None
    options: dict[str, Any] | None = None
    tournament: int | None = None
    since: date | None = None  # Tournaments count on the local day on which they began.
    through: date | None = None


class Anchor(NamedTuple):
    """A bot whose rating is fixed."""

    name: str
    elo: float


def select(league: LeagueDatabase, wanted: Selection) -> list[StoredTournament]:
    """At least one tournament, all of one ruleset, the oldest first."""
    if wanted.tournament is not None:
        if any(value for field, value in wanted._asdict().items() if field != "tournament"):
            raise BadInputError("--tournament already says which games. Leave out the other filters.")
        return [find_tournament(league, wanted.tournament)]
    latest = latest_tournament(league)
    if latest is None:
        raise BadInputError(f"the league in {league.folder} has no games yet. Play some with `arena run`.")
    everything = all_tournaments(league)
    if wanted.game or wanted.players or wanted.options:
        latest = _latest_of_ruleset(league, everything, wanted, latest)
    first, last = wanted.since or date.min, wanted.through or date.max
    same = [one for one in everything if one.ruleset.id == latest.ruleset.id]
    if chosen := [one for one in same if first <= date.fromtimestamp(one.started) <= last]:
        return chosen
    days = [date.fromtimestamp(one.started) for one in same]
    raise BadInputError(
        f"no tournament of {latest.ruleset} began on those days. They run from {days[0]} to {days[-1]}."
    )


def _latest_of_ruleset(
    league: LeagueDatabase, everything: list[StoredTournament], wanted: Selection, latest: StoredTournament
) -> StoredTournament:
    """The flags mean what they mean to `run`, but with no --players any size of table will do."""
    game = wanted.game or latest.ruleset.game
    stored = [one for one in everything if one.ruleset.game == game]
    ruleset = Ruleset(stored[-1].rules.game if stored else game, wanted.players, wanted.options)
    edition = None
    if is_game_file(game):
        edition = (league.one("SELECT edition FROM game_files WHERE digest = ?", file_digest(game)) or ["new"])[0]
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
