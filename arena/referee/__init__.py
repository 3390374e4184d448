"""Plays one heat: processes, sandbox, clocks and faults. It knows nothing of the league."""
