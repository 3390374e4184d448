"""Upgrading a league from each released format, and how an old release treats the upgraded league."""

import fcntl
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from arena.league.bots import all_versions
from arena.league.database import LeagueDatabase

ROOT = Path(__file__).parents[2]
RELEASE_1_0 = "8a4f051"
# This script opens fresh copies of a league, each in a fork that is killed at a later point, until one finishes.
KILLER = """
import itertools, os, resource, shutil, signal, sqlite3, sys
from pathlib import Path
from arena.league.database import LeagueDatabase

def before_a_statement(point):
    statements, connect = itertools.count(), sqlite3.connect
    def traced(*arguments, **how):
        connection = connect(*arguments, **how)
        connection.set_trace_callback(lambda _: next(statements) == point and os.kill(os.getpid(), signal.SIGKILL))
        return connection
    sqlite3.connect = traced

def within_a_write(point):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (3001 * point, 3001 * point))

for point in itertools.count():
    copy = Path(shutil.copytree("league", f"killed/{point}"))
    if not (child := os.fork()):
        globals()[sys.argv[1]](point)
        with LeagueDatabase(copy):
            pass
        os._exit(0)
    if not os.WIFSIGNALED(status := os.waitpid(child, 0)[1]):
        sys.exit(os.waitstatus_to_exitcode(status))
"""


@pytest.fixture
def old(arena):
    shutil.copytree(ROOT / "tests/fixtures/release-1.0/league", arena.league)
    return arena


def contents(league):
    with closing(sqlite3.connect(league / "league.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("PRAGMA user_version").fetchone(), list(database.iterdump())


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before_a_statement", "within_a_write"])
@pytest.mark.parametrize("release", ["1.0/league", "1.1/tangled"])
def test_a_kill_at_any_point_leaves_one_format_or_the_other_and_the_league_opens(arena, release, moment):
    old = arena
    shutil.copytree(ROOT / f"tests/fixtures/release-{release}", arena.league)
    subprocess.run([sys.executable, "-c", KILLER, moment], cwd=old.folder, check=True)
    before = contents(old.league)
    with LeagueDatabase(old.league):
        after = contents(old.league)
    killed = list(old.folder.glob("killed/*"))
    assert len(killed) > 30 and before != after
    for league in killed:
        assert contents(shutil.copytree(league, league.with_suffix(".as-left"))) in (before, after)
        with LeagueDatabase(league):
            assert contents(league) == after


def test_a_league_in_which_an_older_arena_is_playing_is_not_upgraded(old):
    before = contents(old.league)
    with open(old.league / "run.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "an older Arena is running a tournament" in old.refuses("standings")
    assert contents(old.league) == before
    assert "on-the-kit" in old("standings").stdout


@pytest.mark.slow
def test_release_1_0_refuses_an_upgraded_league_untouched(old, tmp_path):
    packed = subprocess.run(["git", "archive", RELEASE_1_0, "arena", "bots", "protocol"], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip("this checkout has no history, and so no release 1.0")
    subprocess.run(["tar", "-x"], input=packed.stdout, cwd=tmp_path, check=True)
    old.environment["PYTHONPATH"] = f"{tmp_path}:{tmp_path / 'protocol'}"
    assert old.process("--version").stdout == "arena 1.0.0\n"
    old("standings")
    before = files(old.league)
    for command in ("standings", "run random greedy", "retire bare", f"submit {old.bot('new.py')}"):
        assert "written by a newer Arena (format 3" in old.process(*command.split(), code=2).stderr
        assert files(old.league) == before


def test_an_upgrade_marks_competitors_copies_and_the_names_that_they_may_have_chosen(arena):
    shutil.copytree(ROOT / "tests/fixtures/release-1.1/league", arena.league)
    with closing(sqlite3.connect(arena.league / "league.sqlite")) as database, database:
        database.executescript("""
            UPDATE competitors SET had_token = 1, bot = NULL WHERE id = 2;
            UPDATE versions SET files_digest = (SELECT files_digest FROM versions WHERE id = 1)
                WHERE bot IN (SELECT id FROM bots WHERE name IN ('greedy', 'partner'));
        """)
    with LeagueDatabase(arena.league) as league:
        bots = {one.name: (one.author, one.named_by_competitor) for one in all_versions(league).values()}
    assert (bots["bare"], bots["on-the-kit"]) == ((2, True), (1, False))  # The second bot is a student's assigned bot.
    assert (bots["partner"], bots["greedy"], bots["wary"]) == ((2, False), (None, False), (None, False))
