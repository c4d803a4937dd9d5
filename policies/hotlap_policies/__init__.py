"""Drivers: networks, training, evaluation, and the service that puts one on a socket."""
