"""The pages and downloads that only the live site has."""

import re
from typing import cast, get_args

from arena.league.database import LeagueDatabase
from arena.league.games import Outcome, latest_games_of
from arena.league.practice import find_practice
from arena.programs.starters import LANGUAGES, starter_files
from arena.site.pages import ID, Site
from arena.site.practice_pack import practice_pack, python_starter, zipped
from arena.site.rules_page import rules_page_of

_GAMES_A_PAGE = 24
_GAMES_OF_BOT = re.compile(rf"rulesets/{ID}/bots/{ID}/({'|'.join(get_args(Outcome))})(?:-{ID})?\.html")


def is_endless(path: str) -> bool:
    """Return whether a path is of a kind, such as a replay, of which there may be any number."""
    return path.startswith(("games/", "practice/")) or bool(_GAMES_OF_BOT.fullmatch(path))


def live_page(site: Site, league: LeagueDatabase, path: str) -> bytes | None:
    if path == "me.py":
        return python_starter().encode()
    if (match := re.fullmatch(r"starters/([a-z]+)\.zip", path)) and match[1] in LANGUAGES:
        return zipped("me", starter_files(match[1]))
    if path == "practice.zip" and site.offers_pack and (brief := site.brief()):
        return zipped("practice", practice_pack(brief))
    if path == "rules.html" and (brief := site.brief()):
        terms = {"ruleset": brief.ruleset, "limits": brief.settings.limits, "of_contest": True}
        return site.render(path, path, book=rules_page_of(brief.settings.rules), **terms)
    if (match := re.fullmatch(rf"practice/{ID}\.html", path)) and (found := find_practice(league, int(match[1]))):
        return site.game_page(path, found.game, found.rules, None, practice=found)
    if match := _GAMES_OF_BOT.fullmatch(path):
        ruleset, bot, outcome, before = match.groups()
        return _games_of_bot(site, league, path, int(ruleset), int(bot), cast(Outcome, outcome), int(before or 0))
    return None


def _games_of_bot(
    site: Site, league: LeagueDatabase, path: str, ruleset: int, bot: int, outcome: Outcome, before: int
) -> bytes | None:
    ruleset_page, name = site.ruleset_pages.get(ruleset), site.bot_names.get(bot, "")
    if not (ruleset_page and (version := ruleset_page.current.get(name))):
        return None
    played_in = [one.tournament for one in ruleset_page.appearances[name] if one.version.id == version.id]
    tournaments, sides = [one.id for one in played_in if not one.void], ruleset_page.ruleset.sides
    games = latest_games_of(league, version.id, tournaments, sides, outcome, before or 2**62, _GAMES_A_PAGE + 1)
    shown = {"games": games[:_GAMES_A_PAGE], "has_more": len(games) > _GAMES_A_PAGE, "before": before}
    return site.render("bot_games.html", path, ruleset_page, name=name, version=version, outcome=outcome, **shown)
