"""What the site shows of a contest's final: its champion, and each finalist's place."""

from dataclasses import dataclass
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament, entries
from arena.pairing.knockout import BY_FAULTS, BY_LEAVING, BY_LUCK, BY_SEED, doubt_in
from arena.standings.bracket import deciding_table
from arena.standings.season import has_result
from arena.standings.table import BracketTable, Row, Standings, has_many_groups

_CAVEATS = {
    BY_LUCK: "The games were too close to show that the champion is the better bot.",
    BY_SEED: "The first two had equal points, so the better seed won.",
    BY_FAULTS: "The first two had equal points, so the one with fewer faults won.",
    BY_LEAVING: "The runner-up had at least as many points, but was out of the tournament.",
}


class Finalist(NamedTuple):
    row: Row
    version: Version

    @property
    def names(self) -> set[str]:
        """Return what a bracket may call the finalist."""
        return {self.row.bot, self.version.label}


@dataclass(frozen=True)
class Final:
    tournament: StoredTournament
    standings: Standings
    finalists: list[Finalist]  # In the order of the standings.
    has_result: bool

    @property
    def champions(self) -> list[Finalist]:
        """Return the bots in first place. There are none before the end, or if the bots never all met."""
        is_split = not self.standings.bracket and has_many_groups(self.standings.rows)
        return [one for one in self.finalists if one.row.rank == 1] if self.has_result and not is_split else []

    @property
    def deciding_table(self) -> BracketTable | None:
        return deciding_table(self.standings.bracket)

    @property
    def caveats(self) -> list[str]:
        """Return the sentences that say how the title was decided, if the games alone did not settle it."""
        first = self.champions[0]
        if not (table := self.deciding_table):
            return [_CAVEATS[BY_LUCK]] if first.row.level_with_next and not self.champions[1:] else []
        seated = [next((one for one in self.finalists if bot in one.names), None) for bot in table.bots]
        places = [place for place, one in enumerate(seated, 1) if one and one.row.rank]  # Not disqualified.
        caveats = [] if 1 in places else [f"{table.bots[0]} won the deciding table, but is disqualified."]
        if len(places) < 2:
            return caveats
        champion, runner_up = places[:2]  # A disqualified bot may lie between them.
        doubts = [doubt_in(table.remark, place) for place in range(champion, runner_up)]
        if all(doubts):
            caveats.append(_CAVEATS[doubts[0] if len(set(doubts)) == 1 else BY_LUCK])
        return caveats

    def entries_of(self, bot: str) -> list[Finalist]:
        return [one for one in self.finalists if one.version.name == bot]

    def last_table_of(self, finalist: Finalist) -> BracketTable | None:
        """Return the last table of a knockout at which the finalist sat."""
        return next((one for one in reversed(self.standings.bracket) if finalist.names.intersection(one.bots)), None)


def read_final(league: LeagueDatabase, tournament: StoredTournament, standings: Standings) -> Final:
    versions = [entry.version for entry in entries(league, tournament.id)]
    known = {(name, one.short): one for one in versions for name in (one.name, one.label)}
    finalists = [Finalist(row, known[row.bot, row.version or ""]) for row in standings.rows]
    return Final(tournament, standings, finalists, has_result(league, tournament))
