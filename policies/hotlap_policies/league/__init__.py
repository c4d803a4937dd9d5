"""Many drivers over many tracks: entries, the draw, heats and standings."""
