"""Follow the README and the guides from top to bottom. The guide for a class has its own test file."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.server.conftest import Server
from tests.support.manual import DOCS, Reader, code_blocks, section

pytestmark = pytest.mark.slow


def guide(name):
    return (DOCS / "guides" / name).read_text()


def front_page(directory):
    return (directory / "site/index.html").read_text()


def test_the_readme_goes_from_a_bot_to_a_published_table(arena):
    Reader(arena).follow(section("../README.md", "From a bot to a published table"))
    assert [*arena.standings()] == ["tactician", "greedy", "me", "random"]
    assert "tactician" in front_page(arena.folder)


def test_write_a_bot_ends_with_a_bot_that_beats_greedy(arena):
    reader = Reader(arena, has_fixed_numbers=True)
    # These flags give the same result on a slow machine, and on one with many cores.
    text = re.sub(r"(?m)^arena review .*", r"\g<0> --for 4m", guide("write-a-bot.md"))
    reader.follow(re.sub(r"(?m)^arena tune .*", r"\g<0> --jobs 2", text))
    assert "me is stronger than old" in reader.printed["compare"]
    assert "tuned me is stronger than me" in reader.printed["tune"]
    rows = arena.standings()
    assert (rows["me"]["worst_rank"], rows["greedy"]["best_rank"]) == (1, 2)
    assert arena.standings(tournament=1)["greedy"]["rank"] == 1

    reader.follow(section("reference/training.md", "Testing a decision"))
    assert "2 passed" in reader.run("python -m pytest test_me.py")
    reader.follow(section("reference/training.md", "Looking ahead"))
    assert arena.run("ahead.py", "me", "greedy", "tactician", deals=1).games
    assert arena.standings()["ahead"]["games"] > 0
    assert not any(game["faults"] for game in arena.games())


def test_run_a_competition_ends_with_a_published_final(arena):
    text = guide("run-a-competition.md")
    arena.write("cup.toml", dict(code_blocks(text))["toml"])
    Reader(arena).follow(text)
    standings = arena.api.standings()
    assert {row.bot for row in standings.rows} == {"ant", "bee", "cat", "greedy"}
    assert [row.games for row in standings.final.rows] == [200, 200]
    assert "Autumn Cup" in front_page(arena.folder) and "The final" in front_page(arena.folder)


class Organiser(Reader):
    """Starts the guide's server on a free port, and makes the deadline the present moment."""

    def __init__(self, arena):
        super().__init__(arena)
        self.arena, self.server = arena, None

    def run(self, line):
        if line.startswith("arena serve"):
            self.server = Server(self.arena, *line.split()[2:])
            return "Serving at http://127.0.0.1:8000/\n"
        if self.server:
            line = line.replace("http://127.0.0.1:8000", self.server.url)
        if line.startswith("arena standings"):
            self.arena.wait_until(lambda: self.server.ask("api/status").json["ladder"] == "resting", pause=0.5)
        if "--unset freeze" in line:
            assert "The final" not in self.server.ask("index.html").text
        return super().run(line.replace("2027-03-26 17:00 Europe/London", datetime.now(UTC).isoformat()))


def test_host_a_contest_ends_with_a_champion_on_the_live_site(arena):
    organiser = Organiser(arena)
    organiser.follow(guide("host-a-contest.md"))
    server, standings = organiser.server, arena.api.standings()
    assert {row.bot for row in standings.rows} == {"ada", "bo", "greedy"}
    assert {row.bot for row in standings.final.rows} == {"ada", "bo"}
    assert server.ask("api/status").json["uploads"] is False
    arena.wait_until(lambda: "The final" in server.ask("index.html").text, pause=0.5)
    assert "The final" in front_page(arena.folder)


def test_kaggle_agents_are_rated(arena):
    pytest.importorskip("kaggle_environments")
    Reader(arena).follow(section("guides/use-an-existing-game.md", "A Kaggle environment"))
    assert [(row["games"], row["faults"]) for row in arena.standings().values()] == [(200, 0)] * 3
    assert "central" in front_page(arena.folder)


def test_bots_are_rated_with_a_referee_program(arena):
    text = section("guides/use-an-existing-game.md", "A game with a referee program")
    reader = Reader(arena)
    reader.follow(text)
    example = (reader.directory / "auction.toml").read_text()
    assert all(line in example for line in dict(code_blocks(text))["toml"].splitlines())
    assert "steady" in front_page(reader.directory)


def test_add_a_game_ends_with_a_contest_of_that_game(arena):
    reader = Reader(arena)
    reader.follow(guide("add-a-game.md"))
    assert "the number of stones left" in reader.printed["rules"]
    assert "stones" in reader.printed["check"] and "passed" in reader.printed["check"]


@pytest.mark.parametrize(
    ("printed", "result"),
    [
        ("North forfeits\nWinner: South", {"scores": [0, 1], "errors": ["invalid move", None]}),
        ("Draw", {"scores": [0, 0], "errors": [None, None]}),
        ("Winner: East", None),
    ],
)
def test_the_adapter_for_a_referee_never_invents_a_draw(arena, printed, result):
    adapter = dict(code_blocks(section("reference/external-games.md", "Adapting a referee's output")))["python"]
    done = subprocess.run([sys.executable, "-c", adapter], input=printed, capture_output=True, text=True)
    assert json.loads(done.stdout or "null") == result and bool(done.returncode) == (result is None)
