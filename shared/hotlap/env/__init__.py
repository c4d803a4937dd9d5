"""`Hotlap-v0`: the race's own physics, hold and delay as a Gymnasium environment."""
