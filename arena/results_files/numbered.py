"""The reader for results in which each row is one game, with numbered players such as `player1` to `player4`."""

from array import array
from collections.abc import Iterable

from arena.ratings.results import Results
from arena.results_files.column_names import Choices, columns_flag, label_of, normalise_name
from arena.results_files.deals import Deals
from arena.results_files.left_out import NOT_RATED, LeftOut
from arena.results_files.outcomes import blank_winner_error
from arena.results_files.players import Players
from arena.results_files.ranks import ABSENT, BLANK, UNFINISHED, RankedGames, Ranks
from arena.results_files.result_cells import UnclearCellError, read_score
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.words import BLANKS, NO_RESULT, UNKNOWN_PLAYER_WORDS, normalise_cell, says_draw


class NumberedPlayers:
    """The reader for results in which each row is one game, with numbered player columns such as `player1` to
    `player4`.

    Ranks or scores order the players. If there is only a winner, the others tie for second.
    """

    def __init__(self, file: RowFile, choices: Choices, players: Players, left_out: LeftOut) -> None:
        self._file, self._choices, self._players, self._left_out = file, choices, players, left_out
        self._ranks = Ranks(file, choices)
        roles = [role for role in file.columns if role.startswith("player ")]
        self._seat_roles = [f"player {seat}" for seat in range(len(roles))]
        self._ranking_column_kind = next((word for word in ("rank", "score") if f"{word} 0" in file.columns), "")
        self._seat_role_by_label = {
            key: role for role in roles for key in (normalise_name(file.name(role)), label_of(file.name(role)))
        }
        self._empty_seat_words = {""} if choices.allows_any_name else BLANKS | {*UNKNOWN_PLAYER_WORDS}
        self._first_line_by_winner_label: dict[
            str, int
        ] = {}  # The first line on which each column label is used as the winner.
        self._has_named_winner = False

    def read(self, rows: Iterable[Cells]) -> Results:
        """Read all the rows, and return the games that can be rated."""
        file = self._file
        games, deals, counts = RankedGames(file), Deals(file), array("d")
        for row in rows:
            if "rated" in file.columns and not file.truth(row, "rated"):
                self._left_out.add(NOT_RATED, file.line)
                continue
            names = self._read_player_names(row)
            game = games.new_game()
            for role, rank in self._rank_players_in_row(row, names).items():
                if rank != ABSENT:
                    games.add(game, self._players.number(row, role), rank)
            if "count" in file.columns:
                counts.append(file.number(row, "count"))
            if "deal" in file.columns:
                deals.add(row, counts[-1] if counts else 1)
        self._raise_if_winner_numbers_ambiguous()
        return games.results(len(self._players), deals.labels(len(games.sizes)), self._left_out, counts)

    def _read_player_names(self, row: Cells) -> dict[str, str]:
        """Return the player's name for each occupied seat of a row, keyed by the seat's column role."""
        file = self._file
        cells = {role: normalise_cell(row[file.columns[role]]) for role in self._seat_roles}
        if sum(map(bool, cells.values())) < 2:
            raise file.error("this game has fewer than two players. Add the others, or remove the row.")
        for role, cell in cells.items() if self._ranking_column_kind else ():
            ranking_role = role.replace("player", self._ranking_column_kind)
            if not cell and normalise_cell(row[file.columns[ranking_role]]) not in {*BLANKS, "0"}:
                raise file.bad_cell(
                    row, ranking_role, f"has no player. Fill in the {file.name(role)}, or clear the cell."
                )
        return {role: cell for role, cell in cells.items() if cell not in self._empty_seat_words}

    def _rank_players_in_row(self, row: Cells, names: dict[str, str]) -> dict[str, float]:
        """Return the rank of each occupied seat of a row, from its ranks or scores and its winner."""
        file = self._file
        word = normalise_cell(row[file.columns["winner"]]) if "winner" in file.columns else ""
        winners = self._find_winning_seats(row, names, word)
        if not self._ranking_column_kind:
            if winners or says_draw(word) or (word in BLANKS and self._choices.blank == "draw"):
                return {role: float(role not in winners) for role in names}
            if word in BLANKS and self._choices.blank != "skip" and len(names) > 1:
                raise blank_winner_error(file, file.line)
            return dict.fromkeys(names, UNFINISHED)
        ranks = self._read_ranks_from_rank_or_score_columns(row, names)
        if not winners or min(ranks.values()) in (BLANK, UNFINISHED):
            return ranks
        best = min((rank for rank in ranks.values() if rank >= 0), default=0)
        if all(ranks[role] != best for role in winners):
            raise file.bad_cell(
                row,
                "winner",
                f"does not have the {'lowest rank' if self._ranking_column_kind == 'rank' else 'highest score'}."
                " Correct the row. If the lowest score wins, call the columns of scores rank_1, rank_2 and so on.",
            )
        # The winner is ranked above others who have the same rank or score.
        return {role: rank + (rank >= 0 and not (rank == best and role in winners)) for role, rank in ranks.items()}

    def _read_ranks_from_rank_or_score_columns(self, row: Cells, names: dict[str, str]) -> dict[str, float]:
        columns = {role: role.replace("player", self._ranking_column_kind) for role in names}
        if self._ranking_column_kind == "rank":
            return {role: self._ranks.of(row, column) for role, column in columns.items()}
        words = {role: self._ranks.word(row[self._file.columns[column]]) for role, column in columns.items()}
        try:
            scores = {role: read_score(self._file, row, columns[role]) for role in names if words[role] is None}
        except UnclearCellError as error:
            raise self._file.bad_cell(row, *error.args) from None
        rank_of = {score: rank for rank, score in enumerate(sorted(scores.values(), reverse=True))}
        return {role: rank_of[scores[role]] if word is None else word for role, word in words.items()}

    def _find_winning_seats(self, row: Cells, names: dict[str, str], word: str) -> list[str]:
        """Return the seats that a row's winner cell refers to, by a player's name or by a column's name or number."""
        label = normalise_name(word.removesuffix(".0")) if word[:1].isalnum() else ""
        by_label = self._seat_role_by_label.get(label)
        if by_name := [role for role, name in names.items() if name == word]:
            self._has_named_winner |= by_label is not None and by_label not in by_name
            return by_name
        if by_label is not None and by_label in names:
            self._first_line_by_winner_label.setdefault(label, self._file.line)
            return [by_label]
        if word in NO_RESULT or says_draw(word):
            return []
        raise self._file.bad_cell(
            row,
            "winner",
            "is not a player of this game."
            f" Write a name, a column such as {self._first_player_column_name()}, or draw.",
        )

    def _raise_if_winner_numbers_ambiguous(self) -> None:
        """Raise an error if winners were given as column numbers that could be read in two ways."""
        used = self._first_line_by_winner_label
        name = self._file.name("winner") if used else ""
        is_unconfirmed = used and not self._ranking_column_kind and not self._choices.has_column_for("winner")
        confirm = f"give {columns_flag(f'winner={name}')}"
        if used and self._has_named_winner:
            problem = "may be a player's name or the number of a column"
        elif is_unconfirmed and "0" in self._seat_role_by_label and "0" not in used and all(map(str.isdigit, used)):
            problem = f"is never 0, so it may count from 0 or from 1. If it counts from 0, {confirm}"
        elif (
            is_unconfirmed
            and len(self._seat_roles) % 2 == 0
            and any(used.keys() <= {*two} for two in ("01", "12", "ab"))
        ):
            problem = f"has only two values, so it may be a team. If it is always one player, {confirm}"
        else:
            return
        example = self._first_player_column_name()
        fix = f"To avoid the ambiguity, write the winner as the name of its column, such as {example}."
        raise self._file.error(f"the {name} {problem}. {fix}", min(used.values()))

    def _first_player_column_name(self) -> str:
        return self._file.name(self._seat_roles[0])
