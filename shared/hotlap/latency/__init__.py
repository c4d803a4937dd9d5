"""The budget, the referee that enforces it, and the record of its verdicts."""
