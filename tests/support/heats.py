"""Fixtures for playing a heat on a real worker."""

import os
from pathlib import Path

import pytest
import trio

from arena.games.luck import deal_from
from arena.games.ruleset import RulesetSpec
from arena.records import Grants, Limits, Program
from arena.referee.heat import Heat
from arena.shipped import shipped
from arena.workers.worker import Worker

RANDOM = Program(str(shipped("bots")), ["python", "random.py"])


@pytest.fixture(scope="module")
def worker():
    worker = trio.run(Worker().__aenter__)
    yield worker
    trio.run(worker.__aexit__)


@pytest.fixture
def play(worker):
    """Return a function that plays a heat with a script in the first seat and random bots in the others."""

    def play(script, deals=1, move_time=5.0, bank=0.0, start_time=20.0, sandbox=True, rules=None, allow=(), **more):
        rules = rules or RulesetSpec("cover-your-assets", 3)
        bot = Program(str(Path(script).parent), ["python", Path(script).name], grants=Grants(**dict(allow)))
        limits = Limits(move_time, bank, start_time, 128 * 2**20, sandbox)
        luck = [deal_from("test", number) for number in range(deals)]
        return trio.run(worker.collect, Heat(rules, limits, [bot, *[RANDOM] * (rules.players - 1)], luck, **more))

    return play


@pytest.fixture
def script(arena):
    """Return a function like `arena.bot` that writes each bot in its own directory and returns the full path."""
    return lambda *parts, **named: arena.folder / arena.bot(f"{os.urandom(4).hex()}/bot.py", *parts, **named)
