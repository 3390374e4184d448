"""The audit of fair play: pairs of bots whose results depend on each other, and competitors with the same files.

`Audit` and `Finding` are public classes. Their contents are for the organiser alone, so no page of the site has them.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from arena.errors import BadInputError
from arena.hints import argument, hint
from arena.league.bots import Version, all_versions, groups_with_same_files
from arena.league.competitors import all_competitors
from arena.league.contest import contest_tournaments
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, games_of_deals
from arena.league.rulings import Pair, add_dismissal, dismissals, find_pair, pair_of, separated_bots
from arena.league.tournaments import StoredTournament, fields_of, find_tournament
from arena.ratings import Results, fit
from arena.ratings.dependence import Dependence, Evidence, find_dependences
from arena.ratings.matrices import Flags
from arena.standings.overall import pooled_tournaments
from arena.standings.shown_versions import shown_versions
from arena.standings.tally import Tally, tally
from arena.text import listed, name_key

Kind = Literal["collusion", "identical"]
_MAX_EXAMPLE_GAMES, _MAX_DEALS_SEARCHED_FOR_EXAMPLES = 3, 40
_FIT_TOLERANCE_ELO = 0.01  # The precision to which ratings are fitted.


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A pair of bots that the audit suspects of collusion or of having identical files, with the evidence."""

    kind: Kind
    bots: list[str]  # The first is the bot that gains, or the one that had the files first.
    versions: list[str]
    competitors: list[str | None]
    summary: str
    gain: float | None = None  # The Elo that the first bot would lose against the rest if the two were separated.
    games: list[int] = field(default_factory=list)  # The ids of a few games that show the behaviour.


@dataclass(frozen=True)
class Audit:
    """The result of an audit of fair play: its open findings, and the organiser's earlier rulings."""

    findings: list[Finding]  # The findings that have no ruling yet.
    dismissed: list[Finding]
    separated: list[list[str]]
    games: int  # The number of rated games that were examined.


class OpenFindingsError(BadInputError):
    """The error that stops a final from starting while the audit has open findings about its bots.

    `cause` holds only the reason. The full message also says what to do.
    """

    def __init__(self, findings: Sequence[Finding]) -> None:
        pairs = listed([f"{' and '.join(one.bots)} ({one.kind})" for one in findings], "; ")
        self.cause = f"the final cannot start while findings about its bots are open: {pairs}."
        first, second = map(argument, findings[0].bots)
        read = hint("`arena league audit`", "`audit()`")
        rule = hint(f"arena league separate {first} {second}", f"separate({first}, {second})")
        if findings[0].kind == "identical":  # Separating the bots would leave the copy in the contest.
            rule = hint(f"arena league disqualify {second}", f"disqualify({second})")
        super().__init__(
            f"{self.cause} Read them with {read}. Then separate the bots, disqualify one, or dismiss the finding. For"
            f" example: {rule}"
        )


class _FindingWithVersions(NamedTuple):
    """The internal form of a finding, which holds the two bots' stored versions instead of their names."""

    kind: Kind
    first: Version
    second: Version
    summary: str
    gain: float | None = None
    games: Sequence[int] = ()

    @property
    def key(self) -> tuple[str, Pair]:
        """The key under which a dismissal is stored. It names versions, so a new version reopens the finding."""
        return self.kind, pair_of(self.first.id, self.second.id)


def audit(league: LeagueDatabase, tournament: int | None = None, freeze: float = inf) -> Audit:
    """Look for collusion in the contest's games or in one tournament, and for competitors with identical files.

    Example games are taken from before the time `freeze` if possible.
    """
    with league.reading():
        found, games = _find_all_findings(league, tournament, freeze)
        closed, owners = dismissals(league), {one.id: one.name for one in all_competitors(league)}
        names = {one.bot_id: one.name for one in all_versions(league).values()}
        separated = [[names.get(bot, "") for bot in pair] for pair in sorted(separated_bots(league))]

    def to_public_finding(one: _FindingWithVersions) -> Finding:
        both = one.first, one.second
        return Finding(
            kind=one.kind,
            bots=[version.name for version in both],
            versions=[version.short for version in both],
            competitors=[owners.get(version.owner or 0) for version in both],
            summary=one.summary,
            gain=one.gain,
            games=[*one.games],
        )

    opened, dismissed = (
        [to_public_finding(one) for one in found if (one.key in closed) is wanted] for wanted in (False, True)
    )
    return Audit(opened, dismissed, separated, games)


def dismiss(league: LeagueDatabase, one: str, other: str) -> bool:
    """Close the open findings about two bots. Return False if there were none."""
    with league.reading():
        bots, closed = find_pair(league, one, other), dismissals(league)
        found = [
            each for each in _find_all_findings(league)[0] if pair_of(each.first.bot_id, each.second.bot_id) == bots
        ]
    for key in (keys := {each.key for each in found} - closed):
        add_dismissal(league, *key)
    return bool(keys)


def check_findings_are_ruled_on(league: LeagueDatabase, finalists: Collection[str]) -> None:
    """Raise `OpenFindingsError` if the audit has an open finding about any of the finalists."""
    keys = set(map(name_key, finalists))
    if found := [one for one in audit(league).findings if not keys.isdisjoint(map(name_key, one.bots))]:
        raise OpenFindingsError(found)


def _find_all_findings(
    league: LeagueDatabase, tournament: int | None = None, freeze: float = inf
) -> tuple[list[_FindingWithVersions], int]:
    """Return the findings, open or dismissed, and the number of games that were examined."""
    chosen = (
        pooled_tournaments(contest_tournaments(league)) if tournament is None else [find_tournament(league, tournament)]
    )
    games = tally(league, chosen) if chosen else None
    found = [*_find_collusions(league, chosen, games, freeze)] if games and games.played else []
    return [*found, *_find_identical_files(league)], games.played if games else 0


def _find_identical_files(league: LeagueDatabase) -> Iterator[_FindingWithVersions]:
    """Yield a finding for each bot that has the same files as another competitor's, unless the two are separated."""
    separated = separated_bots(league)
    for first, *copies in groups_with_same_files(league):
        for copy in copies:
            if copy.owner != first.owner and pair_of(first.bot_id, copy.bot_id) not in separated:
                summary = f"{copy.name} has the same files as {first.name}, which had them first."
                yield _FindingWithVersions("identical", first, copy, summary)


def _find_collusions(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], games: Tally, freeze: float
) -> Iterator[_FindingWithVersions]:
    """Yield a finding for each pair of bots in which one's results depend on whether the other is at its table."""
    fields = fields_of(league, [one.id for one in tournaments])
    current = [*shown_versions(fields).values()]
    numbers = {version.name: number for number, version in enumerate(current)}
    versions = {entry.version.id: entry.version for entries in fields for entry in entries}
    bot_of = np.array([numbers[versions[version].name] for version in games.versions])
    is_current, deals, fresh = np.isin(games.versions, [one.id for one in current]), games.deals, games.repeats.is_new
    evidence = Evidence.of(deals.circles[fresh], deals.ranks[fresh], deals.faults[fresh], bot_of)
    is_public = np.array([one.started <= freeze for one in tournaments])[deals.tournaments]
    for found in find_dependences(evidence):
        gainer_bot, examined = bot_of[found.gainer], versions[games.versions[found.gainer]]
        gainer, partner = current[gainer_bot], current[found.partner]
        has_partner = (bot_of[deals.circles] == found.partner).any(axis=1)
        others = is_current & (bot_of != gainer_bot) & (bot_of != found.partner)
        gain = _elo_gained_from_shared_deals(
            games, found.gainer, others, has_partner & (bot_of[deals.circles] == gainer_bot).any(axis=1)
        )
        shared = np.flatnonzero(has_partner & (deals.circles == found.gainer).any(axis=1))
        labels = deals.labels[shared[np.argsort(is_public[shared], kind="stable")][-_MAX_DEALS_SEARCHED_FOR_EXAMPLES:]]
        examples = _choose_example_games([*games_of_deals(league, labels.tolist())], examined, partner)
        summary = _describe_collusion(found, gainer.name, partner.name, gain)
        if examined.id != gainer.id:
            summary += f" These figures are of its earlier version {examined.short}."
        yield _FindingWithVersions("collusion", gainer, partner, summary, gain, examples)


def _elo_gained_from_shared_deals(games: Tally, player: int, others: Flags, shared: Flags) -> float | None:
    """Return the Elo that `player` would lose relative to the `others` if the `shared` deals did not count."""
    whole, kept = games.results, ~shared.repeat(len(games.sides))
    weights = None if whole.weights is None else whole.weights[kept]
    rest = Results(whole.count, whole.players[kept], whole.ranks[kept], whole.deals[kept], weights)
    start = np.zeros(whole.count)
    lost = fit(whole.groups, start, _FIT_TOLERANCE_ELO) - fit(rest.groups, start, _FIT_TOLERANCE_ELO)
    others = others & (rest.group == rest.group[player]) & np.isfinite(lost)
    return round(float(lost[player] - lost[others].mean()), 1) if others.any() else None


def _describe_collusion(found: Dependence, gainer: str, partner: str, gain: float | None) -> str:
    """Describe the evidence of collusion between two bots in one or two sentences."""
    gains = f"{gainer} does {found.gain:.0f} Elo better against the other bots when {partner} is at its table"
    loses = f"{partner} does {found.loss:.0f} Elo worse against the other bots when {gainer} is at its table"
    evidence = {
        "faults": f"{partner} has {100 * found.loss:.0f} more faults in 100 games when {gainer} is at its table",
        "transfer": f"{gains}, and {partner} then does {found.loss:.0f} Elo worse",
        "gain": gains,
        "loss": loses,
    }[found.pattern]
    if gain is None:
        return f"{evidence}."
    direction = "lower" if gain >= 0 else "higher"
    return f"{evidence}. Without their shared games, {gainer} would stand {abs(gain):.0f} Elo {direction}."


def _choose_example_games(games: list[StoredGame], gainer: Version, partner: Version) -> list[int]:
    """Return the ids of a few games in which the partner had a fault, or else ended furthest behind the gainer."""

    def strength_of_evidence(game: StoredGame) -> tuple[float, ...]:
        first, second = ([bot.bot_id for bot in game.bots].index(one.bot_id) for one in (gainer, partner))
        has_fault = any(game.bots[fault.seat].bot_id == partner.bot_id for fault in game.faults)
        return has_fault, game.ranks[second] - game.ranks[first], game.scores[first] - game.scores[second]

    both = [game for game in games if gainer in game.bots and any(one.bot_id == partner.bot_id for one in game.bots)]
    return [game.id for game in sorted(both, key=strength_of_evidence, reverse=True)[:_MAX_EXAMPLE_GAMES]]
