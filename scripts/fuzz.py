"""Seeded fuzzing of every reader of outside data. Each must give a result or its own clear error, and nothing else.

`python -m scripts.fuzz` gives each reader its own process, and fails if a case passes the cap on time or on memory.
Every twentieth case repeats a piece of its input to a megabyte, which finds what is quadratic or recursive.
The tests run a few cases of each reader, with no cap.
"""

import argparse
import gzip
import io
import json
import resource
import shutil
import signal
import tarfile
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from datetime import datetime
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import msgpack

from arena.config.per_bot import params_for
from arena.config.reading import read_given
from arena.config.settings import SETTINGS, Settings
from arena.coursework.exports import read_export
from arena.coursework.handin import bot_from_handin
from arena.coursework.matching import match_students
from arena.coursework.roster import read_roster
from arena.coursework.tree import open_tree
from arena.coursework.unpacking import notebook_scripts
from arena.errors import BadInputError
from arena.games.free_form import decode_action, encode_valid
from arena.games.outside.command import RefereeFile, command_class
from arena.games.ruleset import Ruleset
from arena.programs.errors import BuildError
from arena.programs.files import files_of, write_files
from arena.programs.packages import checked_requirements
from arena.programs.source import source_of
from arena.records import Program, WireFormat
from arena.referee import bot_protocol
from arena.referee.external.results import read_result
from arena.reports.standings import format_standings
from arena.results_files.layouts import read_columns
from arena.results_files.reading import read_results
from arena.sandbox.errors import BotProcessError
from arena.shipped import shipped
from arena.standings.results_file import results_file_standings
from arena.standings.where import read_where
from arena.workbench.seat_record import read_seat_file
from arena.workbench.story import seat_story
from scripts.sample_class import zipped

CASE_SECONDS, MEGABYTES = 5, 500  # Of CPU for one case, and resident in a reader's process.
_LARGE_BYTES, _LARGE_EVERY = 1_000_000, 20
_NASTY = [b"\0", b"\xff\xff\xff\xff", b"\xef\xbb\xbf", b"\n", b'"', b"'", b",", b";", b"=", b"[", b"{", b"-1", b"1e999"]
_NASTY += [b"nan", b"9" * 30, b"true", b"[[]]", b"{a=1}", b"07:00:00", b"../", b"\\u0000", b".py", b"\xc2\xb2", b"~x"]
_NASTY += [b" ", b"_1", b"-", b"(1)", b"\\ud800", b"NaN", b"null", b"\x1b[2J", b"/"]


class Reader(NamedTuple):
    sample: bytes  # It must read.
    read: Callable[[bytes], object]  # It may write to the working folder.
    errors: tuple[type[Exception], ...] = (BadInputError,)


def _saved(name: str, data: bytes) -> Path:
    Path(name).write_bytes(data)
    return Path(name)


def _messages(protocol: WireFormat, game: str, data: bytes) -> None:
    """The actions of a free-form game are tried on the game itself."""
    ruleset = Ruleset(game)
    position = ruleset.start(b"fuzz")
    conversation = bot_protocol.Conversation(
        bot_protocol.hello(ruleset, Settings().limits), Program("", [], protocol=protocol)
    )
    messages = [*conversation.format.feed(data[:20]), *conversation.format.feed(data[20:])]
    conversation.format.check()
    conversation.read_ready(messages[:1] or [None])
    for message in messages[1:3]:
        try:
            conversation.take_answers([message])
        except BotProcessError as unexpected:
            assert len(unexpected.message) < 10_000
        legal = () if position.legal(0) is None else (3, 4)
        choice, _, fault = conversation.read_answer(message, legal, partial(encode_valid, position, 0))
        if fault:
            raise BotProcessError(*fault)
        if isinstance(choice, bytes):
            position.copy().apply(0, decode_action(choice))


def _wire_reader(protocol: WireFormat, free_form: bool) -> Reader:
    game = str(shipped("examples/ants/ants.py")) if free_form else "cover-your-assets"
    action = Ruleset(game).start(b"fuzz").fallback(0, Random(0)) if free_form else 3
    sample = {"type": "ready", "games": 64, "view": False}, {"type": "act", "n": 1, "action": action, "log": "é"}
    pieces = (json.dumps(one).encode() + b"\n" if protocol == "jsonl" else msgpack.packb(one) for one in sample)
    return Reader(b"".join(pieces), partial(_messages, protocol, game), (BotProcessError,))


def _tournament_file(data: bytes) -> object:
    config = read_given({}, (), _saved("t.toml", data)).file
    return (
        str(config.rules.load()),
        config.limits,
        config.deadline(datetime(2030, 1, 1)),
        params_for(["a"], config.param),
    )


def _results(data: bytes) -> None:
    table = json.loads(format_standings(results_file_standings(read_results(_saved("r.csv", data)), 1), "json"))
    json.dumps(table, allow_nan=False)


def _bot_zip(data: bytes) -> None:
    source_of("bot", files := files_of("bot.zip", data), "bot.zip")
    write_files(files, Path("bots/one"))
    shutil.rmtree("bots/one")
    assert [*Path().rglob("*")] == [Path("bots")]


def _bot_zip_sample(compression: int) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("me/bot.py", "me/data/é.bin"):
            archive.writestr(zipfile.ZipInfo(name), "play(choose)", compression)
    return packed.getvalue()


def _tar_sample() -> bytes:
    packed, member = io.BytesIO(), tarfile.TarInfo("me/main.py")
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO())
    return packed.getvalue()[:1536]


def _referee_result(data: bytes) -> None:
    result = read_result(command_class("", RefereeFile("a {bots}"), "a"), data.decode(errors="replace"), 2)
    msgpack.packb(result)


def _manifest_and_metadata(data: bytes) -> None:
    manifest, _, script = data.partition(b"|")
    source = source_of("bot", files_of("bot.zip", zipped({"bot.toml": manifest, "a.py": script})), "bot")
    checked_requirements(source.dependencies, source.requires_python, ["numpy"])


def _export(system: str, data: bytes) -> None:
    roster = read_roster(_saved("roster.csv", b"name,id,github\nStudent One,1,one\nStudent Two,4,\n"))
    with open_tree(_saved("export.zip", data)) as root:
        for student in match_students(read_export(root, system, ["one"], "export"), roster):
            if student.handin:
                bot_from_handin("fox", student.handin.entries(), system != "classroom", 2**22, [])


def _files_of_export(system: str, data: bytes) -> None:
    """From `NAME:CONTENT|…`, so that the names and the files change and the zip stays sound."""
    files = (piece.partition(b":") for piece in data.split(b"|")[:50])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive, warnings.catch_warnings(action="ignore"):  # Of a name that repeats.
        for name, _, text in files:
            archive.writestr(zipfile.ZipInfo(name[:60_000].decode("utf-8", "ignore")), text)
    _export(system, packed.getvalue())


def _flags(data: bytes) -> None:
    param, allow, option, anchor, where, columns, moment, *_ = (
        *data.decode("utf-8", "surrogateescape").split("|"),
        *"1" * 6,
    )
    flags = {"param": [param], "allow": [allow], "options": [option], "anchor": anchor, "closes": moment}
    _ = read_given(flags, SETTINGS).flags.rules.load(), read_where(where), read_columns(columns)


_NOTEBOOK = b'{"cells": [{"cell_type": "code", "source": ["%%writefile a.py\\n", "import x; play(x)"]}]}'
_HANDINS = {"a_1_2_n-1.ipynb": _NOTEBOOK, "a_1_3_requirements.txt": b"x>=1", "b_4_5_b.zip": zipped({"s/b.py": b""})}
_EXPORTS = {
    "canvas": b"onestudent_LATE_1_2_bot-1.py:import x\nplay(x)|onestudent_1_3_requirements.txt:x>=1|b_4_5_b.c:play(",
    "moodle": b"Student One_7_assignsubmission_file/src/bot.py:import src\nplay(x)|B_8_assignsubmission_file_b.py:",
    "classroom": b"hw-1-one/bot.toml:command = 'python a.py'|hw-1-one/a.py:play(x)|hw-1-two/b.py:|hw-1-two/a.md:",
}
_RESULTS = {
    "CSV of wins": b"winner,loser,count,draws\na,b,3,1\nb,c,1,\nc,a,2,0\n",
    "CSV of seats": b"game;player;rank;deal\n1;a;1;x\n1;b;2;x\n2;b;1;x\n2;a;1;x\n",
    "CSV of scores": b"home,away,score1,score2\nx,y,3,1\ny,z,NA,NA\n",
    "CSV of totals": b"a,b,score_a,score_b,games,draws\nx,y,6,4,10,2\ny,z,1,2,4,1\n",
    "CSV with ids": b"id,white,black,winner,status,tie,note\n1,u,v,white,mate,no,\n1,u,v,u,,,\n2,v,u,,draw,yes,a\n",
    "CSV of races": b"round,race,driver,team,position,n\n1,1,a,x,1,1\n1,1,b,y,DNF,1\n2,1,b,y,T1,2\n2,1,a,x,2nd,2\n",
    "CSV of numbered players": b"p1,p2,p3,score1,score2,score3,winner\nx,y,z,3,1,2,x\ny,z,,1,1,,2\n",
    "JSON lines of lists": b'{"players":["a","b"],"ranks":[0,1],"deal":1}\n',
    "JSON lines of sides": b'{"model_a":"x","model_b":"y","winner":"tie"}\n{"model_a":"y","winner":null}\n',
    "PGN with pairs": b'[White "a"][Black "b"][FEN "f"]\ne4 {book} 1-0\n[White "b"][Black "a"][FEN "f"]\ne4 {book} 0-1',
    "PGN": b'[Event "e"]\n[White "a"]\n[Black "b \\"c\\""]\n[Result "1/2-1/2"]\n1. e4 {x} ;y\n*\n',
}
_TOURNAMENT = b"""game = "cover-your-assets"\nbots = ["a.py"]\nplayers = 3\nfor = "8h"\nuntil = 07:00:00\nmemory = "1GB"
move-time = 0.1\npairing = "ladder"\nparam = ["a.b=[1]"]\n[allow]\na = "env:A"
[set]\nrounds = 3\nvalues = {gold = 1}\n"""
_BOT = b"""command = "python a.py"\nbuild = ["make"]\nprotocol = "jsonl"\nexclude = ["**/x", "*.l"]\n|# /// script
# requires-python = ">=3"\n# dependencies = ["numpy>=1; os_name != 'x'"]\n# ///\n"""
_FLAGS = b'a.b={"c": 1.5}|a=network,env:B|values={gold = 1}|a=1000|map=small|a=x,b=y|2027-03-26 17:00:00 +01:00'
_JAVA = b'package a; /* b */ public class C { String d = "{"; public static void main(String[] e) {} } // f'
_REFEREE = b"""command = "./a {seed} {bots}"\nfiles = ["*.toml"]\nplayers = [2, 4]\nresult = '(?P<score>.+)'
minimize = true
timeout = "5m"\nmove-time = 0.1\nmemory = "1GB"\nrank-by = "score"\nerror-score = 0\n"""
_RESULT = b'{"scores":[1,2],"ranks":[1,0],"errors":[0,"a"],"stats":{"b":1},"attributes":[{"name":"c","value":"d"}]}'
_SEAT = b"""{"format":"arena-seat-1","game":1,"seat":0,"bots":["a"],"bot_kind":"kit","seed":5,"last_events":[],
"hello":{"protocol":1,"game":"g","options":{},"players":1,"actions":[{"kind":"k"}],"limits":{},"params":{"p":1}},
"limits":{"move_time":1,"bank":5,"start_time":9,"memory":99999999},"scores":[1.5],"ranks":[1],"fault":[0,"crash",1,"m"],
"turns":[{"turn":1,"view":{"v":[1]},"events":[{"kind":"e"}],"legal":[0],"action":0,"words":"w","log":"l"}]}"""
READERS = {
    "msgpack": _wire_reader("msgpack", False),
    "msgpack, free-form": _wire_reader("msgpack", True),
    "JSON lines": _wire_reader("jsonl", False),
    "JSON lines, free-form": _wire_reader("jsonl", True),
    "tournament file": Reader(_TOURNAMENT, _tournament_file),
    "flags": Reader(_FLAGS, _flags),
    **{f"results, {name}": Reader(sample, _results) for name, sample in _RESULTS.items()},
    "stored zip": Reader(_bot_zip_sample(zipfile.ZIP_STORED), _bot_zip),
    "deflated zip": Reader(_bot_zip_sample(zipfile.ZIP_DEFLATED), _bot_zip),
    "tar": Reader(_tar_sample(), lambda data: source_of("bot", files_of("bot.tgz", gzip.compress(data, 1)), "bot")),
    "Java source": Reader(_JAVA, lambda data: source_of("bot", files_of("A.java", data), "bot")),
    "referee's file": Reader(_REFEREE, lambda data: Ruleset(str(_saved("game.toml", data))).sides),
    "referee's result": Reader(_RESULT, _referee_result, (ValueError,)),
    "bot.toml and inline metadata": Reader(_BOT, _manifest_and_metadata, (BadInputError, BuildError)),
    "roster": Reader(
        b'Student,ID,Email,bot\n"One, Student",11,a@x,fox\nStudent Two,12,b@x,\n',
        lambda data: read_roster(_saved("roster.csv", data)),
    ),
    "seat's file": Reader(_SEAT, lambda data: [*seat_story(read_seat_file(_saved("seat.json", data)))]),
    "notebook": Reader(_NOTEBOOK, partial(notebook_scripts, "n.ipynb")),
    "export's zip": Reader(zipped(_HANDINS), partial(_export, "canvas")),
    **{f"export, {name}": Reader(sample, partial(_files_of_export, name)) for name, sample in _EXPORTS.items()},
}


def mutants(sample: bytes, cases: int, seed: int, large_bytes: int) -> Iterator[bytes]:
    chance = Random(seed)
    for case in range(1, cases + 1):
        data = bytearray(sample)
        for edit in range(chance.choice([1, 1, 1, 2, 4])):
            start, own = (
                chance.randrange(len(data) + 1),
                sample[chance.randrange(len(sample)) :][: chance.randint(1, 24)],
            )
            piece = chance.choice([chance.choice(_NASTY), chance.randbytes(1), b"", own])
            end = start + chance.choice([0, 1, len(piece), 8])
            data[start:end] = piece * (large_bytes // len(piece) if piece and not (edit or case % _LARGE_EVERY) else 1)
        yield bytes(data)


def is_refused(reader: Reader, data: bytes) -> bool:
    try:
        reader.read(data)
    except reader.errors as error:
        assert str(error)
        return True
    return False


def _too_slow(*_: object) -> None:
    raise SystemExit(f"over {CASE_SECONDS} s")  # No reader catches this.


def _run(name: str, cases: int, seed: int) -> tuple[str, list[str]]:
    """A line of the report, and the failures."""
    reader, refused, slowest, failures = READERS[name], 0, 0.0, []
    signal.signal(signal.SIGPROF, _too_slow)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        reader.read(reader.sample)
        for case, data in enumerate(mutants(reader.sample, cases, seed, _LARGE_BYTES)):
            began = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
            try:
                refused += is_refused(reader, data)
            except (Exception, SystemExit) as error:
                failures.append(f"{name}, case {case}: {error!r:.200} from {data[:150]!r}, {len(data):,} bytes")
            signal.setitimer(signal.ITIMER_PROF, 0)
            slowest = max(slowest, time.process_time() - began)
            if len(failures) == 3:
                break
    if (peak := resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024) > MEGABYTES:
        failures.append(f"{name}: {peak} MB")
    return f"{name:32} {refused:7,} refused, slowest {slowest:5.2f} s, peak {peak:4} MB", failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", help="Only those whose names begin so.")
    parser.add_argument("--cases", type=int, default=5000, help="For each reader.")
    parser.add_argument("--seed", type=int, default=0)
    given, failed = parser.parse_args(), False
    names = [name for name in READERS if name.startswith(tuple(given.readers or [""]))]
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        for line, failures in pool.map(partial(_run, cases=given.cases, seed=given.seed), names):
            print(line, *failures, sep="\n  ", flush=True)
            failed |= bool(failures)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
