"""Common slips get advice that names the way out."""

import pytest

from tests.support.games import throwers


def test_a_misspelt_param_is_pointed_out_before_it_is_entered(arena):
    arena.bot("me.py", "return turn.legal[turn.params.get('place', 0)]")
    assert "do not mention the param palce" in arena("submit", "me.py", "--param", "palce=0").stdout
    assert "do not mention" not in arena("submit", "me.py", "--param", "place=0").stdout


def test_asking_for_games_points_to_deals(arena):
    assert "see --deals" in arena.refuses("run", "random", "greedy", "--games", 100)
    assert "--deals" not in arena.refuses("status", "--games", 100)


def test_a_bot_that_only_played_is_not_called_unknown(arena):
    arena.run(
        *(f"{name}={bot}" for name, bot in zip("ab", throwers(arena, 1, 5), strict=True)), game="throw.py", deals=1
    )
    assert "a has played in this league, but was never submitted" in arena.refuses("compare", "a", "b")


def test_the_results_by_seat_say_when_a_bot_fills_several_seats(arena):
    remark = "A bot could fill several seats"
    arena.run("random", "greedy", deals=2)
    assert remark in arena("standings").stdout and remark in arena.api.publish(arena.folder / "site").index.read_text()
    arena.run("random", "greedy", players=2, deals=2)
    assert "by seat" in (printed := arena("standings").stdout) and remark not in printed


@pytest.mark.slow
def test_the_logs_of_a_bot_with_an_external_referee_say_where_its_output_is(arena):
    arena("new", "--example", "auction")
    arena.write(
        "loud.py", "import sys\nfor line in sys.stdin:\n    print('hello', file=sys.stderr)\n    print(0, flush=True)\n"
    )
    arena.run("loud.py", "auction/steady.py", game="auction/auction.toml", deals=1)
    assert "the referee and Arena" in " ".join(arena.notes)
    assert "arena games --bot loud" in arena("logs", "loud").stderr and "hello" in arena("replay", 1).stdout
    assert "arena replay 1 --save game" in arena("replay", 1).stdout
    assert "printed nothing" in arena("logs", "steady").stderr
