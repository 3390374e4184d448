"""Offering a game's own viewer or replay file, in a way that keeps its scripts from the rest of the site.

A viewer runs in a sandboxed frame, so it has an origin of its own and cannot read a competitor's token. A file gets
a suffix that no web server takes for a page. Both hold on a static host too, which sends none of Arena's headers.
"""

from collections.abc import Iterable
from html import escape

from arena.games.ruleset import RulesetSpec
from arena.league.database import LeagueDatabase
from arena.league.games import StoredGame
from arena.workbench.own_replay import OwnReplay, find_own_replay, read_own_replay

VIEWER, FILE = "viewer.html", "replay.bin"
VIEWER_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data: blob:; style-src 'unsafe-inline' data:;"
    " img-src data: blob:; font-src data:; media-src data: blob:; connect-src data: blob:; worker-src blob:;"
    " base-uri 'none'; form-action 'none'"
)
_PUBLISHED_BYTES = 100 * 2**20
_PUBLISHED_VIEWERS = 5  # Of those that are made on demand.
_VIEWER_BYTES = 32 * 2**20
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Game {game}</title>
<style>html, body, iframe {{ margin: 0; width: 100%; height: 100%; border: 0; display: block }}</style></head>
<body><iframe title="The game's own viewer" sandbox="allow-scripts" srcdoc="{viewer}"></iframe></body></html>
"""


def path_of(game: int, replay: OwnReplay) -> str:
    return f"games/{game}-{VIEWER if replay.is_page else FILE}"


def choose_published(league: LeagueDatabase, games: Iterable[tuple[StoredGame, RulesetSpec]]) -> dict[int, OwnReplay]:
    """Return the replays of the first games, by their ids, for as long as they fit into a published site."""
    chosen, room, viewers = {}, _PUBLISHED_BYTES, _PUBLISHED_VIEWERS
    for game, rules in games:
        if replay := find_own_replay(league, game, rules):
            if replay.size is None and viewers:
                chosen[game.id], viewers = replay, viewers - 1
            elif replay.size is not None and replay.size <= room:
                chosen[game.id], room = replay, room - replay.size
    return chosen


def content_of(league: LeagueDatabase, game: StoredGame, rules: RulesetSpec, replay: OwnReplay) -> bytes | None:
    if not replay.is_page:
        return read_own_replay(league, game, rules)
    try:
        viewer = read_own_replay(league, game, rules) or b""
    except Exception:  # The game's package may be gone or changed. That must not cost the whole site.
        viewer = b"This game cannot be replayed with the game's code as it is now."
    if len(viewer) > _VIEWER_BYTES:
        viewer = b"This game's viewer is too large for the site."
    return _PAGE.format(policy=VIEWER_POLICY, game=game.id, viewer=escape(viewer.decode(errors="replace"))).encode()
