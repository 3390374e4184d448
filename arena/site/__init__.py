"""The pages of a league, which `arena publish` writes to a folder and `arena serve` serves."""
