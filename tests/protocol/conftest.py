import os
import shutil
import subprocess
import sys

import pytest

from arena.shipped import shipped

PROGRAMS = {"javascript": "node", "c": "cc", "cpp": "c++"}


@pytest.fixture(scope="session")
def needs():
    """Skip unless these languages are installed. On CI a missing one is a failure."""

    def check(*languages):
        for program in filter(None, map(PROGRAMS.get, languages)):
            if not shutil.which(program):
                (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"`{program}` is not installed")

    return check


@pytest.fixture(scope="session")
def on_kit(needs, tmp_path_factory):
    """Return the command that runs a bot's source on a language's kit. C is built with every warning as an error."""

    def command(language, source):
        needs(language)
        folder = tmp_path_factory.mktemp(language)
        shutil.copytree(shipped(f"protocol/kits/{language}"), folder, dirs_exist_ok=True)
        (script,) = set(folder.glob("bot.*")) - {folder / "bot.toml"}
        script.write_text(source)
        if language == "c":
            flags = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
            subprocess.run(["cc", *flags, "-o", "bot", "bot.c", "arena.c"], cwd=folder, check=True)
            return [str(folder / "bot")]
        return (
            ["node", "--require", str(folder / "arena.js"), str(script)]
            if PROGRAMS.get(language)
            else [sys.executable, str(script)]
        )

    return command
