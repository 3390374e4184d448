"""Settings. `settings.py` declares each one, and `reading.py` reads them from flags, keywords and tournament files."""
