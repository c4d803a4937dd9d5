"""The clients: a pygame window, and the browser page in `web/`."""
