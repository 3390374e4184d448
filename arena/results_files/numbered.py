"""Reading results in which a row is a game with numbered players, such as `player1` to `player4`."""

from array import array
from collections.abc import Iterable

from arena.ratings.results import Results
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import label_of, plain
from arena.results_files.deals import Deals
from arena.results_files.left_out import NOT_RATED, LeftOut
from arena.results_files.outcomes import blank_winner_error
from arena.results_files.players import Players
from arena.results_files.ranked_games import RankedGames
from arena.results_files.ranks import ABSENT, BLANK, UNFINISHED, Ranks
from arena.results_files.result_cells import UnclearError, read_score
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.words import BLANKS, NO_RESULT, NOBODY, cached_key, says_draw


class NumberedPlayers:
    """The reader for that layout. Ranks or scores order the players. With only a winner, the others tie for second."""

    def __init__(self, file: RowFile, choices: Choices, players: Players, left_out: LeftOut) -> None:
        self._file, self._choices, self._players, self._left_out = file, choices, players, left_out
        self._ranks = Ranks(file, choices)
        roles = [role for role in file.columns if role.startswith("player ")]
        self._seats = [f"player {seat}" for seat in range(len(roles))]
        self._figure = next((word for word in ("rank", "score") if f"{word} 0" in file.columns), "")
        self._seat_of = {key: role for role in roles for key in (plain(file.name(role)), label_of(file.name(role)))}
        self._empty = {""} if choices.names_are_any else BLANKS | {*NOBODY}
        self._labels_used: dict[str, int] = {}  # The first line on which the winner is given by each label.
        self._has_named_winner = False

    def read(self, rows: Iterable[Cells]) -> Results:
        file = self._file
        games, deals, counts = RankedGames(file), Deals(file), array("d")
        for row in rows:
            if "rated" in file.columns and not file.truth(row, "rated"):
                self._left_out.add(NOT_RATED, file.line)
                continue
            names = self._names(row)
            game = games.new_game()
            for role, rank in self._ranked(row, names).items():
                if rank != ABSENT:
                    games.add(game, self._players.number(row, role), rank)
            if "count" in file.columns:
                counts.append(file.number(row, "count"))
            if "deal" in file.columns:
                deals.add(row, counts[-1] if counts else 1)
        self._check_labels()
        return games.results(len(self._players), deals.labels(len(games.sizes)), self._left_out, counts)

    def _names(self, row: Cells) -> dict[str, str]:
        """Return the name in each seat that is taken."""
        file = self._file
        cells = {role: cached_key(row[file.columns[role]]) for role in self._seats}
        if sum(map(bool, cells.values())) < 2:
            raise file.error("this game has fewer than two players. Add the others, or remove the row.")
        for role, cell in cells.items() if self._figure else ():
            figure = role.replace("player", self._figure)
            if not cell and cached_key(row[file.columns[figure]]) not in {*BLANKS, "0"}:
                raise file.bad_cell(row, figure, f"has no player. Fill in the {file.name(role)}, or clear the cell.")
        return {role: cell for role, cell in cells.items() if cell not in self._empty}

    def _ranked(self, row: Cells, names: dict[str, str]) -> dict[str, float]:
        """Return the rank of each seat that is taken."""
        file = self._file
        word = cached_key(row[file.columns["winner"]]) if "winner" in file.columns else ""
        winners = self._winners(row, names, word)
        if not self._figure:
            if winners or says_draw(word) or (word in BLANKS and self._choices.blank == "draw"):
                return {role: float(role not in winners) for role in names}
            if word in BLANKS and self._choices.blank != "skip" and len(names) > 1:
                raise blank_winner_error(file, file.line)
            return dict.fromkeys(names, UNFINISHED)
        ranks = self._by_figures(row, names)
        if not winners or min(ranks.values()) in (BLANK, UNFINISHED):
            return ranks
        best = min((rank for rank in ranks.values() if rank >= 0), default=0)
        if all(ranks[role] != best for role in winners):
            raise file.bad_cell(
                row,
                "winner",
                f"does not have the {'lowest rank' if self._figure == 'rank' else 'highest score'}. Correct the row. If"
                " the lowest score wins, call the columns of scores rank_1, rank_2 and so on.",
            )
        # The winner goes before others with the same rank or score.
        return {role: rank + (rank >= 0 and not (rank == best and role in winners)) for role, rank in ranks.items()}

    def _by_figures(self, row: Cells, names: dict[str, str]) -> dict[str, float]:
        columns = {role: role.replace("player", self._figure) for role in names}
        if self._figure == "rank":
            return {role: self._ranks.of(row, column) for role, column in columns.items()}
        words = {role: self._ranks.word(row[self._file.columns[column]]) for role, column in columns.items()}
        try:
            scores = {role: read_score(self._file, row, columns[role]) for role in names if words[role] is None}
        except UnclearError as error:
            raise self._file.bad_cell(row, *error.args) from None
        rank_of = {score: rank for rank, score in enumerate(sorted(scores.values(), reverse=True))}
        return {role: rank_of[scores[role]] if word is None else word for role, word in words.items()}

    def _winners(self, row: Cells, names: dict[str, str], word: str) -> list[str]:
        """Return the seats that the winner's cell stands for, by a player's name or by a column's name or number."""
        label = plain(word.removesuffix(".0")) if word[:1].isalnum() else ""
        by_label = self._seat_of.get(label)
        if by_name := [role for role, name in names.items() if name == word]:
            self._has_named_winner |= by_label is not None and by_label not in by_name
            return by_name
        if by_label is not None and by_label in names:
            self._labels_used.setdefault(label, self._file.line)
            return [by_label]
        if word in NO_RESULT or says_draw(word):
            return []
        raise self._file.bad_cell(
            row, "winner", f"is not a player of this game. Write a name, a column such as {self._example()}, or draw."
        )

    def _check_labels(self) -> None:
        """Refuse numbers of winners that could be read in two ways."""
        used, name = self._labels_used, self._file.name("winner") if self._labels_used else ""
        is_open = used and not self._figure and not self._choices.names("winner")
        confirm = f"give {option(f'winner={name}')}"
        if used and self._has_named_winner:
            problem = "may be a player's name or the number of a column"
        elif is_open and "0" in self._seat_of and "0" not in used and all(map(str.isdigit, used)):
            problem = f"is never 0, so it may count from 0 or from 1. If it counts from 0, {confirm}"
        elif is_open and len(self._seats) % 2 == 0 and any(used.keys() <= {*two} for two in ("01", "12", "ab")):
            problem = f"has only two values, so it may be a team. If it is always one player, {confirm}"
        else:
            return
        fix = f"The name of a column, such as {self._example()}, can be written in its place."
        raise self._file.error(f"the {name} {problem}. {fix}", min(used.values()))

    def _example(self) -> str:
        return self._file.name(self._seats[0])
