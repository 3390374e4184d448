"""A bounded choice of games that are worth watching."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from statistics import mean
from typing import NamedTuple

from arena.games.sides import side_scores
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import Outcome, StoredGame, game_spans, latest_games_of, outcomes, watchable_games
from arena.league.pairs import has_separated_bots, separated_bots
from arena.league.tournaments import StoredTournament
from arena.records import Sides
from arena.site.bracket import TableKey
from arena.standings.table import Standings

_LATEST_SAMPLE, _EARLIER_SAMPLE = 1500, 40  # Games looked at: the latest, and of each tournament before them.
_TOURNAMENTS, _RECENT, _DECIDING = 8, 12, 4
_MOST_SEARCHES = 40  # For a win or a loss that the samples lack. Each may read all the league's games.
_REASONS: dict[Outcome, str] = {"wins": "A win for", "losses": "A loss for"}
_MOST_DECISIONS = 20_000  # A longer game is slow to replay, and is chosen only if there is no other.


class FeaturedGame(NamedTuple):
    game: StoredGame
    reason: str


class Samples(NamedTuple):
    """Games of a table's recent tournaments: a list for each tournament, the newest first."""

    season: list[list[StoredGame]]
    final: list[list[StoredGame]]  # One tournament at most.


def sample_games(league: LeagueDatabase, season: Sequence[StoredTournament], final: StoredTournament | None) -> Samples:
    """Sample the season and the final separately, so that a large final does not crowd the season out."""
    samples = Samples([], [])
    recent = [one.id for one in reversed(season) if one.games][:_TOURNAMENTS]
    for tournament, first, last in game_spans(league, [*recent, *([final.id] if final else [])]):
        own = samples.season if tournament in recent else samples.final
        if sample := _sample(
            league, tournament, first, last, max(_LATEST_SAMPLE - sum(map(len, own)), _EARLIER_SAMPLE)
        ):
            own.append(sample)
    return samples


class GameChooser:
    """Chooses the games of one table. `current` has the version of each row of its `standings`."""

    def __init__(self, league: LeagueDatabase, standings: Standings, current: Mapping[str, Version]) -> None:
        self._league, self._standings, self._current = league, standings, current
        self._sides = tuple(map(tuple, standings.sides))
        self._chosen: dict[int, FeaturedGame] = {}

    def choose(
        self,
        samples: Samples,
        season: Sequence[StoredTournament],
        tables: Mapping[TableKey, list[int]],
        most: int,
    ) -> list[FeaturedGame]:
        """Return highlights, then a win and a loss of each bot, then a game from each of a knockout's `tables`."""
        for featured in self._best_first(samples, season, tables) if any(samples) else ():
            if len(self._chosen) == most:
                break
            self._chosen.setdefault(featured.game.id, featured)
        return list(self._chosen.values())

    def _best_first(
        self, samples: Samples, season: Sequence[StoredTournament], tables: Mapping[TableKey, list[int]]
    ) -> Iterator[FeaturedGame]:
        latest, *earlier = sorted([*samples.final, *samples.season], key=lambda sample: -sample[0].tournament)
        if len(self._sides) == 1:
            for sample in (*samples.final, *samples.season[:1]):
                yield from _alone(sample, self._standings)
        else:
            ratings = self._ratings()
            yield from _highlights(latest, ratings, self._sides)
            yield from self._of_tables(dict(islice(tables.items(), 1)), _DECIDING)
            for sample in earlier:
                yield from islice(_highlights(sample, ratings, self._sides), 2)
            yield from self._wins_and_losses(samples.season, self._current.values() if samples.season else ())
            yield from self._search_season(season)
            finalists = {bot.id: bot for sample in samples.final for game in sample for bot in game.bots}
            yield from self._wins_and_losses(samples.final, finalists.values())
        yield from self._of_tables(tables, 1)
        if len(self._sides) > 1:
            yield from (FeaturedGame(game, "A recent game") for game in latest[:_RECENT])

    def _ratings(self) -> dict[int, float]:
        """Return each rated version's rating. Only their order counts, so mean scores do as well."""
        by_place = self._standings.rank_by == "place"
        ratings = {self._current[row.bot].id: row.elo if by_place else row.mean_score for row in self._standings.rows}
        return {version: rating for version, rating in ratings.items() if rating is not None}

    def _missing_examples(self, versions: Iterable[Version], tournaments: set[int]) -> set[tuple[int, Outcome]]:
        """Return the wins and losses in these tournaments that no chosen game shows yet."""
        games = (one.game for one in self._chosen.values() if one.game.tournament in tournaments)
        shown = {one for game in games for one in _outcomes_by_version(game)}
        return {(version.id, outcome) for version in versions for outcome in _REASONS} - shown

    def _wins_and_losses(self, samples: list[list[StoredGame]], of: Iterable[Version]) -> Iterator[FeaturedGame]:
        """Yield a win and a loss for each version that lacks one. A game that serves several bots is preferred."""
        games, versions = [game for sample in samples for game in sample], list(of)
        shows = {game.id: _outcomes_by_version(game) for game in games}
        candidates: dict[tuple[int, Outcome], list[StoredGame]] = {}
        for game in games:
            for shown in shows[game.id]:
                candidates.setdefault(shown, []).append(game)
        lacking = self._missing_examples(versions, {game.tournament for game in games})
        for version in versions:
            for outcome, reason in _REASONS.items():
                if (wanted := (version.id, outcome)) in lacking and wanted in candidates:
                    best = max(candidates[wanted], key=lambda game: len(shows[game.id] & lacking))
                    lacking -= shows[best.id]
                    yield FeaturedGame(best, f"{reason} {version.name}")

    def _search_season(self, season: Sequence[StoredTournament]) -> Iterator[FeaturedGame]:
        """Search the whole season for the wins and losses that are too rare or too old to be in the samples."""
        tournaments, searches = {one.id for one in season}, 0
        lacking = self._missing_examples(self._current.values(), tournaments) if tournaments else set()
        for row in self._standings.rows:
            version = self._current[row.bot]
            for outcome, exists in zip(_REASONS, (row.wins >= 1, row.wins < row.games), strict=True):
                if exists and (version.id, outcome) in lacking and (searches := searches + 1) <= _MOST_SEARCHES:
                    found = latest_games_of(self._league, version.id, tournaments, self._sides, outcome, 2**62, 4)
                    for game in _fit_to_show(self._league, found)[:1]:
                        lacking -= _outcomes_by_version(game)
                        yield FeaturedGame(game, f"{_REASONS[outcome]} {version.name}")

    def _of_tables(self, tables: Mapping[TableKey, list[int]], each: int) -> Iterator[FeaturedGame]:
        for (number, table), ids in tables.items():
            if (wanted := each - len(self._chosen.keys() & ids)) > 0:
                found = _fit_to_show(
                    self._league, watchable_games(self._league, ids[:: len(ids) // each or 1][:wanted])
                )
                yield from (FeaturedGame(game, f"Round {number}, table {table}") for game in found)


def _sample(league: LeagueDatabase, tournament: int, first: int, last: int, size: int) -> list[StoredGame]:
    found = watchable_games(league, range(last, first - 1, -((last - first) // size + 1)))
    games = _fit_to_show(league, (game for game in found if game.tournament == tournament))
    return [game for game in reversed(games) if sum(game.decisions) <= _MOST_DECISIONS] or games[-2:]


def _fit_to_show(league: LeagueDatabase, found: Iterable[StoredGame]) -> list[StoredGame]:
    """Leave out the games that a ruling has struck out, and drop the prints of the others."""
    separated = separated_bots(league)
    games = [game for game in found if not has_separated_bots(game.bots, separated)]
    for game in games:
        game.logs = []  # They are private, and can be large.
    return [game for game in games if not any(bot.disqualified for bot in game.bots)]


def _outcomes_by_version(game: StoredGame) -> set[tuple[int, Outcome]]:
    seats = {bot.id: [seat for seat, other in enumerate(game.bots) if other.id == bot.id] for bot in game.bots}
    return {(version, outcome) for version, own in seats.items() for outcome in outcomes(game.ranks, own, False)}


def _alone(games: list[StoredGame], standings: Standings) -> Iterator[FeaturedGame]:
    """Where there are no opponents: each bot's best game, then its worst, and then one with a fault."""
    own: dict[str, list[StoredGame]] = {row.bot: [] for row in standings.rows}
    for game in sorted((game for game in games if not game.faults), key=lambda game: game.scores[0]):
        own.setdefault(game.bots[0].name, []).append(game)
    yield from (FeaturedGame(played[-1], f"A high score for {name}") for name, played in own.items() if played)
    yield from (FeaturedGame(played[0], f"A low score for {name}") for name, played in own.items() if played)
    failed = {game.bots[0].name: game for game in games if game.faults}
    yield from (FeaturedGame(game, f"A fault of {name}") for name, game in failed.items())


def _highlights(games: list[StoredGame], ratings: dict[int, float], sides: Sides) -> Iterator[FeaturedGame]:
    """Yield the most striking games. A version without a rating counts as average, and is never part of an upset."""
    average = mean(ratings.values() or [0.0])

    def margin(game: StoredGame) -> float:
        scores = sorted(side_scores(game.scores, sides), reverse=True)
        return scores[0] - scores[1]

    def ratings_in(game: StoredGame) -> list[float]:
        return [ratings.get(bot.id, average) for bot in game.bots]

    def surprise(game: StoredGame) -> float:
        if not all(bot.id in ratings for bot in game.bots):
            return 0.0
        return max(ratings_in(game)) - max(
            one for one, rank in zip(ratings_in(game), game.ranks, strict=True) if rank == 1
        )

    clean = [game for game in games if not game.faults]
    if clean:
        yield FeaturedGame(max(clean, key=lambda game: sum(ratings_in(game))), "A strong table")
        if surprise(upset := max(clean, key=surprise)) >= 1:
            yield FeaturedGame(upset, "An upset")
        if margin(close := min(clean, key=margin)) < margin(wide := max(clean, key=margin)):
            yield FeaturedGame(close, "A close finish")
            yield FeaturedGame(wide, "A runaway win")
        yield FeaturedGame(max(clean, key=lambda game: sum(game.decisions)), "A long game")
    yield from [FeaturedGame(game, "A game with a fault") for game in games if game.faults][:1]
