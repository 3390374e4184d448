from arena.config.reading import read_given
from arena.config.settings import SETTINGS


def configure(keywords, file=None, bots=()):
    """Return the settings that a command would have in an empty league."""
    return read_given(keywords, SETTINGS, file, bots).settings
