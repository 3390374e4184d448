"""Checking that the rows which were taken for one game are one game, where game numbers may start again."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from arena.ratings.matrices import Floats, Integers
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import plain
from arena.results_files.ranked_games import RankedGames
from arena.results_files.ranks import Ranks
from arena.results_files.row_file import Cells, RowFile
from arena.text import listed

_SAMPLED_GAMES = 20


def refuse_split_games(file: RowFile, games: RankedGames, labels: Integers, rounds: Sequence[int]) -> None:
    """Refuse a file in which a column such as `date` seems to differ between the players of one game."""
    if not rounds or not len(labels):
        return
    _, label, parts = np.unique(labels, return_inverse=True, return_counts=True)
    best = _best_ranks(games)
    if len(split := np.flatnonzero((parts[label] > 1) & np.isfinite(best) & (best > best.min()))):
        names = [file.name_at(place) for place in rounds]
        raise file.error(
            f"this {file.name('game')} occurs with more than one {listed(names, ' or ')}, and taken apart, this part"
            f" has no first place. If they are all one game, give {option('round=')}. If they are different games,"
            f" give {option('round=' + names[-1])}.",
            games.lines[split[0]],
        )


def refuse_merged_games(
    file: RowFile, games: RankedGames, game_of: Callable[[Cells], int | None], choices: Choices
) -> None:
    """Refuse a file in which games with ranks such as 1, 2, 1, 2 fall into whole games by a column or by position."""
    best = _best_ranks(games)
    if not (suspects := _suspects(games, best)):
        return
    ranks, last_row, run = Ranks(file, choices), -2, 0
    places = [place for place in file.unread() if plain(file.header[place]) not in choices.ignored]
    # For each column, whether each row has first place, by the row's game and cell. -1 stands for adjacent rows.
    parts: dict[int, dict[tuple[int, object], list[bool]]] = {place: defaultdict(list) for place in (*places, -1)}
    last_game = None
    for number, row in enumerate(file.rows()):
        if (game := game_of(row)) is not None and game in suspects:
            run += game != last_game or number != last_row + 1
            last_game, last_row, is_first = game, number, ranks.of(row, "rank") == best[game]
            for place, by_cell in parts.items():
                by_cell[game, run if place < 0 else row[place].strip()].append(is_first)
    for place, by_cell in parts.items():
        if len(by_cell) >= 2 * len(suspects) and all(len(part) > 1 and any(part) for part in by_cell.values()):
            fix = "Add a column round, or give each game its own label."
            if place >= 0:
                name = file.name_at(place)
                fix = f'If the labels start again in each "{name}", give {option(f"round={name}")}.'
            raise file.error(
                f"the rows with this {file.name('game')} seem to be several games, each with its own first place."
                f" {fix} If they are one game with ties, give {option('round=')}.",
                games.lines[min(suspects)],
            )


def _best_ranks(games: RankedGames) -> Floats:
    """Return each game's lowest rank, which is infinite if nobody finished."""
    best, ranks = np.full(len(games.sizes), np.inf), np.asarray(games.ranks)
    np.minimum.at(best, np.asarray(games.games), np.where(ranks < 0, np.inf, ranks))
    return best


def _suspects(games: RankedGames, best: Floats) -> set[int]:
    """Return some games with several first places and also a second place. After a tie for first, the next is third."""
    game, ranks = np.asarray(games.games), np.asarray(games.ranks)
    firsts, seconds = (np.bincount(game[ranks == (best + gap)[game]], minlength=len(best)) for gap in (0, 1))
    is_suspect = (firsts > 1) & (seconds > 0) & (np.asarray(games.sizes) > 3) & np.isfinite(best)
    return {*np.flatnonzero(is_suspect)[:_SAMPLED_GAMES].tolist()}
