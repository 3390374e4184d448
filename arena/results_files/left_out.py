"""A record of the games in a results file that cannot be rated, for the warnings that list them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from arena.results_files.row_file import quotable
from arena.text import counted

_MAX_EXAMPLE_LINES_PER_REASON = 5
WITHOUT_RESULT, NOT_RATED = "without a result", "marked as not rated"


class LeftOut:
    """A record of the games in a results file that are left out of the ratings, grouped by reason."""

    def __init__(self) -> None:
        self._games_by_reason: Counter[str] = Counter()
        self._rows_by_reason: Counter[str] = Counter()
        self._examples_by_reason: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, line: int, *players: str, games: int = 1) -> None:
        """Record a row that is not rated. `reason` completes a sentence such as "Left out 3 games ..."."""
        self._games_by_reason[reason] += games
        self._rows_by_reason[reason] += 1
        if len(examples := self._examples_by_reason[reason]) < _MAX_EXAMPLE_LINES_PER_REASON:
            names = " against ".join(quotable(name.strip()) or "?" for name in players)
            examples.append(f"line {line}" + (f" ({names})" if players else ""))

    def sentences(self) -> Iterator[str]:
        """Yield one sentence for each reason, with the number of games left out and the lines of the first few."""
        for reason, count in self._games_by_reason.items():
            examples = self._examples_by_reason[reason]
            more = (
                f" and {self._rows_by_reason[reason] - len(examples):,} more"
                if self._rows_by_reason[reason] > len(examples)
                else ""
            )
            yield f"Left out {counted(count, 'game')} {reason}: {', '.join(examples)}{more}."
