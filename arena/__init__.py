"""Arena, a harness for bot competitions.

The public interface is `League`, `compare` and `rate`. They are defined in `api.py`, which is the file to read first,
and docs/reference/python.md describes them. The `arena` command, in `cli/`, is a thin layer over them.

Each subpackage does one job, and explains itself in its own `__init__.py`. docs/architecture.md shows how they fit
together. The small modules beside this file, such as `records.py` and `errors.py`, are shared by all of them.
"""

from arena.version import __version__ as __version__

__all__ = ["League", "compare", "rate"]

# Every bot imports this file, so the API is loaded on first use, and not even `typing` is imported here.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from arena.api import League, compare, rate
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        import sys

        if sys.platform == "win32":
            from arena.errors import NEEDS_WSL

            raise ImportError(NEEDS_WSL)
        from arena import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
