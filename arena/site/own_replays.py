"""Offering a game's own viewer or replay file, while keeping its scripts away from the rest of the site.

A viewer runs in a sandboxed frame, so it has its own origin and cannot read a competitor's token. A replay file gets a
suffix that no web server treats as a page. Both protections also work on a static host, which sends none of Arena's
headers.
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
_MAX_PUBLISHED_REPLAY_BYTES = 100 * 2**20
_MAX_PUBLISHED_VIEWERS = 5  # This limits the viewers that are generated on demand, whose size is not known.
_MAX_VIEWER_BYTES = 32 * 2**20
_VIEWER_PAGE_TEMPLATE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Game {game}</title>
<style>html, body, iframe {{ margin: 0; width: 100%; height: 100%; border: 0; display: block }}</style></head>
<body><iframe title="The game's own viewer" sandbox="allow-scripts" srcdoc="{viewer}"></iframe></body></html>
"""


def own_replay_path(game: int, replay: OwnReplay) -> str:
    """Return the path on the site of a game's own viewer or replay file."""
    return f"games/{game}-{VIEWER if replay.is_page else FILE}"


def choose_published_replays(
    league: LeagueDatabase, games: Iterable[tuple[StoredGame, RulesetSpec]]
) -> dict[int, OwnReplay]:
    """Choose the games' own replays that fit within a published site's limits, in the order given. Return them by game
    id.
    """
    chosen, room, viewers = {}, _MAX_PUBLISHED_REPLAY_BYTES, _MAX_PUBLISHED_VIEWERS
    for game, rules in games:
        if replay := find_own_replay(league, game, rules):
            if replay.size is None and viewers:
                chosen[game.id], viewers = replay, viewers - 1
            elif replay.size is not None and replay.size <= room:
                chosen[game.id], room = replay, room - replay.size
    return chosen


def own_replay_content(league: LeagueDatabase, game: StoredGame, rules: RulesetSpec, replay: OwnReplay) -> bytes | None:
    """Return a game's own replay file, or a page that shows its own viewer in a sandboxed frame."""
    if not replay.is_page:
        return read_own_replay(league, game, rules)
    try:
        viewer = read_own_replay(league, game, rules) or b""
    except Exception:  # The game's package may be missing or changed. The rest of the site must still work.
        viewer = b"This game cannot be replayed with the game's code as it is now."
    if len(viewer) > _MAX_VIEWER_BYTES:
        viewer = b"This game's viewer is too large for the site."
    return _VIEWER_PAGE_TEMPLATE.format(
        policy=VIEWER_POLICY, game=game.id, viewer=escape(viewer.decode(errors="replace"))
    ).encode()
