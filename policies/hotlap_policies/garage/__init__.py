"""Trains, keeps and serves people's models, for a race server."""
