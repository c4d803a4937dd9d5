"""Tracks: closed corridors, read from files, generated from seeds or shipped."""
