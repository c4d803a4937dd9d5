"""The race server: clock, seats, streaming and the HTTP API."""
