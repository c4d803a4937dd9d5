"""The one physics and the one observation function. It knows no rewards, sockets or drawing."""
