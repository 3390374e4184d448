"""What the site shows of a contest's final: its champion, and each finalist's place."""

from dataclasses import dataclass
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament, entries
from arena.standings.season import has_result
from arena.standings.table import BracketTable, Row, Standings


class Finalist(NamedTuple):
    row: Row
    version: Version


@dataclass(frozen=True)
class Final:
    tournament: StoredTournament
    standings: Standings
    finalists: list[Finalist]  # In the order of the standings.
    has_result: bool

    @property
    def champions(self) -> list[Finalist]:
        """Return the bots in first place. There are none before the end, or if the bots never all met."""
        is_split = not self.standings.bracket and any(row.group == 2 for row in self.standings.rows)
        return [one for one in self.finalists if one.row.rank == 1] if self.has_result and not is_split else []

    @property
    def is_close(self) -> bool:
        """Return whether the games left it open which of the first two is the better."""
        if not self.standings.bracket:
            return self.finalists[0].row.level_with_next
        remark = self.standings.bracket[-1].remark
        return bool(remark) and (not remark.startswith("places") or " 1-2" in remark)

    def entries_of(self, bot: str) -> list[Finalist]:
        return [one for one in self.finalists if one.version.name == bot]

    def last_table_of(self, finalist: Finalist) -> BracketTable | None:
        """Return the last table of a knockout at which the finalist sat."""
        names = {finalist.row.bot, finalist.version.label}
        return next((one for one in reversed(self.standings.bracket) if names.intersection(one.bots)), None)


def read_final(league: LeagueDatabase, tournament: StoredTournament, standings: Standings) -> Final:
    versions = [entry.version for entry in entries(league, tournament.id)]
    known = {(name, one.short): one for one in versions for name in (one.name, one.label)}
    finalists = [Finalist(row, known[row.bot, row.version or ""]) for row in standings.rows]
    return Final(tournament, standings, finalists, has_result(league, tournament))
