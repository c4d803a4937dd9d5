"""People who race together, from race to race."""
