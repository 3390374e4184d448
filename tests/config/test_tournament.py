import codecs
import json
import re
from dataclasses import FrozenInstanceError
from datetime import datetime, time, timedelta
from pathlib import Path

import pytest

from arena.config.reading import starter_file
from arena.config.settings import SETTINGS
from arena.errors import BadInputError
from arena.toml import read_toml
from tests.support.settings import configure

ROOT = Path(__file__).parents[2]
TOURNAMENT_FILE = 'bots = ["me.py", "greedy"]\nplayers = 3\nmove-time = 0.5\n\n[set]\nrules = "advanced"\n'


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("duration", "8h", 28800),
        ("duration", "1h 30min", 5400),
        ("duration", "10 Minutes", 600),
        ("move_time", "50ms", 0.05),
        ("move_time", ".5", 0.5),
        ("duration", timedelta(minutes=2), 120),
        ("until", time(7), "07:00:00"),
        ("memory", 2**30, 2**30),
        ("move_time", 1e-5, 1e-5),
        ("deals", 1e3, 1000),
        ("sandbox", False, False),
        ("bank", "0", 0),
        ("memory", "1.5 GB", 3 * 2**29),
        ("memory", "256m", 2**28),
        ("until", "7:00", "07:00:00"),
        ("until", "7pm", "19:00:00"),
        ("deals", "10,000", 10000),
        ("sandbox", "OFF", False),
        ("packages", "numpy, scipy", ("numpy", "scipy")),
        ("packages", "", ()),
    ],
)
def test_values_are_read_as_people_write_them(key, text, value):
    assert getattr(configure({key: text}), key) == value


@pytest.mark.parametrize(
    ("key", "text"),
    [("duration", "1h30"), ("duration", "1 30m"), ("move_time", "1 0"), ("bank", "0. 5"),
     ("duration", "0"), ("move_time", "nan"), ("move_time", "-1"), ("memory", "512"),
     ("until", "25:00"),
     ("deals", "0"), ("deals", "1,5"), ("jobs", "two"), ("seed", " "),
     ("sandbox", "")],
)  # fmt: skip
def test_a_bad_value_names_its_keyword_or_its_flag(arena, key, text):
    with pytest.raises(BadInputError, match=f"^`{key}` takes"):
        configure({key: text})
    flag = {"duration": "--for", "move_time": "--move-time"}.get(key, f"--{key}")
    assert arena.refuses("run", flag, text).startswith(f"arena: {flag} takes")


@pytest.mark.parametrize(
    "saved",
    [
        TOURNAMENT_FILE.encode(),
        codecs.BOM_UTF8 + TOURNAMENT_FILE.replace("\n", "\r\n").encode(),
        TOURNAMENT_FILE.encode("utf-16"),
        TOURNAMENT_FILE.replace("move-time", "Move_Time").replace("rules", "Rules").replace("[set]", "[SET]").encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(saved, tmp_path):
    (file := tmp_path / "my night.toml").write_bytes(saved)
    config = configure({}, file)
    assert config.given.keys() == {"bots", "players", "move_time", "options"}
    assert (config.players, config.move_time, config.options) == (3, 0.5, {"rules": "advanced"})
    assert (config.bots, config.limits.bank) == ((("me.py", tmp_path), ("greedy", tmp_path)), 2.5)


def test_flags_override_the_file(tmp_path):
    (file := tmp_path / "night.toml").write_text(TOURNAMENT_FILE)
    config = configure({"players": "5", "options": ["values.gold=1", "values.silver=2"]}, file, ["a.py", "b.py"])
    assert str(config.rules.load()).endswith("5 players, rules=advanced, values.gold=1, values.silver=2")
    assert config.bots == (("a.py", Path()), ("b.py", Path()))


@pytest.mark.parametrize(("now", "end"), [("01 22:00", "02 07:00"), ("02 06:00", "02 07:00"), ("02 07:00", "03 07:00")])
def test_until_is_the_next_such_time(now, end):
    now, end = (datetime.fromisoformat(f"2030-03-{text}") for text in (now, end))
    assert configure({"until": "07:00"}).deadline(now) == end.timestamp()
    assert configure({"until": "07:00", "duration": "1m"}).deadline(now) == now.timestamp() + 60


def test_every_example_of_the_starter_file_is_valid(tmp_path):
    (file := tmp_path / "all.toml").write_text(re.sub(r"(?m)^# (?=[\w-]+ = )", "", starter_file()))
    assert configure({}, file).given.keys() == SETTINGS.keys() - {"unsafe_cluster"}  # That works only as a flag.


@pytest.mark.parametrize("file", sorted((ROOT / "tournaments").glob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_files_load_and_hold_no_seed(file):
    config = configure({}, file)
    assert config.rules.load().players > 1 and config.seed is None


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("players = 3\r\ndeals =\u00a02", "a no-break space"),
        ("\u200bdeals = 2", "a zero width space"),
        ("deals = \u201c2\u201d", "straight quotes"),
        ("deals =", "straight quotes"),
        ("deals = \n", "straight quotes"),
        ('bots = ["C:\\Users\\me.py"]', "Paths need /"),
        ('bots = ["a.py" "b.py"]', "commas"),
        ("deals: 2", "key = value"),
        pytest.param("deals = " + "9" * 5000, "thousands of digits", id="digits"),
        *(
            pytest.param(text, "nested over 32 levels deep", id=text[:8] + str(len(text)))
            for depth in (40, 100_000)
            for text in (
                "x = " + "[" * depth + "]" * depth,
                "x = " + "{a=" * depth + "1" + "}" * depth,
                "a." * depth + "a = 1",
                "[" + '"a" . ' * depth + "a]",
                "x = {" + "a." * depth + "a = 1}",
            )
        ),
    ],
)
def test_toml_that_cannot_be_read_is_told_its_true_cause(text, named):
    with pytest.raises(BadInputError, match=named):
        read_toml(text, "night.toml")


def test_settings_cannot_be_changed():
    config = configure({"options": {"rules": "advanced"}})
    with pytest.raises(FrozenInstanceError):
        config.deals = 3
    config.rules.options["rules"] = "classic"
    assert config.options == {"rules": "advanced"}


def test_every_setting_reads_back_what_it_writes(tmp_path):
    """Check that each setting can be read back, because the league stores the contest in the written form."""
    (file := tmp_path / "all.toml").write_text(re.sub(r"(?m)^# (?=[\w-]+ = )", "", starter_file()))
    given = configure({"param": {"me": {"text": "3", "list": [1.5, None]}}, "memory": 2**25 + 1}, file).given
    written = json.loads(json.dumps({keyword: SETTINGS[keyword].write(value) for keyword, value in given.items()}))
    for keyword, value in configure(written).given.items():
        assert value == given[keyword] or SETTINGS[keyword].metavar == "BOT"
        assert SETTINGS[keyword].write(value) == written[keyword]
