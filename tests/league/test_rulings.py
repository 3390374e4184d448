"""The rulings of `arena league`, and which version or competitor a row of the standings shows."""

import csv
import io
import shutil

import pytest

from arena import League
from tests.support.games import enter_unchecked, throwers

GAME = {"game": "throw.py", "players": 3}
SECRETS = b"Secret Student", b"secret-bot", b"secret source", b"secret print", b"secret start", b"secret error"


@pytest.fixture(scope="module")
def played(module_arena):
    """Play two tournaments. In the second, secret-bot also plays as an earlier version and under another name."""
    arena = module_arena
    throwers(arena)
    body = "print('secret', 'print')\nif turn.seat == 2: raise ValueError('secret' + ' error')\nreturn turn.legal[3]"
    for version in (1, 2):
        arena.bot("mine.py", body, f"# secret source {version}\nimport os\nos.write(2, b'secret' + b' start')")
        enter_unchecked(arena, "mine.py", "Secret Student", "secret-bot")
    for effort in (1, 2, 4):
        enter_unchecked(arena, arena.bot(f"e{effort}.py", f"print('kept')\nreturn turn.legal[{effort}]"), f"C{effort}")
    arena.run(deals=8, seed="s", allow={"secret-bot": "processes"}, **GAME)
    arena.run("secret-bot@-1", "twin=secret-bot", "e1", "e2", deals=2, seed="t", **GAME)
    return arena


@pytest.fixture
def league(played, arena):
    shutil.copytree(played.league, arena.league)
    throwers(arena, 0)
    return arena


def ratings(standings):
    return sorted((row.elo, row.low, row.high, row.games, row.faults) for row in standings.rows if row.elo)


def test_a_void_tournament_counts_for_nothing_and_comes_back(league):
    both, first = league.api.standings(), league.api.standings(tournament=1)
    assert "is void" in league("league", "void", 2).stdout
    assert "already void" in league("league", "void", 2).stdout
    now = league.api.standings()
    assert (now.rows, now.tournaments) == (first.rows, [1]) and "voided tournament 2" in " ".join(now.notes)
    assert {game["rated"] for game in league.games(tournament=2)} == {False}
    assert "voided this tournament" in league.api.standings(tournament=2).caveats[0]
    assert "(void)" in league("status").stdout

    league.api.void(1)
    assert {(row.elo, row.games) for row in league.api.standings().rows} == {(None, 0)}
    league.api.publish(league.folder / "site")
    assert "voided tournaments 1, 2" in (league.folder / "site/index.html").read_text()
    league("league", "void", 1, "--undo")
    league("league", "void", 2, "--undo")
    assert league.api.standings() == both


def test_a_void_tournaments_seed_can_be_played_again(league):
    league.api.void(1)
    league.api.void(2)
    assert league.run(deals=8, seed="s", allow={"secret-bot": "processes"}, **GAME).games == 4 * 3 * 8


def test_a_disqualified_bot_takes_every_deal_that_it_sat_in(league):
    before = league.api.standings()
    league("league", "disqualify", "E4")
    now = league.api.standings()
    assert now.games == before.games - 3 * 3 * 8 and "e4 is disqualified, so its 72 games" in " ".join(now.notes)
    assert (now.rows[-1].bot, now.rows[-1].rank, now.rows[-1].elo, now.rows[-1].status) == (
        "e4",
        None,
        None,
        "disqualified",
    )
    assert all(game["rated"] != ("e4" in game["bots"]) for game in league.games())
    assert "disqualify e4 --undo" in league.refuses("run", "e4", "e1", "--game", "throw.py")
    assert "disqualify e4 --undo" in league.refuses("submit", "e0.py", "--name", "e4")
    league("league", "disqualify", "e4", "--undo")
    assert league.api.standings() == before

    league.api.disqualify("secret-bot")
    assert [row.status for row in league.api.standings(all_versions=True).rows if "secret" in row.bot] == [
        "disqualified"
    ] * 2
    league.run(deals=1, **GAME)
    assert {bot for game in league.games(tournament=3) for bot in game["bots"]} == {"e1", "e2", "e4"}


def test_a_renamed_bot_keeps_all_but_its_name(league):
    before = league.api.standings(all_versions=True)
    league("league", "rename", "secret-bot", "fox")
    now = league.api.standings(all_versions=True)
    assert ratings(now) == ratings(before) and "fox was trusted with" in now.details[-1]
    assert "secret-bot" not in repr(now) + league("games").stdout + league("bots").stdout


def files_with_secrets(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {secret for path in files for secret in SECRETS if secret.lower() in path.read_bytes().lower()}


def test_a_forgotten_competitor_leaves_no_trace_and_the_others_results_stand(league):
    league.api.contest(allow={"secret-bot": "network"}, also="secret-bot")
    before, site = league.api.standings(), league.folder / "site"
    league.api.publish(site)
    assert files_with_secrets(league.league) == set(SECRETS) and files_with_secrets(site) == {b"secret-bot"}

    asked = league.process("league", "forget", "secret student", code=2)
    assert "3 stored versions of secret-bot, twin" in asked.stderr and "nothing was removed" in asked.stderr
    assert league.api.standings() == before
    league.process("league", "forget", "secret student", input="y\n")

    league.api.publish(site)
    assert files_with_secrets(league.league) == files_with_secrets(site) == set()
    assert ratings(league.api.standings()) == ratings(before)
    assert "kept" in {turn.log.strip() for turn in league.api.turns(tournament=1) if turn.log}
    assert "every record matches" in league("replay", "--verify").stdout
    assert "forgotten" in league.refuses("run", "forgotten-1", "e1", "--game", "throw.py")
    assert [row.competitor for row in league.api.standings(by="competitor").rows] == ["C4", "C2", "C1"]
    assert league.run(deals=1, **GAME).tournaments == [1, 2, 3]


@pytest.mark.slow
def test_a_backup_during_a_run_is_a_league_that_resumes(league):
    gate, waiting = league.gate()
    league.bot("slow.py", f"turns.append(1)\nif len(turns) > 2:\n    {waiting}\nreturn turn.legal[0]", "turns = []")
    command = "run", "slow.py", "e1", "--game", "throw.py", "--deals", "20", "--move-time", "1h", "--jobs", "1"
    run = league.start(*command)
    league.wait_until(lambda: "running: " in (status := league("status").stdout) and "running: 0" not in status)
    league("league", "backup", "copies/monday")
    assert "already running" in league.refuses("league", "forget", "C1", "--yes").split("arena:")[-1]
    gate.unlink()
    assert run.wait() == 0
    assert (league.folder / "copies/monday").stat().st_mode & 0o077 == 0
    assert "Resuming" in league(*command, "--league", "copies/monday").stderr
    assert League(league.folder / "copies/monday").standings().rows[0].elo == league.api.standings().rows[0].elo


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("void 9", "there is no tournament 9"),
        ("disqualify e7", "unknown bot"),
        ("disqualify C1", "Give their bot's name: e1"),
        ("forget e1 --yes", "Give its competitor's name: C1"),
        ("rename e1 E2", 'another bot is called "E2"'),
        ("rename e1 greedy", "reserved for a house bot"),
        ("rename e1 e2@-1", "would stand for a version of e2"),
        ("backup league/copy", "in the league itself"),
        ("backup .", "already exists"),
        ("backup throw.py/copy", "cannot make a backup"),
    ],
)
def test_bad_input(league, command, words):
    assert words in league.refuses("league", *command.split())


def test_a_trial_has_its_row_only_in_the_run_that_played_it(league):
    submitted = league.standings()["e4"]["version"]
    trial = {row.bot: row for row in league.run("e4=e0.py", "e1", "e2", deals=5, **GAME).rows}["e4"]
    assert (trial.status, trial.games) == ("trial", 15) and trial.version != submitted
    assert league.standings(tournament=3)["e4"]["version"] == trial.version
    assert league.standings()["e4"]["version"] == league.standings(by="competitor")["e4"]["version"] == submitted
    assert any("what played as e4" in note for note in league.api.standings().details)
    assert league.standings(tournament=3, by="competitor")["e4"]["status"] == "not played"
    league.api.publish(league.folder / "site")
    assert trial.version not in (league.folder / "site/standings.csv").read_text()


def test_unlike_limits_in_one_table_are_named_before_the_run_and_under_the_standings(league):
    league.run("e1", "e2", deals=1, memory="256MB", **GAME)
    difference = "the memory was 512 MB in tournaments 1, 2; 256 MB in tournament 3."
    assert any(difference in note for note in league.notes) and difference in league.api.standings().caveats[0]
    league.api.void(3)
    assert not league.api.standings().caveats


def test_a_grade_sheet_has_every_competitor(league):
    league("token", "issue", "=Idle")
    enter_unchecked(league, "e0.py", "C2", "e2")
    enter_unchecked(league, "e0.py", "C4", "spare")
    enter_unchecked(league, "e0.py", "Newcomer")
    done = league("standings", "--by", "competitor", "--beats", "E2", "--format", "csv")
    rows = {row["competitor"]: row for row in csv.DictReader(io.StringIO(done.stdout))}
    assert {name: (row["bot"], row["beats"], row["status"]) for name, row in rows.items() if "Secret" not in name} == {
        "C4": ("e4", "yes", ""),
        "C2": ("e2", "undecided", "not played"),
        "C1": ("e1", "no", ""),
        "'=Idle": ("", "no", "no bot"),
        "Newcomer": ("e0", "undecided", "not played"),
    }
    assert sorted(row["rank"] for row in rows.values()) == ["", "", "", "1", "2", "3"]
    assert "has not played here: C2; Newcomer." in done.stderr and "may change their row: C4." in done.stderr
    assert "competitor" not in league("standings", "--format", "csv").stdout
    assert "--also greedy" in league.refuses("standings", "--beats", "greedy")
    assert "Leave out --all-versions" in league.refuses("standings", "--by", "competitor", "--all-versions")


def test_forgetting_spares_a_guest_whose_files_somebody_else_has_submitted(league):
    enter_unchecked(league, "e0.py", "Copier")
    league.run("starter=e0.py", "e1", deals=1, **GAME)
    assert "You ran the same files as starter" in league.process("league", "forget", "Copier", code=2).stderr
    enter_unchecked(league, "e0.py", name="mine")
    league.api.forget("Copier")
    assert "starter" in league.standings()
