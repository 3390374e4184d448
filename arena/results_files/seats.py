"""The reader for results that have one row for each player in each game.

Game labels may start again in each round, so this module also checks that rows were grouped into the right games.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

import numpy as np

from arena.ratings.matrices import Floats, Integers
from arena.ratings.results import Results, row_checksums
from arena.results_files.column_names import Choices, columns_flag, normalise_name, round_columns
from arena.results_files.layouts import SEATS
from arena.results_files.left_out import NOT_RATED, LeftOut
from arena.results_files.players import Players
from arena.results_files.ranks import ABSENT, RankedGames, Ranks
from arena.results_files.row_file import Cells, RowFile
from arena.text import listed

_MAX_SUSPECT_GAMES_CHECKED = 20


def read_seats(file: RowFile, rows: Iterable[Cells], choices: Choices, players: Players, left_out: LeftOut) -> Results:
    """Read the games of a file in which each row is one player in one game.

    For JSON with lists of players, the last cell of each row identifies its game.
    """
    (player, rank_role), columns = file.shape[-2:], file.columns
    game_column, deal_column, version_column = columns.get("game", -1), columns.get("deal"), columns.get("versions")
    rounds, team_column = round_columns(file, choices) if file.shape == SEATS else [], columns.get("team")
    game_numbers: dict[object, int] = {}
    deal_numbers: dict[str, int] = {}
    games, ranks = RankedGames(file), Ranks(file, choices)
    # `teams` has an entry for each row, and the others for each game.
    deals, labels, teams = array("q"), array("q"), array("q")
    unrated: set[object] = set()

    def key_of(row: Cells) -> object:
        label = row[game_column].strip()
        return hash((label, *[row[place].strip() for place in rounds])) if rounds else label

    def find_game(row: Cells) -> int:
        label = file.label(row, "game") if file.shape == SEATS else row[-1]
        game = game_numbers.setdefault(key_of(row) if rounds else label, len(deals))
        deal = -1 - game  # A game without a deal label is a deal of its own.
        # If a spreadsheet has rounded several deals to one label, they form a larger cluster, which is still valid.
        if deal_column is not None and (deal_label := row[deal_column].strip()):
            deal = deal_numbers.setdefault(deal_label, len(deal_numbers))
        if game == len(deals):
            games.new_game()
            deals.append(deal)
            if rounds:
                labels.append(hash(label))
        elif deals[game] != deal:
            raise file.error(
                f"this game has a different deal on line {games.lines[game]}."
                " Give each game its own label, and one deal."
            )
        return game

    cells_of = itemgetter(game_column, game_column if deal_column is None else deal_column, *rounds)
    last, game, has_rated = None, 0, "rated" in columns
    for row in rows:
        if has_rated and not file.truth(row, "rated"):
            if (key := key_of(row)) not in unrated:
                unrated.add(key)
                left_out.add(NOT_RATED, file.line)
            continue
        if (cells := cells_of(row)) != last:  # The rows of a game are usually adjacent, so the last look-up is reused.
            last, game = cells, find_game(row)
        rank, version = ranks.of(row, rank_role), "" if version_column is None else row[version_column]
        games.add(game, -1 if rank == ABSENT else players.number(row, player, version), rank)
        if team_column is not None:
            teams.append(hash(row[team_column].strip() or len(teams)))
    if file.shape == SEATS and not choices.has_column_for("round"):
        _raise_if_one_game_read_as_several(file, games, np.asarray(labels), rounds)
    if 1 in games.sizes:
        line = games.lines[games.sizes.index(1)]
        raise file.error("this game has only one row. Add its other players, or remove it.", line)
    if file.shape == SEATS and "round" not in choices.columns:
        _raise_if_several_games_read_as_one(file, games, lambda row: game_numbers.get(key_of(row)), choices)
    game_numbers.clear()  # This frees most of the memory in use.
    if teams:
        _raise_if_teammates_always_share_rank(file, games, teams)
    return games.results(len(players), np.asarray(deals), left_out)


def _raise_if_teammates_always_share_rank(file: RowFile, games: RankedGames, teams: "array[int]") -> None:
    """Raise an error if teammates always share their rank. Rated as opponents, they would seem to draw every game."""
    ranks = np.asarray(games.ranks)
    seats = np.column_stack([games.games, teams, ranks.view(np.int64)])[(ranks >= 0) & np.isfinite(ranks)]
    if len(seats) > len(np.unique(row_checksums(seats[:, :2]))) == len(np.unique(row_checksums(seats))):
        name = file.name("team")
        raise file.error(
            f'players with the same "{name}" always share their rank, so these are games of teams. Arena cannot rate'
            f" the members of a team. Give each team one row in a game, with a name such as Ann+Bo as its player. To"
            f" rate every player as an opponent of the others, give {columns_flag('team=')}.",
            games.lines[0],
        )


def _raise_if_one_game_read_as_several(
    file: RowFile, games: RankedGames, labels: Integers, rounds: Sequence[int]
) -> None:
    """Raise an error if one game's rows seem to have been split into several games, because a column such as `date`
    differs.
    """
    if not rounds or not len(labels):
        return
    _, label, parts = np.unique(labels, return_inverse=True, return_counts=True)
    best = _best_rank_per_game(games)
    if len(split := np.flatnonzero((parts[label] > 1) & np.isfinite(best) & (best > best.min()))):
        names = [file.name_at(place) for place in rounds]
        raise file.error(
            f"this {file.name('game')} occurs with more than one {listed(names, ' or ')}. If that separates games,"
            f" the game on this line has no first place. If the rows are all one game, give {columns_flag('round=')}."
            f" If they are different games, give {columns_flag('round=' + names[-1])}.",
            games.lines[split[0]],
        )


def _raise_if_several_games_read_as_one(
    file: RowFile, games: RankedGames, game_of: Callable[[Cells], int | None], choices: Choices
) -> None:
    """Raise an error if several games seem to have been read as one, because they share a label.

    The sign is a game with ranks such as 1, 2, 1, 2, whose rows divide into complete games by another column or by
    their position in the file.
    """
    best = _best_rank_per_game(games)
    if not (suspects := _find_possibly_merged_games(games, best)):
        return
    ranks, last_row, run = Ranks(file, choices), -2, 0
    places = [place for place in file.unread() if normalise_name(file.header[place]) not in choices.ignored]
    # For each column, record which rows have first place, grouped by game and cell value. The extra column -1 groups
    # the rows by runs of adjacent lines.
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
            fix = "Add a column called round, or give each game its own label."
            if place >= 0:
                name = file.name_at(place)
                fix = f'If the labels start again in each "{name}", give {columns_flag(f"round={name}")}.'
            raise file.error(
                f"the rows with this {file.name('game')} seem to be several games, each with its own first place."
                f" {fix} If they are one game with ties, give {columns_flag('round=')}.",
                games.lines[min(suspects)],
            )


def _best_rank_per_game(games: RankedGames) -> Floats:
    """Return the best (lowest) rank in each game, which is infinite if nobody finished."""
    best, ranks = np.full(len(games.sizes), np.inf), np.asarray(games.ranks)
    np.minimum.at(best, np.asarray(games.games), np.where(ranks < 0, np.inf, ranks))
    return best


def _find_possibly_merged_games(games: RankedGames, best: Floats) -> set[int]:
    """Return a sample of the games that have several first places and also a second place.

    Such a game may be several games, because after a real tie for first the next rank is third.
    """
    game, ranks = np.asarray(games.games), np.asarray(games.ranks)
    firsts, seconds = (np.bincount(game[ranks == (best + gap)[game]], minlength=len(best)) for gap in (0, 1))
    is_suspect = (firsts > 1) & (seconds > 0) & (np.asarray(games.sizes) > 3) & np.isfinite(best)
    return {*np.flatnonzero(is_suspect)[:_MAX_SUSPECT_GAMES_CHECKED].tolist()}
