import codecs
import re
from datetime import datetime
from pathlib import Path

import pytest

from arena.config.settings import SETTINGS, starter_file
from arena.config.toml import read_toml
from arena.config.tournament import define
from arena.errors import BadInputError

ROOT = Path(__file__).parents[2]
NIGHT = 'bots = ["me.py", "greedy"]\nplayers = 3\nmove-time = 0.5\n\n[set]\nrules = "advanced"\n'


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("for", "8h", 28800),
        ("for", "1h 30min", 5400),
        ("for", "10 Minutes", 600),
        ("move-time", "50ms", 0.05),
        ("move-time", ".5", 0.5),
        ("bank", "0", 0),
        ("memory", "1.5 GB", 3 * 2**29),
        ("memory", "256m", 2**28),
        ("until", "7:00", "07:00:00"),
        ("until", "7pm", "19:00:00"),
        ("deals", "10,000", 10000),
        ("sandbox", "OFF", False),
        ("packages", "numpy, scipy", ["numpy", "scipy"]),
        ("packages", "", []),
    ],
)
def test_values_are_read_as_people_write_them(key, text, value):
    assert define(None, {key: text}, [])[key] == value


@pytest.mark.parametrize(
    ("key", "text"),
    [("for", "1h30"), ("for", "0"), ("move-time", "nan"), ("move-time", "-1"), ("memory", "512"), ("until", "25:00"),
     ("deals", "0"), ("deals", "1,5"), ("jobs", "two"), ("seed", " ")],
)  # fmt: skip
def test_a_bad_value_names_its_flag(key, text):
    with pytest.raises(BadInputError, match=f"^--{key} takes"):
        define(None, {key: text}, [])


@pytest.mark.parametrize(
    "saved",
    [
        NIGHT.encode(),
        codecs.BOM_UTF8 + NIGHT.replace("\n", "\r\n").encode(),
        NIGHT.encode("utf-16"),
        NIGHT.replace("move-time", "Move_Time").replace("rules", "Rules").replace("[set]", "[SET]").encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(saved, tmp_path):
    (file := tmp_path / "my night.toml").write_bytes(saved)
    config = define(file, {}, [])
    assert (config.given, config.options) == ({"players": 3, "move-time": 0.5}, {"rules": "advanced"})
    assert (config.bots, config.folder, config.limits.bank) == (["me.py", "greedy"], tmp_path, 2.5)


def test_flags_override_the_file(tmp_path):
    (file := tmp_path / "night.toml").write_text(NIGHT)
    config = define(file, {"players": "5"}, ["values.gold=1", "values.silver=2"], ["a.py", "b.py"])
    assert str(config.rules.load()).endswith("5 players, rules=advanced, values.gold=1, values.silver=2")
    assert (config.bots, config.folder) == (["a.py", "b.py"], Path())


@pytest.mark.parametrize(("now", "end"), [("01 22:00", "02 07:00"), ("02 06:00", "02 07:00"), ("02 07:00", "03 07:00")])
def test_until_is_the_next_such_time(now, end):
    now, end = (datetime.fromisoformat(f"2030-03-{text}") for text in (now, end))
    assert define(None, {"until": "07:00"}, []).deadline(now) == end.timestamp()
    assert define(None, {"until": "07:00", "for": "1m"}, []).deadline(now) == now.timestamp() + 60


def test_every_example_of_the_starter_file_is_valid(tmp_path):
    (file := tmp_path / "all.toml").write_text(re.sub(r"(?m)^# (?=[\w-]+ = )", "", starter_file()))
    assert define(file, {}, []).given.keys() == SETTINGS.keys()


@pytest.mark.parametrize("file", sorted((ROOT / "tournaments").glob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_files_load_and_hold_no_seed(file):
    config = define(file, {}, [])
    assert config.rules.load().players > 1 and config["seed"] is None


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("players = 3\r\ndeals =\u00a02", "a no-break space"),
        ("\u200bdeals = 2", "a zero width space"),
        ("deals = \u201c2\u201d", "straight quotes"),
        ("deals =", "straight quotes"),
        ("deals = \n", "straight quotes"),
    ],
)
def test_a_pasted_character_that_cannot_be_seen_is_named(text, named):
    with pytest.raises(BadInputError, match=named):
        read_toml(text, "night.toml")
