"""Standings, history and lists of games as data, from a league or from a file of results."""
