"""Tests of CodinGame's step protocol, with the small referee in fixtures/."""

import json
import shutil
import zipfile

import pytest

from arena.errors import HarnessError
from tests.support.browser import required
from tests.support.faults import FAILURES, kinds_by_bot
from tests.support.marks import needs_whole_sandbox

pytestmark = pytest.mark.slow


def test_each_game_gets_fresh_classes_its_seed_and_its_league(arena, jar, field):
    table = arena.run(*field, game=f"codingame:{jar}", deals=3, options={"league": 2, "parameters": "monitoring=1"})
    games = arena.games()
    assert table.rows[0].bot == "good" and kinds_by_bot(games) == set() and len(games) == 6
    assert {game["scores"][game["bots"].index("poor")] for game in games} == {2}
    assert len({(game["deal"], max(game["scores"])) for game in games}) == 3
    arena("replay", 1, "--save", "game")
    replay = json.loads((arena.folder / "game.json").read_text())
    assert [replay["scores"][seat] for seat in "01"] == games[0]["scores"] and len(replay["views"]) == 15


@needs_whole_sandbox
def test_each_failure_gets_its_fault_and_the_referee_is_told(arena, jar, number_bot):
    failures = FAILURES | {
        "forger": ("print('1\\u2028[[INIT] 0]', flush=True); continue", "illegal"),
        "flood": ("print('1' * 10**6, flush=True)", "protocol"),
    }
    bots = [number_bot(name, code) for name, (code, _) in failures.items()]
    resigns = number_bot("resigns", "print('resign'); continue")
    settings = {"pairing": "gauntlet", "challenger": number_bot("good"), "memory": "64MB", "bank": 0.7}
    arena.run(*bots, resigns, game=f"codingame:{jar}", deals=1, **settings)
    games = arena.games()
    assert kinds_by_bot(games) == {(name, kind) for name, (_, kind) in failures.items()}
    for game in games:
        for fault in game["faults"]:
            assert (fault["turn"], game["scores"][fault["seat"]]) == (3, -1 if fault["kind"] == "illegal" else -2)


def test_the_limit_is_the_referees_unless_one_is_given(arena, jar, number_bot):
    bots = number_bot("slow", "time.sleep(0.6)"), number_bot("good")
    arena.run(*bots, game=jar, deals=1)
    assert kinds_by_bot(arena.games()) == {("slow", "timeout")}
    arena.run(*bots, game=jar, deals=1, move_time=5)
    assert kinds_by_bot(arena.games(tournament=2)) == set()


def test_a_failure_of_the_referee_is_never_scored(arena, jar, field):
    with pytest.raises(HarnessError, match=r"(?s)no bot is charged.*caught fire"):
        arena.run(*field, game=jar, deals=1, options={"parameters": "broken=1"})
    assert arena.games(tournament=1) == []


def test_the_checks_and_a_contest_work(arena, jar, field):
    assert "passed" in arena("check-game", f"codingame:{jar}", "--games", 4).stdout
    unseeded = "--set", "parameters=unseeded=1"
    assert "ignores its seed" in arena("check-game", f"codingame:{jar}", *unseeded, "--games", 6, code=1).stdout
    shutil.copy(jar, arena.folder)
    arena.contest(game="codingame:numbers.jar")
    (arena.folder / "numbers.jar").unlink()
    assert "the referee sets each turn's limit" in arena.submit(field[0]).report
    arena.run("good", field[1], deals=1, cluster="local")
    assert "codingame:numbers, 2 players:" in arena("standings", "--game", "codingame:numbers").stdout


LONE_FILES = {
    "c++": (
        "my bot.cpp",
        "#include <iostream>\nint main() { std::string s; std::getline(std::cin, s); int n;"
        " while (std::cin >> n) std::cout << n << std::endl; }",
    ),
    "rustc": (
        "my bot.rs",
        "use std::io::BufRead;\n"
        'fn main() { for n in std::io::stdin().lock().lines().skip(1) { println!("{}", n.unwrap()); } }',
    ),
    "go": (
        "my_test.go",
        'package main\nimport "fmt"\n'
        "func main() { var s string; fmt.Scan(&s, &s)\n for { fmt.Scan(&s); fmt.Println(s) } }",
    ),
    "node": ("my bot.js", "readline(); while (true) { printErr('my turn'); print(parseInt(readline())); }"),
    "javac": (
        "my bot.java",
        "package a.b;\n// class Old { void main( }\nimport java.util.*;\npublic class Helper { class Inner {} }\n"
        "class Player { static class State {} public static void main(String[] a) {"
        " Scanner in = new Scanner(System.in); in.nextLine(); while (true) System.out.println(in.nextInt()); } }",
    ),
}


@pytest.mark.parametrize("compiler", LONE_FILES)
def test_a_lone_file_is_a_bot(arena, jar, field, compiler):
    if compiler in ("rustc", "go") and not shutil.which(compiler):
        pytest.skip(f"it needs {compiler}")
    required(shutil.which(compiler), compiler)
    table = arena.run(f"me={arena.write(*LONE_FILES[compiler])}", field[1], game=jar, deals=1, bank=5)
    assert table.rows[0].bot == "me" and kinds_by_bot(arena.games()) == set()


def test_what_is_missing_gets_one_message_with_its_fix(arena, jar, field, monkeypatch):
    with zipfile.ZipFile(arena.folder / "thin.jar", "w") as thin:
        thin.writestr("com/codingame/game/Referee.class", "")
    assert "mvn package" in arena.refuses("run", *field, "--game", "codingame:thin.jar")
    assert "none.jar" in arena.refuses("run", *field, "--game", "codingame:none.jar")
    assert "codingame:referee.jar" in arena.refuses("run", *field, "--game", "codingame:spring")
    monkeypatch.setenv("PATH", "")
    assert "apt install default-jdk" in arena.refuses("run", *field, "--game", f"codingame:{jar}")
    assert not arena.league.exists()
