"""A tournament: its definition, its schedule, and the runner that feeds heats to workers."""
