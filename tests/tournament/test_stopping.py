"""Tests that a stopped run is rated without bias, although its short games finish first."""

from pathlib import Path

import numpy as np
import pytest
import trio

from arena.games.luck import deal_from, deal_label
from arena.games.ruleset import RulesetSpec
from arena.league.rounds import RatedDeals
from arena.ratings import Results, rate_players
from arena.records import Limits, Program, Round, Table
from arena.referee.heat import Heat, Release
from tests.support.games import COIN

DEALS = 64


def told_apart(games):
    """Return whether the ratings separate two bots, given their games as (deal, rotation, ranks)."""
    if not games:
        return False
    deals, rotations, ranks = map(np.array, zip(*games, strict=True))
    return rate_players(Results(2, np.stack([rotations, 1 - rotations], axis=1), ranks, deals)).apart(0, 1)


@pytest.mark.slow
def test_runs_stopped_at_any_moment_tell_equal_bots_apart_no_more_often_than_the_intervals_allow(arena, worker):
    rules = RulesetSpec(str(arena.folder / arena.write("coin.py", COIN)), 2, {"walk": 8})
    bots = []
    for name, place in (("heads", 0), ("tails", -1)):
        script = arena.folder / arena.bot(f"{name}/bot.py", f"return turn.legal[{place}]", play="games=64")
        bots.append(Program(str(Path(script).parent), ["python", "bot.py"]))
    table = Table(0, (0, 1), 0, DEALS, 1)

    async def arrivals(seed):
        games, luck = [], [deal_from(str(seed), number) for number in table.deals]
        for rotation, roles in enumerate(table.seatings):
            heat = Heat(rules, Limits(5, 0, 20, 2**28), [bots[role.bot] for role in roles], luck, roles=roles)
            await worker.play(heat, (records := []).extend)
            games += [(record.index, rotation, record.ranks) for record in records]
        return games

    ours, naive = [], []
    for seed in range(40):
        games, order, rated, complete = trio.run(arrivals, seed), RatedDeals(Round(0, [], 1, 1, 0, [table])), [], []
        for moment, (deal, *_) in enumerate(games[DEALS:]):
            complete.append(deal)
            rated += order.complete(0, deal, deal)
            if moment % 8 == 7:
                ours.append(told_apart([game for game in games if game[0] in rated]))
                naive.append(told_apart([game for game in games if game[0] in complete]))
    trio.run(worker.collect, Release())
    assert np.mean(ours) <= 0.05 and np.mean(naive) > 0.5


@pytest.mark.slow
def test_a_run_that_is_interrupted_rates_only_a_beginning_of_its_deals_and_the_rest_once_resumed(arena):
    gate, waiting = arena.gate()
    held_up = f"""
    seen.add(turn.memory.setdefault("game", len(seen)))
    if turn.seat == 1 and turn.legal == ["walk"] and len(seen) > 20:
        {waiting}
    return turn.legal[0]
    """
    arena.bot("heads.py", held_up, "seen = set()", "games=64")
    arena.bot("tails.py", "return turn.legal[-1]", play="games=64")
    command = "run", "heads.py", "tails.py", "--game", arena.write("coin.py", COIN), "--set", "walk=4", "--seed", "s"
    command += "--deals", "30", "--jobs", "1", "--move-time", "1h"
    run = arena.start(*command)
    arena.wait_until(lambda: "is running" in (status := arena("status", code=None).stdout) and ": 5" in status)
    run.terminate()
    said = run.communicate()[1]
    rated = {game["deal"] for game in arena.games() if game["rated"]}
    labels = [f"d{deal_label(deal_from('s', 0, 0, number)):016x}" for number in range(30)]
    assert rated == set(labels[: len(rated)])
    assert len(arena.games()) > 30 + len(rated)  # So some deals are complete but not yet rated.
    assert "are not rated" in said and "Resume the tournament" in said

    gate.unlink()
    assert "not rated" not in arena(*command).stderr
    assert [game["rated"] for game in arena.games()] == [True] * 60
