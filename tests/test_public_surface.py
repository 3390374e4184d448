"""What docs/reference/compatibility.md promises. Whatever a line of fixtures/surface.txt names must keep working."""

import inspect
import json
import re
import shutil
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from random import Random

import click
import pytest

import arena
import arena.games
import arena.games.scene
import arena.pettingzoo
import arena.practice
import arena_protocol
from arena.cli import arena as commands
from arena.config import settings
from arena.config.settings import SETTINGS
from arena.contest.changing import ContestReport, ContestSetting
from arena.coursework import roster
from arena.coursework.exports import SYSTEMS
from arena.coursework.results import ClassReport, StudentResult
from arena.games import Game, Ruleset
from arena.league.schema import FORMAT
from arena.pairing.registry import PAIRINGS
from arena.programs import manifest
from arena.referee import bot_protocol
from arena.reports.gradebooks import Gradebook
from arena.results_files import layouts
from arena.review.habits import Example, Habit
from arena.review.review import Review
from arena.server.admin.actions import ACTIONS
from arena.server.admin.finals import FinalRequest
from arena.site.publish import PublishedSite
from arena.standings.audit import Audit, Finding
from arena.standings.games import ListedFault, ListedGame
from arena.standings.table import BracketTable, GradeRow, Row, SeatAdvantage, SeatResult, Standings
from arena.tournament.progress import Progress
from arena.tournament.verdict import Comparison, FaultSummary, OpponentResult, PartedDeal
from arena.tuning.tune import Tuning
from arena.workbench.starters import EXAMPLES
from arena.workbench.submission import Submission
from arena.workbench.turns import Decision
from tests.server.conftest import Server
from tests.support.manual import section
from tests.support.releases import printed

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests/fixtures"
RELEASES = sorted(FIXTURES.glob("release-*"))
MODULES = arena, arena_protocol, arena.games, arena.games.scene, arena.practice, arena.pettingzoo
ADMIN_ACTIONS = ACTIONS | {"final": FinalRequest}
RULESETS = [
    Ruleset(),
    Ruleset(players=2, options={"rules": "advanced"}),
    Ruleset("cover-cover", 8),
    Ruleset("cover-cover", 3, {"pickup": "choose"}),
]


def parameters(function):
    """Each by its place, so that more can follow it."""
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind is one.VAR_KEYWORD:
            continue
        default = "" if one.default is one.empty else f"={one.default!r}"
        yield f"{'*' if one.kind is one.KEYWORD_ONLY else place} {one.name}{default}"


def python_names():
    for module in MODULES:
        for name in module.__all__:
            thing, path = getattr(module, name), f"python {module.__name__}.{name}"
            yield path
            if name not in ("Turn", "Action"):  # Only the kit makes these.
                yield from (f"{path}({one})" for one in parameters(thing))
            members = {**getattr(thing, "__annotations__", {}), **vars(thing)} if inspect.isclass(thing) else {}
            for member in (one for one in members if not one.startswith("_")):
                yield f"{path}.{member}"
                if inspect.isroutine(method := getattr(thing, member, None)) and callable(method):
                    yield from (f"{path}.{member}({one})" for one in parameters(method))


def search_names():
    """What docs/reference/training.md lists, if the code has it."""
    page, game = section("reference/training.md", "The state of Cover Your Assets"), Ruleset().start(b"")
    for module, names in re.findall(r"from (\S+) import (.*)", page):
        yield from (f"search {module}.{name}" for name in names.split(", ") if hasattr(import_module(module), name))
    attributes = re.findall(r"(?m)^\| `([a-z_.]+)` \|", page)
    yield from (f"search game.{name}" for name in attributes if attrgetter(name)(game) is not ...)
    fields = re.findall(r"`(\w+)`", page.partition("| `Play` |")[2].partition("\n")[0])
    yield from (f"search Play.{name}" for name in fields if hasattr(game.actions.plays[0], name))


def test_the_house_bots_import_only_what_is_public():
    public = {*(f"search {module.__name__}.{name}" for module in MODULES for name in module.__all__), *search_names()}
    for bot in (ROOT / "bots").glob("*.py"):
        for module, names in re.findall(r"from (arena\S*) import (.*)", source := bot.read_text()):
            assert {f"search {module}.{name}" for name in names.split(", ")} <= public
        read = set(re.findall(r"\b(?:game|state|start)\.([a-z]\w*)", source)) - {
            *dir(Game),
            "players",
            "options",
            "actions",
        }
        assert {f"search game.{name}" for name in read} <= public


def result_members():
    """What the API returns. These classes have no public name of their own."""
    results = Standings, Row, SeatAdvantage, SeatResult, ListedGame, ListedFault, Decision, Submission, PublishedSite
    for result in (
        *results,
        Comparison,
        FaultSummary,
        Progress,
        BracketTable,
        ClassReport,
        GradeRow,
        Gradebook,
        StudentResult,
        ContestReport,
        ContestSetting,
        Audit,
        Finding,
        *(Review, Habit, Example, Tuning, OpponentResult, PartedDeal),
    ):
        members = {**result.__annotations__, **vars(result)}
        yield from (f"result {result.__name__} {member}" for member in members if not member.startswith("_"))


def keywords():
    calls = {"submit_all": "SUBMIT", "submit_class": "SUBMIT", "run_async": "RUN", "turns": "GAMES"}
    for call in (arena.compare, arena.rate, *filter(inspect.isfunction, vars(arena.League).values())):
        if "settings" in call.__annotations__ and not (name := call.__name__).startswith("_"):
            allowed = getattr(settings, f"FOR_{calls.get(name, name.upper())}")
            yield from (f"keyword {name} {keyword}" for keyword in allowed)


def command_lines(command, path):
    yield path
    for place, one in enumerate(one for one in command.params if isinstance(one, click.Argument)):
        yield f"{path} argument {place}{' and more' * (one.nargs < 0)}"
    for one in command.params:
        yield from (f"{path} {one.opts[0]} {choice}" for choice in getattr(one.type, "choices", ()))
        yield from (f"{path} {flag}" for flag in one.opts + one.secondary_opts if isinstance(one, click.Option))
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from command_lines(command.get_command(None, name), f"{path} {name}")


def wire_keys():
    for message in (bot_protocol.Hello, bot_protocol.Ready, bot_protocol.Start, bot_protocol.Turn, bot_protocol.End):
        yield from (f"wire {message.__name__.lower()} {key}" for key in message.__struct_fields__)


def game_keys():
    for ruleset in RULESETS:
        name, chance = f"game {ruleset.game.name}", Random(0)
        yield from (f"{name} option {option.name}={json.dumps(option.default)}" for option in ruleset.game.settings)
        yield from (f"{name} action {entry['kind']} {key}" for entry in ruleset.catalogue for key in entry)
        for deal in range(20):
            game = ruleset.start(bytes([deal]), [0])
            for _ in range(2000):
                for seat in tuple(game.acting()):
                    yield from (f"{name} view {key}" for key in game.view(seat))
                    game.apply(seat, chance.choice(game.legal(seat)))
            yield from (f"{name} event {event['kind']} {key}" for event in game.events(0) for key in event)
            yield from (f"{name} stats {key}" for key in game.stats())


def keys_of(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path} {key}"
            yield from keys_of(item, f"{path} {key}")


def outputs(run):
    rate, grades = "rate " + run.write("results.csv", "winner,loser\na,b\n"), "--by competitor --beats greedy"
    for command in (
        "standings",
        "bots",
        "games",
        "token list",
        rate,
        "contest",
        "compare random greedy --deals 4 --jobs 1",
    ):
        lines = keys_of(printed(run, command), f"json {command.split()[0]}")
        yield from (line.replace(" standings final ", " standings ") for line in lines)  # A final has the same form.
    yield from (f"json games --turns {key}" for key in printed(run, "games --turns --tournament 5")[0])
    for command in ("standings", f"standings {grades}", "games", "games --turns", "bots", "token list", rate):
        columns = run(*command.split(), "--format", "csv").stdout.splitlines()[0].split(",")
        yield from (f"csv {command} {place:02} {column}" for place, column in enumerate(columns))
    yield f"csv token issue --all {run('token', 'issue', '--all').stdout.splitlines()[0]}"


def answers(server, token):
    me = server.ask("api/me", token).json
    bot, upload, practice = me["bots"][0]["id"], me["uploads"][0]["id"], me["bots"][0]["practice_games"][0]["id"]
    paths = "status", "me", f"uploads/{upload}", f"bots/{bot}/logs", "games/1/prints", f"practice/{practice}/prints"
    for path in paths:
        yield from keys_of(server.ask(f"api/{path}", token).json, f"answer {re.sub('[0-9]+', '{id}', path)}")


def input_names():
    yield from (f"tournament-file {one.key}" for one in SETTINGS.values())
    yield from (f"bot.toml {key}" for key in manifest._ManifestKeys.__struct_fields__)
    yield from (
        f"roster {name}"
        for names in (
            *roster._STUDENT_NAME_HEADERS,
            *roster._HEADERS_BY_COLUMN_KIND.values(),
            roster._GERMAN_TO_ENGLISH_HEADERS,
        )
        for name in names
    )
    yield from (f"results-file {role} {name}" for name, role in layouts._ROLE_BY_COLUMN_NAME.items())
    yield from (f"pairing {name}" for name in PAIRINGS)
    yield from (f"system {name}" for name in SYSTEMS)
    yield from (f"example {name}" for name in EXAMPLES)


@pytest.mark.slow
def test_the_surface_is_pinned(arena):
    shutil.copytree(RELEASES[-1] / "league", arena.league)
    token = json.loads((RELEASES[-1] / "expected.json").read_text())["token"]
    routes = re.findall(
        r'Route\("(/api/[^"]*)"', "".join(path.read_text() for path in (ROOT / "arena/server").rglob("*.py"))
    )
    routes += [f"/api/admin/{name} {key}" for name, one in ADMIN_ACTIONS.items() for key in one.__struct_fields__]
    today = {*python_names(), *command_lines(commands, "command arena"), *wire_keys(), *game_keys(), *outputs(arena)}
    today |= {*(f"route {route}" for route in routes), *answers(Server(arena), token)}
    today |= {*result_members(), *keywords(), *input_names(), *search_names()}
    today |= {f"class-keyword {one}" for one in parameters(Game.__init_subclass__)}
    pinned = set((FIXTURES / "surface.txt").read_text().splitlines())
    gone = pinned - today - {re.sub(r"=.*\)$", ")", line) for line in today}  # A parameter may gain a default.
    assert not gone, "These were promised for good, and are gone:\n" + "\n".join(sorted(gone))
    assert not today - pinned, "Make these private, or add them to surface.txt:\n" + "\n".join(sorted(today - pinned))


def test_the_page_lists_every_public_name():
    page = (ROOT / "docs/reference/compatibility.md").read_text()
    names = [name for module in MODULES for name in module.__all__]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_each_released_format_has_a_league_among_the_fixtures():
    formats = {int.from_bytes((release / "league/league.sqlite").read_bytes()[60:64]) for release in RELEASES}
    assert formats >= set(range(1, FORMAT + ("dev" not in arena.__version__)))
