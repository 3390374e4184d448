"""Recognise common mistakes in a bot from its error messages, and give advice on how to fix each."""

import json
import re

from arena.games.outside.base import BotKind
from arena.hints import argument, hint, pointer
from arena.records import Fault, Grants, Program

SHARED_STATE_PROBLEM = (
    "The bot plays differently when it has several games at once, so it shares state between games.\n"
    "To fix it: keep each game's data in turn.memory, not in a global variable, and take random numbers from turn.rng."
    " Or call play(choose) without games=."
)
KIT_WITH_JSONL_ADVICE = 'the Python kit uses msgpack. Remove protocol = "jsonl" from bot.toml.'
UNREPEATABLE_NOTE = (
    "the bot plays the same deal differently each time. So its games cannot be repeated, and the check cannot tell"
    " whether it shares state between games. Take random numbers from turn.rng, not the random module or the clock."
)

HIDDEN_GAME_NOTE = "the organiser does not share this game's code, so a bot cannot load the game or simulate its moves."
_MISSING_NEIGHBOUR_FILES_ADVICE = (
    "a single script runs without the files next to it. Put them all in a directory, and {give}."
)
# Pairs of a pattern and advice. The first pattern that matches "KIND: MESSAGE" is used.
_GENERAL_ADVICE_BY_PATTERN = (
    (r"(Syntax|Indentation|Tab)Error", "it has a syntax error, at the line shown above or just before it."),
    (
        r"No module named '([^'.]+)",
        "the bot imports {0}, which is not available to it. If that is your own file, put both in a directory and"
        " {give}. If it is a package, declare it at the top of the script:\n"
        '  # /// script\n  # dependencies = ["{0}"]\n  # ///',
    ),
    (r"does not share the code of the game", "play from turn.view alone, or ask the organiser to share the game."),
    (r"NameError: name '(play)'", "import it at the top: from arena_protocol import play"),
    (r"NameError: name '(\w+)'", "import or define {0}, or check its spelling."),
    (
        r"^start: exited with status 0",
        'the script ended without calling play. End it with:\n  if __name__ == "__main__":\n      play(choose)',
    ),
    (
        r"^start: did not say",
        "call play(choose), and do less work before that call. The organiser sets the start-up limit. A bot with no kit"
        ' must flush each message. If it sends JSON, it also needs protocol = "jsonl" in its bot.toml.',
    ),
    (r"Cannot find module '\.", _MISSING_NEIGHBOUR_FILES_ADVICE),
    (r"^start: cannot run", "check the command in bot.toml, and that this program is installed."),
    (
        r"^illegal: played None",
        "choose returned None. End every path through it with `return` and an element of turn.legal.",
    ),
    (r"^illegal", "return one element of turn.legal unchanged, not its position in that list, its kind or a list."),
    (
        r"^timeout",
        "keep each move within the move time, because longer moves use up the bank. turn.time is the move time plus"
        " the rest of the bank. Also look for a loop that never ends.",
    ),
    (r"^memory", "use less memory, or ask the organiser for a higher limit."),
    (r'^protocol: .* msgpack map:\n\{"', 'for lines of JSON, add protocol = "jsonl" to its bot.toml.'),
    (r"^protocol: began a message", "finish each message, and flush it. A line of JSON must end with a newline."),
    (r"^protocol: .* not JSON", "write each message as one line of JSON, and all other text to stderr."),
    (r"^protocol", "write only the protocol's messages to stdout, and one answer to each turn. Text goes to stderr."),
    (r"FileNotFoundError", _MISSING_NEIGHBOUR_FILES_ADVICE),
    (
        r"Segmentation fault|Bus error",
        "the bot accessed invalid memory. Look for a null pointer, an index out of range or endless recursion.",
    ),
    (
        r"UnicodeDecodeError.*0x8[78] in position 0",
        'it was sent msgpack. For lines of JSON, add protocol = "jsonl" to its bot.toml.',
    ),
    (r"BdbQuit|EOFError", "a bot has no terminal. Remove input() and breakpoint(), {debug}."),
    (
        r"'Action' object (is not subscriptable|has no attribute '(get|items|keys)')",
        'an action is not a dict. Its fields are attributes: write action.kind, and not action["kind"].',
    ),
    (r"'Action' object has no attribute '(\w+)'", "this action has no field {0}. {rules} lists each kind's fields."),
    (
        r"string indices must be integers|'Words' object has no attribute",
        "the bot reads a string as if it had fields. {rules} says which values are strings. If this one is an action,"
        " its first word is action.kind, and action.split() gives the rest.",
    ),
    (
        r"'dict' object has no attribute '(?!(?:append|extend|add|remove|sort)')(\w+)'",
        'a dict is read with brackets, and not with a dot. If this one is an event or the view, write event["{0}"]'
        ' or turn.view["{0}"].',
    ),
    (
        r"KeyError",
        "check the key: {rules} lists the keys of the view and events."
        " A bot that gives view=False to `play` has no view.",
    ),
)

_ADVICE_FOR_BOTS_WITHOUT_KIT = (
    (r"^illegal", 'put one element of the turn\'s "legal" in "action", exactly as received: 3, not 3.0 or "3".'),
    (r"^timeout", 'flush stdout after each answer, and think for less than the turn\'s "time".'),
    (r"^protocol: sent .* the answer", 'give each answer the "n" of its turn, unchanged, and answer turns in order.'),
)
_ADVICE_FOR_NON_PYTHON_KITS = (
    (r"^illegal", "return one of the turn's legal actions itself, not a copy, its kind or nothing."),
)
_ADVICE_FOR_KAGGLE_AGENTS = (
    (r"^illegal", "return an action that the environment accepts in this position. {rules} describes the game."),
    (r"^timeout", "think for less than config.actTimeout, and look for a loop that never ends."),
    (r"^start: did not say", "do less when the script is loaded. The organiser sets the time to start."),
    (r"defines no function", "end the script with the agent's function."),
    (r"KeyError|AttributeError", "check the name: {rules} lists the keys of the observation and of the configuration."),
)
_ADVICE_FOR_PLAIN_TEXT_BOTS = (
    (r"^illegal", "answer in the form that the game's statement gives. Debug output goes to stderr, not to stdout."),
    (r"^timeout", "end each answer with a newline, flush stdout, read no more lines than a turn has, and think less."),
    (r"^protocol", "write only answers to stdout, and keep it open. Debug output goes to stderr."),
    (r"^crash: exited with status 0", "keep reading and answering until the game is over."),
    (r"EOFError", "compare the lines that it reads with those that the game sends."),
)
_FAULT_WITH_CERTAIN_CAUSE_PATTERN = r"^memory|(Syntax|Indentation|Tab|Name|ModuleNotFound)Error"

# The wording of the sandbox's refusals in each language. A path is matched as the bot wrote it.
_PERMISSION_DENIED_PATTERN = re.compile(
    r"operation not permitted|permission denied|PermissionError|\bEPERM\b|\bEACCES\b", re.I
)
_PROCESS_START_PATTERN = re.compile(
    r"\b(v?fork|spawn(Sync)?|posix_spawn|popen|subprocess|child_process|multiprocessing|SemLock|ProcessBuilder)\b"
    r"|Cannot run program|start (a )?process",
    re.I,
)
_SOCKET_USE_PATTERN = re.compile(r"socket|connect|\bdial\b|urlopen|fetch failed", re.I)
_NETWORK_UNAVAILABLE_PATTERN = re.compile(
    r"gaierror|name resolution|name or service not known|EAI_AGAIN|\bENOTFOUND|UnknownHostException"
    r"|APIConnectionError|httpx\.ConnectError",
    re.I,
)
_DENIED_FILE_PATH_PATTERN = re.compile(
    r"permission denied(?::|, \w+) ['\"]([^'\"\n]+)|(?<![^\s'\"])(/[^\s:]+):? \(?permission denied", re.I
)
_MISSING_ENVIRONMENT_VARIABLE_PATTERN = re.compile(
    r"environ\[['\"](\w+)['\"]\](?s:.{0,400})KeyError: '\1'"
    r"|\b([A-Z][A-Z0-9_]{0,60}_(?:KEY|TOKEN))\b[^\n]{0,40}(?:environment|not set|is missing)"
    r"|environment variable:? [`'\"]?([A-Z][A-Z0-9_]{2,60})\b"
)


def shows_sandbox_error(text: str) -> bool:
    """Return whether a bot's output shows that the sandbox blocked something.

    Ignore joblib's warning, which scikit-learn prints on import before it continues without extra processes.
    """
    return any(
        (_PERMISSION_DENIED_PATTERN.search(line) or _NETWORK_UNAVAILABLE_PATTERN.search(line)) and "joblib" not in line
        for line in text.split("\n")
    )


def sandbox_advice(text: str, bot: str, grants: Grants) -> str | None:
    """Return what the sandbox blocked and how to fix it, judging by a bot's output. Return None if it shows nothing."""

    def allow(what: str) -> str:
        given = hint(f"--allow {argument(f'{bot}={what}')}", f"allow={{{bot!r}: {what!r}}}")
        return pointer(f"an organiser who trusts it can give {given}", "ask the organiser to allow it")

    is_denied = _PERMISSION_DENIED_PATTERN.search(text)
    if (file := _DENIED_FILE_PATH_PATTERN.search(text)) and not (path := file[1] or file[2]).startswith("/dev/shm"):
        return (
            f"the sandbox blocked access to the file {path}. A bot may read its own files and the system's libraries,"
            " and may write only to its working directory. Put the files that it needs in the bot's directory."
        )
    if not grants.processes and ("Cannot fork" in text or (is_denied and _PROCESS_START_PATTERN.search(text))):
        return (
            "the sandbox blocked another process, or a semaphore for one. In a shell script, use only `exec`."
            f" Otherwise use threads, such as concurrent.futures.ThreadPoolExecutor; or {allow('processes')}"
        )
    if not grants.network and (
        _NETWORK_UNAVAILABLE_PATTERN.search(text) or (is_denied and _SOCKET_USE_PATTERN.search(text))
    ):
        return f"the sandbox blocked the network. Include the data in the bot's directory; or {allow('network')}"
    if (variable := _MISSING_ENVIRONMENT_VARIABLE_PATTERN.search(text)) and (
        name := variable[variable.lastindex or 0]
    ) not in grants.variables:
        return f"the bot may need the variable {name}, which bots do not get. Do without it; or {allow(f'env:{name}')}"
    not_granted = [what for what in ("network", "processes") if not getattr(grants, what)]
    if is_denied and not_granted and "denied" not in is_denied[0].lower():
        advice = f"Do without it; or {allow(not_granted[0])}"
        return f"the sandbox blocked something, probably the network or a process. {advice}"
    if is_denied:
        return (
            "the sandbox blocked something. A bot may read its own files and write to its working directory. It has no"
            " Unix sockets, so with `multiprocessing` use the start method fork or spawn, and no Manager."
        )
    return None


def fault_advice(fault: Fault, refused: str | None, program: Program, kind: BotKind) -> str:
    """Return advice on how to fix a bot's fault.

    `refused` is the advice about anything that the sandbox blocked. It is used unless the fault has a more certain
    cause, such as a syntax error.
    """
    if refused and not re.search(_FAULT_WITH_CERTAIN_CAUSE_PATTERN, f"{fault.kind}: {fault.message}"):
        return refused
    is_python = program.command[0].startswith("python")
    own: tuple[tuple[str, str], ...]
    own = (
        _ADVICE_FOR_BOTS_WITHOUT_KIT
        if program.protocol == "jsonl"
        else ()
        if is_python
        else _ADVICE_FOR_NON_PYTHON_KITS
    )
    if kind != "kit":
        own = _ADVICE_FOR_KAGGLE_AGENTS if kind == "kaggle" else _ADVICE_FOR_PLAIN_TEXT_BOTS
    if program.allowed_packages is not None:
        own = ((r"No module named '([^'.]+)", _package_not_allowed_advice(program.allowed_packages)), *own)
    for pattern, advice in (*own, *_GENERAL_ADVICE_BY_PATTERN):
        if match := re.search(pattern, f"{fault.kind}: {fault.message}"):
            debug = pointer("or use `arena replay --bot`", "and print what you want to see")
            return advice.format(
                *match.groups(), rules=_where_to_read_rules(), debug=debug, give=_advice_to_submit_directory()
            )
    return "see the last line of the error above, and the line of your code before it."


def _package_not_allowed_advice(packages: tuple[str, ...]) -> str:
    """Return the advice for a missing module where packages are restricted, as a template for `str.format`."""
    names = ", ".join(packages).replace("{", "{{").replace("}", "}}")
    rule = f"only these packages, declared in a `# /// script` block: {names}" if names else "no packages but NumPy"
    return (
        f"it imports {{0}}, and this contest allows {rule}. Remove that import. Or, if {{0}} is a file of yours, "
        "put both in a directory and {give}."
    )


def free_form_advice() -> str:
    """Return the advice for an illegal action in a turn whose legal actions cannot be listed."""
    return (
        "this turn's actions cannot be listed, so turn.legal is None. Return plain data that the game accepts."
        f" turn.fallback is such an action, and {_where_to_read_rules()} says more."
    )


def build_advice(output: str, files: int) -> str:
    """Return advice to append to a failed build's output if a single source file lacks its header, or else ""."""
    is_missing = files == 1 and re.search(r'#include "', output) and "No such file" in output
    return (
        f"\nTo fix it: {_MISSING_NEIGHBOUR_FILES_ADVICE.format(give=_advice_to_submit_directory())}"
        if is_missing
        else ""
    )


def _advice_to_submit_directory() -> str:
    return pointer("give the directory as the bot", "upload a zip of the directory, with the script as bot.py")


def _where_to_read_rules() -> str:
    return pointer("`arena rules`", "the page For bots")


def shadowed_module_note(script: str) -> str:
    """Return a note that a script has the same name as a standard Python module, and should be renamed."""
    module = script.removesuffix(".py")
    return (
        f"{script} has the name of a standard module. Outside Arena, it hides that module from every script in its"
        f" directory. In Arena, `import {module}` loads the standard module. Rename it, for example to my_{script}."
    )


def undeclared_packages_note(needed: list[str], packages: list[str]) -> str:
    """Return a note that a bot imports `packages` without declaring them. It suggests declaring all of `needed`."""
    return (
        f"the bot imports {', '.join(packages)} without declaring the dependency. That works here only because of what"
        " is installed alongside Arena, and may fail on another machine. Declare it at the top of the script:\n"
        f"  # /// script\n  # dependencies = {json.dumps(needed)}\n  # ///"
    )
