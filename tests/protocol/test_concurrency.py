"""A bot that waits for a server has its games open at once."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest

from arena.games.luck import deal_from, seat_seed
from tests.support.games import COIN

PYTHON = """
import asyncio
from arena_protocol import play

async def choose(turn):
    reader, writer = await asyncio.open_connection("127.0.0.1", turn.params["port"])
    writer.write(b"GET / HTTP/1.0\\r\\n\\r\\n")
    assert await reader.read()
    writer.close()
    print("seat", turn.seat, "calls", side := turn.rng.choice(turn.legal), end="")
    return side

play(choose, games=64)
"""
JAVASCRIPT = """
require("./arena.js").play(async (turn) => {
  await (await fetch(`http://127.0.0.1:${turn.params.port}/`)).text();
  const side = turn.rng.choice(turn.legal);
  process.stdout.write(`seat ${turn.seat} calls ${side}`);
  return side;
}, { games: 64 });
"""


class Model(ThreadingHTTPServer):
    """A fake model server that answers only after 32 requests have been open at once."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.arrivals, self.crowded, self.gave_up = [], threading.Event(), False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.arrivals.append(self.path)
        if len(self.server.arrivals) < 32 and not self.server.crowded.wait(30):
            self.server.gave_up = True
        self.server.crowded.set()
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_an_async_bot_has_many_requests_open_and_each_turn_keeps_its_prints(language, arena, model, needs):
    needs(language)
    if language == "python":
        bot = arena.write("me.py", PYTHON)
    else:
        arena("new", "--language", language, bot := "./me")
        arena.write("me/bot.js", JAVASCRIPT)
    trusted = {"allow": "me=network", "param": {"me.port": model.server_port}}
    arena.run(bot, "random", game=arena.write("coin.py", COIN), players=2, deals=64, move_time=60, **trusted)
    turns = [turn for turn in arena.api.turns() if turn.bot == "me"]
    assert len(turns) == len(model.arrivals) == 128 and not model.gave_up
    assert all(turn.log == f"seat {turn.seat} calls {turn.action}" for turn in turns)


def test_an_exception_costs_only_its_own_game(play, arena):
    source = """
    import asyncio, itertools
    from arena_protocol import play
    calls = itertools.count()
    async def choose(turn):
        call = next(calls)
        await asyncio.sleep(0.01 * (call == 0))
        assert call != 1
        return turn.legal[0]
    play(choose, games=4)
    """
    records, _ = play(arena.folder / arena.write("me/bot.py", source), deals=4)
    assert [fault.kind for record in records for fault in record.faults] == ["crash"]


def test_a_request_that_hangs_costs_its_game_and_the_others_still_play_together(play, arena):
    guilty = Random(seat_seed(deal_from("test", 1), 0)).random()
    source = f"""
    import asyncio
    from arena_protocol import play
    waiting = []
    async def choose(turn):
        waiting.append(turn)
        await asyncio.sleep(999 * (turn.memory.setdefault("draw", turn.rng.random()) == {guilty!r}))
        print(len(waiting))
        waiting.remove(turn)
        return turn.legal[0]
    play(choose, games=8)
    """
    bot = arena.folder / arena.write("me/bot.py", source)
    records, _ = play(bot, deals=8, move_time=1, allow={"network": True})
    assert [(record.index, fault.kind) for record in records for fault in record.faults] == [(1, "timeout")]
    assert max(int(record.logs[3][2]) for record in records if not record.faults) > 1
