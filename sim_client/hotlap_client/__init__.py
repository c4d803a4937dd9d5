"""The clients: a pygame window, and the browser page in `web/`."""

import os

# pygame greets on standard output when it is imported, and that is where results go.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
