"""Helpers with which the benchmarks start and time Arena's commands."""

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
from scripts.local_server import ARENA

CORES = sorted(os.sched_getaffinity(0))
_RANDOM_BOT_SOURCE_TEMPLATE = (
    "from arena_protocol import play\nplay(lambda turn: ({}turn.rng.choice(turn.legal),)[-1], {})\n"
)


class Cost(NamedTuple):
    """The wall-clock time and the peak memory of one run of a command."""

    seconds: float
    megabytes: float  # The peak memory of the command's largest process.


@contextmanager
def temporary_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="arena-bench-") as folder:
        yield Path(folder)


def random_bots(folder: Path, count: int, play: str = "games=64", reads: bool = False) -> list[str]:
    """Write a bot that plays at random, and return `count` arguments of the form NAME=PATH that enter it in a run.

    `play` holds the keyword arguments for the kit's `play`. With `reads`, the bot reads its view and its events.
    """
    (script := folder / "bot.py").write_text(
        _RANDOM_BOT_SOURCE_TEMPLATE.format("turn.view, turn.events, " * reads, play)
    )
    return [f"bot{number}={script}" for number in range(count)]


def start(command: Sequence[object], cores: Sequence[int] = CORES) -> subprocess.Popen[bytes]:
    """Start a command on these cores, with its output discarded."""
    return subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )


def measure_command(command: Sequence[object], cores: Sequence[int] = CORES) -> Cost:
    """Run a command to its end, and return its time and peak memory. Exit if the command fails."""
    began = time.perf_counter()
    with start(command, cores) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This command failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def median_cost(arguments: Sequence[object], repeats: int) -> Cost:
    """Run an `arena` command several times, and return the time and peak memory of the run with the median time."""
    return sorted(measure_command([*ARENA, *arguments]) for _ in range(repeats))[repeats // 2]


def rated_games(league: Path) -> Tally:
    """Return the tally of all the rated games in a league."""
    with LeagueDatabase(league) as opened, opened.reading():
        return tally(opened, all_tournaments(opened))


def timed_run(bots: Sequence[str], league: Path, *flags: object, cores: Sequence[int] = CORES) -> tuple[float, Tally]:
    """Run `arena run`, and return the seconds from its start to its exit, and the tally of its rated games."""
    return measure_command([*ARENA, "run", *bots, "--league", league, *flags], cores).seconds, rated_games(league)


def decision_rate(play: str, seconds: float, cores: Sequence[int], reads: bool = False) -> float:
    """Run `arena run` among four random bots, and return the rated decisions per second of the whole command."""
    with temporary_directory() as folder:
        spent, rated = timed_run(random_bots(folder, 4, play, reads), folder / "league", "--for", seconds, cores=cores)
        return float(rated.decisions.sum()) / spent


def python_with(package: str) -> Path:
    """Return the Python of a virtual environment that has this package, creating the environment on first use."""
    home = Path(sys.prefix) / "peers" / package
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/python", "-m", "pip", "install", "--quiet", package], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def interleaved_medians(cases: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """Run each measurement `repeats` times, and return the median of each.

    The measurements take turns, so that a drift in the machine's speed affects them all equally.
    """
    figures: dict[str, list[float]] = {name: [] for name in cases}
    for repeat in range(repeats):
        for name, case in cases.items():
            figures[name].append(case())
            print(f"{repeat + 1}/{repeats} {name}: {figures[name][-1]:,.5g}", file=sys.stderr)
    return {name: median(values) for name, values in figures.items()}
