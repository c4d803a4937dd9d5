"""Starts and stops the processes and the server that a command needs."""
