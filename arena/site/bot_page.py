"""The data for two parts of a bot's page: its results against each opponent, and its games to watch."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from arena.league.bots import Version
from arena.league.games import Outcome, outcomes
from arena.site.featured import FeaturedGame
from arena.site.ruleset_page import RulesetPage


class Rival(NamedTuple):
    """An opponent on a bot's page, with how often the two met and how often the bot did better."""

    bot: str
    meetings: int
    percent: int  # The percentage of their meetings in which the page's bot placed higher.


def rivals_of(ruleset_page: RulesetPage, name: str, limit: int | None) -> tuple[list[Rival], int]:
    """Return a bot's opponents in the order of the standings, and the number that were left out.

    If there are more than `limit`, only those nearest to the bot in the standings are returned.
    """
    rows, place, wins = ruleset_page.standings.rows, ruleset_page.places[name], ruleset_page.standings.head_to_head
    meetings = wins[place] + wins[:, place]
    met = np.flatnonzero(meetings)
    kept = np.sort(met[np.argsort(abs(met - place), kind="stable")[:limit]])
    figures = zip(kept.tolist(), meetings[kept].tolist(), wins[place, kept].tolist(), strict=True)
    rivals = [Rival(rows[other].bot, round(times), round(100 * (won / times))) for other, times, won in figures]
    return rivals, len(met) - len(kept)


def games_to_watch(games: Iterable[FeaturedGame], version: Version) -> dict[Outcome, list[FeaturedGame]]:
    """Group the featured games that a version played into its wins, its losses and the rest."""
    found: dict[Outcome, list[FeaturedGame]] = {"wins": [], "losses": [], "games": []}
    for featured in games:
        if seats := [seat for seat, bot in enumerate(featured.game.bots) if bot.id == version.id]:
            own = outcomes(featured.game.ranks, seats, False)
            found[next(outcome for outcome in found if outcome in own)].append(featured)
    return {outcome: own for outcome, own in found.items() if own}
