"""Standings for a file of results, as `arena rate` prints them."""

from collections.abc import Sequence

import numpy as np

from arena.config.per_bot import Anchor
from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings import rate_players
from arena.results_files.reading import ResultsFile
from arena.standings.anchors import place_anchors
from arena.standings.few_games import drop_rows_with_few_games, with_provisional
from arena.standings.notes import Note, NoteKind
from arena.standings.ranking import rank_rows
from arena.standings.rating_notes import uncertain_mean_details
from arena.standings.table import Row, Standings, with_notes
from arena.standings.tally import shares_of_wins


def results_file_standings(
    file: ResultsFile, prior: float, anchors: Sequence[Anchor] = (), min_games: int = 0
) -> Standings:
    """Rate the players in a file of results, and return their standings.

    `prior` is the number of drawn games that are added for each player.
    """
    results, players = file.results, {name: player for player, name in enumerate(file.names)}
    fixed = place_anchors(anchors, players, results.group.tolist(), has_house_bots=False).ratings
    try:
        elo = rate_players(results, prior, fixed)
    except np.linalg.LinAlgError:
        raise BadInputError(
            f"{file.title}: some pairs have so many more games than others that the ratings cannot be computed. Give"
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
    rows, left_out = drop_rows_with_few_games(with_provisional(rows, elo.group), min_games)
    table = rank_rows(file.title, round(weights.sum()), rows, results, elo)
    file_kind = NoteKind.FILE_ROWS_LEFT_OUT_OR_DOUBTFUL if file.caveats else NoteKind.HOW_FILE_WAS_READ
    file_notes = [Note(file_kind, text) for text in (*file.caveats, *file.notes)]
    return with_notes(table, [*file_notes, *left_out, *uncertain_mean_details(elo, file.names, range(len(players)))])
