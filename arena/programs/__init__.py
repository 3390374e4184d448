"""Turns a bot's files into a program that can run."""
