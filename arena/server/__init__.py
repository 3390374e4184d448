"""The live site, with uploads. Only `app` and `listening` need the extra "serve"."""
