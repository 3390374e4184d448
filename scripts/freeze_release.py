"""Write tests/fixtures/release-X.Y: a small league with every kind of data, and this release's output for it.

Run `python -m scripts.freeze_release` once, for a release that has a new league format. Never edit what it wrote.
Later releases must open that league, and print the same results.
"""

import json
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from arena import League, __version__
from arena.tournament.progress import Progress
from scripts.local_server import ARENA, LocalServer
from scripts.sample_class import zipped

FIXTURES = Path(__file__).resolve().parents[1] / "tests/fixtures"
KIT_BOT = """\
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
JSON_LINES_BOT = """\
import json, sys

for message in map(json.loads, sys.stdin):
    if message["type"] == "hello":
        print(json.dumps({"type": "ready"}), flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"type": "act", "n": message["n"], "action": message["legal"][0]}), flush=True)
"""
LAST_ACTION_BOT = "from arena_protocol import play\nplay(lambda turn: turn.legal[-1])\n"
FLAKY_BOT = "from arena_protocol import play\nplay(lambda turn: None if turn.seat else turn.legal[0])\n"
ROSTER = """\
name,bot,email,team
Student 1,on-the-kit,one@example.org,
Student 2,bare,two@example.org,Red
Student 3,copy,,
Student 4,leaver,,
Student 5,flaky,,
Student 6,,six@example.org,Red
Student 7,,,
"""
EXPORT = {
    "student1_1_1_bot.py": KIT_BOT,
    "student2_2_2_bot.py": JSON_LINES_BOT,
    "student2_2_3_bot.toml": 'protocol = "jsonl"\n',
    "student3_3_4_bot.py": LAST_ACTION_BOT,
    "student4_4_5_bot.py": f"{LAST_ACTION_BOT}# Another.\n",
    "student5_LATE_5_6_bot.py": FLAKY_BOT,
}
EXAMPLES = ("whist", "dilemma", "packing", "ants", "auction")
RUN_FLAGS = (
    "--deals 2 --also greedy",
    "--deals 1 --move-time 0.5",
    "on-the-kit --pairing gauntlet --deals 1 --param on-the-kit.kind=take",
    "--pairing ladder --podium 1 --deals 1",
    "on-the-kit bare --openings 2 --deals 2",
    "--pairing swiss --rounds 2 --deals 1 --bank 3",
)
INTERRUPTED_RUN: dict[str, Any] = {"deals": 60, "seed": "interrupted", "options": {"rules": "advanced"}}
CONTINUED_COMMANDS = (
    "compare on-the-kit greedy --record --deals 4 --seed compare --jobs 1",
    "tune tunable.py --range place=0:3 --deals 16 --seed tune --jobs 1",
)
TUNABLE_BOT = """\
from arena_protocol import play
play(lambda turn: turn.legal[turn.params.get("place", 0) % len(turn.legal)], games=64)
"""


def arena(command: str) -> str:
    """Run an `arena` command, and return its output."""
    return subprocess.run([*ARENA, *shlex.split(command)], stdout=subprocess.PIPE, text=True, check=True).stdout


def submit_a_class() -> None:
    Path("roster.csv").write_text(ROSTER)
    Path("canvas.zip").write_bytes(zipped({name: text.encode() for name, text in EXPORT.items()}))
    arena("contest --players 2 --title 'Fixture Cup' --notice 'A notice.' --quota 1GB --allow bare=processes")
    arena("submit --from canvas canvas.zip --roster roster.csv --force")


def play_every_kind_of_tournament() -> None:
    for number, flags in enumerate(RUN_FLAGS):
        arena(f"run {flags} --seed run-{number}")
    arena(f"league same-rules {len(RUN_FLAGS)}")
    for example in EXAMPLES:
        arena(f"new --example {example}")
        arena(f"run {example}/tournament.toml --deals 2 --seed {example}")
    Path("tunable.py").write_text(TUNABLE_BOT)
    for command in CONTINUED_COMMANDS:
        arena(command)


def use_the_server() -> dict[str, str]:
    """Upload, practise, join and rule through the server. Return the secrets with which a test can sign in."""
    token, admin_token = arena("token issue 'Student 1'").strip(), arena("token admin").strip()
    Path("bot.py").write_text(f"{KIT_BOT}# The second version.\n")
    with LocalServer() as server:
        arena(f"submit bot.py --to {server.url} --token {token} --param kind=take")
        server.ask(f"api/bots/{server.ask('api/me', token)['bots'][0]['id']}/practice", token, {})
        while not server.ask("api/me", token)["bots"][0]["practice_games"]:
            time.sleep(0.2)
        invite = server.ask("api/admin/invite", admin_token, {"uses": 3})["invite"]
        guest_token = server.ask("api/join", "", {"invite": invite, "name": "Guest"})["token"]
        arena(f"submit bot.py --name twin --to {server.url} --token {guest_token}")
        server.ask("api/admin/dismiss", admin_token, {"bots": ["on-the-kit", "twin"]})
        server.ask("api/admin/separate", admin_token, {"bots": ["bare", "flaky"]})
    return {"token": token, "admin_token": admin_token, "invite": invite}


def play_a_little_of_the_continuous_ladder() -> None:
    games_before = League().standings().games
    with LocalServer("--continuous", "--jobs", "1"):
        while League().standings().games == games_before:
            time.sleep(0.05)


def interrupt_a_tournament() -> None:
    def stop_after_first_games(progress: Progress) -> None:
        if progress.games:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        League().run(jobs=1, progress=stop_after_first_games, **INTERRUPTED_RUN)


def fill_the_league() -> dict[str, str]:
    """Store every kind of data in the league of the current directory. Return its tokens and its invitation."""
    submit_a_class()
    play_every_kind_of_tournament()
    secrets = use_the_server()
    arena("run --pairing knockout --final --deals 2 --seed final")
    for ruling in ("league void 2", "league disqualify copy", "league forget 'Student 4' --yes", "retire flaky"):
        arena(ruling)
    play_a_little_of_the_continuous_ladder()
    arena("run on-the-kit bare greedy --deals 2 --seed last")
    interrupt_a_tournament()
    return secrets


def without_wording(text: str) -> Any:
    """Parse JSON, and drop the fields that a release may reword or that depend on the time zone."""
    dropped = {"notes", "details", "remark", "ruleset", "summary", "outcome", "stored", "created"}
    return json.loads(text, object_pairs_hook=lambda pairs: {key: value for key, value in pairs if key not in dropped})


def json_output(command: str) -> list[Any]:
    """Run a command with `--format json`, and return the documents that it printed."""
    text = arena(f"{command} --format json")
    return [*map(without_wording, text.splitlines() if command.startswith("games") else [text])]


def freeze(target: Path) -> None:
    """Fill a league, copy it to `target`, and write beside it what this release prints for it."""
    expected: dict[str, Any] = fill_the_league()
    with LocalServer() as server:
        account = server.ask("api/me", expected["token"])
    expected["account"] = without_wording(json.dumps({key: account[key] for key in ("competitor", "bots", "uploads")}))

    commands = ["standings", "standings --by competitor --beats greedy", "bots", "contest", "league audit"]
    commands += ["token list", "token list --invitations"]
    tournaments = len(RUN_FLAGS) + len(EXAMPLES) + 5  # Also a comparison, a final, the ladder, and the last two runs.
    comparison = len(RUN_FLAGS) + len(EXAMPLES) + 1
    commands += [f"standings --tournament {number}" for number in range(1, tournaments + 1) if number != comparison]
    commands += [f"games --tournament {number}" for number in range(1, tournaments + 1)]
    expected["printed"] = {command: json_output(command) for command in commands}
    League().backup(target / "league")
    shutil.rmtree(target / "league/uploads", ignore_errors=True)
    shutil.copy("tunable.py", target)

    expected["continued"] = {command: json_output(command) for command in CONTINUED_COMMANDS[1:]}
    (resumed,) = League().run(**INTERRUPTED_RUN).tournaments
    scores = sorted([game.deal, game.bots, game.scores] for game in League().games(tournament=resumed))
    expected["interrupted"] = {"settings": INTERRUPTED_RUN, "tournament": resumed, "games": scores}
    (target / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        freeze(FIXTURES / f"release-{'.'.join(__version__.split('.')[:2])}")
