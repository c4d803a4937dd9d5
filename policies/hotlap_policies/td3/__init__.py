"""TD3 (Fujimoto, van Hoof and Meger, 2018) for Hotlap and any other environment with box spaces."""
