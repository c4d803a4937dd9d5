"""A driver that maps the circuit on its first lap, and then follows a racing line on that map."""
