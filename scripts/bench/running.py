"""Timing whole commands of Arena."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from arena.league.database import LeagueDatabase
from arena.league.tournaments import all_tournaments
from arena.standings.tally import Tally, tally

ARENA = [sys.executable, "-P", "-m", "arena"]
CORES = sorted(os.sched_getaffinity(0))
_RANDOM_BOT = "from arena_protocol import play\nplay(lambda turn: ({}turn.rng.choice(turn.legal),)[-1], {})\n"


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak of its largest process.


@contextmanager
def workplace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="arena-bench-") as folder:
        yield Path(folder)


def random_bots(folder: Path, count: int, play: str = "games=64", reads: bool = False) -> list[str]:
    (script := folder / "bot.py").write_text(_RANDOM_BOT.format("turn.view, turn.events, " * reads, play))
    return [f"bot{number}={script}" for number in range(count)]


def start(command: Sequence[object], cores: Sequence[int] = CORES) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )


def start_server(league: Path, *flags: str) -> tuple[subprocess.Popen[str], str]:
    """Start `arena serve` on a free port. Return its process and its address."""
    command = [*ARENA, "serve", *flags, "--port", "0", "--league", str(league)]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert server.stdout
    return server, server.stdout.readline().split()[-1]


def cost(command: Sequence[object], cores: Sequence[int] = CORES) -> Cost:
    began = time.perf_counter()
    with start(command, cores) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def median_cost(arguments: Sequence[object], repeats: int) -> Cost:
    """Of an `arena` command."""
    return sorted(cost([*ARENA, *arguments]) for _ in range(repeats))[repeats // 2]


def rated_games(league: Path) -> Tally:
    with LeagueDatabase(league) as opened, opened.reading():
        return tally(opened, all_tournaments(opened))


def timed_run(bots: Sequence[str], league: Path, *flags: object, cores: Sequence[int] = CORES) -> tuple[float, Tally]:
    """Return the seconds of a whole `arena run`, from its start to its exit, and its rated games."""
    return cost([*ARENA, "run", *bots, "--league", league, *flags], cores).seconds, rated_games(league)


def decision_rate(play: str, seconds: float, cores: Sequence[int], reads: bool = False) -> float:
    """Return the rated decisions for each second of a whole `arena run` among four random bots."""
    with workplace() as folder:
        spent, rated = timed_run(random_bots(folder, 4, play, reads), folder / "league", "--for", seconds, cores=cores)
        return float(rated.decisions.sum()) / spent


def python_with(package: str) -> Path:
    """Return the Python of a peer's own virtual environment, which is made on first use."""
    home = Path(sys.prefix) / "peers" / package
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/python", "-m", "pip", "install", "--quiet", package], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def alternating(cases: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """Each case's median. They take turns, so that a drift in the machine's speed falls on all alike."""
    figures: dict[str, list[float]] = {name: [] for name in cases}
    for repeat in range(repeats):
        for name, case in cases.items():
            figures[name].append(case())
            print(f"{repeat + 1}/{repeats} {name}: {figures[name][-1]:,.5g}", file=sys.stderr)
    return {name: median(values) for name, values in figures.items()}
