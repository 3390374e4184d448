"""Tests that a problem of the machine is worked around or reported, and never scored as a bot's fault."""

import sys
from pathlib import Path

import pytest

from arena.errors import HarnessError
from tests.support.games import COIN
from tests.support.marks import NO_TOOLCHAINS
from tests.support.mounts import remounted, with_mounts

SHORT = "--game", "coin.py", "--deals", "2", "--jobs", "1"


@pytest.fixture
def contest(arena):
    arena.write("coin.py", COIN)
    arena.bot("a.py")
    arena.bot("b.py")
    return arena


def faults(arena):
    return [fault for game in arena.games() for fault in game["faults"]]


def write_bot_needing_interpreter(arena, name, how):
    arena.bot(f"{name}/me.py")
    arena.write(f"{name}/run", f"#!{how}\n")
    arena.write(f"{name}/bot.toml", f"command = '{'./run' if how.startswith('/') else how + ' me.py'}'")
    return f"./{name}"


@pytest.mark.parametrize("how", ["no-such-lua", "/no/such/lua", "/usr/bin/env no-such-lua"])
def test_a_bot_whose_interpreter_is_missing_is_left_out(contest, how):
    lua = write_bot_needing_interpreter(contest, "lua", how)
    standings = contest.run(lua, "a.py", "b.py", game="coin.py", deals=2)
    assert (
        "left out, but gets no fault. lua: it cannot run here" in contest.notes[0] and 'lua" is not' in contest.notes[0]
    )
    assert {row.bot for row in standings.rows} == {"a", "b"} and not faults(contest)
    assert "too few bots can run on this machine" in contest("run", lua, "a.py", *SHORT, code=3).stderr
    assert "cannot run here" in contest("compare", lua, "a.py", *SHORT, code=3).stderr
    assert "cannot run here" in contest("check", lua, code=1).stdout


@pytest.mark.slow
def test_an_interpreter_removed_during_a_run_affects_only_its_bot_and_doctor_reports_it(contest, monkeypatch):
    tool = contest.folder / "tools/snake"
    contest.write("tools/snake", f'#!/bin/sh\nexec {sys._base_executable} "$@"')
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}:/usr/bin:/bin")
    for bot in (write_bot_needing_interpreter(contest, "guest", "snake"), "a.py", "b.py"):
        assert contest.submit(bot, game="coin.py").passed
    gate, waiting = contest.gate()
    contest.bot("slow.py", f"{waiting}\nreturn 'heads'")

    def take_away(now):
        if now.kind == "games" and gate.exists():
            tool.unlink()
            gate.unlink()

    field = ["guest", "a", contest.folder / "slow.py"]
    rules = {"game": contest.folder / "coin.py", "players": 3, "deals": 20, "move_time": "1h", "jobs": 1}
    standings = contest.api.run(field, progress=take_away, **rules)
    assert standings.notes[-1].startswith("guest was left out") and not faults(contest)
    assert standings.games >= 57 and not any(row.status for row in standings.rows)
    monkeypatch.setattr("arena.workbench.doctor._TOOLCHAIN_PROBES", ())
    assert 'guest would be left out: it cannot run here: "snake" is not on the PATH' in contest("doctor", code=1).stdout


@pytest.mark.parametrize("damage", ["delete", "edit"])
def test_a_damaged_cache_is_made_again(contest, damage):
    contest.write("me/table.txt", "heads")
    contest.bot("me/bot.py", "return open('table.txt').read()")
    for _ in range(2):
        contest.run("./me", "a.py", game="coin.py", deals=1)
        (table,) = contest.league.glob("cache/**/table.txt")
        table.unlink() if damage == "delete" else table.write_text("edges")
    assert "was deleted or changed. Rebuilding it" in contest.notes[0] and not faults(contest)


def test_a_file_that_goes_from_the_cache_during_play_is_no_fault(contest):
    gate, waiting = contest.gate()
    contest.write("me/table.txt", "heads")
    contest.bot("me/bot.py", f"{waiting}\nreturn open('table.txt').read()")
    said = []

    def delete(now):
        said.append(now.text)
        if now.kind == "games" and now.games == 0 and len(said) > 3 and gate.exists():
            next(contest.league.glob("cache/**/table.txt")).unlink()
            gate.unlink()

    rules = {"game": contest.folder / "coin.py", "deals": 3, "move_time": "1h", "jobs": 1}
    assert contest.api.run([contest.folder / "me", contest.folder / "a.py"], progress=delete, **rules).games == 6
    assert any("was deleted or changed" in line for line in said) and not faults(contest)


def small_temporary_folder(arena, options):
    (folder := arena.folder / "tmp").mkdir()
    arena.environment["TMPDIR"] = str(folder)
    return "-t", "tmpfs", "-o", options, "tmpfs", folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "trouble"), [("size=1m", "has less than 256 MB free"), ("noexec", "is mounted noexec")]
)
def test_an_unusable_temporary_directory_is_skipped(contest, options, trouble):
    with_mounts(contest, small_temporary_folder(contest, options))
    top = """
    import ctypes, shutil, msgpack._cmsgpack as library
    open("table", "wb").write(bytes(2**21))
    ctypes.CDLL(shutil.copy(library.__file__, "./own.so"))
    """
    contest.bot("needy.py", top=top)
    assert trouble in contest.process("run", "needy.py", "a.py", *SHORT).stderr
    assert len(contest.games()) == 4 and not faults(contest)
    contest.command[-2:] = "-c", f"{NO_TOOLCHAINS}; from arena.cli import main; main()"
    assert trouble in contest.process("doctor", code=1).stdout


@pytest.mark.slow
def test_a_temporary_folder_that_fills_during_play_is_no_fault(contest):
    with_mounts(contest, small_temporary_folder(contest, "size=260m"))
    gate, waiting = contest.gate()
    contest.bot("needy.py", f"{waiting}\nwith open('table', 'wb') as file: file.write(bytes(2**21))\nreturn 'heads'")
    run = contest.start("run", "needy.py", "a.py", *SHORT, "--move-time", "1h")
    inside = Path(f"/proc/{run.pid}/root{contest.folder}/tmp")
    contest.wait_until(lambda: list(inside.glob("arena-*/*/needy.py")))
    (inside / "another program's").write_bytes(bytes(259 * 2**20))
    gate.unlink()
    said = run.communicate()[1]
    assert run.returncode == 0 and "is full" in said and "No bot gets a fault for this" in said
    assert len(contest.games()) == 4 and not faults(contest)


@pytest.mark.slow
def test_a_league_on_a_noexec_disk_plays_its_executables(contest):
    contest.league.mkdir()
    with_mounts(contest, *remounted(contest.league, "noexec"))
    contest.write("script", f"#!{sys._base_executable}\n" + (contest.folder / "a.py").read_text())
    assert "is mounted noexec" in contest.process("run", "./script", "a.py", *SHORT).stderr
    assert len(contest.games()) == 4 and not faults(contest)


def test_a_bot_that_is_free_to_change_its_own_files_pays_for_its_faults(contest):
    contest.write("me/table.txt", "heads")
    contest.bot("me/bot.py", "raise ValueError", "open('table.txt', 'w').write('learned')")
    assert contest.run("./me", "a.py", game="coin.py", deals=2, sandbox=False).games == len(faults(contest)) == 4


@pytest.mark.slow
def test_a_bots_own_error_is_its_fault_although_room_is_short(contest):
    with_mounts(contest, small_temporary_folder(contest, "size=260m"))
    gate, waiting = contest.gate()
    contest.bot("buggy.py", f"{waiting}\nraise ValueError")
    run = contest.start("run", "buggy.py", "a.py", *SHORT, "--move-time", "1h")
    inside = Path(f"/proc/{run.pid}/root{contest.folder}/tmp")
    contest.wait_until(lambda: list(inside.glob("arena-*/*/buggy.py")))
    (inside / "another program's").write_bytes(bytes(220 * 2**20))
    gate.unlink()
    assert "No bot gets a fault" not in run.communicate()[1] and len(faults(contest)) == 4


def test_with_no_room_anywhere_it_stops(contest, monkeypatch):
    monkeypatch.setattr("arena.sandbox.machine.has_room", lambda folder: False)
    with pytest.raises(HarnessError, match="is full: each bot needs 64 MB"):
        contest.run("a.py", "b.py")
    assert "No bot can run here" in contest("doctor", code=1).stdout
