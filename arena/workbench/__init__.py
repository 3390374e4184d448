"""A competitor's tools: checking and submitting a bot, replaying its games, and comparing it with another."""
