"""Ways for a bot of another system to fail, and what became of them."""

# What each bot does in place of answering, and its fault.
FAILURES = {
    "crash": ("raise RuntimeError('on purpose')", "crash"),
    "sleep": ("time.sleep(1000)", "timeout"),
    "spin": ("while True: pass", "timeout"),
    "silent": ("continue", "timeout"),
    "invalid": ("print('nonsense', flush=True); continue", "illegal"),
    "hog": ("hoard = [b'x' * 2**20 for _ in range(400)]; time.sleep(1000)", "memory"),
}


def kinds_by_bot(games):
    return {(game["bots"][fault["seat"]], fault["kind"]) for game in games for fault in game["faults"]}
