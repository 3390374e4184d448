"""`arena check`: a few games, and what they show to be wrong with a bot."""
