"""What a run says at its end: where the time went, and what its games do not cover."""

from collections.abc import Collection, Sequence
from statistics import median

import numpy as np

from arena.hints import setting
from arena.league.database import LeagueDatabase
from arena.league.deals import unrated_games
from arena.league.tournaments import Entry, StoredTournament
from arena.standings.tally import tally
from arena.text import counted, listed
from arena.tournament.costs import Costs

_COSTLY_SHARE, _COSTLY_BOTS = 0.05, 12  # Of the time, to be named; and how many are.
_BUSY_SHARE = 0.1  # Of the time. Less waiting than this is mostly caused by Arena itself, so it counts as the arena.
_UNEVEN = 1.25  # The most games, to the fewest.
_KEPT_APART = " Two bots of one competitor never share a table, so they play less."
_SEPARATED = " Bots that you have separated never share a table, so they play less."
_FEW_GAMES = 100  # They give an interval of about 70 Elo either way.


def time_report(costs: Costs, names: Sequence[str], seconds: float, workers: int) -> list[str]:
    """`names` are by the bots' numbers. Nothing is known until a heat has ended."""
    if not costs.total_seconds:
        return []
    whole = max(seconds * workers, costs.total_seconds)
    thinking = sorted(costs.thinking_seconds.items(), key=lambda item: -item[1])
    costly = [(bot, spent) for bot, spent in thinking[:_COSTLY_BOTS] if spent >= _COSTLY_SHARE * whole]
    by_bot = ", ".join(f"{names[bot]} {spent / whole:.0%}" for bot, spent in costly)
    thought = sum(costs.thinking_seconds.values())
    waited = costs.core_wait if costs.core_wait >= _BUSY_SHARE * whole else 0.0
    parts = [
        f"thinking {thought / whole:.0%}" + (f" ({by_bot})" if by_bot else ""),
        f"start-up {costs.start_seconds / whole:.0%} ({counted(costs.starts, 'start')})",
        f"the arena {max(costs.total_seconds - thought - costs.start_seconds - waited, 0) / whole:.0%}",
        *([f"waiting for a core {waited / whole:.0%}"] if waited else []),
        f"idle or cut off {1 - costs.total_seconds / whole:.0%}",
    ]
    lines = [f"Where the time went: {', '.join(parts)}."]
    if costs.crowded and costs.start_seconds > whole / 4:
        lines.append(f"Warning: bots were started again and again, for want of room. Raise {setting('keep')}.")
    offered = costs.games_offered
    if (wanted := max((offered.get(bot, 0) for bot in costs.waiting), default=0)) > 1 and (
        narrow := [names[bot] for bot in sorted(offered) if offered[bot] < min(wanted, costs.least_deals)]
    ):
        lines.append(
            f"Warning: a table plays only as many games at once as each of its bots offers, so a bot that waits for the"
            f" network was held up by {listed(narrow)}. Have each call play(choose, games={wanted})."
        )
    return lines


def coverage_warnings(
    league: LeagueDatabase, tournament: StoredTournament, field: Sequence[Entry], costs: Costs, absent: Collection[str]
) -> list[str]:
    """Call it while `league.reading()`."""
    rated = tally(league, [tournament])
    by_version = dict(zip(rated.versions, rated.games.astype(int).tolist(), strict=True))
    plan = tournament.pairing  # An uneven pairing means to give equal games only to its challengers.
    even = [field[place] for place in plan.challengers] if plan.is_uneven else field
    playing = [
        one.version for one in even if not (one.withdrawn or one.version.is_barred or one.version.name in absent)
    ]
    games = {version.name: by_version[version.id] for version in playing}
    if rated.repeats.exhausted.any() or (rated.played and np.all(rated.repeats.evidence < 1)):
        games = {}  # More games would not help, and the standings say what would.
    remedy, warnings = _remedy(tournament, field, costs), []
    if games and (most := max(games.values())) > _UNEVEN * (least := min(games.values())):
        fewest = [name for name, count in games.items() if count == least]
        owners = [version.owner for version in playing if version.owner is not None]
        apart = _KEPT_APART if len(set(owners)) < len(owners) else ""
        has = f"{listed(fewest)} {'has' if len(fewest) == 1 else 'have'} {counted(least, 'rated game')}"
        apart += _SEPARATED * bool(plan.separated)
        warnings.append(f"the games are uneven: {has}, and others up to {most:,}.{apart} {remedy}")
    if games and (usual := round(median(games.values()))) < _FEW_GAMES:
        warnings.append(f"the games are few: a typical bot has {usual} rated in this tournament. {remedy}")
    if unrated := unrated_games(league, tournament.id):
        warnings.append(
            f"{unrated:,} of {counted(tournament.games, 'game')} {'is' if unrated == 1 else 'are'} not rated: a deal"
            f" counts only once it and all before it at its table are complete. {remedy}"
        )
    return [f"Warning: {warning}" for warning in warnings]


def _remedy(tournament: StoredTournament, field: Sequence[Entry], costs: Costs) -> str:
    if tournament.finished is None:
        return "Resume the tournament."
    if tournament.games_left == 0:
        return f"Raise {setting('deals')}{', or run again: tournaments are rated together' * (not tournament.final)}."
    slowest = max(costs.thinking_seconds, key=costs.thinking_seconds.__getitem__, default=None)
    longer = "Run for longer or on more cores"
    if slowest is not None and len(field) > 2 and costs.thinking_seconds[slowest] > costs.total_seconds / 2:
        name = field[slowest].version.name
        return f"{longer}, or lower {setting('move_time')}: {name} took most of the time."
    if costs.start_seconds > costs.total_seconds / 2:
        return f"{longer}: most of the time went to starting bots."
    return f"{longer}."
