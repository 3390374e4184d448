"""The games of a results file that cannot be rated."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from arena.results_files.row_file import quotable
from arena.text import counted

_GAMES_NAMED = 5
NO_RESULT, NOT_RATED = "without a result", "marked as not rated"


class LeftOut:
    """The games that are not rated, grouped by reason."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._rows: Counter[str] = Counter()
        self._named: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, line: int, *players: str, games: int = 1) -> None:
        """Record a row that is not rated. `reason` continues a phrase such as "3 games"."""
        self._counts[reason] += games
        self._rows[reason] += 1
        if len(named := self._named[reason]) < _GAMES_NAMED:
            names = " against ".join(quotable(name.strip()) or "?" for name in players)
            named.append(f"line {line}" + (f" ({names})" if players else ""))

    def sentences(self) -> Iterator[str]:
        for reason, count in self._counts.items():
            named = self._named[reason]
            more = f" and {self._rows[reason] - len(named):,} more" if self._rows[reason] > len(named) else ""
            yield f"Left out {counted(count, 'game')} {reason}: {', '.join(named)}{more}."
