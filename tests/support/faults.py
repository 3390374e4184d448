"""Ways for a bot of another game system to fail, and a helper that lists the resulting faults."""

# For each failure: the code that the bot runs instead of answering, and the expected kind of fault.
FAILURES = {
    "crash": ("raise RuntimeError('on purpose')", "crash"),
    "sleep": ("time.sleep(1000)", "timeout"),
    "spin": ("while True: pass", "timeout"),
    "silent": ("continue", "timeout"),
    "invalid": ("print('nonsense', flush=True); continue", "illegal"),
    "hog": ("hoard = [b'x' * 2**20 for _ in range(400)]; time.sleep(1000)", "memory"),
}


def kinds_by_bot(games):
    """Return the set of (bot name, kind of fault) pairs in some games."""
    return {(game["bots"][fault["seat"]], fault["kind"]) for game in games for fault in game["faults"]}
