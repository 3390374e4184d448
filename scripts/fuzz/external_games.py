"""Readers for games from other systems: referees' files and output, and Kaggle's archives and actions."""

import gzip
import io
import json
import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import msgpack

from arena import League
from arena.errors import HarnessError
from arena.games.free_form import decode_action, encode_valid
from arena.games.outside.command import RefereeFile, command_class
from arena.games.ruleset import Ruleset
from arena.programs.files import files_of, write_files
from arena.programs.source import source_of
from arena.referee.external.results import read_result
from arena.reports.standings import format_standings
from scripts.fuzz.cases import Reader, save_file
from scripts.sample_class import zipped

_REFEREE_FILE_SAMPLE = b"""command = "./a {seed} {bots}"\nfiles = ["*.toml"]\nplayers = [2, 4]
result = '(?P<score>.+)'\nminimize = true\ntimeout = "5m"\nmove-time = 0.1\nmemory = "1GB"\nrank-by = "score"
error-score = 0\n"""
_JSON_RESULT_SAMPLE = b"""{"scores":[1,2],"ranks":[1,0],"errors":[0,"a"],"stats":{"b":1},\
"attributes":[{"name":"c","value":"d"}]}"""
_CODINGAME_OUTPUT_SAMPLE = b"""[[VIEW] 1]\nv\n[[NEXT_PLAYER_INPUT] 1]\n7\n[[NEXT_PLAYER_INFO] 3]\n0\n1\n1000
[[TOOLTIP] 2]\nwrong\n0\n[[SUMMARY] 1]\n$0 left\n[[METADATA] 1]\n{}\n[[SCORES] 2]\n0 -1\n1 30\n"""
_ECHO_BOT_SOURCE = b"import sys\nfor line in sys.stdin:\n    print(line, end='', flush=True)\n"
_KAGGLE_AGENT_SOURCE = b"def agent(observation, configuration):\n    return 0\n"


def _parse_referee_output(result_format: str, data: bytes) -> None:
    game = command_class("", RefereeFile("a {bots}", result=result_format), "a")
    msgpack.packb(read_result(game, data.decode(errors="replace"), 2))


def _run_and_publish_one_deal(game: str) -> None:
    """Play one deal of a game between two bots that echo their input, and format the results in every way."""
    shutil.rmtree("league", ignore_errors=True)
    save_file("echo.py", _ECHO_BOT_SOURCE)
    league = League("league")
    standings = league.run(["a=echo.py", "b=echo.py"], game=game, deals=1, jobs=1)
    json.dumps(json.loads(format_standings(standings, "json")), allow_nan=False)
    league.publish("site")


def _play_with_referee_that_prints(data: bytes) -> None:
    output = save_file("output", data).absolute()
    command = f"echo | {{bot1}} > one; echo | {{bot2}} > two; cat '{output}'"
    save_file("game.toml", f'command = "{command}"\nhas-clock = false'.encode())
    _run_and_publish_one_deal("game.toml")


@contextmanager
def _fake_java() -> Iterator[Path]:
    """Put a `java` on the PATH that only prints a file. Yield that file's path."""
    output = Path("output").absolute()
    write_files(dict.fromkeys(("java", "javac"), f"#!/bin/sh\nexec cat '{output}'\n".encode()), Path("bin"))
    save_file("game.jar", zipped({"com/codingame/gameengine/core/RefereeMain.class": b""}))
    with patch.dict(os.environ, PATH=f"{Path('bin').absolute()}:{os.environ['PATH']}"):
        yield output


def _play_with_codingame_referee_that_prints(output: Path, data: bytes) -> None:
    output.write_bytes(data + data)  # One Java process plays both rotations of the deal.
    _run_and_publish_one_deal("codingame:game.jar")


def _make_tar(files: dict[str, bytes]) -> bytes:
    """Return an uncompressed tar of these files, without the zeros that pad its end."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", errors="surrogateescape") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        return packed.getvalue()


def _unpack_kaggle_archive(data: bytes) -> None:
    source_of("bot", files := files_of("submission.tar.gz", data), "submission.tar.gz")
    write_files(files, Path("bots/one"))
    shutil.rmtree("bots/one")
    assert [*Path().rglob("*")] == [Path("bots")]


def _unpack_kaggle_archive_of_listed_files(data: bytes) -> None:
    """Unpack an archive that is made from `NAME:CONTENT|…`, so that edits change its files and not its checksums."""
    entries = (entry.partition(b":") for entry in data.split(b"|")[:50])
    files = {name.decode(errors="surrogateescape"): content for name, _, content in entries}
    _unpack_kaggle_archive(gzip.compress(_make_tar(files), 1))


def _play_kaggle_action(environment: str, data: bytes) -> None:
    """Give the same JSON action to every acting seat of a new game, and read the resulting position."""
    game = Ruleset(f"kaggle:{environment}").start(b"fuzz")
    try:
        action = json.loads(data)
    except RecursionError as error:  # The protocol refuses such a message before the game sees it.
        raise ValueError(error) from None
    for seat in game.acting():
        game.apply(seat, decode_action(encode_valid(game, seat, action)))
    msgpack.packb([game.view(0), game.scores(), game.stats()])


_KAGGLE_TAR_SAMPLE = _make_tar({"./main.py": _KAGGLE_AGENT_SOURCE, "./lib/é.py": b"x = 1\n"})
EXTERNAL_GAME_READERS = {
    "referee's file": Reader(_REFEREE_FILE_SAMPLE, lambda data: Ruleset(str(save_file("game.toml", data))).sides),
    "referee's output, JSON": Reader(_JSON_RESULT_SAMPLE, partial(_parse_referee_output, "json"), (ValueError,)),
    "referee's output, scores": Reader(b"log\n12\n-3.5e1\n", partial(_parse_referee_output, "scores"), (ValueError,)),
    "referee's output, pattern": Reader(
        b"Score = 12\nScore = 7\n", partial(_parse_referee_output, r"Score = (?P<score>\S*)"), (ValueError,)
    ),
    "referee's output, whole run": Reader(
        _JSON_RESULT_SAMPLE, _play_with_referee_that_prints, (HarnessError,), cost=50
    ),
    "referee's output, CodinGame": Reader(
        _CODINGAME_OUTPUT_SAMPLE, _play_with_codingame_referee_that_prints, (HarnessError,), _fake_java, cost=30
    ),
    "Kaggle archive, gzip": Reader(gzip.compress(_KAGGLE_TAR_SAMPLE, mtime=0), _unpack_kaggle_archive),
    "Kaggle archive, tar": Reader(_KAGGLE_TAR_SAMPLE, lambda data: _unpack_kaggle_archive(gzip.compress(data, 1))),
    "Kaggle archive, files": Reader(
        b"./main.py:import lib|./lib/a.py:x = 1|weights.bin:\0|._main.py:", _unpack_kaggle_archive_of_listed_files
    ),
    "Kaggle action, ConnectX": Reader(b"3", partial(_play_kaggle_action, "connectx"), (ValueError,), cost=5),
    "Kaggle action, Halite": Reader(
        b'{"0-1": "NORTH", "0-2": "CONVERT"}', partial(_play_kaggle_action, "halite"), (ValueError,), cost=10
    ),
}
