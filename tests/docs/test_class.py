"""Follows docs/guides/run-a-class.md from top to bottom, with the sample class."""

import csv
import io
import re
import shlex
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import pytest

from scripts.sample_class import write_class
from tests.server.conftest import Server

GUIDE = (Path(__file__).parents[2] / "docs/guides/run-a-class.md").read_text()
DEADLINE = "2027-03-26 17:00 Europe/London"


@pytest.mark.slow
def test_two_weeks_end_in_a_final_and_a_grade_for_everybody(arena, page, monkeypatch):
    monkeypatch.setattr("arena.workbench.bot_check.games.GAMES", 4)  # Of each of 48 checks.
    write_class(arena.folder)
    arena.write("contest.toml", re.search(r"```toml\n(.*?)```", GUIDE, re.S)[1])
    deadline, printed, fronts = None, {}, []
    for line in "".join(re.findall(r"```sh\n(.*?)```", GUIDE, re.S)).splitlines():
        if DEADLINE in line:
            deadline = deadline or datetime.now(UTC).isoformat()
        _, *words = shlex.split(line.replace(DEADLINE, deadline or "").partition(" >")[0].removesuffix(" &"))
        if words[0] == "serve":
            server = Server(arena, *words[1:])
            continue
        done = arena(*words, code=None)
        assert done.returncode == ("Not entered" in done.stdout), done.stderr
        key = line.partition(" > ")[2] or words[0]
        printed[key] = printed.get(key, "") + done.stdout
        if words[0] == "publish":
            fronts.append((arena.folder / "site/index.html").read_text())

    assert "Identical: Student 06 = Student 07." in printed["submit"] and "Late: Student 04." in printed["submit"]
    tokens = {row["competitor"]: row["token"] for row in csv.DictReader(io.StringIO(printed["token"]))}
    assert [bot["name"] for bot in server.ask("api/me", tokens["Student 05"]).json["bots"]] == ["elm"]
    assert server.upload(tokens["Student 05"], b"").status == 403
    assert ["The final" in front for front in fronts] == [False, False, True]
    files = [path for path in (arena.folder / "site").rglob("*") if path.is_file()]
    assert not any(re.search(rb"(?i)student ?\d", path.read_bytes()) for path in files)

    rows = list(csv.DictReader(io.StringIO(printed["grades.csv"])))
    assert sorted(row["competitor"] for row in rows) == [f"Student {number:02}" for number in range(1, 25)]
    assert {row["competitor"]: row["status"] for row in rows if row["status"]} == {
        "Student 07": "disqualified",
        "Student 14": "no bot",
    }
    assert [bool(row["final_rank"]) for row in rows] == [True] * 8 + [False] * 16
    for_canvas = {
        row["ID"]: float(row["Bot contest"]) for row in csv.DictReader(io.StringIO(printed["canvas-grades.csv"]))
    }
    assert sorted(for_canvas) == [str(number) for number in range(501, 509)] and for_canvas.pop("507") == 0
    assert all(4 <= points <= 10 for points in for_canvas.values())
    assert "Student 07,student07@example.org,0\n" in printed["moodle-grades.csv"]  # Disqualified.
    assert "Student 14" not in printed["moodle-grades.csv"]  # With no bot, the grade is left to the lecturer.
    rated = [row for row in rows if row["rank"]]
    assert rated[-1]["beats"] == "no" and median(float(row["high"]) - float(row["low"]) for row in rated) < 700
    assert sum("greedy" in game["bots"] for game in arena.games(tournament=2)) >= 20
    assert len(arena("bots", "--format", "csv").stdout.splitlines()) == 1 + 22 + 23 + 1

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((arena.folder / "site/index.html").as_uri())
    assert page.locator(".bracket .panel").count() == 7 and page.locator(".bracket .won").count() == 7
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
