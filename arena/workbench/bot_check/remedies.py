"""The common mistakes in a bot, and how to mend each."""

import json
import re

from arena.games.outside.base import BotKind
from arena.hints import argument, hint, pointer
from arena.records import Fault, Grants, Program

SHARED_STATE = (
    "It plays differently when it has several games at once, so it shares state between games.\n"
    "To mend it: keep what belongs to one game in turn.memory, not in a global, and draw chance from turn.rng."
    " Or call play(choose) without games=."
)
KIT_WITH_JSONL = 'the kit for Python speaks msgpack. Remove protocol = "jsonl" from bot.toml.'
UNREPEATABLE = (
    "it plays the same deal differently each time, so its games cannot be repeated, and state that is shared"
    " between games cannot be detected. Draw chance from turn.rng, not from the random module or the clock."
)

HIDDEN_GAME = "the organiser does not share this game's code, so a bot cannot load the game, or search in copies of it."
_LONE_SCRIPT = "a lone script comes without the files beside it. Put them in a folder, and {give}."
# The first that matches "KIND: MESSAGE" counts.
_REMEDIES = (
    (r"(Syntax|Indentation|Tab)Error", "it has a syntax error, at the line shown above or just before it."),
    (
        r"No module named '([^'.]+)",
        "it imports {0}, which a bot does not have. If that is a file of yours, put both in a folder and"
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
        "call play(choose), and do less before it. The organiser sets the time to start. A bot with no kit must flush"
        ' each message and, if it speaks JSON, have protocol = "jsonl" in its bot.toml.',
    ),
    (r"Cannot find module '\.", _LONE_SCRIPT),
    (r"^start: cannot run", "check the command in bot.toml, and that this program is installed."),
    (
        r"^illegal: played None",
        "choose returned None. End every path through it with `return` and an element of turn.legal.",
    ),
    (r"^illegal", "return one element of turn.legal, itself: not its place in the list, its kind or a list."),
    (r"^timeout", "think for less than turn.time, and look for a loop that never ends."),
    (r"^memory", "use less, or ask the organiser for a higher limit."),
    (r'^protocol: .* msgpack map:\n\{"', 'for lines of JSON, add protocol = "jsonl" to its bot.toml.'),
    (r"^protocol: began a message", "end each message, a line of JSON with a newline, and flush it."),
    (r"^protocol: .* not JSON", "write each message as one line of JSON, and all other text to stderr."),
    (r"^protocol", "write only the protocol's messages to stdout, and one answer to each turn. Text goes to stderr."),
    (r"FileNotFoundError", _LONE_SCRIPT),
    (
        r"Segmentation fault|Bus error",
        "it used memory that is not its own. Look for a null pointer, an index out of range or endless recursion.",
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
        "it reads a string as if it had fields. {rules} says which values are strings. If this one is an action, its"
        " first word is action.kind, and action.split() gives the rest.",
    ),
    (
        r"'dict' object has no attribute '(?!(?:append|extend|add|remove|sort)')(\w+)'",
        'a dict is read with brackets, and not with a dot. If this one is an event or the view, write event["{0}"]'
        ' or turn.view["{0}"].',
    ),
    (r"KeyError", "check the key: {rules} lists those of the view and of the events. With view=False it has none."),
)

_WITH_NO_KIT = (
    (r"^illegal", 'put one element of the turn\'s "legal" in "action", exactly as it came: 3, and not 3.0 or "3".'),
    (r"^timeout", 'flush stdout after each answer, and think for less than the turn\'s "time".'),
    (r"^protocol: sent .* the answer", 'give each answer the "n" of its turn, exactly as it came, and in their order.'),
)
_WITH_ANOTHER_KIT = (
    (r"^illegal", "return an element of the turn's legal actions, itself: not a copy, its kind or nothing."),
)
_FOR_AGENTS = (
    (r"^illegal", "return an action that the environment accepts in this position. {rules} describes the game."),
    (r"^timeout", "think for less than config.actTimeout, and look for a loop that never ends."),
    (r"^start: did not say", "do less when the script is loaded. The organiser sets the time to start."),
    (r"defines no function", "end the script with the agent's function."),
    (r"KeyError|AttributeError", "check the name: {rules} lists the keys of the observation and of the configuration."),
)
_FOR_TEXT = (
    (r"^illegal", "answer in the form that the game's statement gives. Debug output goes to stderr, not to stdout."),
    (r"^timeout", "end each answer with a newline, flush stdout, read no more lines than a turn has, and think less."),
    (r"^protocol", "write only answers to stdout, and keep it open. Debug output goes to stderr."),
    (r"^crash: exited with status 0", "keep reading and answering until the game is over."),
    (r"EOFError|KeyError", "compare the lines that it reads with those that the game sends."),
)
_CERTAIN = r"^memory|(Syntax|Indentation|Tab|Name|ModuleNotFound)Error"

# How the refusals of the sandbox read, in the words of each language. A path is named as it was opened.
_DENIED = re.compile(r"operation not permitted|permission denied|PermissionError|\bEPERM\b|\bEACCES\b", re.I)
_PROCESS = re.compile(
    r"\b(v?fork|spawn(Sync)?|posix_spawn|popen|subprocess|child_process|multiprocessing|SemLock|ProcessBuilder)\b"
    r"|Cannot run program|start (a )?process",
    re.I,
)
_SOCKET = re.compile(r"socket|connect|\bdial\b|urlopen|fetch failed", re.I)
_NO_NETWORK = re.compile(
    r"gaierror|name resolution|name or service not known|EAI_AGAIN|\bENOTFOUND|UnknownHostException"
    r"|APIConnectionError|httpx\.ConnectError",
    re.I,
)
_FILE = re.compile(
    r"permission denied(?::|, \w+) ['\"]([^'\"\n]+)|(?<![^\s'\"])(/[^\s:]+):? \(?permission denied", re.I
)
_VARIABLE = re.compile(
    r"environ\[['\"](\w+)['\"]\](?s:.{0,400})KeyError: '\1'"
    r"|\b([A-Z][A-Z0-9_]{0,60}_(?:KEY|TOKEN))\b[^\n]{0,40}(?:environment|not set|is missing)"
    r"|environment variable:? [`'\"]?([A-Z][A-Z0-9_]{2,60})\b"
)


def shows_a_refusal(text: str) -> bool:
    """Not for joblib's warning, with which scikit-learn is imported and does without processes."""
    return any((_DENIED.search(line) or _NO_NETWORK.search(line)) and "joblib" not in line for line in text.split("\n"))


def refusal(text: str, bot: str, grants: Grants) -> str | None:
    """What the sandbox refused and how to mend it, if a bot's words show that it did."""

    def allow(what: str) -> str:
        given = hint(f"--allow {argument(f'{bot}={what}')}", f"allow={{{bot!r}: {what!r}}}")
        return pointer(f"an organiser who trusts it can give {given}", "ask the organiser to allow it")

    is_denied = _DENIED.search(text)
    if (file := _FILE.search(text)) and not (path := file[1] or file[2]).startswith("/dev/shm"):
        return (
            f"the sandbox refused it the file {path}. A bot may read its own files and the system's libraries, and"
            " write only to its working folder. Put what it needs in its folder, and write to the working folder."
        )
    if not grants.processes and ("Cannot fork" in text or (is_denied and _PROCESS.search(text))):
        return (
            "the sandbox refused it another process, or a semaphore for one. Use threads, such as concurrent.futures'"
            f" ThreadPoolExecutor, and in a shell script only `exec`; or {allow('processes')}"
        )
    if not grants.network and (_NO_NETWORK.search(text) or (is_denied and _SOCKET.search(text))):
        return f"the sandbox refused it the network. Put what it fetches in its folder; or {allow('network')}"
    if (variable := _VARIABLE.search(text)) and (name := variable[variable.lastindex or 0]) not in grants.variables:
        return f"it may need the variable {name}, and a bot gets none. Do without; or {allow(f'env:{name}')}"
    shut = [what for what in ("network", "processes") if not getattr(grants, what)]
    if is_denied and shut and "denied" not in is_denied[0].lower():
        return f"the sandbox refused it something, probably the network or a process. Do without; or {allow(shut[0])}"
    if is_denied:
        return (
            "the sandbox refused it something. A bot may read its own files and write to its working folder. It has no"
            " Unix sockets, so with `multiprocessing` use the start method fork or spawn, and no Manager."
        )
    return None


def remedy(fault: Fault, refused: str | None, program: Program, kind: BotKind) -> str:
    """`refused` is the `refusal` in its words. It yields to a cause that is certain."""
    if refused and not re.search(_CERTAIN, f"{fault.kind}: {fault.message}"):
        return refused
    is_python = program.command[0].startswith("python")
    own: tuple[tuple[str, str], ...]
    own = _WITH_NO_KIT if program.protocol == "jsonl" else () if is_python else _WITH_ANOTHER_KIT
    if kind != "kit":
        own = _FOR_AGENTS if kind == "kaggle" else _FOR_TEXT
    if program.allowed_packages is not None:
        own = ((r"No module named '([^'.]+)", _not_allowed(program.allowed_packages)), *own)
    for pattern, advice in (*own, *_REMEDIES):
        if match := re.search(pattern, f"{fault.kind}: {fault.message}"):
            debug = pointer("or use `arena replay --bot`", "and print what you want to see")
            return advice.format(*match.groups(), rules=_rules(), debug=debug, give=_give_the_folder())
    return "see the last line of the error above, and the line of your code before it."


def _not_allowed(packages: tuple[str, ...]) -> str:
    """Return the advice for a missing module where packages are restricted, as a template for `str.format`."""
    names = ", ".join(packages).replace("{", "{{").replace("}", "}}")
    rule = f"only these packages, declared in a `# /// script` block: {names}" if names else "no packages but NumPy"
    return (
        f"it imports {{0}}, and this contest allows {rule}. Remove that import. Or, if {{0}} is a file of yours, "
        "put both in a folder and {give}."
    )


def free_form() -> str:
    return (
        "this turn's actions cannot be listed, so turn.legal is None. Return plain data that the game accepts."
        f" turn.fallback is such an action, and {_rules()} says more."
    )


def for_a_build(output: str, files: int) -> str:
    """What to add to a failed build's output."""
    is_missing = files == 1 and re.search(r'#include "', output) and "No such file" in output
    return f"\nTo mend it: {_LONE_SCRIPT.format(give=_give_the_folder())}" if is_missing else ""


def _give_the_folder() -> str:
    return pointer("give the folder as the bot", "upload a zip of the folder, with the script as bot.py")


def _rules() -> str:
    return pointer("`arena rules`", "the page For bots")


def standard_name(script: str) -> str:
    module = script.removesuffix(".py")
    return (
        f"{script} has the name of a standard module. Outside the arena it hides that module from every script in its"
        f" folder, and inside it `import {module}` gives the standard one. Rename it, for example to my_{script}."
    )


def undeclared(needed: list[str], packages: list[str]) -> str:
    return (
        f"it imports {', '.join(packages)} without declaring so. That works here only because Arena's own environment"
        " has what it imports, and another machine may not. Declare it at the top of the script:\n"
        f"  # /// script\n  # dependencies = {json.dumps(needed)}\n  # ///"
    )
