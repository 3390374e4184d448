"""Reading results that have a row for each player in a game."""

from array import array
from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from arena.ratings.results import Results, row_checksums
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import round_columns
from arena.results_files.layouts import SEATS
from arena.results_files.left_out import NOT_RATED, LeftOut
from arena.results_files.merged_games import refuse_merged_games, refuse_split_games
from arena.results_files.players import Players
from arena.results_files.ranked_games import RankedGames
from arena.results_files.ranks import ABSENT, Ranks
from arena.results_files.row_file import Cells, RowFile


def read_seats(file: RowFile, rows: Iterable[Cells], choices: Choices, players: Players, left_out: LeftOut) -> Results:
    """Read a layout in which a row is one player in one game. With JSON lists, a row's last cell is its game."""
    (player, rank_role), columns = file.shape[-2:], file.columns
    game_column, deal_column, version_column = columns.get("game", -1), columns.get("deal"), columns.get("versions")
    rounds, team_column = round_columns(file, choices) if file.shape == SEATS else [], columns.get("team")
    game_numbers: dict[object, int] = {}
    deal_numbers: dict[str, int] = {}
    games, ranks = RankedGames(file), Ranks(file, choices)
    deals, labels, teams = array("q"), array("q"), array("q")  # Only `teams` has an entry for each row.
    unrated: set[object] = set()

    def key_of(row: Cells) -> object:
        label = row[game_column].strip()
        return hash((label, *[row[place].strip() for place in rounds])) if rounds else label

    def find_game(row: Cells) -> int:
        label = file.label(row, "game") if file.shape == SEATS else row[-1]
        game = game_numbers.setdefault(key_of(row) if rounds else label, len(deals))
        deal = -1 - game  # A game without a deal shares its luck with no other.
        # Deals that a spreadsheet has rounded to one label only make a larger cluster, which is still valid.
        if deal_column is not None and (deal_label := row[deal_column].strip()):
            deal = deal_numbers.setdefault(deal_label, len(deal_numbers))
        if game == len(deals):
            games.new_game()
            deals.append(deal)
            if rounds:
                labels.append(hash(label))
        elif deals[game] != deal:
            raise file.error(
                f"this game has another deal on line {games.lines[game]}. Give each game its own label, and one deal."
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
        if (cells := cells_of(row)) != last:  # The rows of a game mostly follow each other.
            last, game = cells, find_game(row)
        rank, version = ranks.of(row, rank_role), "" if version_column is None else row[version_column]
        games.add(game, -1 if rank == ABSENT else players.number(row, player, version), rank)
        if team_column is not None:
            teams.append(hash(row[team_column].strip() or len(teams)))
    if file.shape == SEATS and not choices.names("round"):
        refuse_split_games(file, games, np.asarray(labels), rounds)
    if 1 in games.sizes:
        line = games.lines[games.sizes.index(1)]
        raise file.error("this game has only one row. Add its other players, or remove it.", line)
    if file.shape == SEATS and "round" not in choices.columns:
        refuse_merged_games(file, games, lambda row: game_numbers.get(key_of(row)), choices)
    game_numbers.clear()  # This frees most of the memory in use.
    if teams:
        _refuse_team_games(file, games, teams)
    return games.results(len(players), np.asarray(deals), left_out)


def _refuse_team_games(file: RowFile, games: RankedGames, teams: "array[int]") -> None:
    """Refuse a file in which teammates always share their rank. As opponents, they would seem to draw every game."""
    ranks = np.asarray(games.ranks)
    seats = np.column_stack([games.games, teams, ranks.view(np.int64)])[(ranks >= 0) & np.isfinite(ranks)]
    if len(seats) > len(np.unique(row_checksums(seats[:, :2]))) == len(np.unique(row_checksums(seats))):
        name = file.name("team")
        raise file.error(
            f'players with the same "{name}" always share their rank, so these are games of teams. Arena cannot rate'
            f" the members of a team. Give each team one row in a game, with a name such as Ann+Bo as its player. To"
            f" rate every player as an opponent of the others, give {option('team=')}.",
            games.lines[0],
        )
