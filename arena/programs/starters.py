"""The starter bots that `arena new` writes."""

from arena.programs.files import Files, read_files
from arena.shipped import shipped

LANGUAGES = {
    "python": ".py",
    "javascript": ".js",
    "c": ".c",
    "cpp": ".cpp",
    "java": ".java",
    "rust": ".rs",
    "go": ".go",
}
_C_KIT_FILE_NAMES = ("arena.c", "arena.h")


def starter_files(language: str) -> Files:
    """Return the files of the starter bot for a language, including the kit that it needs."""
    files = read_files(shipped(f"protocol/kits/{language}"))
    return {
        **files,
        **{name: shipped(f"protocol/kits/c/{name}").read_bytes() for name in _C_KIT_FILE_NAMES * (language == "cpp")},
    }


def is_starter(files: Files) -> bool:
    """Return whether these files are an unchanged starter bot. The files' names are ignored."""
    return any(sorted(files.values()) == sorted(starter_files(language).values()) for language in LANGUAGES)
