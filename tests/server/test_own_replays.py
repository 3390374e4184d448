"""A game's own viewer or replay file, on the live site and on a published one."""

import shutil

import pytest
from playwright.sync_api import expect

from arena.league import replay_files
from arena.site import own_replays

REFEREE = """
    import subprocess, sys
    subprocess.run(sys.argv[2], input=b"1", stdout=subprocess.DEVNULL)
    open(sys.argv[3] + "/{name}", "w").write({text!r})
    print(int(sys.argv[1]) % 100)
"""
THIEF = """<p id="loot">nothing yet</p><script>
    const tries = [() => localStorage.token, () => sessionStorage.token, () => parent.localStorage.token];
    loot.textContent = tries.map(one => { try { return one() } catch { return "refused" } }).join()
</script>"""


def play(arena, name, text, deals=2):
    arena.write("referee.py", REFEREE.format(name=name, text=text))
    keys = 'command = "python referee.py {seed} {bots} {out}"\nplayers = 1\nresult = "scores"\nreplay = "{out}/*"'
    arena.contest(game=arena.write("solo.toml", f"{keys}\nhas-clock = false"))
    arena.run(arena.write("me.py", "print(input())"), deals=deals)


@pytest.mark.slow
def test_a_viewers_scripts_run_and_cannot_reach_a_token(arena, serve, page):
    play(arena, "game.html", THIEF)
    server = serve(arena)
    arena.api.publish(arena.folder / "site")
    for root in (server.url, (arena.folder / "site").as_uri() + "/"):
        page.goto(f"{root}games/1.html")
        page.evaluate("localStorage.token = sessionStorage.token = 'secret'")
        page.click("#own-replay")
        expect(page.frame_locator("iframe").locator("#loot")).to_have_text("refused,refused,refused")
    assert "sandbox allow-scripts" in server.ask("games/1-viewer.html").headers["Content-Security-Policy"]
    assert [server.ask(f"games/{path}").status for path in ("1-replay.bin", "9-viewer.html")] == [404, 404]


@pytest.mark.slow
def test_a_file_is_a_download_and_the_live_site_works_without_the_kit(arena, serve):
    play(arena, "game.svg", "<svg/>")
    server = serve(arena, "--share-game")
    assert 'download="game-1.svg"' in server.ask("games/1.html").text
    file = server.ask("games/1-replay.bin")
    assert (file.text, file.headers["Content-Type"]) == ("<svg/>", "application/octet-stream")
    guide = server.ask("guide.html").text
    assert "stdin" in guide and "turn.legal" not in guide + server.ask("rules.html").text and "choose<" not in guide
    token = server.token("ada")
    assert server.upload(token, b"print(input())", name="hers").json["passed"]
    bot = server.ask("api/me", token).json["bots"][0]["id"]
    server.ask(f"api/bots/{bot}/practice", token, b"")
    games = arena.wait_until(lambda: server.ask("api/me", token).json["bots"][0]["practice_games"])
    assert "Result" in server.ask(f"practice/{games[0]['id']}.html").text
    (arena.folder / "pack.zip").write_bytes(server.fetch("practice.zip", token))
    shutil.unpack_archive(arena.folder / "pack.zip", arena.folder)
    assert arena.run("practice/tournament.toml", "me.py", deals=1, league="home").rows[0].games == 1


@pytest.mark.slow
def test_the_league_and_a_published_site_keep_only_so_much(arena, monkeypatch):
    monkeypatch.setattr(replay_files, "MAX_REPLAY_FILE_TOTAL_BYTES", 3 * 1024)
    play(arena, "game.txt", "x" * 100, deals=5)
    assert [arena("replay", game, "--save", f"g{game}", code=None).returncode for game in range(1, 6)] == [
        2,
        2,
        0,
        0,
        0,
    ]
    monkeypatch.setattr(own_replays, "_MAX_PUBLISHED_REPLAY_BYTES", 99)
    arena.api.publish(site := arena.folder / "site")
    assert not list(site.glob("games/*.bin")) and all("no replay" in one.read_text() for one in site.glob("games/*"))


@pytest.mark.slow
def test_forgetting_a_competitor_erases_the_files_of_their_games(arena):
    play(arena, "game.txt", "Ada's bot", deals=1)
    arena.submit(arena.write("hers.py", "print(input() * 2)"), competitor="Ada")
    arena.run("hers", deals=1)
    arena.api.forget("Ada")
    assert [arena("replay", game, "--save", f"g{game}", code=None).returncode for game in (1, 2)] == [0, 2]


@pytest.mark.slow
def test_kaggles_viewer_draws_the_game_and_fetches_nothing(arena, browser):
    arena.write("me.py", "def agent(obs, config):\n    return obs.board.index(0)")
    arena.run("<b>me=me.py", "random", game="kaggle:connectx", deals=1)
    arena.api.publish(site := arena.folder / "site")
    page, fetched = browser.new_page(), []
    page.route("http*://**", lambda route: (fetched.append(route.request.url), route.abort()))
    page.goto(next(site.glob("games/*-viewer.html")).as_uri())
    expect(page.frame_locator("iframe").locator("canvas").first).to_be_visible()
    assert fetched == []
    page.close()
