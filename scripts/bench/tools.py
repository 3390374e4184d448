"""Benchmarks of how well `arena review` and `arena tune` work, in real games of Cover Your Assets for four."""

import json
import subprocess
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

import click

from arena import League, compare
from arena.games.registry import DEFAULT_GAME
from arena.practice import play_games
from arena.practice.loading import function_of
from arena.review.review import QUICKER_PARAMS
from arena.shipped import shipped
from arena_protocol import Turn
from scripts.bench.running import temporary_directory
from scripts.local_server import ARENA
from scripts.styled_bots import FIXED_WEIGHTS

_TACTICIAN_SCRIPT_PATH = shipped("bots/tactician.py")
_TUNING_RANGE_BY_WEIGHT = {
    "wild": (-20.0, 60.0),
    "new_set": (-30.0, 40.0),
    "cover": (-1.0, 2.0),
    "challenge": (-40.0, 50.0),
}
_TUNING_RANGE_BY_WEIGHT["answer"] = 0.0, 3.0
_POOR_STARTING_WEIGHTS = FIXED_WEIGHTS | {"wild": 0, "new_set": -15, "cover": 0, "challenge": -20, "answer": 0.5}
# These settings keep a comparison from stopping before its last deal.
_COMPARE_WITHOUT_EARLY_STOPPING: dict[str, Any] = {"alpha": 1e-100, "margin": 0}
_DEALS_PER_OPTUNA_TRIAL = 100

# This code adds bad habits to `tactician`. The param `habits` lists the habits that the bot has.
_PLANTED_HABITS_BOT_SOURCE = """
def with_habits(turn):
    action, habits, values = choose(turn), turn.params["habits"], turn.options["values"]
    discards = [one for one in turn.legal if one.kind == "discard" and one.cards[0] not in WILDS]
    if "misses half of the challenges" in habits and action.kind == "challenge" and discards and turn.view["draw"] % 2:
        return min(discards, key=lambda one: values[one.cards[0]])
    if "never takes the discard" in habits and action.kind == "take" and discards:
        return min(discards, key=lambda one: values[one.cards[0]])
    if "discards the last of equal cards" in habits and action in discards:
        return [one for one in discards if values[one.cards[0]] == values[action.cards[0]]][-1]
    return action

play(with_habits, games=64, events=False)
"""
_PLANTED_HABIT_NAMES = [
    "misses half of the challenges",
    "never takes the discard",
    "discards the last of equal cards",
]  # The last habit is harmless.


def _play_and_score_bot_with_habits(
    bot: Path, deals: int, habits: list[str], advice: tuple[str, str] | None = None
) -> list[float]:
    """Play games with a bot that has these habits, and return its score in each.

    `advice` holds two kinds of action. Where the bot chooses the first kind and the default adviser chooses the second,
    the adviser's action is played.
    """
    own, adviser = function_of(bot), function_of("search")

    def choose(turn: Turn) -> Any:
        action: Any = own(turn)
        if not advice or action.kind != advice[0]:
            turn.memory.setdefault("history", []).extend(turn.events)  # Record the events as `search` would.
            return action
        advised: Any = turn.legal[turn.legal.index(adviser(turn))]  # `search` answers with a bare number.
        return advised if advised.kind == advice[1] else action

    params = [{"habits": habits, **QUICKER_PARAMS[DEFAULT_GAME]}, None, None, None]
    return [game.scores[0] for game in play_games([choose, *["tactician"] * 3], deals, params=params)]


def _print_true_gains_from_fixing_habits(bot: Path, deals: int, advice: list[tuple[str, str]]) -> None:
    changes: dict[str, Any] = {f"Following the advice {kinds}": (_PLANTED_HABIT_NAMES, kinds) for kinds in advice}
    changes |= {
        f"Removing `{habit}`": ([other for other in _PLANTED_HABIT_NAMES if other != habit], None)
        for habit in _PLANTED_HABIT_NAMES
    }
    with ProcessPoolExecutor() as pool:
        runs = {
            name: pool.submit(_play_and_score_bot_with_habits, bot, deals, *change) for name, change in changes.items()
        }
        flawed = pool.submit(_play_and_score_bot_with_habits, bot, deals, _PLANTED_HABIT_NAMES).result()
        for name, run in runs.items():
            gains = [new - old for new, old in zip(run.result(), flawed, strict=True)]
            print(f"{name} gains {fmean(gains):,.0f} ± {2 * stdev(gains) / len(gains) ** 0.5:,.0f}", flush=True)


@click.command()
@click.option("--deals", default=1500, show_default=True, help="The deals for measuring each change's true gain.")
def review(deals: int) -> None:
    """Review 1,000 games of a bot with planted habits, and measure the gain from removing each or following advice."""
    with temporary_directory() as folder:
        (bot := folder / "me.py").write_text(
            _TACTICIAN_SCRIPT_PATH.read_text().partition("if __name__")[0] + _PLANTED_HABITS_BOT_SOURCE
        )
        league = League(folder / "league")
        league.run(
            [bot, "tactician", "twin=tactician", "third=tactician"],
            deals=250,
            param={"me": {"habits": _PLANTED_HABIT_NAMES}},
        )
        for flags in ["--by", "tactician"], []:
            command, began = [*ARENA, "review", "me", *flags, "--league", str(league.folder)], time.perf_counter()
            found = json.loads(subprocess.run([*command, "--format", "json"], capture_output=True, check=True).stdout)
            print(f"By {found['by']}: {found['games']} games in {time.perf_counter() - began:.0f} s")
            for habit in found["findings"]:
                print(f"  It {habit['summary']}", flush=True)
        _print_true_gains_from_fixing_habits(
            bot, deals, [(habit["played"], habit["advised"]) for habit in found["findings"][:2]]
        )


def _compare_params_with_fixed_weights(params: Mapping[str, Any], folder: Path, **settings: Any) -> Any:
    """Compare a `tactician` that has these params with one that has the fixed weights, as its opponents do."""
    param = {"new": {**_POOR_STARTING_WEIGHTS, **params}, "old": FIXED_WEIGHTS, "other": FIXED_WEIGHTS}
    return compare("new=tactician", "old=tactician", against="other=tactician", param=param, league=folder, **settings)


def _tune_with_arena(seed: int, games: int, folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "param": {"me": _POOR_STARTING_WEIGHTS, "other": FIXED_WEIGHTS},
        "deals": games // 2,
        "seed": seed,
    }
    return League(folder).tune("me=tactician", _TUNING_RANGE_BY_WEIGHT, against="other=tactician", **settings).params


def _tune_with_optuna(seed: int, games: int, folder: Path) -> dict[str, Any]:
    """Tune the weights with Optuna's default sampler, using the same deals for every trial. Return the best params."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    while games > 0:
        trial = study.ask()
        params = {key: trial.suggest_float(key, *ends) for key, ends in _TUNING_RANGE_BY_WEIGHT.items()}
        result = _compare_params_with_fixed_weights(
            params, folder, deals=_DEALS_PER_OPTUNA_TRIAL, seed=f"tuning {seed}"
        )
        study.tell(trial, result.elo)
        games -= result.games
    return dict(study.best_params)


@click.command()
@click.option("--runs", default=10, show_default=True)
@click.option("--games", default=4000, show_default=True, help="The number of games for each search.")
@click.option("--optuna", is_flag=True, help="Search with Optuna, which must be installed, in place of `arena tune`.")
def tune(runs: int, games: int, optuna: bool) -> None:
    """Tune five poor weights of `tactician`, and measure each result against its weights of release 1.1."""
    leads, seconds = [], []
    for seed in range(1, runs + 1):
        with temporary_directory() as folder:
            began, params = (
                time.perf_counter(),
                (_tune_with_optuna if optuna else _tune_with_arena)(seed, games, folder),
            )
            seconds.append(time.perf_counter() - began)
            leads.append(
                _compare_params_with_fixed_weights(params, folder, deals=2500, **_COMPARE_WITHOUT_EARLY_STOPPING).elo
            )
        print(f"Run {seed}: {leads[-1]:+.0f} Elo, in {seconds[-1]:.0f} s", flush=True)
    ahead = sum(lead >= 0 for lead in leads)
    print(f"Level or ahead in {ahead} of {runs}. Mean {fmean(leads):+.0f} Elo, in a median of {median(seconds):.0f} s")


@click.command()
@click.option("--deals", default=3000, show_default=True, help="The number of deals for each ruleset.")
def tactician(deals: int) -> None:
    """Compare `tactician` with its weights of release 1.1, for each set of rules and number of players.

    The opponents also use the weights of release 1.1.
    """
    for rules, players in product(("classic", "advanced"), range(2, 7)):
        with temporary_directory() as folder:
            param = dict.fromkeys(["old", *["other"] * (players > 2)], FIXED_WEIGHTS)
            settings: dict[str, Any] = {"param": param, "players": players, "options": {"rules": rules}}
            against = ["other=tactician"] * (players > 2)
            result = compare(
                "tactician",
                "old=tactician",
                against=against,
                league=folder,
                deals=deals,
                **_COMPARE_WITHOUT_EARLY_STOPPING,
                **settings,
            )
        print(f"{rules}, {players} players: {result.elo:+.0f} Elo in {result.games:,} games", flush=True)


@click.command("tune-nothing")
@click.option("--runs", default=100, show_default=True)
def tune_nothing(runs: int) -> None:
    """Count the false gains that `arena tune` reports for a param that changes the moves but not their quality."""
    gains = 0
    for seed in range(runs):
        with temporary_directory() as folder:
            (bot := folder / "me.py").write_text(
                "from random import Random\nfrom arena_protocol import play\n"
                "luck = lambda turn: Random(str([turn.params.get('idle'), turn.rng.random()]))\n"
                "play(lambda turn: luck(turn).choice(turn.legal), games=64, view=False, events=False)\n"
            )
            result = League(folder / "league").tune(bot, {"idle": (0.0, 1.0)}, players=2, deals=200, seed=seed + 1)
            gains += result.comparison.verdict == "stronger"
    print(f"A gain was reported in {gains} of {runs} runs")
