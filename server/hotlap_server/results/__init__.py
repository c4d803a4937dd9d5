"""Finished races: their store, and simulating them again."""
