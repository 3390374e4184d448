"""Writes tests/fixtures/release-X.Y: a small league with all that a league can store, and what this release says of it.

Run it once for a release that has a new format, as `python -m scripts.freeze_release`, and never edit what it wrote.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from arena import League, __version__
from arena.tournament.progress import Progress
from scripts.sample_class import zipped

ARENA = [sys.executable, "-P", "-m", "arena"]
FIXTURES = Path(__file__).resolve().parents[1] / "tests/fixtures"
ON_THE_KIT = """\
from arena_protocol import play

async def choose(turn):
    if not turn.memory:
        turn.memory["greeted"] = print("seat", turn.seat)
    if turn.legal is None:
        return turn.fallback
    wanted = [action for action in turn.legal if action.kind == turn.params.get("kind", "pair")]
    return turn.rng.choice(wanted or turn.legal)

play(choose, games=64)
"""
BARE = """\
import json, sys

for message in map(json.loads, sys.stdin):
    if message["type"] == "hello":
        print(json.dumps({"type": "ready"}), flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"type": "act", "n": message["n"], "action": message["legal"][0]}), flush=True)
"""
LAST = "from arena_protocol import play\nplay(lambda turn: turn.legal[-1])\n"
FLAKY = "from arena_protocol import play\nplay(lambda turn: None if turn.seat else turn.legal[0])\n"
ROSTER = (
    "name,bot\nStudent 1,on-the-kit\nStudent 2,bare\nStudent 3,copy\nStudent 4,leaver\nStudent 5,flaky\nStudent 6,\n"
)
EXPORT = {
    "student1_1_1_bot.py": ON_THE_KIT,
    "student2_2_2_bot.py": BARE,
    "student2_2_3_bot.toml": 'protocol = "jsonl"\n',
    "student3_3_4_bot.py": LAST,
    "student4_4_5_bot.py": f"{LAST}# Another.\n",
    "student5_LATE_5_6_bot.py": FLAKY,
}
EXAMPLES = ("whist", "dilemma", "packing", "ants")
NIGHTS = (
    "--deals 2 --also greedy",
    "--deals 1 --move-time 0.5",
    "on-the-kit --pairing gauntlet --deals 1 --param on-the-kit.kind=take",
    "--pairing ladder --podium 1 --deals 1",
    "on-the-kit bare --openings 2 --deals 2",
)
INTERRUPTED: dict[str, Any] = {"players": 2, "deals": 60, "seed": "interrupted", "options": {"rules": "advanced"}}


def arena(command: str) -> str:
    return subprocess.run([*ARENA, *shlex.split(command)], stdout=subprocess.PIPE, text=True, check=True).stdout


@contextmanager
def served() -> Iterator[str]:
    with subprocess.Popen([*ARENA, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def ask(url: str, token: str, body: bytes | None = None) -> Any:
    with build_opener(ProxyHandler({})).open(Request(url, body, {"Authorization": f"Bearer {token}"})) as answer:
        return json.load(answer)


def upload_and_practise(token: str) -> Any:
    """Returns the competitor's account."""
    Path("bot.py").write_text(f"{ON_THE_KIT}# The second version.\n")
    with served() as url:
        arena(f"submit bot.py --to {url} --token {token}")
        ask(f"{url}api/bots/{ask(f'{url}api/me', token)['bots'][0]['id']}/practice", token, b"")
        while not (account := ask(f"{url}api/me", token))["bots"][0]["practice_games"]:
            time.sleep(0.2)
    return {key: account[key] for key in ("competitor", "bots", "uploads")}


def interrupt_a_tournament() -> None:
    def stop(progress: Progress) -> None:
        if progress.games:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        League().run(jobs=1, progress=stop, **INTERRUPTED)


def fill_the_league() -> dict[str, Any]:
    """Returns the token of the first student, and what the server tells them."""
    Path("roster.csv").write_text(ROSTER)
    Path("canvas.zip").write_bytes(zipped({name: text.encode() for name, text in EXPORT.items()}))
    arena("submit --from canvas canvas.zip --roster roster.csv --players 2 --force")
    for number, night in enumerate(NIGHTS):
        arena(f"run {night} --players 2 --seed night-{number}")
    for example in EXAMPLES:
        arena(f"new --example {example}")
        arena(f"run {example}/tournament.toml --deals 2 --seed {example}")
    token = arena("token issue 'Student 1'").strip()
    account = upload_and_practise(token)
    arena("run --players 2 --pairing knockout --final --deals 2 --seed final")
    for ruling in ("league void 2", "league disqualify copy", "league forget 'Student 4' --yes", "retire flaky"):
        arena(ruling)
    interrupt_a_tournament()
    arena("run on-the-kit bare greedy --players 2 --deals 2 --seed last")
    return {"token": token, "account": account}


def printed(command: str) -> Any:
    """Without what is not promised, or depends on the time zone."""

    def promised(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in pairs if key not in ("notes", "details", "remark", "stored", "ruleset")}

    text = arena(f"{command} --format json")
    pieces = text.splitlines() if command.startswith("games") else [text]
    return [json.loads(piece, object_pairs_hook=promised) for piece in pieces]


def freeze(target: Path) -> None:
    expected = fill_the_league()
    tournaments = range(1, len(NIGHTS) + len(EXAMPLES) + 4)
    commands = ["standings", "standings --by competitor --beats greedy", "bots", "token list"]
    commands += [f"{command} --tournament {number}" for number in tournaments for command in ("standings", "games")]
    expected["printed"] = {command: printed(command) for command in commands}
    League().backup(target / "league")
    shutil.rmtree(target / "league/uploads", ignore_errors=True)

    (resumed,) = League().run(**INTERRUPTED).tournaments
    scores = sorted([game.deal, game.bots, game.scores] for game in League().games(tournament=resumed))
    expected["interrupted"] = {"settings": INTERRUPTED, "tournament": resumed, "games": scores}
    (target / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        freeze(FIXTURES / f"release-{'.'.join(__version__.split('.')[:2])}")
