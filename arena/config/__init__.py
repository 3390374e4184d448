"""Typed settings, from flags, a tournament file or keywords."""
