"""`arena serve`, `arena token` and `arena submit --to`, over real connections."""

import io
import json
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from arena.errors import BadInputError, HarnessError
from arena.league.bots import submitted
from arena.league.database import LeagueDatabase
from arena.programs.source import source_of
from arena.server import limits
from arena.workbench.upload import upload
from tests.support.games import COIN

BOT = b"from arena_protocol import play\nplay(lambda turn: turn.legal[0], view=False, events=False)\n"
SOURCE = source_of("me", {"me.py": BOT}, "me.py")
FLAGS = ("--players", "2", "--unsafe-uploads")  # With this flag the tests also run where the sandbox is incomplete.
MARKUP = "<img src=x onerror=alert(1)>"


def chatty(word):
    """Return a bot that passes the check, which has two players, and crashes at the end of a game of three."""
    return f"""
import os
from arena_protocol import play

os.write(2, b"{word} starts")

def choose(turn):
    print("{word} thinks")
    if turn.players == 3 and turn.seat == 0 and not turn.view["draw"]:
        raise ValueError("{word} fails")
    return turn.legal[0]

play(choose)
""".encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


@pytest.fixture(scope="module")
def server(module_arena, serve):
    return serve(module_arena, *FLAGS)


@pytest.mark.slow
def test_a_competitor_uploads_in_a_browser_and_then_watches_a_game(arena, serve, page):
    server = serve(arena, *FLAGS)
    page.goto(server.url)
    page.get_by_role("link", name="Submit", exact=True).click()
    page.fill("#token", arena("token", "issue", "Ada").stdout)
    page.set_input_files("#file", {"name": "my bot.py", "mimeType": "text/plain", "buffer": chatty(MARKUP)})
    page.fill("#name", MARKUP)
    page.click("#send")
    expect(page.locator("#verdict")).to_contain_text(f"{MARKUP} is entered")
    expect(page.locator("#report")).to_contain_text("passed the check")

    arena.api.contest(players=3)
    arena.run(MARKUP, "random", "greedy", deals=2)
    arena.wait_until(lambda: "onerror" in server.ask("standings.json").text)
    page.get_by_role("button", name="Read its logs").click()
    for words in ("starts", "thinks", "fails"):
        expect(page.locator("#bots")).to_contain_text(f"{MARKUP} {words}")
    assert page.locator("main img").count() == 0

    page.get_by_role("link", name="Standings").click()
    page.locator(".standings").get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.locator(".featured-games a").first.click()
    expect(page.locator("#prints")).to_be_visible()
    printed = []
    for step in (1, 2, 3):
        page.keyboard.press("ArrowRight")
        assert page.inner_text("#counter").startswith(f"Step {step} of")
        printed.append((page.inner_text(".seat.acted h3"), page.inner_text("#prints pre")))
    assert sorted(printed) == [(MARKUP, f"{MARKUP} thinks"), ("greedy", "Nothing."), ("random", "Nothing.")]
    assert page.locator("main img").count() == 0

    page.get_by_role("link", name="Games", exact=True).click()
    page.wait_for_load_state()
    page.fill("#game-number", "2")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Game 2")


@pytest.mark.slow
def test_a_competitor_reads_only_their_own_logs(server):
    tokens = {word: server.token(word) for word in ("alpha", "omega")}
    for word, token in tokens.items():
        assert server.upload(token, chatty(word.upper()), name=word).json["passed"]
    server.arena.run(*tokens, "random", players=3, deals=2)
    ids = {word: server.ask("api/me", token).json["bots"][0]["id"] for word, token in tokens.items()}
    logs = server.ask(f"api/bots/{ids['alpha']}/logs", tokens["alpha"])
    assert "ALPHA fails" in logs.json["faults"][0]["message"]
    assert "ALPHA thinks" in logs.json["prints"][0]["text"]
    assert "ALPHA starts" in logs.json["logs"][0]["text"]
    assert "OMEGA" not in logs.text
    assert server.ask(f"api/bots/{ids['alpha']}/logs", tokens["omega"]).status == 403
    assert server.ask(f"api/bots/{ids['alpha']}/logs").status == 401

    game = logs.json["faults"][0]["game"]
    theirs = server.ask(f"api/games/{game}/prints", tokens["omega"])
    assert "OMEGA thinks" in theirs.text
    assert "ALPHA" not in theirs.text
    public = server.ask(f"games/{game}.html", tokens["alpha"]).text
    assert "crash in turn" in public
    assert "ALPHA" not in public


@pytest.mark.slow
def test_names_belong_to_their_owners_and_a_failure_replaces_nothing(server):
    mine, theirs = server.token("owner"), server.token("rival")
    entered = server.upload(mine, b"\xef\xbb\xbf" + BOT.replace(b"\n", b"\r\n"), "C:\\bots\\Champion.py").json
    assert (entered["bot"], entered["passed"], entered["changed"]) == ("Champion", True, True)
    assert "somebody else's" in server.upload(theirs, BOT, "champion.py").json["error"]
    assert server.ask(f"api/uploads/{entered['id']}", theirs).status == 404
    assert "you may have 1 active bot" in server.upload(mine, BOT, "second.py").json["error"]

    broken = server.upload(mine, b"1 / 0", "champion.py").json
    assert (broken["passed"], broken["version"]) == (False, entered["version"])
    assert "ZeroDivisionError" in broken["report"]

    server.arena("token", "allow", "OWNER", "2")
    from_a_mac = zipped({"second\\bot.py": BOT, "__MACOSX/second/._bot.py": b"\0"})
    assert server.upload(mine, from_a_mac, "second.zip").json["passed"]


@pytest.mark.parametrize(
    ("filename", "body", "words"),
    [
        ("", BOT, "no file name"),
        ("greedy.py", BOT, "reserved"),
        ("x" * 65 + ".py", BOT, "1 to 64 characters"),
        ("notes.txt", b"hello", "cannot tell how to run"),
        ("a.zip", b"no zip", "not a zip"),
        ("a.zip", zipped({"../bot.py": BOT}), "outside"),
        ("a.zip", zipped({f"{number}.py": b"" for number in range(1001)}), "more than 1,000 files"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_upload_is_refused_with_its_reason(server, filename, body, words):
    answer = server.upload(server.token("careless"), body, filename)
    assert answer.status == 400
    assert words in answer.json["error"]


def test_a_large_upload_is_refused_however_it_is_sent(server):
    token, path = server.token("large"), "api/uploads?filename=large.py"
    announced = server.ask(path, token, b"", {"Content-Length": str(10**12)})  # The body never comes.
    whole = server.ask(path, token, bytes(limits.MAX_UPLOAD_BYTES + 1))
    in_chunks = server.ask(path, token, (bytes(2**20) for _ in range(30)))
    for answer in (announced, whole, in_chunks):
        assert (answer.status, "25 MB" in answer.json["error"]) == (413, True)
    assert server.ask(path, token, b"x", {"Content-Type": "multipart/form-data; boundary=x"}).status == 415


def test_an_upload_that_breaks_off_frees_its_place(server):
    token = server.token("cut off", bots=1)
    with socket.create_connection(("127.0.0.1", server.port)) as stalled:
        head = f"POST /api/uploads?filename=cut.py HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
        stalled.sendall(f"{head}Content-Length: 100\r\n\r\n#".encode())
        server.ask("api/me", token)
        server.ask("api/me", token)  # These requests queue behind the upload's own two database queries.
        assert "still being checked" in server.upload(token, b"", "cut.txt").json["error"]
    server.arena.wait_until(lambda: server.upload(token, b"", "cut.txt").status == 400)


def test_the_rate_is_limited_for_each_competitor(server):
    token = server.token("eager")
    answers = [server.upload(token, b"", "empty.txt") for _ in range(limits.MAX_UPLOADS + 1)]
    assert [answer.status for answer in answers] == [400] * limits.MAX_UPLOADS + [429]
    assert 0 < int(answers[-1].headers["Retry-After"]) <= limits.UPLOAD_WINDOW_SECONDS
    assert server.upload(server.token("calm"), b"", "empty.txt").status == 400


def test_tokens_are_stored_hashed_and_can_be_replaced_and_revoked(server):
    arena = server.arena
    header, first, _ = arena("token", "issue", "Zoë", "=sum", "--bots", "3").stdout.splitlines()
    token = first.removeprefix("Zoë,")
    assert header == "competitor,token"
    assert server.ask("api/me", token).json["most_bots"] == 3
    assert not any(token[6:].encode() in path.read_bytes() for path in arena.league.glob("league.sqlite*"))
    replacement = server.token("ZOË", bots=3)
    assert [server.ask("api/me", one).status for one in (token, replacement)] == [401, 200]
    arena("token", "revoke", "zoë")
    assert server.upload(replacement, BOT).status == 401
    listed = json.loads(arena("token", "list", "--format", "json").stdout)
    assert {"competitor": "Zoë", "token": "revoked", "most_bots": 3, "bots": []} in listed
    assert 'Did you mean "Zoë"' in arena.refuses("token", "revoke", "zoe")


def test_pages_carry_a_policy_and_no_path_leaves_the_site(server):
    front = server.ask("")
    assert "default-src 'none'" in front.headers["Content-Security-Policy"]
    assert server.ask("bots/", headers={"If-None-Match": server.ask("bots/").headers["ETag"]}).status == 304
    absent = ["league.sqlite", "../league.sqlite", "assets/../pages.py", "bots/1/bot.py", "%00", "api/nothing"]
    absent += [f"games/{number}.html" for number in (0, 10**9, 10**30)] + ["rulesets/1/base.html", "rulesets/99/"]
    assert {path: server.ask(path).status for path in absent} == dict.fromkeys(absent, 404)


@pytest.mark.slow
def test_submit_to_sends_a_folder_and_prints_the_report(server):
    arena, token = server.arena, server.token("remote")
    arena.write("far away/choice.py", "PLACE = 0")
    arena.bot("far away/bot.py", "return turn.legal[choice.PLACE]", top="import choice")
    done = arena("submit", "far away", "--to", f"{server.url}submit.html", "--token", f" {token}\r\n")
    assert "far away is entered, as version" in done.stdout
    assert (
        upload(lambda _: source_of("far away", {"me.py": b"1 / 0"}, "me.py"), server.url, token, print).passed is False
    )


def test_submit_to_explains_what_is_wrong(server):
    token = server.token("lost")
    for url, given, words in [
        (server.url, None, "ARENA_TOKEN"),
        (server.url, "two words", "not a token"),
        (server.url, "wrong", "unknown or revoked"),
        (f"{server.url}elsewhere", token, "answered 404"),
        (server.url.removeprefix("http://"), token, "such as https://"),
        ("http://127.0.0.1:port/", token, "such as https://"),
    ]:
        with pytest.raises(BadInputError, match=words):
            upload(SOURCE, url, given, print)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(HarnessError, match="no answer"):
            upload(SOURCE, f"http://127.0.0.1:{deaf.getsockname()[1]}", token, print)


def test_submit_to_sends_no_token_unencrypted_to_another_machine_unless_asked(arena, server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    url = f"http://{0x7F000001}:{server.port}"  # This is our own server, spelt so that Arena takes it for a remote one.
    command = "submit", arena.bot("plain.py"), "--to", url, "--token", (token := server.token("plain"))
    assert "Nothing was sent" in arena.refuses(*command) and server.ask("api/me", token).json["uploads"] == []
    assert "plain is entered" in arena(*command, "--plain-http").stdout


def test_submit_to_follows_no_redirect():
    asked = []

    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302)
            self.send_header("Location", "/moved/api/me")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as host:
        threading.Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        with pytest.raises(BadInputError, match="redirects to /moved/"):
            upload(SOURCE, f"http://127.0.0.1:{host.server_port}", "token", print)
        host.shutdown()
    assert asked == ["/api/me"]


@pytest.mark.slow
def test_thirty_uploads_during_a_tournament_all_land_and_no_game_is_lost(arena, serve, page):
    server = serve(arena, *FLAGS, "--game", arena.write("coin.py", COIN))
    tokens = [server.token(f"student {number}") for number in range(30)]
    slow = arena.bot("slow.py", "time.sleep(0.02)\nreturn turn.legal[0]", top="import time")
    run = arena.start("run", slow, "random", "--players", "2", "--deals", "100000", "--jobs", "1")

    def played():
        return (server.ask("api/status").json["running"] or {}).get("games", 0)

    before = arena.wait_until(played)
    with ThreadPoolExecutor(30) as pool:
        answers = list(pool.map(lambda n: server.upload(tokens[n], BOT + b"#%d" % n, f"bot {n}.py"), range(30)))
    assert [answer.json.get("passed") for answer in answers] == [True] * 30
    arena.wait_until(lambda: played() > before)
    page.goto(f"{server.url}tournaments/1.html")
    expect(page.locator("#progress")).to_contain_text("Tournament 1 is running")
    expect(page.locator("#progress")).to_contain_text("of 200,000 games")
    seen = played()
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    expect(page.locator("#progress")).to_contain_text("Tournament 1 was interrupted")

    with LeagueDatabase(arena.league) as league:
        assert len({version.owner for version in submitted(league)}) == 30
        (games,) = league.one("SELECT games FROM tournaments")
        deals = league.rows("SELECT number, played FROM deals ORDER BY 1").fetchall()
        assert league.one("SELECT count(*) FROM games")[0] == games == sum(one.bit_count() for _, one in deals) >= seen
        assert [number for number, _ in deals] == list(range(len(deals)))
        assert league.one("SELECT count(*) FROM faults")[0] == 0


@pytest.mark.slow
def test_without_a_whole_sandbox_there_are_no_uploads(arena, serve):
    server = serve(arena, "--sandbox", "off")
    refused = server.upload(server.token("ada"), BOT)
    assert (refused.status, refused.json["error"].endswith("fully. Tell the organiser.")) == (403, True)
    assert "Uploads are closed" in server.ask("submit.html").text
    server.process.terminate()
    assert server.process.wait() == 0 and "--unsafe-uploads opens them" in server.process.stderr.read()


@pytest.mark.slow
def test_ctrl_c_in_the_middle_of_a_check_is_clean(arena, serve):
    server = serve(arena, *FLAGS, "--start-time", "200")
    head = f"POST /api/uploads?filename=a.py HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token('ada')}\r\n"
    body = "import time; time.sleep(200)"
    with socket.create_connection(("127.0.0.1", server.port)) as waiting:
        waiting.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        arena.wait_until(lambda: len(list(arena.league.glob("cache/bot-*"))) == 3)
        server.process.send_signal(signal.SIGINT)
        # This also waits for the server's workers to close the pipe.
        _, errors = server.process.communicate(timeout=90)
    assert (server.process.returncode, "Stopped." in errors, "Traceback" in errors) == (130, True, False)


@pytest.mark.slow
def test_a_busy_port_or_a_missing_extra_is_a_clear_message(server, tmp_path):
    assert f"port {server.port} is in use" in server.arena.refuses("serve", "--port", server.port)
    without = "import sys; sys.modules['hypercorn'] = None; from arena.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "serve"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, 'pip install ".[serve]"' in done.stderr) == (2, True)


def test_an_upload_cannot_grant_itself_anything(server):
    token = server.token("sly")
    needy = (
        "import subprocess\nsubprocess.run(['true'])\nfrom arena_protocol import play\nplay(lambda turn: turn.legal[0])"
    )
    asking = server.upload(token, zipped({"bot.py": needy, "bot.toml": 'allow = ["processes"]'}), "sly.zip")
    assert asking.status == 400 and 'unknown key "allow"' in asking.json["error"]
    assert server.upload(token, needy, name="*").json["passed"] is False
    server.arena.submit(server.arena.bot("trusted.py"))
    assert "would stand for a version" in server.upload(token, needy, name="trusted@-1").json["error"]
    assert "--allow" in server.arena.refuses("submit", "me.py", "--to", server.url, "--allow", "me=network")
    assert "anybody could call" in server.arena.refuses("serve", "--port", 0, "--allow", "sly=processes")
