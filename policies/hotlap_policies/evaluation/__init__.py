"""How well a driver drives."""
