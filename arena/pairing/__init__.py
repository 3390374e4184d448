"""Who plays whom next. `pairing.py` is the interface, and `registry.py` lists the pairings. There is no I/O here."""
