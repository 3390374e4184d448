"""What a bot's page shows beyond its row."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from arena.league.bots import Version
from arena.league.games import Outcome, outcomes
from arena.site.featured import FeaturedGame
from arena.site.ruleset_page import RulesetPage


class Rival(NamedTuple):
    bot: str
    meetings: int
    percent: int  # Of those in which the page's bot placed above it.


def rivals_of(ruleset_page: RulesetPage, name: str, most: int | None) -> tuple[list[Rival], int]:
    """Those that it met, in the order of the standings, and how many more there are. The nearest are kept."""
    rows, place, wins = ruleset_page.standings.rows, ruleset_page.places[name], ruleset_page.standings.head_to_head
    meetings = wins[place] + wins[:, place]
    met = np.flatnonzero(meetings)
    kept = np.sort(met[np.argsort(abs(met - place), kind="stable")[:most]])
    figures = zip(kept.tolist(), meetings[kept].tolist(), wins[place, kept].tolist(), strict=True)
    rivals = [Rival(rows[other].bot, round(times), round(100 * (won / times))) for other, times, won in figures]
    return rivals, len(met) - len(kept)


def games_to_watch(games: Iterable[FeaturedGame], version: Version) -> dict[Outcome, list[FeaturedGame]]:
    """Sort a version's games among these into its wins, its losses, and the rest."""
    found: dict[Outcome, list[FeaturedGame]] = {"wins": [], "losses": [], "games": []}
    for featured in games:
        if seats := [seat for seat, bot in enumerate(featured.game.bots) if bot.id == version.id]:
            own = outcomes(featured.game.ranks, seats, False)
            found[next(outcome for outcome in found if outcome in own)].append(featured)
    return {outcome: own for outcome, own in found.items() if own}
