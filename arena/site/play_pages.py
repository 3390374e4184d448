"""The page on which a person plays against bots, and the replay of such a game."""

import re
from collections.abc import Mapping

from arena.games.registry import DEFAULT_GAME
from arena.games.replay_scene import scenes_for
from arena.games.ruleset import RulesetSpec
from arena.league.games import StoredGame
from arena.league.rulesets import StoredRuleset
from arena.site.rendering import BareSite
from arena.site.replay import game_page_values
from arena.workbench.table_offer import TableOffer

REPLAY_PATH = re.compile(r"play/([0-9a-f]{32})\.html")
_HOUSE_BOT_DESCRIPTIONS = {
    "random": "plays at random",
    "greedy": "grabs the most money",
    "tactician": "saves its wilds",
    "search": "looks ahead",
}


def play_page(site: BareSite, offer: TableOffer | str, ranks: Mapping[str, int] = {}) -> bytes:
    """Render the page on which a person plays against bots.

    If `offer` is a string, the page shows it as the reason why nobody can play. `ranks` are the bots' ranks in the
    standings.
    """
    if isinstance(offer, str):
        return site.render("play.html", "play.html", offer=None, closed=offer)
    contest, ruleset = offer.contest, offer.contest.ruleset
    notes = _HOUSE_BOT_DESCRIPTIONS | ({} if ruleset.game.name == DEFAULT_GAME else {"search": "looks ahead if it can"})
    notes = {name: f"rank {rank}" for name, rank in ranks.items()} | notes
    return site.render(
        "play.html",
        "play.html",
        offer=offer,
        notes=notes,
        ruleset=StoredRuleset.unstored(ruleset, contest.settings.openings, contest.settings.limits),
        kinds=[scene.kind for scene in scenes_for(ruleset.game, for_a_seat=True)],
    )


def human_replay_page(site: BareSite, path: str, game: StoredGame, rules: RulesetSpec) -> bytes:
    """Render the replay of a game that a person played in the browser."""
    rules = rules._replace(sides=rules.load().sides)
    return site.render("game.html", path, origin="play", **game_page_values(game, rules))
