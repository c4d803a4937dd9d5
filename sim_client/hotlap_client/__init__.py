"""The clients: a pygame window, and the browser page in `web/`."""

import os
from pathlib import Path

DEMO_FOLDER = Path("demos")  # unless another is named

# pygame greets on standard output when it is imported, and that is where results go.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
