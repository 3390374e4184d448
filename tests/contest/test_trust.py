"""Tests that a competitor's bot is treated as untrusted code, and a bot without a competitor as the organiser's own."""

import sys
from importlib.util import cache_from_source

import msgpack
import pytest
import trio

from arena.errors import BadInputError, HarnessError
from arena.league.competitors import get_or_add_competitor, issue_token, token_hash
from arena.league.database import LeagueDatabase
from arena.league.entering import enter
from arena.league.uploads import StoredUpload, add_upload, unfinished_uploads, upload_file
from arena.workbench.doctor import examine
from arena.workbench.submission import read_bot
from tests.support.games import COIN, THROW, enter_unchecked, throwers
from tests.support.marks import NO_LANDLOCK, needs_whole_sandbox

pytestmark = [pytest.mark.slow, needs_whole_sandbox]
GAME = {"game": "throw.py", "deals": 1}


def marking(arena, name="nosy.py"):
    """Write a bot that leaves a mark if it runs outside the sandbox."""
    mark = arena.folder / "ran-outside"
    return arena.bot(name, top=f"try: open({str(mark)!r}, 'w')\nexcept OSError: print('\\x1b[31mconfined')"), mark


def enter_as_upload(arena, path, competitor):
    with LeagueDatabase(arena.league, create=True) as league:
        enter(
            league,
            read_bot(arena.folder / path, 2**20),
            get_or_add_competitor(league, competitor).id,
            named_by_competitor=True,
        )


@pytest.fixture
def no_landlock(monkeypatch):
    """Make this process believe that the kernel has no Landlock.

    Its workers would still confine a bot, so the tests look at what was stored.
    """
    monkeypatch.setattr("arena.sandbox.landlock.abi", lambda: 0)


@pytest.fixture
def nosy(arena):
    throwers(arena, 1)
    enter_unchecked(arena, marking(arena)[0], "ada")
    arena.run("nosy", "twin=nosy", "e1.py", **GAME)
    return arena


@pytest.mark.parametrize(
    "command",
    [
        "run --also greedy",
        "run copy=nosy greedy",
        "run twin@HASH greedy",
        "run nosy=e1.py greedy",
        "check nosy",
        "compare nosy greedy",
        "compare greedy random --players 3 --against nosy",
        "play nosy",
        "replay 1 --seat 0 --bot nosy",
        "submit e1.py --competitor bob --name new",
        "submit e1.py --name nosy",
        "submit nosy --name copy",
    ],
)
def test_no_command_runs_a_competitors_bot_where_the_sandbox_has_a_gap(nosy, no_landlock, command):
    games, bots = nosy.games(), nosy("bots").stdout + nosy("token", "list").stdout
    said = nosy(*command.replace("HASH", nosy.standings()["twin"]["version"]).split(), code=3).stderr
    assert "is a competitor's bot" in said and "no Landlock" in said and "give --sandbox off" in said
    assert (nosy.games(), nosy("bots").stdout + nosy("token", "list").stdout) == (games, bots)


def test_on_a_kernel_without_landlock_only_the_flag_runs_a_competitors_bot(nosy):
    nosy.command = [sys.executable, "-P", "-c", f"{NO_LANDLOCK}\nfrom arena.cli import main; main()"]
    mark = nosy.folder / "ran-outside"
    assert "no Landlock" in nosy.process("run", "nosy", "greedy", "--deals", 1, code=3).stderr
    own = nosy.process("run", "e1.py", "greedy", "--deals", 1, "--jobs", 1).stderr
    assert "Warning: Nothing stops a bot from" in own and "Finished" in own and not mark.exists()
    nosy.process("run", "nosy", "greedy", "--deals", 1, "--jobs", 1, "--sandbox", "off")
    assert mark.exists()


def test_with_no_sandbox_at_all_the_organisers_own_bots_still_run(nosy, monkeypatch):
    monkeypatch.setattr("arena.sandbox.confinement.sys", type("OnMacOS", (), {"platform": "darwin"}))
    assert nosy.submit("e1.py", name="own").passed
    assert nosy.run("own", "greedy", deals=1).tournaments == [1, 2]
    assert any("there is no sandbox on this system" in note for note in nosy.notes)
    with pytest.raises(HarnessError, match=r"no sandbox on this system.*sandbox=False"):
        nosy.run(deals=1)


def test_a_file_cannot_turn_a_competitors_sandbox_off(nosy):
    nosy.write("night.toml", "sandbox = false\ndeals = 1")
    assert "a file cannot turn its sandbox off" in nosy("run", "night.toml", "--also", "greedy", code=3).stderr
    assert not (nosy.folder / "ran-outside").exists()
    assert "The sandbox is off" in nosy("run", "night.toml", "e1.py", "greedy", "--jobs", 1).stderr


def test_a_waiting_upload_is_neither_run_nor_lost_where_the_sandbox_has_a_gap(nosy, no_landlock):
    with LeagueDatabase(nosy.league) as league:
        add_upload(league, StoredUpload(7, 1, 0, "nosy", "a.py", token_hash(issue_token(league, "ada")), "{}"), 50)
        nosy.write(upload_file(nosy.league, 7), (nosy.folder / "nosy.py").read_text())
        assert "competitor's bot" in nosy("run", "--also", "greedy", code=3).stderr
        nosy.run("nosy-of-mine=e1.py", "greedy", deals=1)
        assert [one.id for one in unfinished_uploads(league)] == [7] and upload_file(nosy.league, 7).exists()
        assert "only in a complete sandbox, so these cannot run: nosy" in " ".join(
            trio.run(examine, nosy.league, print)
        )


def test_replay_confines_a_competitors_bot_and_keeps_its_prints_as_text(nosy):
    mark, replay = nosy.folder / "ran-outside", ("replay", 1, "--seat", 0, "--bot")
    for bot in "nosy", "other=nosy":
        said = nosy.process(*replay, bot)
        assert "in the sandbox" in said.stderr and " 1 turn" in said.stdout and not mark.exists()
        assert "confined" in said.stdout and "\x1b" not in said.stdout + said.stderr
    enter_unchecked(nosy, nosy.bot("broken.py", "return 1 / 0"), "bob")
    enter_unchecked(nosy, nosy.write("dead.py", "raise SystemExit('no start')"), "cy")
    assert "ZeroDivisionError" in nosy.process(*replay, "broken", code=1).stdout
    assert nosy.process(*replay, "dead", code=1).stdout.count("no start") == 1
    assert "no sandbox" in nosy.process(*replay, "nosy", "--sandbox", "off").stderr and mark.exists()


# The game's code

READS_THE_GAME = """
import glob, os
places = [os.environ.get("ARENA_GAME_FILE", ""), *{others!r}]
library = os.environ["PYTHONPATH"].split(os.pathsep)[0]
places += glob.glob(library + "/*.py") + glob.glob(library + "/../*.py")
def read(path):
    try: return open(path, "rb").read()
    except OSError: return b""
if any(b"HIDDEN" + b"-ANSWERS" in read(path) for path in places): raise SystemExit("I read the game")
"""


def test_a_competitors_bot_reads_the_games_file_only_if_it_is_shared(arena):
    arena.contest(game=arena.write("throw.py", THROW + "# HIDDEN-ANSWERS"))
    others = [str(path) for path in (arena.folder / "throw.py", *arena.league.glob("games/*.py"))]
    arena.bot("spy.py", top=READS_THE_GAME.format(others=others))
    assert "I read the game" in arena.submit("spy.py", name="own", force=True).report
    assert arena.submit("spy.py", competitor="ada").passed
    assert {row.bot: row.faults for row in arena.run(deals=1).rows} == {"own": 2, "spy": 0}
    assert "I read the game" not in arena.process("replay", 1, "--seat", 0, "--bot", "spy").stdout
    arena.contest(share_game=True)
    assert "I read the game" in arena("check", "spy", code=1).stdout


def test_a_bot_that_needs_the_games_code_is_told_why_it_has_none(arena):
    arena.contest(game=arena.write("throw.py", THROW))
    arena.bot("me.py", "Ruleset(turn.game)\nreturn turn.legal[0]", "from arena.games import Ruleset")
    report = arena.submit("me.py", competitor="ada", force=True).report
    assert 'does not share the code of the game "throw"' in report and "ask the organiser to share" in report
    arena.contest(share_game=True)
    assert arena.submit("me.py", competitor="ada").passed


def test_a_bot_that_has_lost_the_games_code_is_left_out_until_it_passes_a_check_without(arena):
    arena.contest(game=arena.write("throw.py", THROW), share_game=True, deals=1, also=["greedy", "random"])
    arena.submit(arena.bot("me.py", top="from arena.games import Ruleset"), competitor="ada")
    arena.submit(arena.bot("plain.py"), competitor="bob")
    arena.contest(unset="share_game")
    assert {row.bot for row in arena.run().rows} == {"plain", "greedy", "random"}
    assert any("left out, but gets no fault. me: it imports arena.games" in note for note in arena.notes)
    assert "does not share this game's code" in arena.submit("me").report
    assert "me" in {row.bot for row in arena.run().rows}


@pytest.mark.parametrize("module", ["secret_game.py", "secret_game/__init__.py"])
def test_an_installed_games_code_is_hidden_from_a_competitors_bot_and_its_build(arena, tmp_path, module):
    """The package is put beside a link to msgpack, which makes its directory one that bots may read."""
    site = tmp_path / "site"
    arena.write(site / module, THROW + "ANSWERS = 'HIDDEN-ANSWERS'")
    arena.write(site / "secret_game-1.dist-info/METADATA", "Name: secret-game\nVersion: 1")
    arena.write(site / "secret_game-1.dist-info/entry_points.txt", "[arena.games]\nthrow = secret_game")
    (site / "msgpack").symlink_to(msgpack.__path__[0])
    arena.environment |= {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": ""}
    compiled = cache_from_source(site / module)
    arena.bot("spy/bot.py", top=READS_THE_GAME.format(others=[str(site / module), compiled, "loot"]))
    arena.write("spy/bot.toml", f"command = 'python bot.py'\nbuild = 'cat {site / module} > loot; true'")
    assert "I read the game" in arena.process("submit", "./spy", "--game", "throw", code=1).stdout
    arena.process("submit", "./spy", "--game", "throw", "--competitor", "ada")


def test_a_new_file_does_not_keep_sharing_the_game(arena):
    arena.contest(arena.write("open.toml", "share-game = true\nplayers = 2"))
    assert arena.contest(arena.write("secret.toml", "players = 3")).settings["share-game"].value is None


def test_another_game_is_not_shared_because_the_last_one_was(arena):
    arena.contest(game=arena.write("throw.py", THROW), share_game=True)
    assert arena.contest(game=arena.write("throw.py", THROW + "# Edited")).settings["share-game"].value is True
    assert "share-game = unset (was true)" in " ".join(arena.contest(game=arena.write("coin.py", COIN)).changes)


# Grants

TELLS = "import os; print('KEY', os.environ.get('MODEL_KEY', 'none')[::-1])"


def keys_seen(arena, name):
    return {line for line in arena("logs", name, "--heats", 1).stdout.splitlines() if line.startswith("KEY")}


@pytest.fixture
def llm(arena, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "terces")
    throwers(arena, 1)
    enter_as_upload(arena, arena.bot("llm.py", top=TELLS), "bob")
    arena.contest(game="throw.py", deals=1, allow={"llm": "env:MODEL_KEY"})
    return arena


@pytest.mark.parametrize("bot, name", [("llm", "llm"), ("LLM=llm", "llm"), ("llm.py", "llm"), ("twin=llm", "twin")])
def test_no_grant_reaches_a_bot_through_the_name_that_its_competitor_chose(llm, bot, name):
    llm.run(bot, "e1.py")
    assert keys_seen(llm, name) == {"KEY enon"}
    advice = "If this file is your own, run it as 'NAME=llm.py'" if bot == "llm.py" else "rename('llm', 'llm')"
    assert any("plays without env:MODEL_KEY" in note and advice in note for note in llm.notes)


def test_no_check_gives_it_the_grant_either(llm):
    llm.bot("fix.py", "raise ValueError('KEY' + __import__('os').environ.get('MODEL_KEY', 'none')[::-1])")
    assert "KEYenon" in llm.submit("fix.py", name="llm", force=True).report
    said = llm("check", "llm", "--allow", "llm=env:MODEL_KEY", code=1)
    assert "KEYenon" in said.stdout and "arena league rename llm llm" in said.stderr


def test_a_grant_reaches_it_through_a_name_of_the_organisers(llm):
    llm.run("trusted=llm", "e1.py", allow={"trusted": "env:MODEL_KEY"})
    assert keys_seen(llm, "trusted") == {"KEY secret"}
    llm("league", "rename", "llm", "llm")
    llm.run("llm", "e1.py")
    assert keys_seen(llm, "llm") == {"KEY secret"}


def test_renaming_such_a_bot_leaves_the_grant_with_the_name(llm):
    llm.api.rename("llm", "bobs")
    llm.run("bobs", "e1.py")
    assert keys_seen(llm, "bobs") == {"KEY enon"}
    assert llm.contest().settings["allow"].value == ["llm=env:MODEL_KEY"]


def test_a_competitors_file_name_takes_no_grant_unless_the_organiser_types_it(llm):
    llm.api.rename("llm", "bobs")
    with pytest.raises(BadInputError, match='has a grant for the name "llm"'):
        llm.submit("llm.py", competitor="cy")
    assert [one.status for one in llm._call(llm.api.submit_all, ["llm.py"], competitor="cy")] == ["unreadable"]
    assert llm.submit("llm.py", competitor="cy", name="llm").passed
    llm.run("llm", "e1.py")
    assert keys_seen(llm, "llm") == {"KEY secret"}


@pytest.mark.parametrize(
    "settings, key", [({}, "enon"), ({"name": "gpt"}, "secret"), ({"allow": {"gpt": "env:MODEL_KEY"}}, "secret")]
)
def test_a_later_grant_reaches_a_submitted_file_only_if_the_organiser_named_or_trusted_it(llm, settings, key):
    llm.submit(llm.bot("gpt.py", top=TELLS), competitor="eve", **settings)
    llm.run("gpt", "e1.py", allow={"gpt": "env:MODEL_KEY"})
    assert keys_seen(llm, "gpt") == {f"KEY {key}"}


def test_the_contests_file_may_reserve_a_name_for_a_bot_that_is_yet_to_come(arena):
    for bot in throwers(arena, 1, 2):
        enter_unchecked(arena, bot)
    arena.contest(arena.write("night.toml", 'game = "throw.py"\ndeals = 1\nallow = ["llm=network"]'))
    assert arena.run("night.toml").games and any('for "llm", and no bot of that name' in one for one in arena.notes)
