"""A bounded choice of games that are worth watching."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from arena.games.sides import side_scores
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.games import Outcome, StoredGame, game_spans, outcomes, watchable_games
from arena.league.pairs import has_separated_bots, separated_bots
from arena.league.tournaments import StoredTournament
from arena.records import Sides
from arena.standings.table import Standings

_LATEST_SAMPLE, _EARLIER_SAMPLE = 1500, 40  # Games looked at: the latest, and of each tournament before them.
_TOURNAMENTS, _RECENT = 8, 12
_REASONS: dict[Outcome, str] = {"wins": "A win for", "losses": "A loss for"}
_MOST_DECISIONS = 20_000  # A longer game is slow to replay, and is chosen only if there is no other.


class FeaturedGame(NamedTuple):
    game: StoredGame
    reason: str


def choose_games(
    league: LeagueDatabase,
    tournaments: Sequence[StoredTournament],
    standings: Standings,
    current: Mapping[str, Version],
    most: int,
) -> list[FeaturedGame]:
    """Highlights of the latest tournament, a few games of those before it, and then games of each `current` version."""
    recent = [one.id for one in reversed(tournaments) if one.games][:_TOURNAMENTS]
    samples: list[list[StoredGame]] = []
    for tournament, first, last in game_spans(league, recent):
        size = max(_LATEST_SAMPLE - sum(map(len, samples)), _EARLIER_SAMPLE)
        if sample := _sample(league, tournament, first, last, size):
            samples.append(sample)
    chosen: dict[int, FeaturedGame] = {}
    for featured in _best_first(samples, standings, current) if samples else ():
        if len(chosen) == most:
            break
        chosen.setdefault(featured.game.id, featured)
    return list(chosen.values())


def _sample(league: LeagueDatabase, tournament: int, first: int, last: int, size: int) -> list[StoredGame]:
    ids = range(last, first - 1, -((last - first) // size + 1))
    separated = separated_bots(league)
    found = (game for game in watchable_games(league, ids) if not has_separated_bots(game.bots, separated))
    games = [game for game in found if game.tournament == tournament and not any(bot.disqualified for bot in game.bots)]
    for game in games:
        game.logs = []  # They are private, and can be large.
    return [game for game in reversed(games) if sum(game.decisions) <= _MOST_DECISIONS] or games[-2:]


def _best_first(
    samples: Sequence[list[StoredGame]], standings: Standings, current: Mapping[str, Version]
) -> Iterator[FeaturedGame]:
    if len(standings.sides) == 1:
        yield from _alone(samples[0], standings)
        return
    # Only their order counts, so mean scores do as well.
    elo = {row.bot: (row.elo if standings.rank_by == "place" else row.mean_score) or 0.0 for row in standings.rows}
    sides = tuple(map(tuple, standings.sides))
    highlights = [*_highlights(samples[0], elo, sides)]
    highlights += [one for sample in samples[1:] for one in list(_highlights(sample, elo, sides))[:2]]
    yield from highlights
    yield from _wins_and_losses([game for sample in samples for game in sample], current, highlights)
    yield from (FeaturedGame(game, "A recent game") for game in samples[0][:_RECENT])


def _wins_and_losses(
    games: Sequence[StoredGame], current: Mapping[str, Version], chosen: Iterable[FeaturedGame]
) -> Iterator[FeaturedGame]:
    """One of each for every version that the `chosen` leave without. A game that serves several bots is preferred."""
    shows = {game.id: _outcomes_by_version(game) for game in games}
    candidates: dict[tuple[int, Outcome], list[StoredGame]] = {}
    for game in games:
        for shown in shows[game.id]:
            candidates.setdefault(shown, []).append(game)
    lacking = {(version.id, outcome) for version in current.values() for outcome in _REASONS}
    lacking -= {shown for featured in chosen for shown in shows[featured.game.id]}
    for name, version in current.items():
        for outcome, reason in _REASONS.items():
            if (wanted := (version.id, outcome)) in lacking and wanted in candidates:
                best = max(candidates[wanted], key=lambda game: len(shows[game.id] & lacking))
                lacking -= shows[best.id]
                yield FeaturedGame(best, f"{reason} {name}")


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


def _highlights(games: list[StoredGame], elo: dict[str, float], sides: Sides) -> Iterator[FeaturedGame]:
    def margin(game: StoredGame) -> float:
        scores = sorted(side_scores(game.scores, sides), reverse=True)
        return scores[0] - scores[1]

    def ratings(game: StoredGame) -> list[float]:
        return [elo.get(bot.name, 0.0) for bot in game.bots]

    def surprise(game: StoredGame) -> float:
        return max(ratings(game)) - max(one for one, rank in zip(ratings(game), game.ranks, strict=True) if rank == 1)

    clean = [game for game in games if not game.faults]
    if clean:
        yield FeaturedGame(max(clean, key=lambda game: sum(ratings(game))), "A strong table")
        if surprise(upset := max(clean, key=surprise)) >= 1:
            yield FeaturedGame(upset, "An upset")
        if margin(close := min(clean, key=margin)) < margin(wide := max(clean, key=margin)):
            yield FeaturedGame(close, "A close finish")
            yield FeaturedGame(wide, "A runaway win")
        yield FeaturedGame(max(clean, key=lambda game: sum(game.decisions)), "A long game")
    yield from [FeaturedGame(game, "A game with a fault") for game in games if game.faults][:1]
