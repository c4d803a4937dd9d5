"""Behaviour cloning: from demos to a network that drives as their driver did."""
