"""The data that the site shows of a contest's final: its champion, and each finalist's place."""

from dataclasses import dataclass
from typing import NamedTuple

from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament, entries
from arena.pairing.knockout import BY_FAULTS, BY_LEAVING, BY_LUCK, BY_SEED, unsettled_reason_for_place
from arena.standings.bracket import deciding_table
from arena.standings.overall import has_result
from arena.standings.table import BracketTable, Row, Standings, has_many_groups

_CAVEAT_BY_TIE_BREAK = {
    BY_LUCK: "The games were too close to show that the champion is the better bot.",
    BY_SEED: "The first two had equal points, so the better seed won.",
    BY_FAULTS: "The first two had equal points, so the one with fewer faults won.",
    BY_LEAVING: "The runner-up had at least as many points, but was out of the tournament.",
}


class Finalist(NamedTuple):
    """A version that played in the final, with its row in the final's standings."""

    row: Row
    version: Version

    @property
    def names(self) -> set[str]:
        """The names under which the finalist may appear in a bracket: with or without its version."""
        return {self.row.bot, self.version.label}


@dataclass(frozen=True)
class Final:
    """A contest's final as the site shows it, with its standings and its finalists."""

    tournament: StoredTournament
    standings: Standings
    finalists: list[Finalist]  # The finalists are in the order of the standings.
    has_result: bool

    @property
    def champions(self) -> list[Finalist]:
        """The finalists in first place. There are none before the end, or if some groups of bots never met."""
        is_split = not self.standings.bracket and has_many_groups(self.standings.rows)
        return [one for one in self.finalists if one.row.rank == 1] if self.has_result and not is_split else []

    @property
    def deciding_table(self) -> BracketTable | None:
        """The last table of a knockout, which decides its winner, or None if there is no such table."""
        return deciding_table(self.standings.bracket)

    @property
    def caveats(self) -> list[str]:
        """Sentences that say how the title was decided, if the games alone did not settle it."""
        first = self.champions[0]
        if not (table := self.deciding_table):
            return [_CAVEAT_BY_TIE_BREAK[BY_LUCK]] if first.row.level_with_next and not self.champions[1:] else []
        seated = [next((one for one in self.finalists if bot in one.names), None) for bot in table.bots]
        # A disqualified bot has no rank, so its place is skipped.
        places = [place for place, one in enumerate(seated, 1) if one and one.row.rank]
        caveats = [] if 1 in places else [f"{table.bots[0]} won the deciding table, but is disqualified."]
        if len(places) < 2:
            return caveats
        champion, runner_up = places[:2]  # A disqualified bot may lie between them.
        tie_breaks = [unsettled_reason_for_place(table.remark, place) for place in range(champion, runner_up)]
        if all(tie_breaks):
            caveats.append(_CAVEAT_BY_TIE_BREAK[tie_breaks[0] if len(set(tie_breaks)) == 1 else BY_LUCK])
        return caveats

    def entries_of(self, bot: str) -> list[Finalist]:
        """Return the finalists that are versions of the named bot."""
        return [one for one in self.finalists if one.version.name == bot]

    def last_table_of(self, finalist: Finalist) -> BracketTable | None:
        """Return the last table of a knockout at which the finalist sat."""
        return next((one for one in reversed(self.standings.bracket) if finalist.names.intersection(one.bots)), None)


def read_final(league: LeagueDatabase, tournament: StoredTournament, standings: Standings) -> Final:
    """Build a `Final` by matching the rows of its standings with the versions that played."""
    versions = [entry.version for entry in entries(league, tournament.id)]
    known = {(name, one.short): one for one in versions for name in (one.name, one.label)}
    finalists = [Finalist(row, known[row.bot, row.version or ""]) for row in standings.rows]
    return Final(tournament, standings, finalists, has_result(league, tournament))
