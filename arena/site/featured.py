"""Choosing a limited number of games that are worth watching. A published site has replays of only these.

In this module, a *regular* tournament is one that is not a final.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from statistics import mean
from typing import NamedTuple

from arena.games.sides import side_scores
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import Outcome, StoredGame, game_spans, latest_games_of, outcomes, watchable_games
from arena.league.rulings import has_separated_bots, separated_bots
from arena.league.tournaments import StoredTournament
from arena.records import Sides
from arena.site.bracket import TableKey
from arena.standings.table import Standings

_LATEST_SAMPLE_GAMES = 1500  # The sample takes this many games from the latest tournaments together.
_MIN_SAMPLE_GAMES_PER_TOURNAMENT = 40
_MAX_TOURNAMENTS_SAMPLED = 8
_MAX_RECENT_GAMES_FEATURED = 12
_GAMES_FEATURED_FROM_DECIDING_TABLE = 4
_MAX_WIN_OR_LOSS_SEARCHES = 40  # Each search for a game that the samples lack may read all the league's games.
_CAPTION_BY_OUTCOME: dict[Outcome, str] = {"wins": "A win for", "losses": "A loss for"}
_MAX_DECISIONS_PER_FEATURED_GAME = 20_000  # A longer game is slow to replay, so it is chosen only if there is no other.


class FeaturedGame(NamedTuple):
    """A game that the site offers to watch, with a caption that says why it was chosen."""

    game: StoredGame
    reason: str


class Samples(NamedTuple):
    """Sampled games of a ruleset's recent tournaments and of its final, in a list for each tournament, newest first."""

    regular: list[list[StoredGame]]
    final: list[list[StoredGame]]  # This has at most one tournament.


def sample_games(
    league: LeagueDatabase, regular: Sequence[StoredTournament], final: StoredTournament | None
) -> Samples:
    """Sample games from the recent `regular` tournaments and from the final.

    The two are sampled separately, so that a large final does not crowd out the other tournaments.
    """
    samples = Samples([], [])
    recent = [one.id for one in reversed(regular) if one.games][:_MAX_TOURNAMENTS_SAMPLED]
    for tournament, first, last in game_spans(league, [*recent, *([final.id] if final else [])]):
        own = samples.regular if tournament in recent else samples.final
        if sample := _sample_tournament_games(
            league,
            tournament,
            first,
            last,
            max(_LATEST_SAMPLE_GAMES - sum(map(len, own)), _MIN_SAMPLE_GAMES_PER_TOURNAMENT),
        ):
            own.append(sample)
    return samples


class GameChooser:
    """The chooser of the featured games for one standings table. `current` has the version of each bot's row."""

    def __init__(self, league: LeagueDatabase, standings: Standings, current: Mapping[str, Version]) -> None:
        self._league, self._standings, self._version_by_bot = league, standings, current
        self._sides = tuple(map(tuple, standings.sides))
        self._chosen_by_game_id: dict[int, FeaturedGame] = {}

    def choose(
        self,
        samples: Samples,
        regular: Sequence[StoredTournament],
        tables: Mapping[TableKey, list[int]],
        limit: int,
    ) -> list[FeaturedGame]:
        """Return at most `limit` games to feature.

        Highlights come first, then a win and a loss of each bot, and then a game from each of a knockout's `tables`.
        """
        for featured in self._candidate_games_best_first(samples, regular, tables) if any(samples) else ():
            if len(self._chosen_by_game_id) == limit:
                break
            self._chosen_by_game_id.setdefault(featured.game.id, featured)
        return list(self._chosen_by_game_id.values())

    def _candidate_games_best_first(
        self, samples: Samples, regular: Sequence[StoredTournament], tables: Mapping[TableKey, list[int]]
    ) -> Iterator[FeaturedGame]:
        """Yield candidates for featured games, the most interesting first. A game may be yielded more than once."""
        latest, *earlier = sorted([*samples.final, *samples.regular], key=lambda sample: -sample[0].tournament)
        if len(self._sides) == 1:
            for sample in (*samples.final, *samples.regular[:1]):
                yield from _pick_solo_highlights(sample, self._standings)
        else:
            ratings = self._ratings_by_version()
            yield from _pick_highlights(latest, ratings, self._sides)
            yield from self._pick_games_from_knockout_tables(
                dict(islice(tables.items(), 1)), _GAMES_FEATURED_FROM_DECIDING_TABLE
            )
            for sample in earlier:
                yield from islice(_pick_highlights(sample, ratings, self._sides), 2)
            yield from self._pick_wins_and_losses(
                samples.regular, self._version_by_bot.values() if samples.regular else ()
            )
            yield from self._search_for_missing_wins_and_losses(regular)
            finalists = {bot.id: bot for sample in samples.final for game in sample for bot in game.bots}
            yield from self._pick_wins_and_losses(samples.final, finalists.values())
        yield from self._pick_games_from_knockout_tables(tables, 1)
        if len(self._sides) > 1:
            yield from (FeaturedGame(game, "A recent game") for game in latest[:_MAX_RECENT_GAMES_FEATURED])

    def _ratings_by_version(self) -> dict[int, float]:
        """Return the Elo or the mean score of each rated version, by id. Only the order of the values matters."""
        by_place = self._standings.rank_by == "place"
        ratings = {
            self._version_by_bot[row.bot].id: row.elo if by_place else row.mean_score for row in self._standings.rows
        }
        return {version: rating for version, rating in ratings.items() if rating is not None}

    def _wins_and_losses_not_yet_shown(
        self, versions: Iterable[Version], tournaments: set[int]
    ) -> set[tuple[int, Outcome]]:
        """Return each pair of a version id and "wins" or "losses" that no game chosen from these tournaments shows."""
        games = (one.game for one in self._chosen_by_game_id.values() if one.game.tournament in tournaments)
        shown = {one for game in games for one in _outcomes_by_version(game)}
        return {(version.id, outcome) for version in versions for outcome in _CAPTION_BY_OUTCOME} - shown

    def _pick_wins_and_losses(self, samples: list[list[StoredGame]], of: Iterable[Version]) -> Iterator[FeaturedGame]:
        """Yield a win and a loss for each version that lacks one. A game that serves several bots is preferred."""
        games, versions = [game for sample in samples for game in sample], list(of)
        shows = {game.id: _outcomes_by_version(game) for game in games}
        candidates: dict[tuple[int, Outcome], list[StoredGame]] = {}
        for game in games:
            for shown in shows[game.id]:
                candidates.setdefault(shown, []).append(game)
        lacking = self._wins_and_losses_not_yet_shown(versions, {game.tournament for game in games})
        for version in versions:
            for outcome, reason in _CAPTION_BY_OUTCOME.items():
                if (wanted := (version.id, outcome)) in lacking and wanted in candidates:
                    best = max(candidates[wanted], key=lambda game: len(shows[game.id] & lacking))
                    lacking -= shows[best.id]
                    yield FeaturedGame(best, f"{reason} {version.name}")

    def _search_for_missing_wins_and_losses(self, regular: Sequence[StoredTournament]) -> Iterator[FeaturedGame]:
        """Search these tournaments for the wins and losses that are too rare or too old to be in the samples."""
        tournaments, searches = {one.id for one in regular}, 0
        lacking = (
            self._wins_and_losses_not_yet_shown(self._version_by_bot.values(), tournaments) if tournaments else set()
        )
        for row in self._standings.rows:
            version = self._version_by_bot[row.bot]
            for outcome, exists in zip(_CAPTION_BY_OUTCOME, (row.wins >= 1, row.wins < row.games), strict=True):
                if (
                    exists
                    and (version.id, outcome) in lacking
                    and (searches := searches + 1) <= _MAX_WIN_OR_LOSS_SEARCHES
                ):
                    found = latest_games_of(self._league, version.id, tournaments, self._sides, outcome, 2**62, 4)
                    for game in _filter_publishable_games(self._league, found)[:1]:
                        lacking -= _outcomes_by_version(game)
                        yield FeaturedGame(game, f"{_CAPTION_BY_OUTCOME[outcome]} {version.name}")

    def _pick_games_from_knockout_tables(
        self, tables: Mapping[TableKey, list[int]], each: int
    ) -> Iterator[FeaturedGame]:
        """Yield games from each table of a knockout, until `each` of that table's games are chosen."""
        for (number, table), ids in tables.items():
            if (wanted := each - len(self._chosen_by_game_id.keys() & ids)) > 0:
                found = _filter_publishable_games(
                    self._league, watchable_games(self._league, ids[:: len(ids) // each or 1][:wanted])
                )
                yield from (FeaturedGame(game, f"Round {number}, table {table}") for game in found)


def _sample_tournament_games(
    league: LeagueDatabase, tournament: int, first: int, last: int, size: int
) -> list[StoredGame]:
    """Return about `size` evenly spaced games of a tournament, newest first. `first` and `last` are game ids."""
    found = watchable_games(league, range(last, first - 1, -((last - first) // size + 1)))
    games = _filter_publishable_games(league, (game for game in found if game.tournament == tournament))
    return [game for game in reversed(games) if sum(game.decisions) <= _MAX_DECISIONS_PER_FEATURED_GAME] or games[-2:]


def _filter_publishable_games(league: LeagueDatabase, found: Iterable[StoredGame]) -> list[StoredGame]:
    """Return the games that have no disqualified or separated bots, with the bots' printed output removed."""
    separated = separated_bots(league)
    games = [game for game in found if not has_separated_bots(game.bots, separated)]
    for game in games:
        game.logs = []  # Logs are private, and can be large.
    return [game for game in games if not any(bot.disqualified for bot in game.bots)]


def _outcomes_by_version(game: StoredGame) -> set[tuple[int, Outcome]]:
    """Return pairs of a version id and an outcome, such as "wins", for every version in a game."""
    seats = {bot.id: [seat for seat, other in enumerate(game.bots) if other.id == bot.id] for bot in game.bots}
    return {(version, outcome) for version, own in seats.items() for outcome in outcomes(game.ranks, own, False)}


def _pick_solo_highlights(games: list[StoredGame], standings: Standings) -> Iterator[FeaturedGame]:
    """Yield the featured games of a one-player game: each bot's best, then its worst, and then one with a fault."""
    own: dict[str, list[StoredGame]] = {row.bot: [] for row in standings.rows}
    for game in sorted((game for game in games if not game.faults), key=lambda game: game.scores[0]):
        own.setdefault(game.bots[0].name, []).append(game)
    yield from (FeaturedGame(played[-1], f"A high score for {name}") for name, played in own.items() if played)
    yield from (FeaturedGame(played[0], f"A low score for {name}") for name, played in own.items() if played)
    failed = {game.bots[0].name: game for game in games if game.faults}
    yield from (FeaturedGame(game, f"A fault of {name}") for name, game in failed.items())


def _pick_highlights(games: list[StoredGame], ratings: dict[int, float], sides: Sides) -> Iterator[FeaturedGame]:
    """Yield the most striking games, such as an upset and a close finish.

    A version without a rating counts as average, and is never part of an upset.
    """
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
