"""The pairing of a stored tournament, with the results that it goes by."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from arena.league.database import LeagueDatabase
from arena.league.results import ResultStore
from arena.league.rounds import labels_of_stage, stage_of_format_1
from arena.league.tournaments import StoredTournament, entries
from arena.pairing.gauntlet import Gauntlet
from arena.pairing.knockout import Knockout, Played
from arena.pairing.ladder import SETTLED_Z, EvenLadder, Evidence, Ladder, meetings_among
from arena.pairing.pairing import Pairing, Terms
from arena.pairing.round_robin import RoundRobin
from arena.ratings import Ratings, head_to_head, rate_players
from arena.ratings.likelihood import Z_95
from arena.records import Round
from arena.standings.by_score import charged_scores, rate_scores
from arena.standings.season import rated_with
from arena.standings.tally import Tally, tally


def pairing_of(
    league: LeagueDatabase, stored: StoredTournament, store: ResultStore, at_once: int, say: Callable[[str], None]
) -> Pairing:
    owners = [entry.version.owner for entry in entries(league, stored.id)]
    terms = Terms(len(store.sides), owners, store.seed, store.deals_asked, stored.deadline is not None, at_once)
    plan, alone = stored.pairing, terms.seats == 1
    if plan.name == "knockout":
        return Knockout(terms, partial(_played, league, stored))
    if plan.name == "ladder":
        if is_even := alone or stored.ruleset.rank_by == "score":
            say("Scores compare only if all bots play alike, so this ladder has the tables of a round-robin.")
        return (EvenLadder if is_even else Ladder)(terms, partial(_evidence, league, stored), plan.podium)
    if plan.name == "gauntlet":
        if not alone:
            return Gauntlet(terms, plan.challengers)
        say("Bots play this game alone, so in a gauntlet all get the same deals, as in a round-robin.")
    pairing = RoundRobin(terms)
    if (stage := stage_of_format_1(league, stored.id)) and (rest := pairing.round_of_format_1(store.still_in, *stage)):
        store.add_round(rest)
    return pairing


def podium_report(league: LeagueDatabase, stored: StoredTournament, store: ResultStore, field: Sequence[int]) -> str:
    """For the end of a ladder that has a podium."""
    podium = stored.pairing.podium or 1
    places = "The first place is" if podium == 1 else f"The first {podium} places are"
    if not (doubt := _evidence(league, stored).in_doubt(field, podium)):
        return f"{places} settled."
    more = "A longer final might" if stored.final else "Another ladder would go on from here, and might"
    leader, rival = map(store.name, doubt)
    return (
        f"Warning: {places.lower()} not settled: {rival} may be above {leader}, by a stricter test than the table's."
        f" {more} settle it."
    )


def _evidence(league: LeagueDatabase, stored: StoredTournament) -> Evidence:
    with league.reading():
        games = tally(league, list({one.id: one for one in (*rated_with(league, stored), stored)}.values()))
        players = _players(league, stored, games)
    seconds = games.seconds / np.maximum(games.places * len(games.sides), 1)
    ratings = _ratings(stored, games, players, SETTLED_Z)
    return Evidence(ratings, players, meetings_among(games.results, players), seconds[players])


def _played(league: LeagueDatabase, stored: StoredTournament, current: Round) -> Played:
    with league.reading():
        games = tally(league, [stored], labels_of_stage(league, stored.id, current.stage), with_disqualified=True)
        players = _players(league, stored, games)
    if stored.ruleset.rank_by == "score":
        points = charged_scores(games).mean(axis=1) / np.maximum(games.places, 1)
    else:
        wins = head_to_head(games.results, range(games.results.count))
        points = wins.sum(axis=1) / np.maximum((wins + wins.T).sum(axis=1), 1)
    ratings = _ratings(stored, games, players, Z_95)
    return Played(
        len(games.deals.labels),
        dict(enumerate(points[players].tolist())),
        dict(enumerate(games.faults.sum(axis=1).astype(int)[players].tolist())),
        lambda one, other: ratings.apart(players[one], players[other]),
    )


def _players(league: LeagueDatabase, stored: StoredTournament, games: Tally) -> list[int]:
    numbers = {version: player for player, version in enumerate(games.versions)}
    return [numbers[entry.version.id] for entry in entries(league, stored.id)]


def _ratings(stored: StoredTournament, games: Tally, players: Sequence[int], z: float) -> Ratings:
    if stored.ruleset.rank_by == "score":
        return rate_scores(games, players, z)
    return rate_players(games.results, z=z, shown=players, with_errors=True)
