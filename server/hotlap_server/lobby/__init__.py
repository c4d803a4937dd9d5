"""All the races of a server, and the opponents that they can be made of."""
