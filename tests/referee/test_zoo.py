"""Tests that each broken bot gets the right fault. To add one, add a file to zoo/ and a row to `FAULTS`."""

from pathlib import Path

import psutil
import pytest

ZOO = Path(__file__).with_name("zoo")
FAULTS = {
    "exits_at_import": ("start", "status 3"),
    "never_ready": ("start", "did not say `ready`"),
    "raises": ("crash", 'File "raises.py", line'),
    "exits": ("crash", "status 0"),
    "segfaults": ("crash", "signal 11"),
    "leaves_a_grandchild": ("crash", "PermissionError"),
    "sleeps": ("timeout", "took longer than the move time of 0.1 s"),
    "spins": ("timeout", "took longer than the move time of 0.1 s"),
    "ignores_sigterm": ("timeout", "took longer than the move time of 0.1 s"),
    "stops_itself": ("timeout", "took longer than the move time of 0.1 s"),
    "never_reads": ("timeout", "took longer than the move time of 0.1 s"),
    "answers_late": ("timeout", "took longer than the move time of 0.1 s"),
    "floods_stderr": ("timeout", "took longer than the move time of 0.1 s"),
    "plays_illegally": ("illegal", "played -1"),
    "plays_a_float": ("illegal", ".0,"),
    "plays_true": ("illegal", "played True"),
    "plays_nothing": ("illegal", "played None"),
    "closes_stdin": ("protocol", "closed its stdin"),
    "closes_stdout": ("protocol", "closed its stdout"),
    "answers_twice": ("protocol", "instead of"),
    "answers_another_game": ("protocol", "instead of"),
    "writes_text": ("protocol", "not a msgpack map"),
    "writes_half_a_message": ("protocol", "did not finish"),
    "drips_its_answer": ("protocol", "did not finish"),
    "claims_4gb": ("protocol", "did not finish"),
    "claims_a_huge_array": ("protocol", "limits"),
    "nests_endlessly": ("protocol", "nested"),
    "floods_stdout": ("protocol", "256 KiB"),
    "eats_memory": ("memory", "128 MB"),
    "writes_a_huge_file": ("memory", "scratch directory"),
    "writes_many_files": ("memory", "scratch directory"),
    "digs_deep": ("memory", "scratch directory"),
    "starts_threads": ("memory", "threads"),
}


def test_every_script_has_its_row():
    assert {path.stem for path in ZOO.glob("*.py")} == FAULTS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_a_broken_bot_gets_its_fault_and_the_games_go_on(name, play):
    kind, words = FAULTS[name]
    patient = kind in ("memory", "crash")
    start_time = 0.2 if name == "never_ready" else 20
    records, report = play(ZOO / f"{name}.py", deals=2, move_time=20 if patient else 0.1, start_time=start_time)

    assert len(records) == 2
    for record in records:
        (fault,) = record.faults
        assert (fault.seat, fault.kind) == (0, kind), fault
        assert words in fault.message
        assert fault.turn == 1 or name == "closes_stdin"
        assert record.ranks[0] == 3 and min(record.ranks) == 1
    assert len(report.seats[0].log) <= 32 * 1024
    left = [one for one in psutil.Process().children(recursive=True) if "/arena-" in one.cwd()]
    assert not left


@pytest.mark.slow
def test_the_whole_zoo_cannot_stop_a_tournament_or_hurt_a_healthy_bot(arena, monkeypatch):
    (temporary := arena.folder / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    # Thirty faults of each would take a minute.
    # `withdrawal` comes last: a module that this loop imports would otherwise keep its patched value for good.
    for module in ("pairing.round_robin", "tournament.streaks", "standings.shown_versions", "withdrawal"):
        monkeypatch.setattr(f"arena.{module}.STREAK_LIMIT", 4)
    limits = "--move-time", "0.05", "--bank", "0", "--start-time", "0.25", "--memory", "128MB"
    healthy = "random", "greedy", "tactician"
    done = arena("run", *healthy, *sorted(ZOO.glob("*.py")), "--players", "4", "--deals", "3", "--jobs", "4", *limits)

    rows = arena.standings()
    assert {name for name, row in rows.items() if row["status"] == "withdrawn"} == FAULTS.keys()
    for name in healthy:
        assert rows[name]["faults"] == 0 and rows[name]["games"] > 0
    for name in FAULTS:
        assert rows[name]["rank"] is None and rows[name]["faults"] >= 4
        assert f"{name} (withdrawn)" in done.stdout
    games = arena.games()
    assert all(game["rated"] for game in games)
    assert {bot for game in games for bot in game["bots"]} == {*healthy, *FAULTS}
    assert not list(temporary.iterdir())
    assert not [one for one in psutil.process_iter(["cwd"]) if str(temporary) in (one.info["cwd"] or "")]
