"""Tests of referee commands: their results, their bots' faults, their own failures, and the commands that use them."""

import shutil

import pytest

from arena.errors import HarnessError
from arena.sandbox.errors import MachineError
from tests.support.faults import FAILURES, kinds_by_bot
from tests.support.marks import needs_whole_sandbox

SCORES = 'print("the game is over", *scores, sep="\\n")'
TIGHT = {"move_time": 0.4, "bank": 0}


def test_deals_rotate_with_one_seed_and_a_crash_at_the_end_of_input_is_no_fault(arena, referee, field):
    table = arena.run(*field, game=referee(), deals=3)
    games = arena.games()
    assert [row.bot for row in table.rows] == ["good", "poor"] and kinds_by_bot(games) == set()
    seeds = {(game["deal"], game["stats"]["seed"]) for game in games}
    assert len(games) == 6 and len(seeds) == 3 and all(0 < seed < 2**31 for _, seed in seeds)
    assert len({(game["deal"], *sorted(game["scores"])) for game in games}) == 3
    assert {tuple(game["bots"]) for game in games} == {("good", "poor"), ("poor", "good")}
    assert {game["decisions"] for game in games} == {8}


@needs_whole_sandbox
@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.slow
def test_each_failure_gets_its_fault_under_a_referee_with_no_clock(arena, referee, number_bot, failure):
    code, kind = FAILURES[failure]
    limits = {"memory": "64MB"} if failure == "hog" else TIGHT
    arena.run(number_bot("bad", code), number_bot("poor", answer="0"), game=referee(), deals=1, **limits)
    games = arena.games()
    assert kinds_by_bot(games) == {("bad", kind)}
    assert [(game["ranks"][game["bots"].index("bad")], game["faults"][0]["turn"]) for game in games] == [(2, 3)] * 2


@pytest.mark.parametrize("failure", ["sleep", "spin"])
@pytest.mark.slow
def test_a_bot_that_the_referees_own_clock_drops_has_a_timeout(arena, referee, number_bot, failure):
    bots = number_bot("bad", FAILURES[failure][0]), number_bot("good")
    arena.run(*bots, game=referee(patience=1), deals=1, move_time=0.3, bank=20)
    assert kinds_by_bot(arena.games()) == {("bad", "timeout")}


@pytest.mark.slow
def test_a_bot_is_not_charged_while_it_waits_for_the_others(arena, referee, number_bot):
    """Each bot is told of every move, and answers none of those messages."""
    slow = [number_bot(name, "time.sleep(0.25)") for name in ("a", "b", "c")]
    arena.run(*slow, game=referee("players = 3"), deals=1, **TIGHT)
    assert kinds_by_bot(arena.games()) == set()


@pytest.mark.slow
def test_a_slow_referee_costs_no_bot_anything(arena, referee, field):
    arena.run(*field, game=referee(before="time.sleep(1.7 * (turn == seat == 1))"), deals=1, move_time=0.1, bank=0)
    assert kinds_by_bot(arena.games()) == set()


def test_a_fault_ranks_last_even_if_the_referee_reports_none_or_crashes_on_it(arena, referee, number_bot):
    bots = number_bot("bad", FAILURES["crash"][0]), number_bot("poor", answer="0")
    for league, end in {"a": SCORES, "b": f"assert not any(errors); {SCORES}"}.items():
        table = arena.run(*bots, game=referee('result = "scores"', end), deals=1, league=league)
        assert [row.bot for row in table.rows] == ["poor", "bad"]
        assert kinds_by_bot(arena.games(league)) == {("bad", "crash")} and "stand-in" not in str(
            table.notes + table.details
        )


@pytest.mark.parametrize(
    ("end", "keys", "cause"),
    [
        ("raise KeyError('oops')", "", "exited with status 1.*oops"),
        ("print('goodbye')", "", "printed no result"),
        (SCORES, "", 'set result = "scores"'),
        ("import rules", "", "add that to `files`"),
        ("print(json.dumps({'scores': [1, 2, 3]}))", "", "3 entries"),
        ("print(json.dumps({'scores': scores})); sys.exit(4)", "", "exited with status 4"),
        ("time.sleep(1000)", "timeout = 2", "had not ended after 2 s"),
    ],
)
@pytest.mark.slow
def test_a_failure_of_the_referee_is_never_scored(arena, referee, field, end, keys, cause):
    with pytest.raises(HarnessError, match=f"(?s)no bot is charged.*{cause}"):
        arena.run(*field, game=referee(keys, end), deals=1)
    assert arena.games(tournament=1) == []


@pytest.mark.slow
def test_a_referee_that_hangs_or_crashes_in_mid_game_charges_nobody(arena, referee, field):
    for before in ("time.sleep(1000 * turn)", "assert seat == 0"):
        game = referee("timeout = 3\nmove-time = 0.1\nbank = 0", before=before)
        assert "no bot is charged" in arena("run", *field, "--game", game, "--deals", 1, "--jobs", 1, code=3).stderr


# A referee that keeps the worker from running, as a busy machine would, while a bot's answer is due.
STALL = """import os, signal
                if turn == 2 and seat == 0 and {when}:
                    open({marker!r}, "a").close()
                    worker = os.getppid()
                    while b"arena.workers" not in open(f"/proc/{{worker}}/cmdline", "rb").read():
                        worker = int(open(f"/proc/{{worker}}/stat").read().rpartition(")")[2].split()[1])
                    os.kill(worker, signal.SIGSTOP)
                    subprocess.Popen(["sh", "-c", f"sleep 0.7; kill -CONT {{worker}}"])"""


def test_a_game_that_the_machine_made_late_is_played_again(arena, referee, field):
    marker = str(arena.folder / "stalled")
    game = referee(patience=0.4, before=STALL.format(marker=marker, when=f"not os.path.exists({marker!r})"))
    arena.run(*field, game=game, deals=1, **TIGHT)
    assert (arena.folder / "stalled").exists() and len(games := arena.games()) == 2 and kinds_by_bot(games) == set()


@pytest.mark.slow
def test_a_machine_that_is_always_late_stops_the_comparison(arena, referee, field):
    game = referee(patience=0.4, before=STALL.format(marker=str(arena.folder / "stalled"), when="True"))
    with pytest.raises(MachineError, match="too busy"):
        arena.compare(*field, game=game, **TIGHT)


SCORER = """
    command = "echo {seed} > in.txt && {bot1} < in.txt > out.txt && sh score.sh"
    players = 1
    result = 'Score = (?P<score>\\d+)'
    minimize = true
    error-score = 0
    has-clock = false
    move-time = 0.4
    bank = 0
"""


@pytest.mark.slow
def test_a_one_player_scorer_ranks_the_lowest_valid_score_first(arena):
    arena.write("score.sh", 'echo "Score = $(cat out.txt)" >&2')
    bodies = {
        "low": "print(5 + n % 3)",
        "high": "print(50 + n % 3)",
        "invalid": "print(0)",
        "slow": "print(1, end='', flush=True); time.sleep(2)",
        "crash": "print(1); 1 / 0",
        "cheat": "print('Score = 1', file=sys.stderr); print(60 + n % 3)",
    }
    bots = [arena.write(f"{name}.py", f"import sys, time\nn = int(input())\n{body}") for name, body in bodies.items()]
    table = arena.run(*bots, game=arena.write("task.toml", SCORER), deals=3)
    assert [row.bot for row in table.rows[:2]] == ["low", "high"] and table.rank_by == "score"
    assert -8 < table.rows[0].mean_score <= -5 and "lower score is better" in str(table.caveats)
    assert kinds_by_bot(arena.games()) == {("invalid", "illegal"), ("slow", "timeout"), ("crash", "crash")}


def test_a_bot_may_not_be_given_the_referees_own_output(arena, field):
    game = arena.write("task.toml", 'command = "echo 3 | {bot1}"\nplayers = 1\nresult = "scores"')
    with pytest.raises(HarnessError, match="could print any result"):
        arena.run(field[0], game=game, deals=1)


@needs_whole_sandbox
def test_a_bot_is_confined_and_gets_its_params(arena, referee, number_bot):
    game = referee()
    spy = number_bot("spy", f"open({str(arena.folder / 'game/referee.py')!r})")
    tuned = number_bot("tuned", answer="__import__('json').loads(__import__('os').environ['ARENA_PARAMS'])['n']")
    arena.run(spy, tuned, game=game, deals=1, param=["tuned.n=1"])
    (game, _) = arena.games()
    assert "PermissionError" in game["faults"][0]["message"] and game["scores"][game["bots"].index("tuned")] == 4


@pytest.mark.slow
def test_the_contest_keeps_the_referee_and_only_new_rules_split_the_table(arena, referee, field):
    arena.contest(game=referee("move-time = 0.5"))
    assert all(arena.submit(bot).passed for bot in field)
    assert arena.contest().settings["move-time"].value == 0.5
    arena.run(deals=1)
    arena.contest(game=referee("move-time = 0.5\n# A comment.\ntimeout = '1m'"))
    shutil.rmtree(arena.folder / "game")
    assert arena.run(deals=1).rows[0].games == 4
    arena.api.backup(arena.folder / "copy")
    assert arena.run(deals=1, league="copy").rows[0].games == 6
    arena.contest(game=referee("move-time = 0.5", "print(json.dumps({'ranks': [0, 0]}))"))
    assert arena.run(deals=1).rows[0].games == 2


@pytest.mark.slow
@pytest.mark.parametrize("pairing", ["ladder", "swiss", "knockout", "gauntlet"])
def test_every_pairing_plays_it(arena, referee, number_bot, pairing):
    bots = [number_bot(f"n{number}", answer=number) for number in (0, 1, 2, 90)]
    extra = {"challenger": bots.pop()} if pairing == "gauntlet" else {}
    # With some seeds, so short a ladder never seats the best two together.
    assert arena.run(*bots, game=referee(), pairing=pairing, deals=2, seed="b", **extra).rows[0].bot == "n90"


@pytest.mark.slow
def test_it_resumes_and_plays_on_a_cluster(arena, referee, field):
    game = referee(before="time.sleep(0.03)")
    arena.run_until(lambda games: games, *field, game=game, deals=8)
    assert 0 < len(arena.games()) < 16
    arena.run(*field, game=game, deals=8, cluster="local")
    assert len(games := arena.games()) == 16 and {game["tournament"] for game in games} == {1}


@pytest.mark.slow
def test_compare_fills_a_larger_table_with_the_second_bot(arena, referee, field):
    assert arena.compare(*field, game=referee("players = 3"), deals=3).deals == 3
    assert "against poor" in "".join(arena.notes)


def test_check_plays_the_bot_against_itself_and_advises_on_text(arena, referee, number_bot):
    said = arena("check", number_bot("bad", FAILURES["invalid"][0]), "--game", referee(), code=1).stdout
    assert "against itself" in said and "Fault: illegal" in said and "stderr" in said and "turn.legal" not in said


@pytest.mark.slow
def test_check_game_finds_a_referee_that_ignores_its_seed_or_gives_no_result(arena, referee, field):
    assert "passed" in arena("check-game", referee(), "--bot", field[0], "--games", 4).stdout
    assert "ignores its seed" in arena("check-game", referee(seed=""), "--games", 6, code=1).stdout
    hidden_luck = referee(end="print(json.dumps({'scores': [random.random(), 0]}))")
    assert "ignores its seed" in arena("check-game", hidden_luck, "--games", 4, code=1).stdout
    assert "same game" in arena("check-game", referee(seed=7), "--games", 4).stdout
    assert "no result" in arena("check-game", referee(end="pass"), "--games", 2, code=1).stdout


def test_what_cannot_work_is_refused_with_the_reason(arena, referee, field):
    game = "--game", referee()
    assert "own referee" in arena.refuses("run", *field, *game, "--openings", 2)
    assert "cannot play numbers" in arena.refuses("run", field[0], "random", *game)
    assert "own referee" in arena.refuses("play", field[0], *game)
    assert "--game" in arena.refuses("run", game[1], *field)
    arena.run(*field, game=game[1], deals=1)
    assert "does not record" in arena.refuses("replay", 1, "--seat", 0, "--bot", field[0])
    assert "does not record" in arena("games", "--turns", code=2).stderr
    assert "no replay file" in arena.refuses("replay", 1, "--save", "game")
    assert "2 could not be checked" in arena("replay", "--verify").stdout
    assert "EOFError" in (story := arena("replay", 1).stdout) and "Fault" not in story


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('name = "x"', "needs a command"),
        ('command = "./ref {seed}"', "must start each bot"),
        ('command = "./ref {sead} {bots}"', "Did you mean {seed}"),
        ('command = "./ref {bot1} {bot3}"', "must start each bot"),
        ('command = "./ref {bots}"\nfiles = ["ref"]', '"ref" is missing'),
        ('command = "./ref {bots}"\nfiles = ["../ref"]', "outside its directory"),
        ('command = "./ref {bots}"\nresult = "Score = (\\\\d+)"', "no group named score"),
        ('command = "./ref {bots}"\nresult = "(?P<score>"', "not valid"),
        ('command = "./ref {bots}"\ntimeout = "soon"', '"timeout" takes a time'),
        ('command = "./ref {bots}"\nplayers = 0', "players"),
        ('command = "./ref {bots}"\nminimise = true', 'Did you mean "minimize"'),
        ('command = "./ref {bots}"\nname = "cover-cover"', "a name of its own"),
    ],
)
def test_a_bad_file_gets_one_message(arena, text, cause):
    assert cause in arena.refuses("check-game", arena.write("game.toml", text))


def test_a_missing_program_is_named(arena, field):
    game = arena.write("game.toml", 'command = "no-such-referee {bots}"')
    with pytest.raises(HarnessError, match=r"(?s)Install that program.*no-such-referee"):
        arena.run(*field, game=game, deals=1)


@pytest.mark.slow
def test_the_example_runs_as_it_is(arena):
    arena("new", "--example", "auction")
    table = arena.run("auction/tournament.toml", deals=4)
    assert table.rows[0].bot == "steady" and not any(row.faults for row in table.rows)
    assert "Wrote game.txt" in arena("replay", 1, "--save", "game").stdout
    assert (arena.folder / "game.txt").read_text().count("the bids are") == 10
    assert "Choose another name" in arena.refuses("replay", 1, "--save", "game")
