"""One race on the server: its seats, its phases and its tick loop."""
