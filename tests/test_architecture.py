"""What import-linter cannot see of the layout, and that what bots import stays light."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from arena.pairing.registry import PAIRINGS

ROOT = Path(__file__).parents[1]
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|PRAGMA|WHERE|JOIN|ORDER BY|IN \()")


@cache
def nodes():
    files = {
        str(path.relative_to(ROOT / "arena")): ast.parse(path.read_text()) for path in (ROOT / "arena").rglob("*.py")
    }
    return [(path, node) for path, tree in files.items() for node in ast.walk(tree)]


def nodes_outside(*places):
    return [(path, node) for path, node in nodes() if not path.startswith(places)]


def test_no_file_imports_in_a_circle_even_through_its_package():
    """A package's own file may load its parts, but no part may need that file."""
    graph = grimp.build_graph("arena", cache_dir=None)
    order = TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in graph.modules})
    assert len(list(order.static_order())) == len(graph.modules) > 100


def test_no_sql_is_outside_the_league():
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes_outside("league/")
        if (isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value))
        or (
            isinstance(node, ast.Attribute)
            and node.attr in ("rows", "one", "insert")
            and ast.unparse(node.value).endswith("league")
        )
    ]
    assert found == []


@pytest.mark.parametrize(
    ("calls", "owners"),
    [
        (("Popen", "killpg", "kill", "terminate"), ("sandbox/process.py", "sandbox/kernel.py")),
        (("Hello", "Start", "End", "Unpacker"), ("referee/bot_protocol.py", "referee/formats.py")),
        # A game's own code, and the checker and the sampler, which try moves on copies.
        (("apply",), ("games/", "workbench/game_check/")),
    ],
    ids=["processes", "the wire", "stepping"],
)
def test_each_of_these_jobs_is_done_in_one_place(calls, owners):
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes_outside(*owners)
        if isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in calls
    ]
    assert found == []


def test_no_code_outside_the_pairings_tests_a_pairings_name():
    """The migration reads the names that format 2 stored."""
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes_outside("pairing/", "league/migration.py")
        if isinstance(node, ast.Compare) and any(getattr(one, "value", None) in [*PAIRINGS] for one in ast.walk(node))
    ]
    assert found == []


def test_the_tests_mirror_the_code_and_the_docs_name_every_part():
    parts = {path.parent.name for path in (ROOT / "arena").glob("*/__init__.py")}
    assert parts <= {path.parent.name for path in (ROOT / "tests").glob("*/test_*.py")}
    page = (ROOT / "docs/architecture.md").read_text()
    files = {path.name for path in (ROOT / "arena").glob("[!_]*.py")}
    assert [part for part in {*(f"{part}/" for part in parts), *files} if f"`{part}`" not in page] == []
    named = re.findall(r"`([\w/]+\.(?:py|js|css)|\w+/[\w/]*)`", page)
    assert [path for path in named if not any((ROOT / "arena").rglob(path)) and not any(ROOT.glob(path))] == []


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import arena_protocol", {"trio", "numpy", "arena", "msgspec"}),
        ("from arena.games import Ruleset; Ruleset().start(b'')", {"trio", "numpy", "msgspec", "sqlite3"}),
        ("import arena, arena.sandbox.fork_server", {"trio", "numpy", "msgspec", "arena.api"}),
        ("import arena.practice", {"trio", "numpy", "sqlite3"}),
        ("import arena.cli", {"trio", "numpy", "rich", "jinja2"}),
        ("import arena.cli.check, arena.cli.submit, arena.cli.games, arena.cli.run", {"numpy", "rich", "jinja2"}),
        ("import arena.cli.standings, arena.standings.compute", {"trio", "jinja2", "scipy"}),
        ("import arena.cli.run, arena.cli.serve", {"dask", "distributed", "starlette", "pyspiel", "pettingzoo"}),
    ],
)
def test_nothing_heavy_is_imported_unasked(code, heavy):
    command = [sys.executable, "-P", "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not heavy & set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
