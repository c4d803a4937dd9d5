"""The files that Hotlap writes: their container, replays and demos."""
