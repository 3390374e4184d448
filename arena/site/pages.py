"""The site's paths, and the page at each of them. Paths are made of ids, never of names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from arena.config.settings import Settings
from arena.games.registry import is_game_file
from arena.games.ruleset import RulesetSpec
from arena.hints import for_the_site
from arena.league.bots import versions_by_bot, versions_by_id
from arena.league.contest import contest_tournaments
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame, has_game, watchable_games
from arena.league.rulesets import StoredRuleset, all_rulesets
from arena.league.rulings import separated_bots
from arena.league.tournaments import (
    StoredTournament,
    all_tournaments,
    fault_counts,
    find_tournament,
    latest_tournament,
    played_version_ids,
    running_tournament,
)
from arena.reports.standings import format_standings
from arena.site.bot_page import games_to_watch, rivals_of
from arena.site.bracket import TableKey, games_by_table
from arena.site.own_replays import FILE, VIEWER, choose_published_replays, own_replay_content, own_replay_path
from arena.site.practice_pack import Brief, brief_of
from arena.site.rendering import BareSite
from arena.site.replay import game_page_values
from arena.site.restart import find_restart
from arena.site.rules_page import RULES_PAGES, rulebook_for
from arena.site.ruleset_page import RulesetPage, read_ruleset_page
from arena.site.wording import Isolator
from arena.standings.options import TableOptions
from arena.standings.overall import tournament_standings
from arena.standings.shown_versions import with_newer_versions, with_retirements
from arena.standings.table import Standings
from arena.workbench.own_replay import OwnReplay, find_own_replay
from arena.workbench.table_offer import why_closed_to_visitors

GAMES_A_PAGE = 24
_MAX_CONTEST_REPLAYS = 200  # This limit is for the ruleset on the front page.
_MAX_OTHER_RULESET_REPLAYS = 100  # This limit is for all the other rulesets together.
# These limit the rows, and the pairs of rows, in the standings of all the single tournaments of a published site.
_MAX_TOURNAMENT_STANDINGS_ROWS, _MAX_TOURNAMENT_STANDINGS_PAIRS = 12_000, 1_500_000
_MAX_BOTS_IN_HEAD_TO_HEAD_DOWNLOAD = 200  # A larger head-to-head table would be most of the site.
_MAX_RIVAL_ROWS_PER_RULESET = 90_000  # This limit is for all the bots' pages of a published ruleset together.
_MIN_RIVAL_ROWS_PER_BOT = 16
_FORMAT_BY_DOWNLOAD_NAME = {"standings.csv": "csv", "standings.json": "json", "standings.md": "github"}
_DETAILS_HINT_IN_DOWNLOADS = "For details about this table, see the standings page of the site."
_RULESET_PAGE_NAMES = ("index.html", "tournaments.html", "games.html", "bots.html", *RULES_PAGES)
ID = "([1-9][0-9]{0,17})"


class Site(BareSite):
    """A snapshot of a league that can render each page of its site.

    It keeps no database connection, so any thread may ask it for a page.
    """

    has_league = True

    @for_the_site()
    def __init__(
        self,
        league: LeagueDatabase,
        settings: Settings,
        live: bool = False,
        earlier: "Site | None" = None,
        hurried: bool = False,
    ) -> None:
        """Read the league, reusing whatever has not changed since the `earlier` snapshot.

        If `hurried` is true, standings are reused even if a running tournament has new games.
        """
        super().__init__(settings, live)
        self.offers_pack = not is_game_file(settings.game) if settings.share_game is None else settings.share_game
        with league.reading():
            self.tournaments = {one.id: one for one in all_tournaments(league)}
            latest, running = latest_tournament(league), running_tournament(league)
            self.running = running.id if running else None
            self.versions = versions_by_bot(league)
            versions = {one.id: one for own in self.versions.values() for one in own}
            self.bot_ids = {name: own[0].bot_id for name, own in self.versions.items()}
            self._retired_bots = {name for name, own in self.versions.items() if own[0].retired}
            # No figure depends on whether a bot is retired, or has entered a later version.
            self._played_versions = {
                versions[one]._replace(entered=False, retired=False) for one in played_version_ids(league)
            }
            # Nothing is reused after a change such as new settings, a rename, or a join of two standings tables.
            joins = {one.id: one.joined_to for one in all_rulesets(league).values() if one.joined_to}
            self._cache_key = settings, joins, separated_bots(league)
            if earlier and not (
                earlier._played_versions <= self._played_versions and earlier._cache_key == self._cache_key
            ):
                earlier = None
            featured = next((one.ruleset.id for one in contest_tournaments(league)), 0)
            self.ruleset_pages = self._read_ruleset_pages(league, featured, earlier, hurried)
            if page := self.ruleset_pages.get(featured):
                self.ruleset_pages[featured] = replace(
                    page, standings=with_newer_versions(page.standings, self.versions)
                )
            self.restart = find_restart(league, [*self.tournaments.values()])
            games = (one.game for page in self.ruleset_pages.values() for one in page.featured_games if not live)
            self._published_own_replays = choose_published_replays(
                league, ((one, self.tournaments[one.tournament].rules) for one in games)
            )
        self.featured = self.ruleset_pages.get(featured)
        self.finals = {one.final.tournament.id: one.final for one in self.ruleset_pages.values() if one.final}
        self.updated = latest.seen if latest else None
        self._isolate_names = Isolator(self.bot_ids)
        self.bot_names = {number: name for name, number in self.bot_ids.items()}
        self._tournament_standings_cache: dict[int, tuple[StoredTournament, Standings]] = {
            number: (tournament, with_retirements(standings, self._retired_bots))
            for number, (tournament, standings) in (
                dict(earlier._tournament_standings_cache) if earlier else {}
            ).items()
            if tournament == self.tournaments.get(number)
        }
        self._tournaments_without_standings = set() if self.live else self._find_tournaments_too_old_to_rate()

    def _read_ruleset_pages(
        self, league: LeagueDatabase, featured: int, earlier: "Site | None", hurried: bool
    ) -> dict[int, RulesetPage]:
        """Return the page data of each ruleset by id, the contest's first. Unchanged data is reused from `earlier`."""
        grouped: dict[int, list[StoredTournament]] = {featured: []} if featured else {}
        for tournament in reversed(self.tournaments.values()):
            grouped.setdefault(tournament.ruleset.id, []).insert(0, tournament)
        ruleset_pages: dict[int, RulesetPage] = {}
        for place, (ruleset, tournaments) in enumerate(grouped.items()):
            old = earlier.ruleset_pages.get(ruleset) if earlier else None
            games = (
                max(_MAX_OTHER_RULESET_REPLAYS // (len(grouped) - 1), place <= _MAX_OTHER_RULESET_REPLAYS)
                if place
                else _MAX_CONTEST_REPLAYS
            )
            unchanged = (
                old
                and earlier
                and earlier._ruleset_cache_key(old.ruleset, hurried) == self._ruleset_cache_key(old.ruleset, hurried)
            )
            if old and unchanged:
                ruleset_pages[ruleset] = replace(old, standings=with_retirements(old.standings, self._retired_bots))
            else:
                ruleset_pages[ruleset] = read_ruleset_page(league, tournaments, TableOptions.of(self.settings), games)
        return ruleset_pages

    def _ruleset_cache_key(self, ruleset: StoredRuleset, hurried: bool) -> list[object]:
        """Return a value that changes whenever a ruleset's page must be computed again."""
        shown = [one for one in self.tournaments.values() if one.final or one.ruleset.id == ruleset.id]
        return [(one.id, one.finished, one.void) if hurried else one for one in shown]

    def _find_tournaments_too_old_to_rate(self) -> set[int]:
        """Return the ids of the old tournaments that get no standings of their own, to keep a published site small."""
        sizes = dict.fromkeys(self.tournaments, 0)
        for ruleset_page in self.ruleset_pages.values():
            for appearances in ruleset_page.appearances.values():
                for one in appearances:
                    sizes[one.tournament.id] += 1
        rows = pairs = 0
        old = set()
        for number, bots in reversed(sizes.items()):
            if rows > _MAX_TOURNAMENT_STANDINGS_ROWS or pairs > _MAX_TOURNAMENT_STANDINGS_PAIRS:
                old.add(number)
            rows, pairs = rows + max(bots, 20), pairs + bots**2
        return old

    def paths(self) -> Iterator[str]:
        """Yield the paths of a published site. A live site also has every other game."""
        yield from self.assets
        for ruleset, ruleset_page in self.ruleset_pages.items():
            yield from (f"games/{featured.game.id}.html" for featured in ruleset_page.featured_games)
            yield from (f"rulesets/{ruleset}/{name}" for name in (*_FORMAT_BY_DOWNLOAD_NAME, *_RULESET_PAGE_NAMES))
            yield from (self.bot_path(name, ruleset_page) for name in ruleset_page.bots)
            if (number := ruleset_page.knockout) and number not in self._tournaments_without_standings:
                yield from (_knockout_table_path(number, key) for key in ruleset_page.table_games)
        yield from (own_replay_path(*one) for one in self._published_own_replays.items())
        yield from (f"tournaments/{number}.html" for number in self.tournaments)
        yield from (f"bots/{number}.html" for number in ("index", *self.bot_names))
        yield from _FORMAT_BY_DOWNLOAD_NAME if self.featured else ()
        yield "index.html"

    @for_the_site()
    def page(self, league: LeagueDatabase, path: str) -> bytes | None:
        """Return the content at a path of the site, or None if there is no such path."""
        if path in self.assets:
            return self.assets[path]
        if path == "index.html" or path in _FORMAT_BY_DOWNLOAD_NAME:
            if self.featured:
                return self._render_ruleset_page(path, self.featured, path)
            return self.render("empty.html", path) if path == "index.html" else None
        if path == "bots/index.html":
            return self.render("bots.html", path)
        if match := re.fullmatch(f"rulesets/{ID}/([a-z.-]+)", path):
            ruleset_page = self.ruleset_pages.get(int(match[1]))
            return self._render_ruleset_page(path, ruleset_page, match[2]) if ruleset_page else None
        if match := re.fullmatch(rf"(?:rulesets/{ID}/)?bots/{ID}\.html", path):
            return self._render_bot_page(path, int(match[2]), int(match[1] or 0))
        if match := re.fullmatch(rf"(tournaments|games)/{ID}\.html", path):
            make = self._render_tournament_page if match[1] == "tournaments" else self._render_game_page
            return make(league, path, int(match[2]))
        if match := re.fullmatch(rf"tournaments/{ID}/table-{ID}-{ID}(?:-{ID})?\.html", path):
            number, in_round, table, before = (int(one or 0) for one in match.groups())
            return self._render_knockout_table_games(league, path, number, (in_round, table), before)
        if match := re.fullmatch(f"games/{ID}-(?:{VIEWER}|{FILE})", path):
            return self._read_own_replay_file(league, path, int(match[1]))
        return None

    def render(self, template: str, path: str, /, **values: Any) -> bytes:
        """Render a template as the page at `path`. Its ruleset is the contest's, unless `values` give another."""
        return super().render(template, path, **values | {"ruleset_page": values.get("ruleset_page") or self.featured})

    @cached_property
    def offers_play(self) -> bool:
        """True if visitors may play the contest's game in their browser."""
        return bool((brief := self.brief()) and not why_closed_to_visitors(self.settings, brief.loaded))

    def brief(self) -> Brief | None:
        """Return the contest's game and settings for the Guide page, or None on a published site, which has none."""
        return brief_of(self.settings) if self.live else None

    def bot_path(self, name: str, ruleset_page: RulesetPage | None) -> str:
        """Return the path of a bot's page for this ruleset, or of its general page if the ruleset does not list it."""
        within = f"rulesets/{ruleset_page.ruleset.id}/" if ruleset_page and name in ruleset_page.bots else ""
        return f"{within}bots/{self.bot_ids[name]}.html"

    def table_path(self, tournament: int, key: TableKey) -> str | None:
        """Return the path of the games at a knockout's table, or None if this site has none of them."""
        page = self.ruleset_pages[self.tournaments[tournament].ruleset.id]
        is_published = (
            page.knockout == tournament
            and key in page.table_games
            and tournament not in self._tournaments_without_standings
        )
        return _knockout_table_path(tournament, key) if self.live or is_published else None

    def _render_ruleset_page(self, path: str, ruleset_page: RulesetPage, name: str) -> bytes | None:
        """Render one of a ruleset's pages or downloads by its file name, or return None for an unknown name."""
        if name in _FORMAT_BY_DOWNLOAD_NAME:
            details = None if len(ruleset_page.standings.rows) <= _MAX_BOTS_IN_HEAD_TO_HEAD_DOWNLOAD else False
            return format_standings(
                ruleset_page.standings, _FORMAT_BY_DOWNLOAD_NAME[name], details, _DETAILS_HINT_IN_DOWNLOADS
            ).encode()
        if name in RULES_PAGES:
            latest = ruleset_page.tournaments[-1]
            limits = self.settings.limits if ruleset_page is self.featured else latest.limits
            terms = {"ruleset": latest.ruleset, "limits": limits, "of_contest": False}
            return self.render(name, path, ruleset_page=ruleset_page, book=rulebook_for(name, latest.rules), **terms)
        template = name.replace("index", "standings")
        return self.render(template, path, ruleset_page=ruleset_page) if name in _RULESET_PAGE_NAMES else None

    def _render_bot_page(self, path: str, number: int, ruleset: int) -> bytes | None:
        """Render a bot's page. If `ruleset` is 0, show the first ruleset in which the bot has a row."""
        if (name := self.bot_names.get(number)) is None or (ruleset and ruleset not in self.ruleset_pages):
            return None
        own = [one for one in self.ruleset_pages.values() if name in one.bots]
        shown = self.ruleset_pages[ruleset] if ruleset else next(iter(own), None)
        values: dict[str, Any] = {"name": name, "own": own, "has_row": False, "final": None, "final_games": []}
        if shown and (final := shown.final or self.finals.get(shown.tournaments[-1].id)):
            featured = self.ruleset_pages[final.tournament.ruleset.id].featured_games
            games = [one for one in featured if one.game.tournament == final.tournament.id]
            values["final"] = final
            values["final_games"] = [(one, games_to_watch(games, one.version)) for one in final.entries_of(name)]
        if shown and name in shown.places:
            max_rivals = (
                None if self.live else max(_MAX_RIVAL_ROWS_PER_RULESET // len(shown.places), _MIN_RIVAL_ROWS_PER_BOT)
            )
            rivals, unlisted = rivals_of(shown, name, max_rivals)
            games = [one for one in shown.featured_games if one.game.tournament in shown.standings.tournaments]
            values |= {"has_row": True, "rivals": rivals, "unlisted": unlisted}
            values["games"] = games_to_watch(games, shown.current[name])
        return self.render("bot.html", path, ruleset_page=shown, **values)

    def _render_tournament_page(self, league: LeagueDatabase, path: str, number: int) -> bytes | None:
        if (tournament := self.tournaments.get(number)) is None:
            return None
        ruleset_page = self.ruleset_pages[tournament.ruleset.id]
        tournament, standings = self._tournament_with_own_standings(league, tournament, ruleset_page)
        counts = fault_counts(league, number) if standings else []
        versions = versions_by_id(league, [one.version for one in counts])
        # A fault's message is private, so it is left out.
        faults = [(versions[one.version].name, one.kind, one.times, one.game, one.turn) for one in counts]
        values = {"tournament": tournament, "standings": standings, "faults": faults}
        return self.render("tournament.html", path, ruleset_page=ruleset_page, **values)

    def _tournament_with_own_standings(
        self, league: LeagueDatabase, tournament: StoredTournament, ruleset_page: RulesetPage
    ) -> tuple[StoredTournament, Standings | None]:
        """Return a tournament and the standings of its games alone, or None for the standings if it is too old.

        Both are read at the same moment, so that their counts of games agree.
        """
        plays_once = all(len(own) == 1 for own in ruleset_page.appearances.values())
        if len(ruleset_page.tournaments) == 1 and plays_once and not tournament.kind and not self.settings.min_games:
            return ruleset_page.tournaments[0], ruleset_page.standings
        if tournament.id in self._tournaments_without_standings:
            return tournament, None
        if not (rated := self._tournament_standings_cache.get(tournament.id)):
            tournament = find_tournament(league, tournament.id)
            options = TableOptions.of(self.settings)._replace(min_games=0)
            rated = tournament, tournament_standings(league, tournament, options)
            if self.live:
                self._tournament_standings_cache[tournament.id] = rated
        return rated

    def _render_knockout_table_games(
        self, league: LeagueDatabase, path: str, number: int, key: TableKey, before: int
    ) -> bytes | None:
        """Render the list of games at one table of a knockout. A published site lists only those that have replays."""
        if (tournament := self.tournaments.get(number)) is None:
            return None
        tables = (
            games_by_table(league, tournament) if self.live else self.ruleset_pages[tournament.ruleset.id].table_games
        )
        if key not in tables:
            return None
        ids = sorted((one for one in tables[key] if one < (before or 2**62)), reverse=True)
        games = list(watchable_games(league, ids[: GAMES_A_PAGE + self.live]))[::-1]
        return self.list_of_games(
            path, tournament, "Round {}, table {}".format(*key), "table-{}-{}".format(*key), games
        )

    def list_of_games(
        self, path: str, tournament: StoredTournament, title: str, stem: str, games: Sequence[StoredGame]
    ) -> bytes:
        """Render one page of a list of a tournament's games.

        If there are more games than fit, link to a next page whose name is `stem`, a hyphen and the last game's id.
        """
        values = {"title": title, "stem": stem, "games": games[:GAMES_A_PAGE], "has_more": len(games) > GAMES_A_PAGE}
        ruleset_page = self.ruleset_pages[tournament.ruleset.id]
        return self.render("tournament_games.html", path, ruleset_page=ruleset_page, tournament=tournament, **values)

    def _render_game_page(self, league: LeagueDatabase, path: str, number: int) -> bytes | None:
        """Render a game's replay page, or a page that asks the reader to wait if the game cannot be watched yet."""
        game = next(watchable_games(league, [number]), None)
        if game is None:
            return self.render("waiting.html", path, number=number) if has_game(league, number) else None
        tournament = find_tournament(league, game.tournament)
        own = self._find_offered_own_replay(league, game, tournament.rules)
        values = game_page_values(game, tournament.rules) | {
            "own": own,
            "own_path": own and own_replay_path(game.id, own),
        }
        ruleset_page = self.ruleset_pages.get(tournament.ruleset.id)
        return self.render(
            "game.html", path, origin="games", ruleset_page=ruleset_page, tournament=tournament, **values
        )

    def _find_offered_own_replay(
        self, league: LeagueDatabase, game: StoredGame, rules: RulesetSpec
    ) -> OwnReplay | None:
        return find_own_replay(league, game, rules) if self.live else self._published_own_replays.get(game.id)

    def _read_own_replay_file(self, league: LeagueDatabase, path: str, number: int) -> bytes | None:
        for game in watchable_games(league, [number]):
            rules = find_tournament(league, game.tournament).rules
            if (own := self._find_offered_own_replay(league, game, rules)) and path == own_replay_path(number, own):
                return own_replay_content(league, game, rules, own)
        return None


def _knockout_table_path(tournament: int, key: TableKey) -> str:
    return "tournaments/{}/table-{}-{}.html".format(tournament, *key)
