"""The rules of a race, and the loop that runs one without a clock."""
