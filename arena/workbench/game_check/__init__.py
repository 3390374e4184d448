"""`arena check-game`: what must hold for every game, checked by playing it at random."""
