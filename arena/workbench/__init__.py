"""An author's tools: check a bot or a game, submit, replay, and play by hand."""
