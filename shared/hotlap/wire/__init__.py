"""What travels over sockets, and the clients that speak it."""
