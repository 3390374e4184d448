"""Plays games between seats, and speaks the wire to bots. It knows nothing of the league."""
