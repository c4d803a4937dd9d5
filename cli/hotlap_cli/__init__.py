"""The `hotlap` command: thin commands, and the processes of a local race."""
