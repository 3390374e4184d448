"""Tests that a person can write and enter a bot using only the site of a new league."""

import re
import shlex
import signal
import zipfile
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from arena.programs.starters import LANGUAGES
from arena.site.practice_pack import brief_of, practice_pack, zipped
from tests.support.browser import send_bot
from tests.support.games import THROW
from tests.support.settings import configure

CONTEST = """
game = "secret name.py"
players = 3
share-game = true
seed = "SECRET"
bots = ["SECRET.py"]
move-time = 0.25
memory = "300MB"
packages = ["numpy"]
param = ["llm.key=SECRET"]
allow = ["llm=env:SECRET"]
[set]
die = 4
"""


@pytest.fixture(scope="module")
def server(module_arena, serve):
    described = THROW.replace("an effort up to 9", "an `effort` up to 9, so 2*3*4 is too much")
    module_arena.write("secret name.py", described.replace('"its faces"', '"the faces of `die`"'))
    flags = "--file", module_arena.write("contest.toml", CONTEST), "--closes", "2999-03-26 17:00 UTC"
    return serve(module_arena, *flags, "--unsafe-uploads")


def download(page, name, folder):
    with page.expect_download() as event:
        page.get_by_role("link", name=name, exact=True).click()
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path


@pytest.mark.slow
def test_a_newcomer_reads_the_rules_takes_the_starter_and_enters_it(server, page, tmp_path):
    page.goto(server.url)
    expect(page.locator("h1")).to_have_text("throw")
    assert all(words in page.inner_text("main") for words in ("3 players, die=4", "0.25 s", "300 MB", "26 Mar 2999"))

    page.get_by_role("link", name="Read the rules").click()
    expect(page.locator("article")).to_contain_text("an effort up to 9, so 2*3*4 is too much")
    assert "turn." not in page.inner_text("main") and "`" not in page.inner_text("main")
    assert {"effort", "die"} <= set(page.locator("article :is(p, td) code").all_inner_texts())

    page.get_by_role("link", name="For bots").click()
    expect(page.locator("#reading")).to_contain_text("a string, whose first word is its kind")
    assert "`" not in page.inner_text("main") and '"9"' in page.inner_text("main")

    page.get_by_role("link", name="Write a bot for it").click()
    expect(page.locator("#packages")).to_contain_text("these packages: numpy.")
    starter = download(page, "Download me.py", tmp_path)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#copy")
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == starter.read_text()

    page.get_by_role("link", name="the Submit page").click()
    page.fill("#token", server.token("ada"))
    page.set_input_files("#file", starter)
    page.fill("#name", "first-try")
    page.click("#send")
    expect(page.locator("#verdict")).to_contain_text("first-try is entered")


@pytest.mark.slow
def test_the_pack_plays_the_contest_at_home_and_holds_no_secret(server, page, arena):
    page.goto(f"{server.url}guide.html")
    with zipfile.ZipFile(download(page, "Download the practice pack", arena.folder)) as pack:
        pack.extractall(arena.folder)
        assert not any(b"secret" in pack.read(name).lower() + name.encode() for name in pack.namelist())
    change, check, run = map(shlex.split, page.inner_text("#commands").splitlines())
    arena.folder /= change[1]
    report = arena(*check[1:]).stdout
    assert "throw, 3 players, die=4" in report and "the limit is 0.25 s" in report
    assert re.search(r"\bme\b", arena(*run[1:], "--jobs", 1).stdout)


@pytest.mark.parametrize(
    "settings",
    [
        {"players": 2, "options": {"rules": "advanced", "values.gold": 7000}, "packages": [], "memory": "1.3GB"},
        {"game": "cover-cover", "openings": 2, "bank": 0, "move_time": 1e-05, "allow": ["*=processes"]},
    ],
)
def test_the_packs_file_gives_the_same_settings(settings, tmp_path):
    theirs = configure(settings)
    (tmp_path / "t.toml").write_bytes(practice_pack(brief_of(theirs))["tournament.toml"])
    ours = configure({}, tmp_path / "t.toml")
    assert str(ours.rules.load()) == str(theirs.rules.load())
    assert [getattr(ours, key) for key in ("limits", "packages", "allow", "openings", "bot_size")] == [
        getattr(theirs, key) for key in ("limits", "packages", "allow", "openings", "bot_size")
    ]


@pytest.mark.slow
def test_each_other_language_has_the_starter_that_the_command_writes(server, page, arena):
    page.goto(f"{server.url}guide.html")
    links = page.locator("a[href^='starters/']").evaluate_all("links => links.map((link) => link.href)")
    assert links == [f"{server.url}starters/{language}.zip" for language in LANGUAGES if language != "python"]
    arena("new", "me", "--language", "cpp")
    with zipfile.ZipFile(download(page, "C++", arena.folder)) as starter:
        assert {name: starter.read(name) for name in starter.namelist()} == {
            f"me/{path.name}": path.read_bytes() for path in (arena.folder / "me").iterdir()
        }


@pytest.mark.slow
def test_a_report_points_to_pages_and_not_to_commands(server, page):
    server.sign_in(page, token := server.token("bob"))
    send_bot(page, "from arena_protocol import play\nplay(lambda turn: turn.view['nothing'])", "bob")
    page.locator("#report").get_by_role("link", name="the page For bots").click()
    expect(page.locator("article")).to_contain_text("Reading a turn in Python")
    for body, advice in ('turn.legal[0]["cards"]', "action.kind"), ("turn.view.dice", 'turn.view["dice"]'):
        report = server.upload(token, f"from arena_protocol import play\nplay(lambda turn: {body})").json["report"]
        assert advice in report.partition("To fix it")[2]
    for body in "input()", "__import__('socket').socket()":
        report = server.upload(token, f"from arena_protocol import play\nplay(lambda turn: {body})").json["report"]
        assert "To fix it" in report and not re.search(r"`arena|--allow|allow=", report)
    assert "upload a zip" in server.upload(token, "import helper").json["report"]


@pytest.mark.slow
def test_what_the_server_lacks_is_not_the_competitors_to_mend_and_its_folders_stay_private(arena, serve):
    game = arena.write("throw.py", THROW)
    server = serve(arena, "--game", game, "--share-game", "--unsafe-uploads")
    assert any("Anybody can download the game's file" in line for line in server.process.stderr)
    token, bot = server.token("ada"), {"bot.toml": b'command = ["no-such-language", "bot.x"]', "bot.x": b"x"}
    report = server.upload(token, zipped("bot", bot), "bot.zip").json["report"]
    assert '"no-such-language" is not installed on this server. Tell the organiser.' in report and "/" not in report

    next(arena.league.glob("games/*.py")).write_text("def broken(:")
    failed = server.upload(token, "pass")
    assert failed.status == 500 and "not your bot's fault" in failed.text and "/" not in failed.text
    for path in "", "guide.html", "rules.html", "for-bots.html", "play.html", "practice.zip":
        assert str(arena.folder) not in server.ask(path).text


@pytest.mark.slow
def test_a_secret_game_has_no_pack_and_open_pages_learn_of_the_deadline(arena, serve, page):
    closes = datetime.now() + timedelta(days=1)
    server = serve(arena, "--game", arena.write("throw.py", THROW), "--no-pack", "--unsafe-uploads", "--closes", closes)
    assert server.ask("practice.zip").status == 404 and "practice.zip" not in server.ask("guide.html").text
    page.may_fail = True
    page.goto(f"{server.url}guide.html")
    expect(page.locator("#deadline")).to_contain_text("Uploads close at")
    server.restart(signal.SIGTERM, "--closes", datetime.now() + timedelta(seconds=3))
    server.ask("")  # The server now holds a copy of the front page from before the deadline.
    expect(page.locator("#deadline")).to_have_text("Uploads have closed.")
    page.goto(server.url)
    expect(page.locator("main")).to_contain_text("The deadline for uploads was")
    assert "enter it" not in page.inner_text("main")
