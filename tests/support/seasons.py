"""Leagues whose bots have known strengths. Their games are simulated, and stored by the league's own writer."""

from itertools import combinations

import numpy as np

from arena.config.settings import Settings
from arena.games import Ruleset
from arena.games.luck import deal_from
from arena.league.database import LeagueDatabase
from arena.league.entering import enter
from arena.league.results import ResultStore
from arena.league.rulesets import StoredRuleset, store_ruleset
from arena.league.tournaments import begin_tournament
from arena.programs.source import source_of
from arena.records import Assignment, FinishedGame, GameRecord, PairingPlan, Round, Table


def night(folder, strengths, deals, tables=None):
    """Store a simulated two-player tournament among bots with the Elo ratings in `strengths`.

    It is a round-robin, unless `tables` lists the pairs of names. A bot with a new Elo rating becomes a new version.
    """
    names = list(strengths)
    with LeagueDatabase(folder, create=True) as league:
        with league.writing():
            ruleset = store_ruleset(league, StoredRuleset.unstored(Ruleset(players=2), 0, Settings().limits))
            field = [
                enter(league, source_of(name, {"bot.py": f"play({elo})".encode()}, name))[0]
                for name, elo in strengths.items()
            ]
        limits = Settings().limits
        stored = begin_tournament(league, ruleset, [(one, ()) for one in field], limits, PairingPlan("round-robin"))
        store, rng, games = ResultStore(league, stored, 1), np.random.default_rng(stored.id), []
        pairs = [tuple(map(names.index, pair)) for pair in tables or combinations(names, 2)]
        store.add_round(Round(0, [], None, 0, None, [Table(at, pair, 0, deals, 1) for at, pair in enumerate(pairs)]))
        store.open_latest_round()
        for place, table in enumerate(store.round.tables):
            for turn, seating in enumerate(table.seatings):
                heat = Assignment(place, turn, seating, list(range(deals)))
                lead = strengths[names[seating[0].bot]] - strengths[names[seating[1].bot]]
                for deal, won in enumerate((rng.random(deals) < 1 / (1 + 10 ** (-lead / 400))).tolist()):
                    scores, ranks = [int(won), 1 - won], [2 - won, 1 + won]
                    record = GameRecord(deal, rng.bytes(4), scores, ranks, [1, 1], [0.0, 0.0], {}, [], [])
                    games.append(FinishedGame(heat, deal_from("night", stored.id, place, deal), record))
        store.store(games, [], 0)
        store.finish()
