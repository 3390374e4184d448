"""The standings of results from elsewhere."""

from collections.abc import Sequence

import numpy as np

from arena.config.per_bot import Anchor
from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings import rate_players
from arena.results_files.reading import ResultsFile
from arena.standings.anchors import place_anchors
from arena.standings.few_games import with_enough_games, with_provisional
from arena.standings.ranking import ranked
from arena.standings.rating_notes import blurred_mean
from arena.standings.table import Row, Standings, with_caveats, with_notes
from arena.standings.tally import shares_of_wins


def outside_standings(file: ResultsFile, prior: float, anchors: Sequence[Anchor] = (), min_games: int = 0) -> Standings:
    results, players = file.results, {name: player for player, name in enumerate(file.names)}
    fixed = place_anchors(anchors, players, results.group.tolist(), has_house_bots=False).ratings
    try:
        elo = rate_players(results, prior, fixed)
    except np.linalg.LinAlgError:
        raise BadInputError(
            f"{file.title}: some pairs are known so much better than others that the rest are lost in rounding. Give"
            f" smaller counts, or a larger {setting('prior')}."
        ) from None
    weights = np.ones(len(results.deals)) if results.weights is None else results.weights
    wins = shares_of_wins(results)
    ordered = np.sort(results.players, axis=1)
    distinct = np.diff(ordered, axis=1, prepend=-1) != 0
    games = np.bincount(ordered[distinct], weights[np.nonzero(distinct)[0]], results.count)
    rows = {
        player: Row(bot=name, games=round(games[player]), wins=round(float(wins[player]), 6))
        for name, player in players.items()
    }
    rows, left_out = with_enough_games(with_provisional(rows, elo.group), min_games)
    table = ranked(file.title, round(weights.sum()), rows, results, elo)
    return with_notes(
        with_caveats(table, [*file.caveats, *table.caveats]),
        [*left_out, *blurred_mean(elo, file.names, range(len(players))), *file.notes],
    )
