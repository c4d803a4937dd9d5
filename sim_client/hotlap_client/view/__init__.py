"""Everything that the window draws."""
