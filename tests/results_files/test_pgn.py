"""PGN as real programs write it: comments, mixed encodings and game pairs."""

from math import log10, sqrt
from random import Random

import pytest

RESULTS = {0: "0-1", 0.5: "1/2-1/2", 1: "1-0"}
# The number of game pairs, by the points that the player "new" got in the two games.
PAIRS = {(0, 0): 10, (0, 0.5): 90, (1, 0): 200, (0.5, 0.5): 150, (1, 0.5): 130, (1, 1): 20}


def game(white, black, result="1-0", moves="1. e4", **tags):
    tags = {"Event": "Test", **tags, "White": white, "Black": black, "Result": result}
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves} {result}\n\n"


@pytest.mark.parametrize(
    "first",
    [
        game("A", "B", moves='1. e4 {see [White "C"] [Black "D"] [Result "0-1"] and {this} e5'),
        game("A", "B", moves='1. e4 {see {this} and [White "C"] [Black "D"] [Result "0-1"]} e5'),
        game("A", "B", moves="1. e4 {as in\n" + game("C", "D") + "} e5"),
        game("A", "B", moves="1. e4 {cut short"),
        game("A", "B").replace("[White ", "[White\n "),
        game("A", "B").replace('"A"]', '"A"\n]').replace("[Black", "[\nBlack"),
        game("A", "B", Site="A long\nname"),
        game("A", "B").replace('[Result "1-0"]\n', ""),
    ],
    ids=range(8),
)
def test_comments_and_line_breaks_neither_add_nor_drop_a_game(rated, first):
    table = rated(first + game("B", "A", moves="1. d4 {good}"))
    assert [(row.bot, row.wins, row.games) for row in table.rows] == [("A", 1, 2), ("B", 1, 2)] and not table.caveats


@pytest.mark.parametrize("tag", ["[White A]", "  [White \u201cA\u201d]"])
def test_a_broken_tag_is_refused(rated, tag):
    with pytest.raises(ValueError, match="line 2: the tag White is not closed"):
        rated(game("A", "B").replace('[White "A"]', tag))


@pytest.mark.parametrize(
    "data",
    [
        game("Löwe", "Hoà").encode() + game("Hoà", "Löwe").encode().replace(b"e4", b"e4 {\xff}"),
        game("Löwe", "Hoà").encode() + game("Hoà", "Löwe").encode().replace(b"e4", b"e4 {\x81}"),
        game("Löwe", "Hoà").encode("cp1252") + game("Hoà", "Löwe").encode("utf-8-sig"),
        "a,b,winner\nLöwe,Hoà,Löwe\n".encode() + "Löwe,Hoà,Hoà\n".encode("cp1252"),
    ],
    ids=range(4),
)
def test_bytes_of_another_encoding_leave_the_names_alone(points, data):
    assert points(data) == {"Löwe": (1, 2), "Hoà": (1, 2)}


def test_names_outside_windows_1252_survive_a_stray_byte(points):
    data = game("Škoda", "Nguyễn").encode() + game("Nguyễn", "Škoda").encode().replace(b"e4", b"e4 {caf\xe9}")
    assert points(data) == {"Škoda": (1, 2), "Nguyễn": (1, 2)}


def match(tags_of):
    """Return a match of 600 pairs, whose games are out of order. `tags_of` takes a pair's number and 0 or 1."""
    chance, games = Random(0), []
    pairs = [pair for pair, times in PAIRS.items() for _ in range(times)]
    for number, (one, other) in enumerate(chance.sample(pairs, len(pairs)), 1):
        games += [game("new", "old", RESULTS[one], **tags_of(number, 0))]
        games += [game("old", "new", RESULTS[1 - other], **tags_of(number, 1))]
    return "".join(text for _, text in sorted((place + 8 * chance.random(), text) for place, text in enumerate(games)))


def pentanomial_interval():
    """Return the 95% interval of the lead, from the mean and the variance of the pairs' scores."""
    total = sum(PAIRS.values())
    mean = sum(sum(pair) / 2 * times for pair, times in PAIRS.items()) / total
    error = sqrt(sum((sum(pair) / 2 - mean) ** 2 * times for pair, times in PAIRS.items())) / total
    return [400 * log10(score / (1 - score)) for score in (mean - 1.96 * error, mean + 1.96 * error)]


@pytest.mark.parametrize(
    "tags_of",
    [
        pytest.param(lambda pair, _: {"Round": pair, "FEN": f"position {pair}"}, id="round and FEN"),
        pytest.param(lambda pair, _: {"Round": pair, "FEN": f"position {pair % 2}"}, id="small book"),
        pytest.param(lambda pair, _: {"Round": 1, "FEN": f"position {pair}"}, id="one round"),
        pytest.param(lambda pair, half: {"Round": 2 * pair + half, "FEN": f"position {pair}"}, id="a round each"),
        pytest.param(lambda pair, half: {"moves": f"1. e4 {{book}} m{pair} {{book}} 2. n{half}"}, id="book moves"),
        pytest.param(lambda pair, half: {"Round": f"{pair}.{half + 1}"}, id="round alone"),
        pytest.param(lambda pair, _: {"Round": "?", "Opening": f"line {pair}"}, id="name of opening"),
    ],
)
def test_game_pairs_get_the_pentanomial_interval(rated, tags_of):
    table = rated(match(tags_of), anchor="old=0")
    assert [table.rows[0].low, table.rows[0].high] == pytest.approx(pentanomial_interval(), abs=0.3)
    assert "Found 600 pairs" in table.notes[0]


@pytest.mark.parametrize(
    ("tags_of", "columns"),
    [
        (lambda pair, _: {"Round": pair, "FEN": f"position {pair}"}, "deal="),
        (lambda pair, half: {"Round": pair, "FEN": f"position {pair} {half}"}, None),
        (lambda pair, _: {"Round": 1}, None),
    ],
)
def test_other_games_stay_independent(rated, tags_of, columns):
    table, (low, high) = rated(match(tags_of), anchor="old=0", columns=columns), pentanomial_interval()
    assert table.rows[0].high - table.rows[0].low > 1.3 * (high - low) and "pairs" not in " ".join(
        table.notes + table.details
    )
