import pytest

from arena import rate


@pytest.fixture
def rated(tmp_path):
    """Return a function that rates a file with the given text or bytes, with no prior unless one is given."""

    def rated(text, **settings):
        (path := tmp_path / "results").write_bytes(text if isinstance(text, bytes) else text.encode())
        return rate(path, **{"prior": 0} | settings)

    return rated


@pytest.fixture
def points(rated):
    """Return a function that gives each player's wins and games. Players who share first place share the win."""
    return lambda text, columns=None: {
        row.bot: (row.wins, row.games) for row in rated(text, columns=columns, prior=1).rows
    }
