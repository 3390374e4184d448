"""Write the report at the end of a run: where the time went, and warnings about too few or unevenly spread games."""

from collections.abc import Collection, Sequence
from statistics import median

import numpy as np

from arena.games.outside.base import is_stepped
from arena.games.ruleset import Ruleset
from arena.hints import setting
from arena.league.database import LeagueDatabase
from arena.league.deals import unrated_games
from arena.league.tournaments import Entry, StoredTournament
from arena.standings.tally import tally
from arena.text import counted, listed
from arena.tournament.costs import Costs

_MIN_TIME_SHARE_TO_NAME_BOT = 0.05
_MAX_SLOW_BOTS_NAMED = 12
# Less waiting for a core than this is mostly caused by Arena itself, so it is reported as Arena's time.
_MIN_TIME_SHARE_TO_REPORT_CORE_WAIT = 0.1
_MAX_RATIO_OF_MOST_TO_FEWEST_GAMES = 1.25
_SAME_OWNER_EXPLANATION = " Two bots of one competitor never share a table, so they play fewer games."
_SEPARATED_BOTS_EXPLANATION = " Bots that you have separated never share a table, so they play fewer games."
_MIN_GAMES_FOR_RELIABLE_RATING = 100  # This many games give an interval of about 70 Elo either way.


def time_report(costs: Costs, names: Sequence[str], seconds: float, workers: int, ruleset: Ruleset) -> list[str]:
    """Return lines that say how a run's time was spent, with warnings about avoidable delays.

    `names` is indexed by bot number. The list is empty if no heat has ended.
    """
    if not costs.total_seconds:
        return []
    whole = max(seconds * workers, costs.total_seconds)
    thinking = sorted(costs.thinking_seconds.items(), key=lambda item: -item[1])
    costly = [
        (bot, spent) for bot, spent in thinking[:_MAX_SLOW_BOTS_NAMED] if spent >= _MIN_TIME_SHARE_TO_NAME_BOT * whole
    ]
    by_bot = ", ".join(f"{names[bot]} {spent / whole:.0%}" for bot, spent in costly)
    thought = sum(costs.thinking_seconds.values())
    waited = costs.core_wait if costs.core_wait >= _MIN_TIME_SHARE_TO_REPORT_CORE_WAIT * whole else 0.0
    overhead = "Arena itself" if is_stepped(ruleset.game) else "the referee and Arena"
    parts = [
        f"thinking {thought / whole:.0%}" + (f" ({by_bot})" if by_bot else ""),
        f"start-up {costs.start_seconds / whole:.0%} ({counted(costs.starts, 'start')})",
        f"{overhead} {max(costs.total_seconds - thought - costs.start_seconds - waited, 0) / whole:.0%}",
        *([f"waiting for a core {waited / whole:.0%}"] if waited else []),
        f"idle or interrupted {1 - costs.total_seconds / whole:.0%}",
    ]
    lines = [f"Where the time went: {', '.join(parts)}."]
    if costs.crowded and costs.start_seconds > whole / 4:
        lines.append(f"Warning: bots were restarted often, to save memory. Raise {setting('keep')}.")
    offered = costs.games_offered
    if (wanted := max((offered.get(bot, 0) for bot in costs.network_bots), default=0)) > 1 and (
        narrow := [names[bot] for bot in sorted(offered) if offered[bot] < min(wanted, costs.min_deals_per_heat)]
    ):
        lines.append(
            f"Warning: a bot that waits for the network was held up by {listed(narrow)}. A table plays only as many"
            f" games at once as all its bots accept. Make each bot call play(choose, games={wanted})."
        )
    return lines


def coverage_warnings(
    league: LeagueDatabase, tournament: StoredTournament, field: Sequence[Entry], costs: Costs, absent: Collection[str]
) -> list[str]:
    """Return warnings if a tournament's games are too few, unevenly spread among the bots, or not yet rated.

    Call this inside `league.reading()`.
    """
    rated = tally(league, [tournament])
    by_version = dict(zip(rated.versions, rated.games.astype(int).tolist(), strict=True))
    plan = tournament.pairing  # An uneven pairing aims to give equal numbers of games only to its challengers.
    even = [field[place] for place in plan.challengers] if plan.is_uneven else field
    playing = [
        one.version for one in even if not (one.withdrawn or one.version.is_barred or one.version.name in absent)
    ]
    games = {version.name: by_version[version.id] for version in playing}
    if rated.repeats.exhausted.any() or (rated.played and np.all(rated.repeats.evidence < 1)):
        games = {}  # More games would not help, and the standings say what would.
    remedy, warnings = _advice_for_more_games(tournament, field, costs), []
    if games and (most := max(games.values())) > _MAX_RATIO_OF_MOST_TO_FEWEST_GAMES * (least := min(games.values())):
        fewest = [name for name, count in games.items() if count == least]
        owners = [version.owner for version in playing if version.owner is not None]
        apart = _SAME_OWNER_EXPLANATION if len(set(owners)) < len(owners) else ""
        has = f"{listed(fewest)} {'has' if len(fewest) == 1 else 'have'} {counted(least, 'rated game')}"
        apart += _SEPARATED_BOTS_EXPLANATION * bool(plan.separated)
        warnings.append(f"the games are unevenly spread: {has}, and others have up to {most:,}.{apart} {remedy}")
    if games and (usual := round(median(games.values()))) < _MIN_GAMES_FOR_RELIABLE_RATING:
        warnings.append(
            f"a typical bot has only {counted(usual, 'rated game')} in this tournament, which is too few for a precise"
            f" rating. {remedy}"
        )
    if unrated := unrated_games(league, tournament.id):
        warnings.append(
            f"{unrated:,} of {counted(tournament.games, 'game')} {'is' if unrated == 1 else 'are'} not rated. A deal"
            f" is rated only when it and all earlier deals at its table are complete. {remedy}"
        )
    return [f"Warning: {warning}" for warning in warnings]


def _advice_for_more_games(tournament: StoredTournament, field: Sequence[Entry], costs: Costs) -> str:
    """Return a sentence that tells the user how to get more games."""
    if tournament.finished is None:
        return "Resume the tournament."
    if tournament.games_left == 0:
        run_again = "" if tournament.final else ", or run another tournament to add more games"
        return f"Raise {setting('deals')}{run_again}."
    slowest = max(costs.thinking_seconds, key=costs.thinking_seconds.__getitem__, default=None)
    longer = "Run for longer or on more cores"
    if slowest is not None and len(field) > 2 and costs.thinking_seconds[slowest] > costs.total_seconds / 2:
        name = field[slowest].version.name
        return f"{longer}, or lower {setting('move_time')}: {name} took most of the time."
    if costs.start_seconds > costs.total_seconds / 2:
        return f"{longer}: most of the time went to starting bots."
    return f"{longer}."
