"""Tests of `arena serve --continuous`, with a real server and real bots."""

import os
import signal
from collections import Counter
from datetime import UTC, datetime

import psutil
import pytest

from arena.league import rulings
from arena.league.database import LeagueDatabase
from arena.league.tournaments import all_tournaments
from arena.pairing.matchmaker import CLEAR_GAMES, ENOUGH_GAMES
from tests.support.games import enter_unchecked, throwers

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("KILLS", 3))


def thrower(effort, top="", body=""):
    choose = f"def choose(turn):\n  {body or 'pass'}\n  return turn.legal[{effort}]"
    return f"{top}\nfrom arena_protocol import play\n{choose}\nplay(choose)\n"


def start(arena, serve, *efforts, flags=(), die=1000, code=thrower, **settings):
    """Enter a bot for each effort, owned by a competitor with the bot's name, and start the server."""
    throwers(arena)
    for effort in efforts:
        enter_unchecked(arena, arena.write(f"e{effort}.py", code(effort)), f"e{effort}")
    arena.contest(game="throw.py", **{"options": {"die": die}, "jobs": 1} | settings)
    return serve(arena, "--continuous", *flags)


def tournaments(arena):
    with LeagueDatabase(arena.league) as league:
        return all_tournaments(league)


def stored_games(arena):
    return sum(one.games for one in tournaments(arena))


def state(server):
    return server.ask("api/status").json["ladder"]


def rests(server, *bots, games=CLEAR_GAMES):
    """Wait until these bots' entered versions have enough games and the ladder is idle. Return the standings' rows."""

    def rows_at_rest():
        if state(server) != "resting" or not stored_games(server.arena):
            return None
        rows = {row.bot: row for row in server.arena.api.standings().rows}
        is_done = all(bot in rows and rows[bot].games >= games and not rows[bot].newer_version for bot in bots)
        return is_done and state(server) == "resting" and rows

    return server.arena.wait_until(rows_at_rest, pause=0.25)


def own_bot(server, token):
    return server.ask("api/me", token).json["bots"][0]


def assert_sound(arena):
    games = arena.games()
    assert all(game["rated"] for game in games) and len(games) == stored_games(arena)
    assert set(Counter(game["deal"] for game in games).values()) == {len(games[0]["bots"])}
    assert "every record matches" in arena("replay", "--verify").stdout


def test_an_upload_gets_most_games_and_a_rank_while_the_other_processes_are_kept(arena, serve):
    def announcing(effort):
        return thrower(effort, "import os, sys; print('pid', os.getpid(), file=sys.stderr)")

    server = start(arena, serve, 1, 3, 7, 9, die=12, code=announcing)
    rests(server, "e1", "e3", "e7", "e9")
    before, token = stored_games(arena), server.token("ada")
    assert server.upload(token, thrower(5), "ada.py").json["passed"]
    rows = rests(server, "ada")
    assert [*rows] == ["e9", "e7", "ada", "e3", "e1"]
    assert Counter("ada" in game["bots"] for game in arena.games()[before:][:300])[True] > 200
    arena.wait_until(lambda: own_bot(server, token)["games"] == rows["ada"].games)
    assert own_bot(server, token).items() >= {"rank": 3, "ranked": 5, "earlier_rank": None, "left_out": None}.items()

    assert server.upload(token, thrower(0), "ada.py").json["passed"]
    rests(server, "ada")
    arena.wait_until(lambda: own_bot(server, token).items() >= {"rank": 5, "earlier_rank": 3}.items())
    assert arena("logs", "e9").stdout.count("pid") == 2  # One process for each seat, through all of this.
    assert len(tournaments(arena)) == 1
    assert_sound(arena)


def test_a_replaced_version_leaves_no_process_and_no_files_in_the_cache(arena, serve):
    server = start(arena, serve, 1, 2)
    token = server.token("e1")
    for effort in 3, 4, 5:
        assert server.upload(token, thrower(effort), "e1.py").json["passed"]
        rests(server, "e1")
        arena.wait_until(lambda: len([*arena.league.glob("cache/bot-[0-9]*-*")]) == 2)
        # A worker, its fork server, and two bots in two seats.
        arena.wait_until(lambda: len(psutil.Process(server.process.pid).children(recursive=True)) <= 6)


def test_it_rests_without_writing_and_a_restart_plays_nothing_more(arena, serve):
    server = start(arena, serve, 4, 5)
    rests(server, "e4", "e5", games=ENOUGH_GAMES)
    arena.wait_until(lambda: "ladder is resting" in arena("status").stdout)
    (before,) = tournaments(arena)
    assert ENOUGH_GAMES <= before.games < 1.2 * ENOUGH_GAMES
    assert server.ask("api/status").json["running"] is None
    server.restart()
    rests(server)
    assert [(one.id, one.games) for one in tournaments(arena)] == [(before.id, before.games)]


def test_a_lone_bot_waits_for_an_opponent_and_the_contest_can_add_one(arena, serve):
    server = start(arena, serve, 4)
    arena.wait_until(lambda: state(server) == "resting")
    assert own_bot(server, server.token("e4")).items() >= {"rank": None, "games": 0}.items()
    assert tournaments(arena) == []
    arena.contest(also=["random", "missing.py"])
    assert rests(server, "e4", "random").keys() == {"e4", "random"}


def test_kills_lose_no_game_and_rate_none_twice(arena, serve):
    def slow(effort):  # A slow bot leaves most deals only partly played at any moment.
        return thrower(effort, "import os, time", f"time.sleep(0.02 * (time.time() < {until}))")

    until = datetime.now().timestamp() + 4 + 2.5 * KILLS
    server, seen = start(arena, serve, 0, 2, 4, 6, 8, players=4, die=9, code=slow), set()
    for kill in range(KILLS):
        before = stored_games(arena)
        arena.wait_until(lambda: stored_games(arena) > before or state(server) == "resting")  # noqa: B023
        if kill == 1:  # The replaced version still has unfinished deals.
            enter_unchecked(arena, arena.write("e4.py", slow(5)), "e4")
        seen |= {(game["id"], game["deal"], *game["scores"]) for game in arena.games()}
        server.restart(signal.SIGKILL)
    rows = rests(server, "e0", "e2", "e4", "e6", "e8")
    assert seen <= {(game["id"], game["deal"], *game["scores"]) for game in arena.games()}
    assert_sound(arena)
    assert len(tournaments(arena)) == 1

    server.process.terminate()
    for row in arena.run(final=True, deals=50).rows:
        assert row.best_rank <= rows[row.bot].rank <= row.worst_rank


def test_it_gives_way_to_a_final_and_to_forgetting_and_then_goes_on(arena, serve):
    def slow(effort):
        return thrower(effort, "import time", "time.sleep(0.02)")

    server = start(arena, serve, 1, 2, 3, code=slow)
    arena.wait_until(lambda: stored_games(arena))
    states = set()
    arena.api.run(final=True, deals=10, progress=lambda now: now.kind == "games" and states.add(state(server)))
    assert "waiting" in states
    arena.api.forget("e3")
    before = stored_games(arena)
    arena.wait_until(lambda: stored_games(arena) > before + 20 and len(tournaments(arena)) == 3)
    first, final, second = tournaments(arena)
    assert first.finished and final.is_complete and final.games == 60 and second.is_continuous
    assert {bot for game in arena.games(tournament=3) for bot in game["bots"]} == {"e1", "e2"}


def test_it_follows_a_change_of_rules_and_the_front_page_says_why(arena, serve):
    server = start(arena, serve, 1, 9, die=4)
    rests(server, "e1", "e9")
    assert "started again" not in server.ask("").text
    arena.contest(move_time=0.5, bank=5)
    arena.wait_until(lambda: len(tournaments(arena)) == 2)
    rests(server, "e1", "e9")
    assert arena.api.standings().tournaments == [2] and tournaments(arena)[0].finished
    page = arena.wait_until(lambda: "Rank" in (text := server.ask("").text) and "started again" in text and text)
    assert "because the time for each move changed from 1 s to 0.5 s." in page
    assert '<a href="rulesets/1/index.html">See the earlier table</a>' in page
    assert "started again" not in server.ask("rulesets/1/index.html").text


def test_after_the_freeze_and_the_deadline_it_settles_the_last_upload_unseen(arena, serve):
    server = start(arena, serve, 1, 5, die=12)
    rests(server, "e1", "e5")
    token = server.token("e1")
    arena.contest(freeze=datetime.now(UTC))
    frozen = server.ask("standings.json").json
    assert server.upload(token, thrower(9), "e1.py").json["passed"]
    arena.contest(closes=datetime.now(UTC))
    assert rests(server, "e1")["e1"].rank == 1
    now = server.ask("standings.json").json
    assert [row["elo"] for row in now["standings"]] == [row["elo"] for row in frozen["standings"]]
    assert now["games"] == frozen["games"] and "has a newer version" in server.ask("").text
    assert own_bot(server, token).items() >= {"rank": None, "games": 0}.items()
    enter_unchecked(arena, arena.bot("broken.py", "raise ValueError"), "bo")
    bo = server.token("bo")
    arena.wait_until(lambda: "fault in each of its last 30 games" in (own_bot(server, bo)["left_out"] or ""))
    shown = server.ask("api/admin", arena.api.admin_token()).json["bots"]
    assert [bot["name"] for bot in shown if bot["left_out"]] == ["broken"]
    arena.contest(unset="freeze")
    arena.wait_until(lambda: own_bot(server, token)["rank"] == 1)


def test_a_bot_that_always_fails_is_withdrawn_and_one_that_cannot_run_is_left_out_and_both_are_told(arena, serve):
    throwers(arena)
    enter_unchecked(arena, arena.bot("broken.py", "raise ValueError"), "bo")
    enter_unchecked(arena, arena.bot("needy.py", top='# /// script\n# dependencies = ["numpy"]\n# ///'), "cy")
    server = start(arena, serve, 1, 2, packages=[])
    rows = rests(server, "e1", "e2")
    assert rows["broken"].status == "withdrawn" and 30 <= rows["broken"].games < 100 and "needy" not in rows
    bo, cy = server.token("bo"), server.token("cy")
    arena.wait_until(lambda: "fault in each of its last 30 games" in (own_bot(server, bo)["left_out"] or ""))
    assert '"numpy" is not allowed' in own_bot(server, cy)["left_out"]

    assert server.upload(bo, thrower(3), "broken.py").json["passed"]
    assert rests(server, "broken")["broken"].rank and own_bot(server, bo)["left_out"] is None


def test_separated_and_disqualified_bots_get_no_more_games_together(arena, serve):
    server = start(arena, serve, 1, 2, 3, 4)
    rests(server, "e1", "e2", "e3", "e4")
    before = stored_games(arena)
    with LeagueDatabase(arena.league) as league, league.writing():
        rulings.separate(league, "e1", "e2", False)
        rulings.disqualify(league, "e4", False)
    rests(server, "e1", "e2", games=ENOUGH_GAMES)
    assert {frozenset(game["bots"]) for game in arena.games()[before:]} == {
        frozenset(("e1", "e3")),
        frozenset(("e2", "e3")),
    }


@pytest.mark.parametrize(
    "rules", [{"players": 1}, {"players": 4, "options": {"teams": True, "die": 30}}, {"players": 5}]
)
def test_it_plays_games_for_one_player_for_teams_and_for_more_seats_than_bots(arena, serve, rules):
    server = start(arena, serve, 1, 5, die=30, **rules)
    rests(server, "e1", "e5", games=100)
    assert server.upload(server.token("ada"), thrower(9), "ada.py").json["passed"]
    rows = rests(server, "ada", games=100)
    assert [(bot, row.rank) for bot, row in rows.items()] == [("ada", 1), ("e5", 2), ("e1", 3)]
    assert all(game["rated"] for game in arena.games())


def test_a_failure_of_the_game_is_shown_to_the_organiser_and_play_resumes_once_it_is_mended(arena, serve):
    server = start(arena, serve, 1, 2)
    rests(server, "e1", "e2")
    sound = (arena.folder / "throw.py").read_text()
    rarely_zero = "(self.efforts != [1] or action != '2' or self.dice[0] < 950)"
    arena.write("throw.py", sound.replace("append(int(action))", f"append(int(action) // {rarely_zero})"))
    arena.contest(game="throw.py", options={"die": 1001})
    admin = arena.api.admin_token()
    problem = arena.wait_until(lambda: server.ask("api/admin", admin).json["ladder"]["problem"])
    assert "ZeroDivisionError" in problem and "ZeroDivisionError" not in server.ask("api/status").text
    arena.contest(game=arena.write("throw.py", sound))
    rests(server, "e1", "e2")
    assert {row["faults"] for row in arena.standings().values()} == {0}
