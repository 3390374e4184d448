"""The pages and downloads that only the live site has."""

import re
from typing import cast, get_args

from arena.league.database import LeagueDatabase
from arena.league.games import Outcome, latest_games_of
from arena.league.practice import find_practice
from arena.programs.starters import LANGUAGES, starter_files
from arena.site.pages import GAMES_A_PAGE, ID, Site
from arena.site.practice_pack import practice_pack, python_starter, zipped
from arena.site.replay import game_page_values
from arena.site.rules_page import RULES_PAGES, contest_rules_page

_FINALIST_GAMES_PATH_PATTERN = re.compile(rf"tournaments/{ID}/version-{ID}(?:-{ID})?\.html")
_BOT_GAMES_PATH_PATTERN = re.compile(rf"rulesets/{ID}/bots/{ID}/({'|'.join(get_args(Outcome))})(?:-{ID})?\.html")


def is_unlimited_page_kind(path: str) -> bool:
    """Return whether a path is of a kind that can have any number of pages, such as replays or lists of games."""
    return bool(re.match(r"games/|practice/|tournaments/\d+/", path) or _BOT_GAMES_PATH_PATTERN.fullmatch(path))


def live_page(site: Site, league: LeagueDatabase, path: str) -> bytes | None:
    """Return the page or download at a path that only the live site has, or None if there is none."""
    if path == "me.py":
        return python_starter().encode()
    if (match := re.fullmatch(r"starters/([a-z]+)\.zip", path)) and match[1] in LANGUAGES:
        return zipped("me", starter_files(match[1]))
    if path == "practice.zip" and site.offers_pack and (brief := site.brief()):
        return zipped("practice", practice_pack(brief))
    if path in RULES_PAGES:
        return contest_rules_page(site, path, site.settings)
    if (match := re.fullmatch(rf"practice/{ID}\.html", path)) and (found := find_practice(league, int(match[1]))):
        return site.render(
            "game.html", path, origin="practice", practice=found, **game_page_values(found.game, found.rules)
        )
    if match := _FINALIST_GAMES_PATH_PATTERN.fullmatch(path):
        return _render_finalist_games_page(site, league, path, *(int(one or 0) for one in match.groups()))
    if match := _BOT_GAMES_PATH_PATTERN.fullmatch(path):
        ruleset, bot, outcome, before = match.groups()
        return _render_bot_games_page(
            site, league, path, int(ruleset), int(bot), cast(Outcome, outcome), int(before or 0)
        )
    return None


def _render_bot_games_page(
    site: Site, league: LeagueDatabase, path: str, ruleset: int, bot: int, outcome: Outcome, before: int
) -> bytes | None:
    """Render a page of a bot's games with one outcome. A nonzero `before` lists only the games with lower ids."""
    ruleset_page, name = site.ruleset_pages.get(ruleset), site.bot_names.get(bot, "")
    if not (ruleset_page and (version := ruleset_page.current.get(name))):
        return None
    played_in = [one.tournament for one in ruleset_page.appearances[name] if one.version.id == version.id]
    tournaments, sides = [one.id for one in played_in if not one.void], ruleset_page.ruleset.sides
    games = latest_games_of(league, version.id, tournaments, sides, outcome, before or 2**62, GAMES_A_PAGE + 1)
    shown = {"games": games[:GAMES_A_PAGE], "has_more": len(games) > GAMES_A_PAGE, "before": before}
    return site.render(
        "bot_games.html", path, ruleset_page=ruleset_page, name=name, version=version, outcome=outcome, **shown
    )


def _render_finalist_games_page(
    site: Site, league: LeagueDatabase, path: str, number: int, version: int, before: int
) -> bytes | None:
    """Render a page of a version's games in the final. A nonzero `before` lists only the games with lower ids."""
    final = site.finals.get(number)
    if not (final and (finalist := next((one for one in final.finalists if one.version.id == version), None))):
        return None
    sides = final.tournament.own_ruleset.sides
    games = latest_games_of(league, version, [number], sides, "games", before or 2**62, GAMES_A_PAGE + 1)
    return site.list_of_games(path, final.tournament, finalist.row.bot, f"version-{version}", games)
