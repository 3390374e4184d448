"""Imports follow the flow of data, and what bots import stays light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"", "errors", "text", "shipped"}
FLOW = ["games", "referee", "tournament", "ratings", "league", "workbench", "publish", "cli", "__main__"]
MAY_IMPORT = {part: {*FLOW[: place + 1]} for place, part in enumerate(FLOW)}
MAY_IMPORT |= {"ratings": {"ratings"}, "practice": {"games"}, "pettingzoo": {"games", "pettingzoo"}}


def parts_imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for name in [node.module] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]:
                package, part, *_ = *name.split("."), ""
                if package == "arena":
                    yield part


def test_imports_follow_the_flow_of_data():
    against = [
        f"{path.relative_to(ROOT)} imports {part}"
        for path in (ROOT / "arena").rglob("*.py")
        for part in parts_imported(path)
        if part not in BASE | MAY_IMPORT.get(path.relative_to(ROOT / "arena").parts[0].removesuffix(".py"), set())
    ]
    assert against == []
    assert not [part for path in (ROOT / "protocol/arena_protocol").glob("*.py") for part in parts_imported(path)]


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import arena_protocol", {"trio", "numpy", "arena", "msgspec"}),
        ("from arena.games import Ruleset; Ruleset().start(b'')", {"trio", "numpy", "msgspec", "sqlite3"}),
        ("import arena.practice", {"trio", "numpy", "sqlite3"}),
        ("import arena.cli", {"trio", "numpy", "rich", "jinja2"}),
        ("import arena.cli.check, arena.cli.submit, arena.cli.games", {"numpy", "rich", "jinja2"}),
        ("import arena.cli.run, arena.cli.serve", {"dask", "distributed", "starlette", "pyspiel", "pettingzoo"}),
    ],
)
def test_nothing_heavy_is_imported_unasked(code, heavy):
    command = [sys.executable, "-P", "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not heavy & set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
