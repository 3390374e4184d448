"""Starts, runs and resumes tournaments, and compares two bots."""
