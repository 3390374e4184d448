"""Starts, confines, meters and ends a process. The fork server imports this file, so it stays empty."""
