"""Escaping, which keeps the text in a cell from acting as markup or as a formula."""

import pytest

from arena.reports.tables import csv_lines, escaped


def test_latex_keeps_a_double_hyphen():
    assert escaped("a--b", "latex") == "a{-}-b"


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@x", "'=1"])
def test_text_that_a_spreadsheet_would_run_is_guarded_and_numbers_are_not(cell):
    assert list(csv_lines([[cell, -1, "plain"]])) == [f"'{cell},-1,plain\n"]
