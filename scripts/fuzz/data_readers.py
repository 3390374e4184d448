"""Readers of the files that users give to Arena, and of the messages that bots send."""

import io
import json
import shutil
import warnings
import zipfile
from datetime import datetime
from functools import partial
from pathlib import Path
from random import Random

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
from arena.games.ruleset import Ruleset
from arena.programs.errors import BuildError
from arena.programs.files import files_of, write_files
from arena.programs.packages import checked_requirements
from arena.programs.source import source_of
from arena.records import Program, WireFormat
from arena.referee import bot_protocol
from arena.reports.standings import format_standings
from arena.results_files.layouts import read_columns
from arena.results_files.reading import read_results
from arena.sandbox.errors import BotProcessError
from arena.shipped import shipped
from arena.standings.results_file import results_file_standings
from arena.standings.where import read_where
from arena.workbench.seat_record import read_seat_file
from arena.workbench.story import seat_story
from scripts.fuzz.cases import Reader, save_file
from scripts.sample_class import zipped


def _read_bot_messages(protocol: WireFormat, game: str, data: bytes) -> None:
    """Decode a bot's output. Apply each free-form action in it to a real game."""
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


def _bot_message_reader(protocol: WireFormat, free_form: bool) -> Reader:
    game = str(shipped("examples/ants/ants.py")) if free_form else "cover-your-assets"
    action = Ruleset(game).start(b"fuzz").fallback(0, Random(0)) if free_form else 3
    sample = {"type": "ready", "games": 64, "view": False}, {"type": "act", "n": 1, "action": action, "log": "é"}
    pieces = (json.dumps(one).encode() + b"\n" if protocol == "jsonl" else msgpack.packb(one) for one in sample)
    return Reader(b"".join(pieces), partial(_read_bot_messages, protocol, game), (BotProcessError,))


def _read_tournament_file(data: bytes) -> object:
    config = read_given({}, (), save_file("t.toml", data)).file
    return (
        str(config.rules.load()),
        config.limits,
        config.deadline(datetime(2030, 1, 1)),
        params_for(["a"], config.param),
    )


def _rate_results_file(data: bytes) -> None:
    table = json.loads(format_standings(results_file_standings(read_results(save_file("r.csv", data)), 1), "json"))
    json.dumps(table, allow_nan=False)


def _unpack_bot_zip(data: bytes) -> None:
    source_of("bot", files := files_of("bot.zip", data), "bot.zip")
    write_files(files, Path("bots/one"))
    shutil.rmtree("bots/one")
    assert [*Path().rglob("*")] == [Path("bots")]


def _make_bot_zip(compression: int) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("me/bot.py", "me/data/é.bin"):
            archive.writestr(zipfile.ZipInfo(name), "play(choose)", compression)
    return packed.getvalue()


def _read_manifest_and_metadata(data: bytes) -> None:
    manifest, _, script = data.partition(b"|")
    source = source_of("bot", files_of("bot.zip", zipped({"bot.toml": manifest, "a.py": script})), "bot")
    checked_requirements(source.dependencies, source.requires_python, ["numpy"])


def _read_class_export(system: str, data: bytes) -> None:
    roster = read_roster(save_file("roster.csv", b"name,id,github\nStudent One,1,one\nStudent Two,4,\n"))
    with open_tree(save_file("export.zip", data)) as root:
        for student in match_students(read_export(root, system, ["one"], "export"), roster):
            if student.handin:
                bot_from_handin("fox", student.handin.entries(), system != "classroom", 2**22, [])


def _read_export_of_listed_files(system: str, data: bytes) -> None:
    """Read an export that is zipped from `NAME:CONTENT|…`, so that edits change its files and not the zip's format."""
    files = (piece.partition(b":") for piece in data.split(b"|")[:50])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive, warnings.catch_warnings(action="ignore"):  # A name may repeat.
        for name, _, text in files:
            archive.writestr(zipfile.ZipInfo(name[:60_000].decode("utf-8", "ignore")), text)
    _read_class_export(system, packed.getvalue())


def _parse_flag_values(data: bytes) -> None:
    param, allow, option, anchor, where, columns, moment, *_ = (
        *data.decode("utf-8", "surrogateescape").split("|"),
        *"1" * 6,
    )
    flags = {"param": [param], "allow": [allow], "options": [option], "anchor": anchor, "closes": moment}
    _ = read_given(flags, SETTINGS).flags.rules.load(), read_where(where), read_columns(columns)


_NOTEBOOK_SAMPLE = b'{"cells": [{"cell_type": "code", "source": ["%%writefile a.py\\n", "import x; play(x)"]}]}'
_CANVAS_EXPORT_FILES = {
    "a_1_2_n-1.ipynb": _NOTEBOOK_SAMPLE,
    "a_1_3_requirements.txt": b"x>=1",
    "b_4_5_b.zip": zipped({"s/b.py": b""}),
}
_EXPORT_SAMPLES_BY_SYSTEM = {
    "canvas": b"onestudent_LATE_1_2_bot-1.py:import x\nplay(x)|onestudent_1_3_requirements.txt:x>=1|b_4_5_b.c:play(",
    "moodle": b"Student One_7_assignsubmission_file/src/bot.py:import src\nplay(x)|B_8_assignsubmission_file_b.py:",
    "classroom": b"hw-1-one/bot.toml:command = 'python a.py'|hw-1-one/a.py:play(x)|hw-1-two/b.py:|hw-1-two/a.md:",
}
_RESULTS_FILE_SAMPLES = {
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
_TOURNAMENT_FILE_SAMPLE = b"""game = "cover-your-assets"
bots = ["a.py"]\nplayers = 3\nfor = "8h"\nuntil = 07:00:00\nmemory = "1GB"
move-time = 0.1\npairing = "ladder"\nparam = ["a.b=[1]"]\n[allow]\na = "env:A"
[set]\nrounds = 3\nvalues = {gold = 1}\n"""
_MANIFEST_AND_SCRIPT_SAMPLE = b"""command = "python a.py"
build = ["make"]\nprotocol = "jsonl"\nexclude = ["**/x", "*.l"]\n|# /// script
# requires-python = ">=3"\n# dependencies = ["numpy>=1; os_name != 'x'"]\n# ///\n"""
_FLAG_VALUES_SAMPLE = (
    b'a.b={"c": 1.5}|a=network,env:B|values={gold = 1}|a=1000|map=small|a=x,b=y|2027-03-26 17:00:00 +01:00'
)
_JAVA_SOURCE_SAMPLE = (
    b'package a; /* b */ public class C { String d = "{"; public static void main(String[] e) {} } // f'
)
_SEAT_FILE_SAMPLE = b"""{"format":"arena-seat-1",
"game":1,"seat":0,"bots":["a"],"bot_kind":"kit","seed":5,"last_events":[],
"hello":{"protocol":1,"game":"g","options":{},"players":1,"actions":[{"kind":"k"}],"limits":{},"params":{"p":1}},
"limits":{"move_time":1,"bank":5,"start_time":9,"memory":99999999},"scores":[1.5],"ranks":[1],"fault":[0,"crash",1,"m"],
"turns":[{"turn":1,"view":{"v":[1]},"events":[{"kind":"e"}],"legal":[0],"action":0,"words":"w","log":"l"}]}"""
DATA_READERS = {
    "msgpack": _bot_message_reader("msgpack", False),
    "msgpack, free-form": _bot_message_reader("msgpack", True),
    "JSON lines": _bot_message_reader("jsonl", False),
    "JSON lines, free-form": _bot_message_reader("jsonl", True),
    "tournament file": Reader(_TOURNAMENT_FILE_SAMPLE, _read_tournament_file),
    "flags": Reader(_FLAG_VALUES_SAMPLE, _parse_flag_values),
    **{f"results, {name}": Reader(sample, _rate_results_file) for name, sample in _RESULTS_FILE_SAMPLES.items()},
    "stored zip": Reader(_make_bot_zip(zipfile.ZIP_STORED), _unpack_bot_zip),
    "deflated zip": Reader(_make_bot_zip(zipfile.ZIP_DEFLATED), _unpack_bot_zip),
    "Java source": Reader(_JAVA_SOURCE_SAMPLE, lambda data: source_of("bot", files_of("A.java", data), "bot")),
    "bot.toml and inline metadata": Reader(
        _MANIFEST_AND_SCRIPT_SAMPLE, _read_manifest_and_metadata, (BadInputError, BuildError)
    ),
    "roster": Reader(
        b'Student,ID,Email,bot\n"One, Student",11,a@x,fox\nStudent Two,12,b@x,\n',
        lambda data: read_roster(save_file("roster.csv", data)),
    ),
    "seat's file": Reader(_SEAT_FILE_SAMPLE, lambda data: [*seat_story(read_seat_file(save_file("seat.json", data)))]),
    "notebook": Reader(_NOTEBOOK_SAMPLE, partial(notebook_scripts, "n.ipynb")),
    "export's zip": Reader(zipped(_CANVAS_EXPORT_FILES), partial(_read_class_export, "canvas")),
    **{
        f"export, {name}": Reader(sample, partial(_read_export_of_listed_files, name))
        for name, sample in _EXPORT_SAMPLES_BY_SYSTEM.items()
    },
}
